import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasForeignEntries, upcomingFlidsOf } from '../../../src/features/going-live/rules/old-hash.js';
import {
  asksAodb,
  catchUpFor,
  type GoingLive,
  type GoingLiveEvent,
  holdIdOf,
  next,
  permissionsOf,
  type Signs,
} from '../../../src/features/going-live/rules/transitions.js';
import { hasStarted, PHASES } from '../../../src/rules/phase.js';
import { suggestsReset } from '../../../src/rules/reset.js';
import { AirportZone } from '../../../src/sis/zone.js';
import { NOW } from '../../support/rules.js';
import { range } from '../../support/sis.js';

const NEW: GoingLive = { phase: 'new', swapLacks: null };
const READY: GoingLiveEvent = { is: 'caught up', isPaused: false, otherReader: 'absent', lacks: null };

const flights = fc.subarray(['1', '2']);
const caughtUp = fc.record({
  is: fc.constant('caught up'),
  isPaused: fc.constantFrom(false, false, true),
  otherReader: fc.constantFrom('absent', 'absent', 'unknown', 'active'),
  lacks: fc.option(flights, { freq: 4 }),
});
const event = fc.oneof(
  fc.record({ is: fc.constant('first start'), isServed: fc.boolean(), isShadow: fc.boolean(), isBlank: fc.boolean() }),
  fc.record({ is: fc.constantFrom('takeover', 'fell behind', 'pause') }),
  fc.record({ is: fc.constant('confirm'), holdId: fc.option(flights.map(holdIdOf), { nil: undefined }) }),
  caughtUp,
  caughtUp,
) as fc.Arbitrary<GoingLiveEvent>;

type Step = { before: GoingLive; event: GoingLiveEvent; after: GoingLive };

/** Checks the steps of many random lives of a site. */
function forAllLives(check: (steps: Step[]) => void) {
  const play = (events: GoingLiveEvent[]) => {
    let state = NEW;
    check(events.map((each) => ({ before: state, event: each, after: (state = next(state, each)) })));
  };
  fc.assert(fc.property(fc.array(event, { minLength: 10, maxLength: 40 }), play), { numRuns: 1000 });
}

test('a served mailbox is never read without a takeover, but by a shadow', () => {
  forAllLives((steps) => {
    const at = steps.findIndex(({ after }) => hasStarted(after.phase));
    const first = steps[at]?.event;
    if (!first) return;

    const hadTakeover = steps.slice(0, at).some((step) => step.event.is === 'takeover');
    expect(first.is === 'first start' && (!first.isServed || first.isShadow || hadTakeover)).toBe(true);
    expect(steps.slice(at).every(({ after }) => hasStarted(after.phase))).toBe(true);
  });
});

test('a swap never comes in a pause, beside another reader, or short of flights that no operator has seen', () => {
  forAllLives((steps) => {
    let accepted: string[] | undefined;

    for (const { before, event, after } of steps) {
      const shown = before.swapLacks;
      if (event.is === 'confirm' && shown && [undefined, holdIdOf(shown)].includes(event.holdId)) accepted = shown;
      if (['pause', 'takeover', 'fell behind'].includes(event.is)) accepted = undefined;
      if (before.phase === 'live' || after.phase !== 'live') continue;

      if (event.is === 'first start') expect(event).toMatchObject({ isServed: false, isBlank: true });
      else expect(event).toMatchObject({ is: 'caught up', isPaused: false, otherReader: 'absent' });
      if (event.is === 'caught up' && event.lacks) expect(accepted).toEqual(expect.arrayContaining(event.lacks));
    }
  });
});

test('each attempt at a swap asks the AODB once, and never beside another reader', () => {
  forAllLives((steps) => {
    let asked = 0;

    for (const { before, event, after } of steps) {
      if (asksAodb(before.phase, after.phase)) {
        expect(event).toMatchObject({ isPaused: false, otherReader: 'absent' });
        asked += 1;
      }
      if (after.phase === 'catching_up' || after.phase === 'waiting') asked = 0;
      else if (event.is === 'caught up' && after.phase !== before.phase) expect(asked).toBe(1);
    }
  });
});

test('no phase is a dead end, and only a live site publishes', () => {
  forAllLives((steps) => {
    const { after } = steps.at(-1)!;
    const start: GoingLiveEvent[] = [
      { is: 'takeover' },
      { is: 'first start', isServed: true, isShadow: false, isBlank: false },
    ];

    expect([...(hasStarted(after.phase) ? [] : start), READY].reduce(next, after)).toEqual({ ...NEW, phase: 'live' });
    expect(after.swapLacks !== null).toBe(after.phase === 'held' || after.phase === 'confirmed');
  });
  expect(PHASES.filter((phase) => permissionsOf(phase, false).mayPublish)).toEqual(['live']);
  expect(PHASES.filter((phase) => permissionsOf(phase, false).mayAsk)).toEqual(['held', 'confirmed', 'live']);
  expect(PHASES.filter((phase) => permissionsOf(phase, true).mayRead)).toEqual([]);
});

test("the manual's diagram has exactly the transitions that can happen", () => {
  const drawn = [...readFileSync('docs/going-live.md', 'utf8').matchAll(/^ *(\w+) --> (\w+)/gm)];
  const caught = ['catching_up', 'waiting', 'held', 'confirmed'];

  // An arrow from the box around the catch-up's phases stands for one from each of them.
  const arrows = drawn.flatMap(([, from, to]) =>
    (from === 'before_the_swap' ? caught : [from]).filter((each) => each !== to).map((each) => `${each} ${to}`),
  );
  const events = fc.sample(event, { numRuns: 2000, seed: 1 });
  const seen = new Set<string>();

  for (const phase of PHASES) {
    const state = { phase, swapLacks: phase === 'held' || phase === 'confirmed' ? ['1'] : null };
    for (const after of events.map((each) => next(state, each)))
      if (after.phase !== phase) seen.add(`${phase} ${after.phase}`);
  }

  expect([...seen].sort()).toEqual([...new Set(arrows)].sort());
});

test.for<[Partial<Signs>, string]>([
  [{}, 'none'],
  [{ isBehindMarks: true }, 'catch up'],
  [{ isBehindMarks: true, isReading: true }, 'none'],
  [{ isBehindMarks: true, isReading: true, knowsLastShown: false }, 'catch up with higher versions'],
  [{ hasLostCommits: true, phase: 'held' }, 'catch up with higher versions'],
  [{ isAltered: true }, 'none'],
  [{ isAltered: true, isPaused: true }, 'catch up'],
  [{ isForeign: true }, 'catch up'],
  [{ isForeign: true, phase: 'held' }, 'none'],
])('a live site that starts with the signs %o does this: %s', ([signs, step]) => {
  const calm = { isPaused: false, isReading: false, isBehindMarks: false, hasLostCommits: false, knowsLastShown: true };

  expect(catchUpFor({ phase: 'live', isForeign: false, isAltered: false, ...calm, ...signs })).toBe(step);
});

test('of an old hash, only the upcoming and the unreadable entries can hold a swap', () => {
  const entries = {
    upcoming: { sodt: '01mar600900' },
    late: { sodt: '29FEB602001', actt: null },
    old: { sodt: '29FEB602000' },
    flown: { sodt: '01MAR600700', actt: '01MAR600705' },
    cancelled: { SODT: '01MAR600900', CNCL: '01MAR600705' },
    codeshare: { sodt: '01MAR600900', maid: 7 },
    timeless: { sodt: 1_700_000_000 },
  };
  const hash = new Map(Object.entries(entries).map(([flid, values]) => [flid, JSON.stringify({ flid, ...values })]));
  hash.set('garbled', '\u00ac\u00ed').set('x'.repeat(33), '{}');

  expect(upcomingFlidsOf(hash, NOW, new AirportZone('Asia/Shanghai'))).toEqual([
    'upcoming',
    'late',
    'timeless',
    'garbled',
  ]);
  expect(hasForeignEntries(hash)).toBe(true);
});

test.for([
  { why: 'a pruned row among others', forgotten: [2], lastId: 24, isReset: false },
  { why: 'an old row that was edited', rewritten: [4000], lastId: 5000, isReset: false },
  { why: 'a new row that was edited', rewritten: [4001], lastId: 5000, isReset: true },
  { why: 'a table that ends in pruned ids', forgotten: [1, 2], lastId: 2, isReset: true },
  { why: 'a run of other texts, long passed', rewritten: range(21), lastId: 5000, isReset: true },
])('$why is a reset: $isReset', ({ rewritten = [], forgotten = [], lastId, isReset }) => {
  expect(suggestsReset({ rewritten, forgotten }, lastId)).toBe(isReset);
});
