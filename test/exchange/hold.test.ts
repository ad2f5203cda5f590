import { expect, test } from 'vitest';
import { loadSettings } from '../../src/config.js';
import { type AodbRequest, lastOccurrence } from '../../src/rules/request.js';
import { AirportZone } from '../../src/sis/zone.js';
import { NOW, Rules } from '../support/rules.js';
import { adft, flop, range, record, schd, snapshot } from '../support/sis.js';

const records = (count: number, first = 1, values = {}) => range(count, first).map((flid) => record(flid, values));
const shown = (rules: Rules) => Object.keys(rules.published()).length;

const askedAfter = (afterSeq: number) =>
  ({ id: 1, type: 'RQFD', subtype: 'NONE', state: 'sent', inFlight: true, sending: { afterSeq } }) as AodbRequest;

async function heldAt60() {
  const rules = new Rules();
  await rules.at(10, snapshot(...records(100)));
  await rules.at(20, snapshot(...records(60)));
  return rules;
}

test.for([
  { flights: 100, lacking: 51, values: {}, alerts: ['MASS_REMOVAL'] },
  { flights: 100, lacking: 50, values: {}, alerts: [] },
  { flights: 30, lacking: 20, values: {}, alerts: [] },
  { flights: 100, lacking: 99, values: { ACTT: '01MAR600700' }, alerts: [] },
  { flights: 100, lacking: 99, values: { SODT: '29FEB600900' }, alerts: [] },
])(
  'removing $lacking of $flights flights with $values raises $alerts',
  async ({ flights, lacking, values, alerts }) => {
    const rules = new Rules({ holdPercent: 100 });
    await rules.run(snapshot(...records(flights, 1, values)));

    expect((await rules.run(snapshot(...records(flights - lacking, 1, values)))).alerts).toEqual(alerts);
  },
);

test.for([
  { flights: 40, lacking: 20, holdPercent: 20, isHeld: false },
  { flights: 40, lacking: 21, holdPercent: 20, isHeld: true },
  { flights: 150, lacking: 30, holdPercent: 20, isHeld: false },
  { flights: 150, lacking: 31, holdPercent: 20, isHeld: true },
  { flights: 150, lacking: 149, holdPercent: 100, isHeld: false },
])('lacking $lacking of $flights at $holdPercent per cent: held is $isHeld', async (example) => {
  const { flights, lacking, holdPercent, isHeld } = example;
  const rules = new Rules({ holdPercent });
  const { effects, alerts } = await rules.run(snapshot(...records(flights)), snapshot(...records(flights - lacking)));

  expect(shown(rules)).toBe(isHeld ? flights : flights - lacking);
  expect([effects.asksForSchedule, alerts.includes('SNAPSHOT_HELD')]).toEqual([isHeld, isHeld]);
});

test.for([
  [{ ACTT: '01MAR600700' }, null, false],
  [{ CNCL: '01MAR600700' }, null, false],
  [{ MAID: 1 }, null, false],
  [{ SODT: '29FEB602000' }, null, false],
  [{ SODT: '29FEB602001' }, null, true],
  [{ SODT: '29FEB602000' }, NOW - 1, true],
] as const)('lacking flights with %j, received at %s: held is %s', async ([values, receivedAt, isHeld]) => {
  const rules = new Rules();
  await rules.at(1, snapshot(record(1), ...records(30, 2, values)));
  await rules.at(2, snapshot(record(1)), receivedAt);

  expect(rules.group.hold !== undefined).toBe(isHeld);
});

test('a second short snapshot does not ask again, and one that passes ends the hold', async () => {
  const rules = await heldAt60();

  expect((await rules.run(snapshot(...records(50)))).effects.asksForSchedule).toBe(false);
  expect(rules.group.hold).toMatchObject({ seq: 21, sinceSeq: 20, flids: { size: 50 } });

  await rules.run(snapshot(...records(95)));
  expect([rules.group.hold, shown(rules)]).toEqual([undefined, 95]);
});

test('the answer removes what both lack within its own span, and the rest stays held', async () => {
  const rules = new Rules({ requests: [askedAfter(2)] });
  await rules.run(snapshot(...records(60), ...records(40, 61, { SODT: '02MAR600900' })), snapshot(...records(30)));

  const { effects } = await rules.run(schd('RESP', records(29)));
  expect([shown(rules), effects.asksForSchedule]).toEqual([70, false]);
  expect([...rules.group.hold!.flids].map(Number).sort((a, b) => a - b)).toEqual([30, ...range(40, 61)]);
});

test('the answer to a request from before the hold settles nothing', async () => {
  const rules = await heldAt60();
  rules.group.requests = [askedAfter(19)];

  await rules.run(schd('RESP', records(60)));
  expect(shown(rules)).toBe(100);
});

test('a late snapshot is judged on the flights as they were at its place', async () => {
  const rules = new Rules();
  await rules.at(1, snapshot(...records(30)));
  for (const flid of range(25, 2)) await rules.at(10 + flid, flop(flid, { ACTT: '01MAR600700' }));

  await rules.at(2, snapshot(record(1)));
  expect(shown(rules)).toBe(30);
});

test('a dead snapshot that is replayed takes its place behind a held one, but not behind one that passed', async () => {
  const rules = await heldAt60();
  for (const seq of [5, 15]) await rules.at(seq, '<');

  expect((await rules.at(5, snapshot(...records(120)))).code).toBe('SUPERSEDED');
  expect((await rules.at(15, snapshot(...records(105, 1, { STND: 7 })))).state).toBe('applied');
  expect([shown(rules), rules.published()[1].STND, rules.published()[61].STND]).toEqual([105, undefined, '7']);
});

test('confirming removes the flights that no record has named since, and late rows agree', async () => {
  const rules = await heldAt60();
  await rules.at(30, adft(61));
  await rules.at(31, flop(62, { STND: 5 }));
  await rules.at(11, adft(200));

  rules.confirm();
  expect(Object.keys(rules.published()).map(Number)).toEqual(range(61));

  expect((await rules.at(12, flop(200, { STND: 5 }))).code).toBe('SUPERSEDED');
  expect((await rules.at(21, flop(63, { STND: 5 }))).code).toBe('FLIGHT_REMOVED');
  await rules.at(22, adft(64));
  expect(Object.keys(rules.published()).map(Number)).toEqual([...range(61), 64]);
});

test.for([
  ['Asia/Shanghai', '03:30,15:30', '2060-03-01T03:29:59+08:00', '2060-02-29T15:30:00+08:00'],
  ['Asia/Shanghai', '3：30，15：30', '2060-03-01T03:30:00+08:00', '2060-03-01T03:30:00+08:00'],
  ['Asia/Shanghai', '24:00', '2060-03-01T12:00:00+08:00', '2060-03-01T00:00:00+08:00'],
  ['Europe/Berlin', '02:30', '2026-10-25T02:45:00+01:00', '2026-10-25T02:30:00+02:00'],
  ['Europe/Berlin', '02:30', '2026-03-29T04:00:00+02:00', '2026-03-29T03:30:00+02:00'],
])('in %s, %s at %s was last due at %s', ([zone, times, now, due]) => {
  const { SCHEDULE_SYNC_AT } = loadSettings({ SCHEDULE_SYNC_AT: times }, ['SCHEDULE_SYNC_AT']);

  expect(lastOccurrence(SCHEDULE_SYNC_AT!, Date.parse(now), new AirportZone(zone))).toBe(Date.parse(due));
});
