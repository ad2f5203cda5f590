import { expect, test } from 'vitest';
import { restUntilTick } from '../../src/runtime/loop.js';

test.each([
  [60, 10_007, 60],
  [600, 10_007, 493],
  [1200, 10_007, 993],
  [2000, 10_007, 1993],
  [2000, 10_499, 1501],
])('a rest of %d ms that begins at %d lasts %d ms', (restMs, now, expected) => {
  expect(restUntilTick(restMs, now)).toBe(expected);
});
