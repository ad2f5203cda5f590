import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { FEATURES } from '../../../src/cli/features.js';
import { shows as pageShows, press, test, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { adft, fdel, flop, range, record, refdata, schd, snapshot } from '../../support/sis.js';
import { TIMER_SCALE } from '../../support/site/processes.js';
import { assertOneContentAVersion, displayed } from '../../support/site/topics.js';
import type { Site } from '../../support/site.js';

const shows = (site: Site, flid: number, values: object) =>
  eventually(async () => expect(await site.web.flight(flid)).toMatchObject(values));

test('a first start begins at the last good snapshot, and announces only what nobody has', async ({ open }) => {
  const site = await open({}, []);
  await site.mailbox.insert(adft(8), refdata('AIRL/ADD', [{ ITOP: 'CA' }]));
  await site.mailbox.insertMarked(snapshot(record(9)), snapshot(record(1), record(2)), schd('DNLD', [record(1)], 5));
  await site.mailbox.insertMarked(flop(1, { STND: 'marked' }), schd('RESP', [record(2, { STND: 'answer' })]));
  const waiting = await site.mailbox.insert(flop(1, { RUNW: 'waiting' }));
  await site.showLegacy([1, 5]);

  await site.takeOver();
  await site.run('start');
  await site.mailbox.settle();
  const flights = await site.web.flights();
  const [msg, batches] = await Promise.all([site.topics.follow('msg'), site.topics.follow('schd')]);

  expect(Object.keys(flights)).toEqual(['1', '2']);
  expect(flights).toMatchObject({ 1: { STND: 'marked', RUNW: 'waiting' }, 2: { STND: 'answer' } });
  expect([await site.web.message(1), await site.web.message(2)]).toMatchObject([
    { reason: 'SUPERSEDED' },
    { state: 'applied' },
  ]);

  await eventually(() => expect(displayed(msg, batches)).toEqual(flights));
  await eventually(() =>
    expect(msg.map(({ value }) => `${value.FLID} ${value.change} ${value.mailboxId}`).sort()).toEqual([
      `1 upsert ${waiting}`,
      '5 delete null',
    ]),
  );
  await eventually(async () => expect((await site.mailbox.requests()).join()).toContain('RQFD'));
});

test('a first start beside a running legacy system changes nothing, even after a takeover', async ({ open }) => {
  const site = await open({ ALERT_AFTER_MS: '2000' }, []);
  await site.mailbox.insertMarked(snapshot(record(1), record(2)));
  const id = await site.mailbox.insert(flop(1, { REMC: '大雾 \\ "x"' }));
  const legacy = await site.showLegacy([1, 2]);
  const untouched = async () =>
    expect([await site.hash(), await site.mailbox.unprocessed(), await site.mailbox.requests()]).toEqual([
      legacy,
      [id],
      [],
    ]);

  expect(await site.processes.command('start')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('takeover --yes'),
  });
  expect(await site.redis.keys(`${site.name}_*`)).toEqual([`${site.name}_flightInfo`]);
  await untouched();

  await site.takeOver();
  site.processes.spawn('start');
  await site.web.answers('/admin/api/alerts');

  // The legacy system goes on marking for longer than the 10 s of quiet that a swap waits for.
  for (const STND of range(24)) {
    const handled = await site.mailbox.insert(flop(1, { STND }));
    await sleep(500 * TIMER_SCALE);
    await site.mailbox.query('UPDATE CMINMSGS SET CMINMSGS_DATE_PROCESSED = NOW() WHERE CMINMSGS_ID = ?', handled);
  }
  await site.web.alertOpens('OTHER_READER');
  await untouched();
  expect(await site.web.alerts()).not.toContain('WRITE_BACK_STUCK');

  // What the legacy system has handled meanwhile is not announced again.
  await shows(site, 1, { STND: '24' });
  const [msg, last] = [await site.topics.follow('msg'), await site.mailbox.insert(flop(1, { STND: 'last' }))];
  await eventually(() => expect(msg.map(({ value }) => value.mailboxId)).toEqual([id, last]));
  expect(msg[0].value.FLTR.REMC).toBe('大雾 \\ "x"');
  await eventually(async () => expect((await site.mailbox.requests()).join()).toContain('RQFD'));
  await site.web.alertClears('OTHER_READER');
});

/** A site whose swap is held, because Redis has the legacy flights 1 to 30 and the marked rows lack them. */
async function heldSite(site: Site, ...marked: string[]) {
  await site.mailbox.insertMarked(...marked);
  await site.showLegacy(range(50, 101), { sodt: '01MAR200900' });
  const legacy = await site.showLegacy(range(30));
  await site.takeOver();
  site.processes.spawn('start');

  await site.web.answers('/admin/api/alerts');
  await site.web.alertOpens('SNAPSHOT_HELD');
  expect([(await site.web.http('/all/flights')).status, await site.hash()]).toEqual([503, legacy]);
  return site;
}

const holdOf = async (site: Site) => (await site.web.http('/admin/api/hold')).body;

test('a held swap outlasts a short answer, and ends with a whole schedule', async ({ open }) => {
  const site = await heldSite(await open({}, []), flop(1, { STND: '1' }));

  await eventually(async () => expect((await site.mailbox.requests()).join()).toContain('RQFD'));
  await site.mailbox.insert(schd('RESP', [record(1)]));
  await eventually(async () => expect((await holdOf(site)).swapLacks).toHaveLength(29));
  expect(await site.web.alerts()).toContain('SNAPSHOT_HELD');

  await site.mailbox.insert(snapshot(...range(10).map((flid) => record(flid))));
  await eventually(async () => expect(Object.keys(await site.web.flights())).toHaveLength(10));
  await site.web.alertClears('SNAPSHOT_HELD');
});

test('an operator confirms only the held swap that they have seen', async ({ open, page }) => {
  const site = await heldSite(await open({}, []), snapshot(record(1), record(2)), fdel(2));
  const { swap, swapLacks } = (await site.processes.json('held')).json;

  // Flights of the past and those that the AODB has deleted are not missing.
  expect(swapLacks).toEqual(range(28, 3).map(String).sort());
  expect((await site.web.post('/admin/api/hold/discard', {})).status).toBe(409);

  // The page keeps showing this hold while another flight goes missing.
  await visit(page, site, 'held');
  await page.route('**/admin/api/hold', () => {});
  await site.showLegacy([31]);
  await eventually(async () => expect((await holdOf(site)).swap).not.toBe(swap));
  page.on('dialog', (dialog) => dialog.accept());
  await press(page, 'Confirm: go live without them');
  await pageShows(page, 'Failed');
  expect((await site.processes.command('held', 'confirm', '--swap', swap)).stderr).toContain('no longer held for');

  // Rolling back from here needs no wait, and the next attempt asks the AODB again.
  expect(await site.processes.command('pause')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('before the swap'),
  });
  expect((await site.web.post('/admin/api/hold/confirm', {})).body).toEqual({ count: 0 });
  await site.processes.command('unpause');
  await eventually(async () => expect((await holdOf(site)).swapLacks).toHaveLength(29));
  expect(await site.db.count("req_track where type = 'RQFD'")).toBe(2);

  expect((await site.processes.command('held', 'confirm', '--swap', (await holdOf(site)).swap)).code).toBe(0);
  await eventually(async () => expect(Object.keys(await site.web.flights())).toEqual(['1']));
  await site.web.alertClears('SNAPSHOT_HELD');
});

test('a new database that begins at a short snapshot does not shorten the boards that an earlier one left', async ({
  open,
}) => {
  const site = await open({}, []);
  const ours = Object.fromEntries(range(30).map((flid) => [flid, `{"FLID":"${flid}","version":4,"codeshares":[]}`]));
  await site.mailbox.insertMarked(snapshot(record(1)));
  await site.redis.hset(`${site.name}_flightInfo`, ours);
  await site.takeOver();
  site.processes.spawn('start');

  await site.web.answers('/admin/api/alerts');
  await site.web.alertOpens('SNAPSHOT_HELD');
  expect(await site.redis.hgetall(`${site.name}_flightInfo`)).toEqual(ours);
});

test('a second reader takes nothing, not even a row that commits late', async ({ site }) => {
  await site.deliver(snapshot(record(1), record(2)));
  const late = await site.mailbox.pool.getConnection();
  await late.beginTransaction();
  await late.query('INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_PROCESSED) VALUES (?, NOW())', [
    flop(1, { RUNW: 'late' }),
  ]);

  await site.mailbox.insertMarked(flop(1, { STND: 'taken' }), schd('RESP', [record(3)]));
  await shows(site, 3, { FLID: '3' });
  await late.commit();
  late.release();

  await shows(site, 1, { STND: 'taken', RUNW: 'late' });
  expect(Object.keys(await site.web.flights())).toEqual(['1', '2', '3']);
  await site.web.alertOpens('OTHER_READER');
});

test.for(['kept', 'lost'])('a restored database catches up by itself, with Redis %s', async (redis, { open }) => {
  const site = await open();
  await site.deliver(adft(4), fdel(4), snapshot(record(1), record(3)));
  await site.db.untilDelivered('msg');
  await site.processes.stop();
  await site.db.query("update flight_schd set updated_at = now() - interval '2 days' where flid = '4'");
  await site.db.query("update mailbox_cursor set as_of = date_trunc('minute', now())");
  const [{ time }] = await site.db.query(
    "select to_char(as_of at time zone $1, 'YYYY-MM-DD HH24:MI:SS') as time from mailbox_cursor",
    site.settings.AIRPORT_TZ,
  );
  const restore = await site.backUp();

  await site.run('start');
  await site.web.post('/schd/sync');
  await eventually(async () => expect(await site.mailbox.requests()).toHaveLength(1));
  await site.deliver(
    schd('RESP', [record(1), record(2)]),
    ['a', 'b', 'c'].map((STND) => flop(1, { STND })),
  );
  await Promise.all(['msg', 'schd'].map((output) => site.db.untilDelivered(output)));
  const marks = () => site.mailbox.query('SELECT CMINMSGS_DATE_PROCESSED FROM CMINMSGS LIMIT 5');
  const marksBefore = await marks();

  await site.processes.stop();
  await restore();
  if (redis === 'lost') await site.flushRedis();
  expect((await site.processes.command('rebuild')).stderr).toContain('behind the mailbox');

  await site.mailbox.insert(flop(1, { RUNW: 'after' }));
  await site.run('start');
  await shows(site, 1, { STND: 'c', RUNW: 'after' });
  const flights = await site.web.flights();
  const [msg, batches] = await Promise.all([site.topics.follow('msg'), site.topics.follow('schd')]);

  expect(Object.keys(flights)).toEqual(['1', '2']);
  expect(await marks()).toEqual(marksBefore);

  // A flight that was removed long ago takes no part in the jump of versions.
  expect(await site.db.query("select version from flight_schd where flid = '4'")).toEqual([{ version: 2 }]);
  await eventually(() => expect(displayed(msg, batches)).toEqual(flights));
  assertOneContentAVersion(msg, batches);

  await eventually(async () => expect((await site.mailbox.requests()).length).toBeGreaterThan(1));
  const numbers = (await site.mailbox.requests()).map((xml) => /<SEQN>(\d+)/.exec(xml)![1]);
  expect(new Set(numbers).size).toBe(numbers.length);

  // Without Redis's memory, marks that we lack could also be another system's.
  await site.web.alertOpens('DATABASE_WENT_BACK');
  const { detail } = (await site.web.http('/admin/api/alerts')).body.find(
    ({ kind }: any) => kind === 'DATABASE_WENT_BACK',
  );
  expect(detail).toContain(`as they were at about ${time}: accounts, passwords and tokens; mutes; `);
  for (const { stored } of FEATURES) if (stored) expect(detail).toContain(stored.en);
  expect(detail.startsWith('unless another system')).toBe(redis === 'lost');
});

test('a pause lasts through a restart, and shows as an alert', async ({ site }) => {
  await site.deliver(snapshot(record(1)));
  expect((await site.processes.command('pause')).code).toBe(0);
  const id = await site.mailbox.insert(flop(1, { STND: 'after' }));

  await site.processes.stop();
  await site.run('start');
  await site.web.alertOpens('PAUSED');
  expect((await site.processes.command('status')).stdout).toContain('is paused');
  expect(await site.mailbox.unprocessed()).toEqual([id]);

  await site.processes.command('unpause');
  await shows(site, 1, { STND: 'after' });
  await site.web.alertClears('PAUSED');
});
