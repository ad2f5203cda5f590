import { strict as assert } from 'node:assert';
import { execFile } from 'node:child_process';
import { realpath, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { POSTGRES } from '../../../src/sandbox/databases.js';
import { program } from '../../../src/sandbox/programs.js';
import { eventually } from '../../support/eventually.js';
import { TcpProxy } from '../../support/proxy.js';
import { OwnServer } from '../../support/server.js';

const SYNCHRONOUS = ['synchronous_standby_names=*', 'wal_retrieve_retry_interval=200ms', 'wal_keep_size=64MB'];

async function asOwner(server: OwnServer, ...statements: string[]) {
  const client = new pg.Client(server.settings().DATABASE_URL).on('error', () => {});
  let rows: any[] = [];

  try {
    await client.connect();
    for (const statement of statements) ({ rows } = await client.query(statement));
    return rows;
  } finally {
    await client.end();
  }
}

/** A primary and its synchronous standby, behind a name that moves. No commit returns while the standby is away. */
export class PostgresPair {
  primary!: OwnServer;
  standby!: OwnServer;
  /** For the product, and for the test's own clients. */
  link!: TcpProxy;
  name!: TcpProxy;

  async start(own: (server: OwnServer) => OwnServer) {
    const args = SYNCHRONOUS.flatMap((setting) => ['-c', setting]);
    this.primary = await own(await OwnServer.of(POSTGRES, { args })).start();
    this.standby = own(await OwnServer.of(POSTGRES, { args }));

    const url = this.primary.settings().DATABASE_URL;
    [this.link, this.name] = [await TcpProxy.before(url), await TcpProxy.before(url)];
    await this.#copyToStandby();
  }

  /** It reaches the open connections too. */
  setReadOnly(isOn: boolean) {
    return asOwner(this.primary, `alter system set default_transaction_read_only = ${isOn}`, 'select pg_reload_conf()');
  }

  /** The primary dies, the standby is promoted, and the old primary is made anew as its standby. */
  async failOver() {
    await this.primary.crash();
    await this.#promoteStandby();
  }

  async #promoteStandby() {
    await asOwner(this.standby, 'select pg_promote()');

    [this.primary, this.standby] = [this.standby, this.primary];
    for (const proxy of [this.link, this.name]) proxy.pointAt(this.primary.port);
    await this.#copyToStandby();
  }

  /** A failover to a standby that lacks the last commits. */
  async fallBack(lostMs: number) {
    const [data, copy] = ['data', 'older'].map((name) => join(this.standby.place.folder, name));

    await this.standby.stop();
    await promisify(execFile)('cp', ['-a', data, copy]);
    await this.standby.start();
    await sleep(lostMs);

    await Promise.all([this.primary.crash(), this.standby.crash()]);
    await rm(data, { recursive: true });
    await rename(copy, data);
    await this.standby.start();
    await this.#promoteStandby();
  }

  async assertWhole() {
    assert.deepEqual(await asOwner(this.primary, 'select sync_state from pg_stat_replication'), [
      { sync_state: 'sync' },
    ]);
  }

  async #copyToStandby() {
    const { path, env } = await program('postgres', ['postgresql'], 'postgresql', () => {});
    const data = join(this.standby.place.folder, 'data');
    const source = this.primary.settings().DATABASE_URL;

    await rm(data, { recursive: true, force: true });
    await this.standby.daemon.run({
      path: join(dirname(await realpath(path)), 'pg_basebackup'),
      args: ['-d', source, '-D', data, '--write-recovery-conf', '--checkpoint=fast', '--no-sync', '--no-manifest'],
      env,
    });
    await this.standby.start();
    await eventually(() => this.assertWhole());
  }
}
