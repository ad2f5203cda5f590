import mysql from 'mysql2/promise';
import { MARIADB, SANDBOX_DATABASE } from '../../../src/sandbox/databases.js';
import { TcpProxy } from '../../support/proxy.js';
import { OwnServer } from '../../support/server.js';

async function asRoot(server: OwnServer, statements: string): Promise<any> {
  const connection = await mysql.createConnection({ uri: server.settings().MAILBOX_URL, multipleStatements: true });

  return (await connection.query(statements).finally(() => connection.end()))[0];
}

/** Two MariaDB servers, one replicating the other, behind a name that moves. One of them logs by statement. */
export class MailboxPair {
  primary!: OwnServer;
  replica!: OwnServer;
  /** For the product, and for the test's own clients. */
  link!: TcpProxy;
  name!: TcpProxy;

  async start(own: (server: OwnServer) => OwnServer) {
    const start = async (id: number, format: string) => {
      const args = ['--log-bin=log', `--server-id=${id}`, `--binlog-format=${format}`];
      const server = await own(await OwnServer.of(MARIADB, { args })).start();

      // Not root, which a read-only server would still let write.
      await asRoot(server, "GRANT ALL ON `t%`.* TO exchange@'127.0.0.1' IDENTIFIED BY 'p'");
      await asRoot(server, `GRANT SELECT ON ${SANDBOX_DATABASE}.* TO exchange@'127.0.0.1'`);
      return server;
    };

    [this.primary, this.replica] = await Promise.all([start(1, 'STATEMENT'), start(2, 'ROW')]);
    const url = this.primary.settings().MAILBOX_URL.replace('root:', 'exchange:');
    [this.link, this.name] = [await TcpProxy.before(url), await TcpProxy.before(url)];
    await this.#follow();
  }

  setReadOnly(isOn: boolean) {
    return asRoot(this.primary, `SET GLOBAL read_only = ${Number(isOn)}`);
  }

  /** A planned switch, which loses nothing. The old primary stays up, and keeps its connections. */
  async switchOver() {
    await this.setReadOnly(true);
    const [{ File, Position }] = await asRoot(this.primary, 'SHOW MASTER STATUS');
    const [{ waited }] = await asRoot(this.replica, `SELECT MASTER_POS_WAIT('${File}', ${Position}, 60) AS waited`);
    if (waited === null || waited < 0) throw new Error('the mailbox replica did not catch up');

    await asRoot(this.replica, 'STOP SLAVE; RESET SLAVE ALL');
    [this.primary, this.replica] = [this.replica, this.primary];
    await this.#follow();

    await this.setReadOnly(false);
    for (const proxy of [this.link, this.name]) proxy.pointAt(this.primary.port);
  }

  async #follow() {
    const [{ File, Position }] = await asRoot(this.primary, 'SHOW MASTER STATUS');

    await asRoot(
      this.replica,
      `SET GLOBAL read_only = 1;
       CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = ${this.primary.port}, MASTER_USER = 'root',
         MASTER_PASSWORD = 'p', MASTER_LOG_FILE = '${File}', MASTER_LOG_POS = ${Position}, MASTER_CONNECT_RETRY = 1;
       START SLAVE`,
    );
  }
}
