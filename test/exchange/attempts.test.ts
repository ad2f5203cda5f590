import { expect, test } from 'vitest';
import { fatalAttempts, timeLimitAfter } from '../../src/rules/lanes.js';

const FIVE_MINUTES = 300_000;
const timedOut = (timedOutMs: number, seqs = [1]) => ({ seqs, error: 'slow', errorWords: null, timedOutMs });
const failed = (seqs = [1]) => ({ seqs, error: 'no', errorWords: null, timedOutMs: null });

test('each timeout doubles the limit, up to the longest, and only that one is fatal', () => {
  const attempts: ReturnType<typeof timedOut>[] = [];
  while (fatalAttempts(1, attempts, FIVE_MINUTES).length === 0)
    attempts.push(timedOut(timeLimitAfter(attempts, FIVE_MINUTES)));

  expect(attempts.map(({ timedOutMs }) => timedOutMs)).toEqual([9375, 18_750, 37_500, 75_000, 150_000, 300_000]);
});

test('nothing that a message did in company is fatal to it', () => {
  const attempts = [timedOut(FIVE_MINUTES, [1, 2]), failed([1, 2]), failed(), failed()];

  expect(fatalAttempts(1, attempts, FIVE_MINUTES)).toEqual([]);
  expect(fatalAttempts(1, [...attempts, failed()], FIVE_MINUTES)).toHaveLength(3);
});
