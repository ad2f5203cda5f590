import { expect, test } from 'vitest';
import { fitGroup, laneOf, MAX_GROUP_SIZE, nextGroup } from '../../src/rules/lanes.js';
import { outlineOf } from '../../src/sis/outline.js';
import { adft, eror, flop, range, record, refdata, schd, sis, snapshot } from '../support/sis.js';

const waiting = (...lanes: (string | null)[]) => lanes.map((lane, at) => ({ seq: at + 1, lane, bytes: 100 }));
const seqs = (messages: { seq: number }[]) => messages.map(({ seq }) => seq);

test.for([
  [flop(7, { STND: 1 }), 'flight:7'],
  [flop(7, { STND: 1 }).slice(0, -9), 'flight:7'],
  [adft(7, { TAID: 8 }), 'flight:7'],
  [refdata('GLST/DNLD', []), 'reference:GLST'],
  [sis('CITY/DNLD', ''), 'none'],
  [schd('ADFT', [record(1), record(2)]), null],
  [snapshot(record(1)), null],
  [eror(), null],
])('message %# has the lane %$', async ([xml, lane]) => {
  expect(laneOf(await outlineOf(xml!))).toBe(lane);
});

test('a worker takes its own lanes up to the first barrier, and otherwise helps towards it', () => {
  const pending = waiting('a', ...range(60).map(String), 'a', null, 'a', 'c');

  expect(seqs(nextGroup(pending, new Set(['a'])).messages)).toEqual([1, 62]);
  expect(seqs(nextGroup(pending, new Set(['c'])).messages)).toEqual(range(62));
  expect(nextGroup(pending.slice(62), new Set(['c']))).toEqual({ isBarrier: true, messages: [pending[62]] });
});

test('a few messages go together, whoever holds their jobs', () => {
  expect(seqs(nextGroup(waiting('a', 'b', null), new Set(['a'])).messages)).toEqual([1, 2]);
});

test('failures shrink a group until the suspect stands alone', () => {
  const pending = waiting(...range(2 * MAX_GROUP_SIZE).map(String));

  expect(fitGroup(pending, new Map())).toHaveLength(MAX_GROUP_SIZE);
  expect(fitGroup(pending, new Map([[5, 1]]))).toHaveLength(20);
  expect(seqs(fitGroup(pending, new Map([[3, 2]])))).toEqual([1, 2]);
  expect(seqs(fitGroup(pending, new Map([[1, 2]])))).toEqual([1]);
});

test('a group is bounded in bytes, but always takes one message', () => {
  expect(
    fitGroup(
      waiting('a', 'b').map((each) => ({ ...each, bytes: 10_000_000 })),
      new Map(),
    ),
  ).toHaveLength(1);
});

test('a busy lane is passed over, but still keeps a barrier waiting', () => {
  const busy = new Set(['a']);

  expect(seqs(nextGroup(waiting('a', 'b', 'a', null, 'c'), new Set(['a']), busy).messages)).toEqual([2]);
  expect(nextGroup(waiting('a', null, 'c'), new Set(['c']), busy).messages).toEqual([]);
  expect(nextGroup(waiting(null, 'c'), new Set(['c']), new Set([null])).messages).toEqual([]);
});
