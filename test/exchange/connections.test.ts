import { expect, test } from 'vitest';
import { groupsAtOnce, judgeLimit } from '../../src/rules/connections.js';

const DEFAULTS = { DATABASE_POOL_SIZE: 9, MAX_WORKERS: 4 };
const ON_HEROKU = { ...DEFAULTS, HEROKU_APP: 'airport' };

test.for([
  ['postgres', DEFAULTS, 15],
  ['postgres', ON_HEROKU, 69],
  ['postgres', { ...ON_HEROKU, DATABASE_POOL_SIZE: 3, MAX_WORKERS: 1 }, 21],
  ['redis', DEFAULTS, 11],
  ['redis', ON_HEROKU, 36],
  ['mailbox', ON_HEROKU, 37],
] as const)('%s with %o must allow %d connections', ([server, sizes, least]) => {
  expect([least - 1, least].map((limit) => judgeLimit(server, limit, sizes).isEnough)).toEqual([false, true]);
});

test("a worker's groups never hold the whole pool", () => {
  expect([3, 4, 5, 9, 100].map(groupsAtOnce)).toEqual([1, 1, 2, 4, 4]);
});
