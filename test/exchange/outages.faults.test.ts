import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { serveHttp, TcpProxy } from '../support/proxy.js';
import { adft, flop, range, record, snapshot } from '../support/sis.js';

const AWAY = ['mailbox', 'postgres', 'redis', 'kafka'] as const;

test('started with every server down, it waits, and announces each outage once at onset and once at recovery', async ({
  emptySite,
  sandbox,
  realKafka: _,
}) => {
  const heard: string[] = [];
  let calls = 0;
  const ALERT_WEBHOOK_URL = await serveHttp((_request, body, response) => {
    const { kind, status } = JSON.parse(body);
    const isTaken = ++calls % 3 !== 1;

    if (isTaken && kind.endsWith('_UNAVAILABLE')) heard.push(`${kind} ${status}`);
    response.writeHead(isTaken ? 204 : 500).end();
  });

  const site = await emptySite({ ALERT_WEBHOOK_URL, ALERT_AFTER_MS: '1000' });
  await site.mailbox.insert(adft(1));
  await Promise.all(AWAY.map((server) => sandbox.stop(server)));

  try {
    site.processes.spawn('start');
    await site.web.answers('/health');
    expect([(await site.web.http('/ready')).code, (await site.web.post('/schd/sync')).code]).toEqual([
      'PROJECTION_UNAVAILABLE',
      'DATABASE_UNAVAILABLE',
    ]);
    await eventually(() => expect(heard).toEqual(['DATABASE_UNAVAILABLE firing']));

    await sandbox.start('postgres');
    await eventually(() => expect(heard).toHaveLength(5));
  } finally {
    await sandbox.up();
  }

  await site.mailbox.settle();
  const kinds = ['DATABASE', 'KAFKA', 'MAILBOX', 'REDIS'];
  await eventually(() =>
    expect(heard.toSorted()).toEqual(
      kinds.flatMap((kind) => [`${kind}_UNAVAILABLE firing`, `${kind}_UNAVAILABLE resolved`]),
    ),
  );
  expect(site.processes.log.match(/(alert|resolved): Redis is unavailable/g)).toHaveLength(2);

  const msg = await site.topics.follow('msg');
  await eventually(() => expect(msg[0]?.value.FLTR).toMatchObject({ FLID: '1' }));
});

test('Redis restored from an old dump is never served, and is mended', async ({ site, sandbox }) => {
  await site.deliver(snapshot(record(1), record(2)));
  await site.redis.save();
  await site.deliver(snapshot(record(1, { STND: 5 })));

  process.kill((await sandbox.pid('redis'))!, 'SIGKILL');
  await eventually(async () => expect(await sandbox.pid('redis')).toBeUndefined());
  await sandbox.start('redis');

  expect(Object.values(await eventually(() => site.web.flights()))).toMatchObject([{ FLID: '1', STND: '5' }]);
  await site.deliver(flop(1, { STND: 6 }));
  expect(await site.web.flight(1)).toMatchObject({ version: 3 });
});

test('with Redis hanging, readers get an error within 3 s, nothing is written back, and SIGTERM still works', async ({
  open,
}) => {
  const site = await open({}, []);
  const proxy = await TcpProxy.before(site.settings.REDIS_URL);
  site.settings.REDIS_URL = proxy.url;
  await site.run('start');
  await site.deliver(adft(1));

  proxy.hang();
  await site.mailbox.insert(range(100).map((PAXC) => flop(1, { PAXC })));
  const asked = performance.now();
  expect((await site.web.http('/all/flights')).code).toBe('PROJECTION_UNAVAILABLE');
  expect(performance.now() - asked).toBeLessThan(3000);
  expect((await site.web.http('/admin/queues/api/queues')).status).toBe(503);
  expect((await site.mailbox.unprocessed())[0]).toBe(2);

  const [{ child, ended }] = site.processes.running;
  const told = performance.now();
  child.kill('SIGTERM');
  expect((await ended).code).toBe(0);
  expect(performance.now() - told).toBeLessThan(25_000);

  proxy.mend();
  await site.run('start');
  await site.mailbox.settle();
  expect(await site.web.flight(1)).toMatchObject({ PAXC: '100', version: 101 });
});

test('without workers, the backlog and the stopped repeatable jobs are alerted, and the backlog stays in the mailbox', async ({
  open,
}) => {
  const site = await open({ ALERT_AFTER_MS: '1000' }, ['web', 'poller']);
  await site.mailbox.insert(
    adft(1),
    range(6000).map((PAXC) => flop(1, { PAXC })),
  );

  for (const kind of ['BACKLOG', 'REPEATABLE_JOB_STOPPED']) await site.web.alertOpens(kind);
  expect(await site.db.count('proc_state')).toBeLessThanOrEqual(4000);

  await site.run('worker');
  for (const kind of ['BACKLOG', 'REPEATABLE_JOB_STOPPED']) await site.web.alertClears(kind);
  await site.mailbox.settle();
  expect(await site.web.flight(1)).toMatchObject({ version: 6001 });
});

test("PostgreSQL's recovery is announced even if another poller leads afterwards", async ({ open }) => {
  const heard: string[] = [];
  const ALERT_WEBHOOK_URL = await serveHttp((_request, body, response) => {
    if (body.includes('DATABASE_UNAVAILABLE')) heard.push(JSON.parse(body).status);
    response.end();
  });
  const site = await open({ ALERT_WEBHOOK_URL, ALERT_AFTER_MS: '500' }, []);
  const { DATABASE_URL } = site.settings;
  const proxy = await TcpProxy.before(DATABASE_URL);

  site.settings.DATABASE_URL = proxy.url;
  await site.run('start');
  site.settings.DATABASE_URL = DATABASE_URL;
  await site.run('poller');

  proxy.cut();
  await eventually(() =>
    expect([heard, site.processes.log.match(/this poller leads/g)?.length]).toEqual([['firing'], 2]),
  );
  proxy.mend();
  await eventually(() => expect(heard).toEqual(['firing', 'resolved']));
});
