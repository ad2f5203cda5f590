import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { DELETED, FINISHED } from '../released/flights.js';
import { migrateAsReleased, restoreStores } from '../released/stores.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { record, snapshot } from '../support/sis.js';
import { displayed, firstDeliveries } from '../support/site/topics.js';
import type { Site } from '../support/site.js';

const UNFINISHED = JSON.parse(await readFile('test/released/unfinished-0.1.0.json', 'utf8'));
const UNFINISHED_BY_0_2 = JSON.parse(await readFile('test/released/unfinished-0.2.0.json', 'utf8'));
const PHASES = JSON.parse(await readFile('test/released/phases.json', 'utf8'));

/** Gives the site what release 0.2.0 left behind. */
async function leftWith(stores: any, site: Site) {
  await restoreStores(site, stores, 9);
  await site.db.query('update site set namespace = $1 where namespace is not null', site.settings.NAMESPACE);

  return site;
}

test.for([
  { name: 'new', phase: 'new' },
  { name: 'taken over', phase: 'taken_over' },
  { name: 'catching up', phase: 'catching_up' },
  { name: 'held', phase: 'held', lacks: 28 },
  { name: 'confirmed', phase: 'confirmed', lacks: 28 },
  { name: 'live', phase: 'live' },
  { name: 'paused', phase: 'live', isPaused: true },
  { name: 'rolled back', phase: 'catching_up', isPaused: true, published: ['2', '1'] },
])('a site that release 0.2.0 left $name opens as $phase', async (example, { emptySite }) => {
  const { name, phase, lacks = null, isPaused = false, published = null } = example;
  const site = await leftWith(PHASES[name], await emptySite());
  expect(await site.processes.command('migrate')).toMatchObject({ code: 0 });

  expect(
    await site.db.query(`
      select phase, is_paused, cardinality(swap_lacks) as lacks, published_before from site, mailbox_cursor`),
  ).toEqual([{ phase, is_paused: isPaused, lacks, published_before: published }]);
});

test('sites that release 0.2.0 left held, confirmed and live go on from there', async ({ emptySite }) => {
  const [held, confirmed, live] = await Promise.all(
    ['held', 'confirmed', 'live'].map(async (name) => leftWith(PHASES[name], await emptySite())),
  );
  const [legacy, requests] = [await held.hash(), await held.db.count('req_track')];
  held.processes.spawn('start');

  for (const site of await Promise.all([confirmed, live].map((each) => each.run('start').then(() => each)))) {
    expect(Object.values(await site.web.flights())).toMatchObject([{ STND: 'unmarked', version: 2 }, { FLID: '2' }]);
    expect(await site.db.count("alert_cause where kind = 'OTHER_WRITER'")).toBe(0);
    expect(await site.db.count('req_track')).toBe(requests);
  }
  await held.web.alertOpens('SNAPSHOT_HELD');
  expect([await held.hash(), await held.db.count('req_track')]).toEqual([legacy, requests]);
});

test('the work that release 0.1.0 left unfinished, at every stage, is finished', async ({ emptySite }) => {
  const site = await emptySite();
  await restoreStores(site, UNFINISHED);
  const unsent = await site.db.query('select payload from msg_event where sent_at is null order by id');
  const [sent] = await site.db.query("select sent_at from msg_event where key = '11' and sent_at is not null");
  expect(await site.mailbox.unprocessed()).toEqual([7, 8, 9, 10]);

  await site.run('start');
  await site.mailbox.settle();
  const flights = await site.web.flights();
  const stands = Object.values(flights).map(({ FLID, STND, version }) => [FLID, STND, version]);
  expect(stands).toEqual([
    ['11', 'pending', 4],
    ['12', 'by snapshot', 2],
    ['13', 'unprojected', 2],
    ['15', undefined, 2],
  ]);

  // The old events go out as they were written, in order, and the pending message's follows them.
  const [msg, schd] = [await site.topics.follow('msg'), await site.topics.follow('schd')];
  await eventually(() => expect(firstDeliveries(msg)).toHaveLength(unsent.length + 1));
  expect(firstDeliveries(msg)).toEqual(expect.arrayContaining(unsent.map(({ payload }) => JSON.parse(payload))));

  const versionsOf = (flid: string) => msg.filter(({ key }) => key === flid).map(({ value }) => value.version);
  expect(['11', '13', '14', '15'].map(versionsOf)).toEqual([[3, 4], [2], [2], [1, 2]]);
  await eventually(() => expect(displayed([], schd)).toEqual(flights));

  const requestStates = async () =>
    (await site.db.query('select state from req_track order by id')).map(({ state }) => state);
  await eventually(async () => expect(await requestStates()).toEqual(['answered', 'sent']));

  const { timeline } = (await site.web.http('/admin/api/flights/11')).body;
  expect(timeline.find(({ message }: any) => message.id === 2)).toMatchObject({
    version: 2,
    changes: { GTDT: [null, [{ GATE: '07' }]] },
    deliveries: [{ change: 'upsert', sentAt: sent.sent_at.toISOString() }],
  });

  const { waitingSince: arrivedAt } = await site.web.message(3);
  await site.web.post('/admin/api/messages/3/replay');
  await eventually(async () =>
    expect(await site.web.message(3)).toMatchObject({ state: 'dead', replays: 1, arrivedAt }),
  );
  expect(
    await site.db.count('flight_trail join proc_state using (seq) where seq = 2 and changed_at = finished_at'),
  ).toBe(1);

  await site.deliver(snapshot(FINISHED[0], record(11)));
  expect(Object.keys(await site.web.flights())).toEqual(['11']);

  const unfinishedJobs = () =>
    Promise.all(['wait', 'active'].map((list) => site.redis.llen(`${site.name}_bull:messages:${list}`)));
  await eventually(async () => expect(await unfinishedJobs()).toEqual([0, 0]));
});

test('the work that release 0.2.0 left unfinished, at every stage, is finished', async ({ emptySite }) => {
  const site = await leftWith(UNFINISHED_BY_0_2, await emptySite());
  expect(await site.mailbox.unprocessed()).toEqual([6, 7, 8, 9]);

  await site.run('start');
  await site.mailbox.settle();
  const flights = await site.web.flights();
  expect(Object.values(flights).map(({ FLID, STND, version }) => [FLID, STND, version])).toEqual([
    ['11', 'pending', 4],
    ['12', 'by snapshot', 2],
    ['13', 'unprojected', 2],
    ['15', undefined, 1],
  ]);

  // Flight 15's event had been refused, and the others had not been sent.
  const [msg, schd] = [await site.topics.follow('msg'), await site.topics.follow('schd')];
  const versionsOf = (flid: string) =>
    firstDeliveries(msg).flatMap(({ FLID, version }) => (FLID === flid ? version : []));
  await eventually(() => expect(['11', '13', '14', '15'].map(versionsOf)).toEqual([[3, 4], [2], [2], [1]]));
  await eventually(() => expect(displayed([], schd)).toEqual(flights));

  await eventually(async () =>
    expect(await site.db.query('select state from req_track order by id')).toEqual([
      { state: 'answered' },
      { state: 'sent' },
    ]),
  );
  expect(await site.db.query('select code from ref_gate')).toEqual([{ code: '07' }]);
  expect(await site.web.message(3)).toMatchObject({ state: 'dead', reason: expect.stringContaining('"many"') });
  expect(await site.db.query('select device_no, view from screen')).toEqual([
    { device_no: 'G07', view: { gate: '07' } },
  ]);
  expect(await site.db.count("alert where kind = 'DATABASE_WENT_BACK'")).toBe(0);

  await site.deliver(snapshot(FINISHED[0], record(11)));
  expect(Object.keys(await site.web.flights())).toEqual(['11']);
});

test('a migration waits for a transaction of the old release, and does not deadlock with it', async ({ emptySite }) => {
  const site = await emptySite();
  await restoreStores(site, UNFINISHED);
  const old = await site.db.pool.connect();
  await old.query('begin; update msg_event set error = null');

  const migrating = site.processes.command('migrate');
  await eventually(async () =>
    expect(await site.db.count("pg_locks where not granted and relation = 'msg_event'::regclass")).toBe(1),
  );
  await old.query('update mailbox_cursor set head = head; commit');
  old.release();

  expect(await migrating).toMatchObject({ code: 0 });
});

test('the tombstones of release 0.1.0 keep finished flights away, and let the others back', async ({ emptySite }) => {
  const site = await emptySite();
  await migrateAsReleased(site);
  await site.db.query(await readFile('test/released/tombstones.sql', 'utf8'));
  await site.run('start');

  await site.mailbox.insertAt(100, snapshot(...FINISHED, DELETED));
  await site.mailbox.settle();
  expect(await site.db.query('select flid, version from flight_schd')).toEqual([{ flid: '6', version: 3 }]);

  await site.deliver(snapshot(record(1, { SODT: '14JAN200845' }), record(3, { SODT: '14JAN210830', ESTT: 'soon' })));
  expect(await site.web.flights()).toMatchObject({
    1: { operatingDay: '2020-01-14' },
    3: { operatingDay: '2021-01-14' },
  });
});
