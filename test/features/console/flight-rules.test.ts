import { expect, test } from 'vitest';
import { matchesSearch } from '../../../src/features/console/rules/flight-search.js';
import { flightAt, partAt, type TimedChanges, type Traces } from '../../../src/features/console/rules/past-flight.js';
import { startOfLastFlight } from '../../../src/features/console/rules/timeline.js';
import type { Changes } from '../../../src/rules/flight.js';
import { flightNumberOf, isMeant, isStartOf, spellingsOf } from '../../../src/rules/spelling.js';
import { textOf } from '../../../src/sis/tags.js';

test.for<[typed: string, flight: string, isFound: boolean]>([
  ['南航3101', 'CZ3101', true],
  ['南航 ３１０１', 'CSN3101', true],
  ['中国南方航空3101', 'CZ3101', true],
  ['南航3101', '3101', true],
  ['南航3101', 'HU3101', false],
  ['海南航空3101', 'CZ3101', false],
  ['国航981', 'CA0981', true],
  ['东航MU5101', 'MU5101', true],
  ['某航3101', 'HU3101', true],
])('%s and the flight %s: %s, in memory and in a store', ([typed, flight, isFound]) => {
  const number = flightNumberOf(typed);

  expect(isMeant(number, flightNumberOf(flight))).toBe(isFound);
  expect(new RegExp(`^${spellingsOf(number)}$`).test(flight)).toBe(isFound);
});

test('a number that is still being typed needs its airline', () => {
  expect(['南航31', 'cz31', '海航31', '31'].filter((typed) => isStartOf(typed, 'CZ3101'))).toEqual(['南航31', 'cz31']);
});

test("an airline's name or code finds the flights that carry its codeshare", () => {
  const none = { airports: [], gates: [], counters: [], carousels: [], stands: [] };
  const row: any = { ...none, flight: 'MU5101', codeshares: ['CZ9001'], airline: { code: 'MU', en: 'MU', zh: 'MU' } };

  expect(['南航', 'cz', '东航', '海航'].filter((text) => matchesSearch(row, { text }))).toEqual(['南航', 'cz', '东航']);
});

const created = (more: Changes = {}): Changes => ({ FLID: [null, '1'], ...more });

/** Stored at 10, deleted at 30 and archived; stored again at 50, and archived while live at 80. */
const TRAIL: TimedChanges[] = [
  { at: 10, changes: created({ STND: [null, 'a'], RUNW: [null, '02'] }) },
  { at: 30, changes: { removedReason: [null, 'FDEL'] } },
  { at: 50, changes: created({ STND: [null, 'b'] }) },
  { at: 70, changes: { STND: ['b', 'c'] } },
];

function then(trail: TimedChanges[], at: number, more: Partial<Traces> = {}) {
  const tombstone = { version: 5, removedReason: null };
  const flight = flightAt(
    { flid: '1', part: partAt(trail, at), last: undefined, tombstone, archivedAt: [80], ...more },
    at,
  );

  return typeof flight === 'string' ? flight : [textOf(flight.content, 'STND'), textOf(flight.content, 'RUNW')].join();
}

test('a flight that came back takes nothing from before it was archived', () => {
  const expected = ['not live', 'a,02', 'not live', 'b,', 'c,', 'not live'];

  expect([5, 20, 40, 60, 75, 90].map((at) => then(TRAIL, at))).toEqual(expected);
});

test('a flight whose first message is pruned is unknown only while it may have been live', () => {
  expect([60, 75, 90].map((at) => then(TRAIL.slice(3), at))).toEqual(['unknown', 'unknown', 'not live']);
  expect([20, 40].map((at) => then(TRAIL.slice(1), at))).toEqual(['unknown', 'not live']);
  expect(then(TRAIL.slice(2), 20, { archivedAt: [40, 80] })).toBe('unknown');
});

test('a timeline begins anew for another flight, and not for one that came back', () => {
  const startOf = (...days: string[]) =>
    startOfLastFlight(
      days.map((day, seq) => ({ seq, version: seq, isAgain: seq > 0, changes: { operatingDay: [null, day] } })),
    )?.seq;

  expect([startOf('a'), startOf('a', 'a'), startOf('a', 'b'), startOf('a', 'b', 'b')]).toEqual([
    undefined,
    undefined,
    1,
    1,
  ]);
});
