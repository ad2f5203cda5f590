import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, flop, hoursAgo, range, record, schd, snapshot } from '../support/sis.js';
import { displayed } from '../support/site/topics.js';
import { type Site } from '../support/site.js';

const records = (count: number, values = {}) => range(count).map((flid) => record(flid, values));
const shown = async (site: Site) => Object.keys(await site.web.flights()).map(Number);
const held = async (site: Site) =>
  (await site.web.http('/admin/api/hold')).body.flights.map(({ FLID }: any) => Number(FLID));
const asked = (site: Site) => site.mailbox.query('SELECT * FROM COUTMSGS');

test('a confirmation removes what no record has named since, everywhere, and late rows keep to it', async ({
  open,
}) => {
  const site = await open({}, ['start', 'worker']);
  await site.mailbox.insertAt(1, snapshot(...records(40), record(41, { MAID: 1 })));
  await site.mailbox.insertAt(10, snapshot(...records(10)));
  await site.mailbox.insertAt(11, adft(11).replace('<TYPE>SCHD', '<TYPE>ADFT'));
  await site.mailbox.insertAt(12, flop(12, { STND: 5 }));
  await site.mailbox.settle();
  await site.mailbox.insertAt(2, adft(50));
  await site.mailbox.settle();

  expect(await shown(site)).toEqual([...range(40), 50]);
  expect(await held(site)).toEqual([...range(30, 12), 50]);
  expect((await site.processes.command('held')).stdout).toMatch(
    /CA50 .* 2060-03-01T09:00:00\+08:00.*confirm --seq 10/s,
  );
  await eventually(async () => expect(await site.web.alerts()).toContain('SNAPSHOT_HELD'));

  expect(await site.processes.command('held', 'confirm', '--seq', '9')).toMatchObject({ code: 1 });
  expect(await site.processes.command('held', 'confirm', '--seq', '10')).toMatchObject({
    stdout: 'Removed 31 flights.\n',
  });
  await eventually(async () => expect(await shown(site)).toEqual(range(11)));

  await site.mailbox.insertAt(3, flop(13, { STND: 5 }));
  await site.mailbox.settle();
  expect([await shown(site), (await site.web.flight(1)).codeshares]).toEqual([range(11), []]);

  const [msg, schdTopic] = [await site.topics.follow('msg'), await site.topics.follow('schd')];
  await eventually(async () => expect(displayed(msg, schdTopic)).toEqual(await site.web.flights()));
  await eventually(async () => expect(await site.web.alerts()).not.toContain('SNAPSHOT_HELD'));

  expect(await asked(site)).toHaveLength(1);
  expect(await site.db.query('select actor, action from operator_action')).toEqual([
    { actor: expect.stringMatching(/^system user /), action: 'confirm' },
  ]);
});

test('discarded removals stay undone, whatever row or answer comes late, and the next short snapshot is held afresh', async ({
  site,
}) => {
  await site.mailbox.insertAt(1, snapshot(...records(40)));
  await site.mailbox.insertAt(10, snapshot(...records(10)));
  await eventually(async () => expect(await asked(site)).toHaveLength(1));

  expect((await site.web.post('/admin/api/hold/discard', { seq: 1 })).status).toBe(404);
  expect((await site.web.post('/admin/api/hold/discard', { seq: 10 })).body).toEqual({ count: 30 });
  expect((await site.web.post('/admin/api/hold/confirm', {})).body).toEqual({ count: 0 });

  await site.mailbox.insertAt(2, flop(20, { STND: 5 }));
  await site.mailbox.settle();
  expect([await held(site), (await site.web.flight(20)).STND]).toEqual([[], '5']);

  await site.deliver(schd('RESP', records(10)));
  expect(await held(site)).toEqual([]);

  await site.deliver(snapshot(...records(15)));
  expect([await held(site), await site.db.count('req_track')]).toEqual([range(25, 16), 2]);
});

test("the AODB's answer settles a hold", async ({ site }) => {
  await site.deliver(snapshot(...records(60)), snapshot(...records(10)));
  await eventually(async () => expect(await asked(site)).toHaveLength(1));

  await site.deliver(schd('RESP', records(20)));
  expect([await shown(site), await held(site)]).toEqual([range(20), []]);
});

test('late rows and a late snapshot behind snapshots end as they would in order', async ({ open }) => {
  const site = await open({ PROVISIONAL_FLIGHTS: 'true' });
  await site.mailbox.insertAt(1, snapshot(...records(2)));
  await site.mailbox.insertAt(10, snapshot(...records(2)));
  await site.mailbox.insertAt(11, snapshot(...records(2, { ESTT: 'soon' })));
  await site.mailbox.settle();

  await site.mailbox.insertAt(2, flop(1, { CTOT: '01MAR600915', STND: 5 }));
  await site.mailbox.insertAt(3, flop(7, { STND: 5, FFID: 'CA-77-A-01MAR602350-D' }));
  await site.mailbox.settle();
  await site.mailbox.insertAt(4, snapshot(record(1), record(2, { CTOT: '01MAR600920' }), record(8)));
  await site.mailbox.settle();

  const flights = await site.web.flights();
  expect(Object.values(flights).map(({ CTOT, STND }) => [CTOT, STND])).toEqual([
    ['01MAR600915', undefined],
    ['01MAR600920', undefined],
  ]);
  expect(await site.db.query('select state from proc_state where seq in (2, 3, 4) order by seq')).toEqual(
    ['applied', 'skipped', 'applied'].map((state) => ({ state })),
  );

  await site.mailbox.insertAt(5, snapshot(...records(2)));
  await site.mailbox.settle();
  expect((await site.web.post('/admin/api/messages/replay', { state: 'skipped' })).body).toEqual({ count: 2 });

  await eventually(async () =>
    expect(await site.db.count("proc_state where state = 'skipped' and replays = 1")).toBe(2),
  );
  expect([await site.web.flights(), await site.db.count('schd_snap_log')]).toEqual([flights, 5]);
});

test('the schedule is asked for once when a set time has passed, and running out raises an alert', async ({ open }) => {
  const site = await open(
    { SCHEDULE_SYNC_AT: hoursAgo(2).replace(/.*(\d\d)(\d\d)/, '$1:$2'), ALERT_AFTER_MS: '2000' },
    ['start', 'poller'],
  );
  await site.deliver(snapshot(record(1, { SODT: hoursAgo(-2) })));
  await eventually(async () => expect(await site.web.alerts()).toContain('SCHEDULE_RUNNING_OUT'));
  expect(await site.db.count('req_track')).toBe(0);

  // As if we had been down since before the set time.
  await site.processes.kill();
  await site.db.query("update pipeline_lock set finished_at = now() - interval '3 hours' where name = 'schedule-sync'");
  await site.run('start', 'poller');
  await eventually(async () => expect(await asked(site)).toHaveLength(1));

  await site.processes.kill();
  await site.run('start');
  await site.deliver(adft(2, { SODT: hoursAgo(-4) }));
  await eventually(async () => expect(await site.web.alerts()).not.toContain('SCHEDULE_RUNNING_OUT'));
  expect(await site.db.query('select actor from operator_action')).toEqual([{ actor: 'SCHEDULE_SYNC_AT' }]);
});
