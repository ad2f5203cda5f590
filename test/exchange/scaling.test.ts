import { expect, test } from 'vitest';
import { nextWorkerCount, type WorkerCount } from '../../src/rules/scaling.js';

const POLICY = { MIN_WORKERS: 1, MAX_WORKERS: 4, BACKLOG_PER_WORKER: 100, SCALE_DOWN_AFTER_MS: 2 };

/** The workers after each backlog, one a tick. */
function workersFor(...backlogs: (number | undefined)[]) {
  let formation: WorkerCount = { workers: 1, spareSince: null };

  return backlogs.map((backlog, now) => (formation = nextWorkerCount(formation, backlog, now, POLICY)).workers);
}

test('it goes up at once to the limit, and down one at a time to the minimum', () => {
  expect(workersFor(101, 9999, 0, 0, 0, 0, 0, 0, 0, 0, 0)).toEqual([2, 4, 4, 4, 3, 3, 2, 2, 1, 1, 1]);
});

test('an unknown backlog, or a new burst, starts the wait afresh', () => {
  expect(workersFor(200, 0, 0, undefined, 0, 0, 200, 0, 0, 0)).toEqual([2, 2, 2, 2, 2, 2, 2, 2, 2, 1]);
});
