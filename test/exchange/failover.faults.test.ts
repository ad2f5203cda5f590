import { expect } from 'vitest';
import { POSTGRES, REDIS } from '../../src/sandbox/databases.js';
import { program } from '../../src/sandbox/programs.js';
import type { Recipe } from '../../src/sandbox/recipe.js';
import { commandOn } from '../chaos/cluster/redis.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { siteWithMovedRedisName } from '../support/moved-redis.js';
import { TcpProxy } from '../support/proxy.js';
import { adft, flop, range, record, snapshot } from '../support/sis.js';

test('when Redis fails over and the old primary stays as a replica, every role moves', async ({
  open,
  startServer,
}) => {
  const { site, before, after } = await siteWithMovedRedisName(open, startServer);

  await commandOn(before, 'replicaof', '127.0.0.1', after.port);
  await site.mailbox.insert(flop(1, { STND: 5 }));

  await eventually(async () => expect(await site.web.flight(1)).toMatchObject({ STND: '5' }));
});

test('a former primary that comes back with a whole but older hash is built afresh', async ({ open, startServer }) => {
  const [before, after] = [await startServer(REDIS), await startServer(REDIS)];
  const site = await open(before.settings());
  await site.deliver(adft(1));

  const moveTo = async (redis: typeof before) => {
    await site.processes.kill();
    Object.assign(site.settings, redis.settings());
    await site.run('start');
  };
  await moveTo(after);
  await site.deliver(flop(1, { STND: 5 }));
  await moveTo(before);

  await eventually(async () => expect(await site.web.flight(1)).toMatchObject({ STND: '5' }));
});

test('a web process that is left on a former primary serves no older flight, and moves by itself', async ({
  open,
  startServer,
}) => {
  const { site } = await siteWithMovedRedisName(open, startServer);

  // The former primary still takes itself for one, and only the web process stays connected to it.
  await Promise.all([site.processes.kill('poller'), site.processes.kill('worker')]);
  await site.run('poller', 'worker');
  await site.deliver(flop(1, { STND: 5 }));

  expect((await site.web.http('/all/flights')).code).toBe('PROJECTION_UNAVAILABLE');
  await eventually(async () => expect(await site.web.flight(1)).toMatchObject({ STND: '5' }));
});

test('a backlog drains with Redis 20 ms away', async ({ open }) => {
  const site = await open({}, []);
  const link = Object.assign(await TcpProxy.before(site.settings.REDIS_URL), { latencyMs: 20 });
  site.settings.REDIS_URL = link.url;
  await site.run('start');

  await site.mailbox.insert(
    snapshot(...range(100).map((flid) => record(flid))),
    range(3000).map((PAXC) => flop((PAXC % 100) + 1, { PAXC })),
  );
  await site.mailbox.settle(45_000);
  expect(site.processes.log).not.toContain('so it is replaced');
});

/** With fewer server connections than clients, so that sessions really are shared. */
function pgBouncerBefore(databaseUrl: string): Recipe {
  const { port, password } = new URL(databaseUrl);

  return {
    ...POSTGRES,
    name: 'PgBouncer',
    async prepare(place, tools) {
      const users = await tools.write('users', [`"postgres" "${place.password}"`]);
      const settings = await tools.write('pgbouncer.ini', [
        '[databases]',
        `* = host=127.0.0.1 port=${port} user=postgres password=${password}`,
        '[pgbouncer]',
        'listen_addr = 127.0.0.1',
        `listen_port = ${place.ports[0]}`,
        'unix_socket_dir =',
        `auth_file = ${users}`,
        'pool_mode = transaction',
        'default_pool_size = 8',
        'server_round_robin = 1',
      ]);
      return { ...(await program('pgbouncer', ['pgbouncer'], 'pgbouncer', console.error)), args: [settings] };
    },
  };
}

test('everything works through PgBouncer in transaction mode, in a database with other defaults', async ({
  emptySite,
  sandbox,
  startServer,
}) => {
  const pooler = await startServer(pgBouncerBefore(sandbox.settings().DATABASE_URL));
  const site = await emptySite();
  await site.db.query(
    `alter database ${site.name} set timezone = 'Asia/Kathmandu'; alter database ${site.name} set datestyle = 'German'`,
  );
  site.settings.DATABASE_URL = pooler.settings().DATABASE_URL.replace(/\w+$/, site.name);

  const migrations = await Promise.all(range(3).map(() => site.processes.command('migrate')));
  expect(migrations.map(({ code }) => code)).toEqual([0, 0, 0]);
  await site.run('start', 'worker');

  const { finishedAt } = await site.deliver(
    adft(1),
    range(500).map((PAXC) => flop(1, { PAXC })),
  );
  expect(Math.abs(Date.parse(finishedAt) - Date.now())).toBeLessThan(60_000);
  expect(await site.web.flight(1)).toMatchObject({ version: 501, operatingDay: '2060-03-01' });
  expect(
    await site.db.count(
      "pg_locks where locktype = 'advisory' and classid = 7301 and database = (select oid from pg_database where datname = current_database())",
    ),
  ).toBe(0);
  expect((await site.processes.command('doctor')).code).toBe(0);
});
