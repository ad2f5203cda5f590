import { strict as assert } from 'node:assert';
import { Redis } from 'ioredis';
import { REDIS } from '../../../src/sandbox/databases.js';
import type { Recipe } from '../../../src/sandbox/recipe.js';
import { eventually } from '../../support/eventually.js';
import { TcpProxy } from '../../support/proxy.js';
import { OwnServer } from '../../support/server.js';

const NAME = 'exchange';

export async function commandOn(server: OwnServer, command: string, ...words: (string | number)[]): Promise<any> {
  const client = new Redis(server.port, {
    protocol: 2,
    retryStrategy: () => null,
    commandTimeout: 3000,
    enableReadyCheck: false,
  });

  return client
    .on('error', () => {})
    .call(command, ...words)
    .finally(() => client.disconnect());
}

function sentinelOf(primaryPort: number): Recipe {
  return {
    ...REDIS,
    async prepare(place, tools) {
      const settings = await tools.write('sentinel.conf', [
        'bind 127.0.0.1',
        `port ${place.ports[0]}`,
        `sentinel monitor ${NAME} 127.0.0.1 ${primaryPort} 2`,
        `sentinel down-after-milliseconds ${NAME} 2500`,
        `sentinel failover-timeout ${NAME} 4000`,
      ]);
      return { ...(await REDIS.prepare(place, tools)), args: [settings, '--sentinel'] };
    },
  };
}

export interface RedisNode {
  server: OwnServer;
  /** Everyone reaches the node through this, the Sentinels too. So a broken link can set off a failover. */
  link: TcpProxy;
}

/** A primary, a replica and three Sentinels. */
export class RedisGroup {
  readonly nodes: RedisNode[] = [];
  readonly sentinels: OwnServer[] = [];

  async start(own: (server: OwnServer) => OwnServer) {
    while (this.nodes.length < 2) {
      const server = own(await OwnServer.of(REDIS));
      const link = await TcpProxy.before(server.settings().REDIS_URL);
      const replication = '--repl-timeout 5 --repl-ping-replica-period 1 --repl-diskless-sync-delay 0'.split(' ');

      server.alterations.args = ['--replica-announce-port', String(link.port), ...replication];
      this.nodes.push({ server: await server.start(), link });
    }

    await commandOn(this.nodes[1].server, 'replicaof', '127.0.0.1', this.nodes[0].link.port);
    await eventually(async () => assert.match(await commandOn(this.nodes[0].server, 'info'), /state=online/));

    while (this.sentinels.length < 3) {
      this.sentinels.push(await own(await OwnServer.of(sentinelOf(this.nodes[0].link.port))).start());
    }
  }

  settings() {
    return {
      REDIS_URL: `redis://${NAME}`,
      REDIS_SENTINELS: this.sentinels.map(({ port }) => `127.0.0.1:${port}`).join(),
    };
  }

  async primary(sentinel = this.sentinels[0]) {
    const [, port] = await commandOn(sentinel, 'sentinel', 'get-master-addr-by-name', NAME);

    return this.nodes.find(({ link }) => link.port === Number(port))!;
  }

  /** The old primary stays up, and takes writes for some seconds before it is made a replica. */
  async failOver() {
    const before = await this.primary();

    await eventually(() => commandOn(this.sentinels[0], 'sentinel', 'failover', NAME));
    await eventually(async () => assert.notEqual(await this.primary(), before));
  }

  async assertWhole() {
    const primary = await this.primary();
    const replica = this.nodes.find((node) => node !== primary)!;

    for (const sentinel of this.sentinels) assert.equal(await this.primary(sentinel), primary);
    assert.match(await commandOn(primary.server, 'info', 'replication'), /role:master/);
    assert.match(await commandOn(replica.server, 'info', 'replication'), /master_link_status:up/);
  }
}
