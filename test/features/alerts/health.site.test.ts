import { expect } from 'vitest';
import { AsOf } from '../../../src/operations/as-of.js';
import { PROJECTION } from '../../../src/outputs/projection.js';
import { REDIS } from '../../../src/sandbox/databases.js';
import { lookerOf } from '../../../src/stores/postgres/look.js';
import { startGeneration } from '../../../src/stores/postgres/mailbox-cursor.js';
import { Projection } from '../../../src/stores/projection.js';
import { connectRedis } from '../../../src/stores/redis.js';
import { RedisProbe } from '../../../src/stores/redis-probe.js';
import { Signals } from '../../../src/stores/signals.js';
import { commandOn } from '../../chaos/cluster/redis.js';
import { appOf } from '../../support/app.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { TcpProxy } from '../../support/proxy.js';
import { adft, flop, hoursAgo } from '../../support/sis.js';
import type { Site } from '../../support/site.js';

const QUICK = { ALERT_AFTER_MS: '3000' };

const asOf = async (site: Site) => Date.parse((await site.web.http('/all/flights')).headers.get('data-as-of')!);

async function expectDownEverywhere(site: Site, server: string, kind: string) {
  await site.web.alertOpens(kind);
  const [status, doctor] = await Promise.all([
    site.processes.command('status', '--json'),
    site.processes.command('doctor', '--json'),
  ]);
  const isDown = (states: any[]) => states.find((each) => each.server === server).problem !== null;

  expect({
    status: [status.code, isDown(JSON.parse(status.stdout).servers)],
    doctor: JSON.parse(doctor.stdout).find(({ name }: any) => name === `${server} does our work`)?.ok,
    metrics: (await site.web.metrics())[`server_up{server="${server}"}`],
    console: isDown((await site.web.http('/admin/api/servers')).body),
  }).toEqual({ status: [1, true], doctor: false, metrics: 0, console: true });
}

test('a read-only PostgreSQL is down everywhere, and kills no message', async ({ open }) => {
  const site = await open(QUICK);
  const setReadOnly = async (isOn: boolean) => {
    await site.db.query(
      `begin read write; alter database ${site.name} set default_transaction_read_only = ${isOn}; commit`,
    );
  };
  await site.deliver(adft(1));

  await setReadOnly(true);
  await site.db.query(
    "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and application_name like 'msgexchange%'",
  );
  await site.mailbox.insert(flop(1, { STND: 5 }));
  await expectDownEverywhere(site, 'postgres', 'DATABASE_UNAVAILABLE');

  await setReadOnly(false);
  await site.mailbox.settle();
  await site.web.alertClears('DATABASE_UNAVAILABLE');
  expect(await site.web.flight(1)).toMatchObject({ STND: '5' });
});

test('a full Redis is down everywhere', async ({ open, startServer }) => {
  const redis = await startServer(REDIS);
  const site = await open({ ...QUICK, ...redis.settings() });

  await commandOn(redis, 'config', 'set', 'maxmemory', 1);
  await site.mailbox.insert(adft(1));
  await expectDownEverywhere(site, 'redis', 'REDIS_UNAVAILABLE');

  await commandOn(redis, 'config', 'set', 'maxmemory', 0);
  await site.mailbox.settle();
  await site.web.alertClears('REDIS_UNAVAILABLE');
});

test('the Overview and the alerts do not wait for the probe of a Kafka that hangs', async ({ open }) => {
  const site = await open({}, []);
  const kafka = await TcpProxy.before(`tcp://${site.settings.KAFKA_BROKERS}`);
  site.settings.KAFKA_BROKERS = new URL(kafka.url).host;
  kafka.hang();
  await site.run('web');

  const answered: string[] = [];
  const ask = async (path: string) => answered.push(`${path} ${(await site.web.http(`/admin/api/${path}`)).status}`);
  const probing = ask('servers');
  for (const path of ['overview', 'alerts']) await ask(path);
  await probing;

  expect(answered).toEqual(['overview 200', 'alerts 200', 'servers 200']);
});

test('as of does not move on a search during which the mailbox was reset', async ({ site }) => {
  await site.deliver(adft(1));
  await site.processes.kill();
  const app = await appOf(site);
  const look = lookerOf(app.postgres.db, PROJECTION);

  async function movesAfter(search: () => Promise<void>) {
    const before = await app.projection.asOf();
    const sweep = { mustSearch: () => true, recent: () => search().then(() => true) } as any;

    await new AsOf(app, sweep, look, () => {}).runOnce(await look());
    return (await app.projection.asOf()) !== before;
  }

  expect(await movesAfter(async () => {})).toBe(true);
  expect(await movesAfter(() => app.postgres.transaction((tx) => startGeneration(tx, 1, 1)))).toBe(false);
});

test('a Redis that refuses any command, key or channel that we use is down', async ({ open, startServer }) => {
  const server = await startServer(REDIS);
  const url = `redis://ours:password@127.0.0.1:${server.port}`;
  const site = await open({ ALERT_AFTER_MS: '500', REDIS_URL: url }, []);
  const namespace = site.settings.NAMESPACE;

  const documented = [`~${namespace}*`, `&${namespace}*`, '+@all', '-@dangerous', '+info'];
  const grant = (...rules: string[]) =>
    commandOn(server, 'acl', 'setuser', 'ours', 'reset', 'on', '>password', ...documented, ...rules);

  async function isUp() {
    const redis = connectRedis({ url, tls: undefined }, 'fail');
    const signals = new Signals(redis, namespace);
    const probe = new RedisProbe(redis, namespace, new Projection(redis, namespace), signals, {
      keys: [],
      signals: [],
    });

    const [{ status }] = await Promise.allSettled([probe.run()]);
    redis.disconnect();
    return status === 'fulfilled';
  }

  await grant();
  await commandOn(server, 'config', 'resetstat');
  await site.run('start');
  await site.deliver(adft(1), flop(1, { STND: 5 }), flop(1, { PAXC: 'x' }));
  await site.web.post('/admin/api/messages/3/dismiss', {});
  const statistics: string = await commandOn(server, 'info', 'commandstats');
  expect(statistics).not.toContain('cmdstat_hello');

  await grant('resetchannels');
  await expectDownEverywhere(site, 'redis', 'REDIS_UNAVAILABLE');

  // The listeners that were refused get their channels without a restart.
  await grant();
  await eventually(async () =>
    expect(await commandOn(server, 'pubsub', 'channels')).toContain(`${namespace}msgexchange:commit`),
  );
  await site.processes.kill();

  // We work without CLIENT, AUTH cannot be refused, and CONFIG is this test's own.
  const used = statistics.match(/(?<=cmdstat_)\w+/g)!.filter((name) => !['client', 'auth', 'config'].includes(name));
  const restrictions = [...used.map((name) => [`-${name}`]), ['resetkeys', `~${namespace}[fms]*`]];
  const unnoticed: string[][] = [];

  for (const rules of restrictions) {
    await grant(...rules);
    if (await isUp()) unnoticed.push(rules);
  }
  expect(unnoticed).toEqual([]);

  await grant();
  expect(await isUp()).toBe(true);
  expect(await commandOn(server, 'keys', '*:probe:commands')).toEqual([]);
});

test('an index that takes no writes is down everywhere', async ({ open, historyUrl: _ }) => {
  const site = await open({ ...QUICK, ARCHIVE_AFTER_MS: '100' });
  const block = { method: 'PUT', headers: { 'content-type': 'application/json' }, body: '{"blocks.write":true}' };

  await eventually(async () => expect(await site.history('/_settings', block)).toEqual({ acknowledged: true }));
  await expectDownEverywhere(site, 'elasticsearch', 'HISTORY_UNAVAILABLE');
});

test("another system's index is neither written nor searched, and HISTORY_INDEX is the way out", async ({
  open,
  historyUrl,
}) => {
  const site = await open({ ...QUICK, ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '500' }, []);
  await site.history('/_doc/old?refresh', {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: '{"FLID":"9"}',
  });
  await site.run('start');
  await site.deliver(adft(1, { ACTT: hoursAgo(2) }));

  await expectDownEverywhere(site, 'elasticsearch', 'HISTORY_INDEX_FOREIGN');
  expect((await site.web.http('/admin/api/history')).message).toContain('HISTORY_INDEX');
  expect(await site.web.flight(1)).toBeDefined();

  await site.processes.kill();
  site.settings.HISTORY_INDEX = 'own';
  await site.run('start');
  await eventually(async () =>
    expect((await site.web.http('/admin/api/history?from=0000-01-01&to=9999-12-31')).body.total).toBe(1),
  );
  await site.web.alertClears('HISTORY_INDEX_FOREIGN');

  expect(await site.history('/_count')).toMatchObject({ count: 1 });
  await fetch(`${historyUrl}/${site.name}_own`, { method: 'DELETE' });
});

test('a web process alone names the roles that are missing, and as of stands still without them', async ({ open }) => {
  const site = await open(QUICK, ['web', 'poller', 'worker']);
  await site.deliver(adft(1));
  const idleSince = Date.now();
  await eventually(async () => expect(await asOf(site)).toBeGreaterThan(idleSince));

  await site.processes.kill('worker');
  await site.mailbox.insert(flop(1, { STND: 5 }));
  const insertedAt = Date.now();
  for (const kind of ['WORKER_MISSING', 'DATA_STALE']) await site.web.alertOpens(kind);

  await site.processes.kill('poller');
  await site.web.alertOpens('POLLER_MISSING');
  expect(await asOf(site)).toBeLessThan(insertedAt);
  expect((await site.web.metrics()).data_age_seconds).toBeGreaterThan(6);
  expect(await site.processes.command('status')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/NO POLLER.*\nNO WORKER/),
  });

  await site.run('poller', 'worker');
  for (const kind of ['WORKER_MISSING', 'POLLER_MISSING', 'DATA_STALE']) await site.web.alertClears(kind);
  expect(await asOf(site)).toBeGreaterThan(insertedAt);
});

test('with PostgreSQL cut off, the metrics still say so, and the age of the data grows', async ({ open }) => {
  const site = await open({}, []);
  const proxy = await TcpProxy.before(site.settings.DATABASE_URL);
  site.settings.DATABASE_URL = proxy.url;
  await site.run('start');
  await eventually(async () => expect((await site.web.metrics()).data_age_seconds).toBeLessThan(5));

  proxy.cut();
  await eventually(async () =>
    expect((await site.web.metrics()).data_age_seconds).toSatisfy((age) => age > 5 && age < 60),
  );
  expect(await site.web.metrics()).toMatchObject({ 'server_up{server="postgres"}': 0, 'server_up{server="redis"}': 1 });
});

test('a repeatable job that fails slowly has one alert, and runs again long before its next turn', async ({ open }) => {
  const site = await open({ ...QUICK, PRUNE_INTERVAL_MS: '600000' });
  await eventually(async () => expect(await site.db.count("pipeline_lock where name = 'prune' and tries = 0")).toBe(1));
  await site.db.query(`
    create function trip() returns trigger language plpgsql as $$ begin perform pg_sleep(3); raise 'no'; end $$;
    create trigger trip before delete on proc_text execute function trip();
    update pipeline_lock set finished_at = now() - interval '11 minutes' where name = 'prune'`);

  await eventually(
    async () => expect(await site.db.count("pipeline_lock where name = 'prune' and tries = 3")).toBe(1),
    60_000,
  );
  await site.db.query('drop function trip cascade');
  await eventually(async () =>
    expect(await site.db.count("alert where kind = 'REPEATABLE_JOB_STOPPED' and resolved_at is null")).toBe(0),
  );
  expect(await site.db.count("alert where kind = 'REPEATABLE_JOB_STOPPED'")).toBe(1);
});

test("only the AODB's own messages end its silence, even one with the text that we posted", async ({ open }) => {
  const site = await open({ ALERT_AFTER_MS: '500', AODB_SILENCE_MS: '60000' });
  await site.db.query("update mailbox_cursor set last_row_at = now() - interval '1 hour'");

  for (const _ of [1, 2]) await site.web.http('/cminmsgs/send', { method: 'POST', body: adft(1, { REMC: '大雾' }) });
  await site.mailbox.settle();
  await site.web.alertOpens('AODB_SILENT');

  await site.deliver(adft(1, { REMC: '大雾' }));
  await site.web.alertClears('AODB_SILENT');
});

test("nothing waits for PostgreSQL's clock after it has gone back", async ({ site }) => {
  await site.deliver(adft(1));
  await site.processes.kill();
  await site.mailbox.insert(flop(1, { STND: 5 }));

  // As the tables are when a standby whose clock is two hours behind takes over.
  await site.db.query(`
    update pipeline_lock set held_until = now() + interval '2 hours', finished_at = now() + interval '2 hours';
    update mailbox_cursor set as_of = now() + interval '2 hours';
    update change_log set committed_at = now() + interval '2 hours'`);
  await site.run('start');

  await site.mailbox.settle(30_000);
  await eventually(async () => expect((await site.processes.command('status')).code).toBe(0));
});
