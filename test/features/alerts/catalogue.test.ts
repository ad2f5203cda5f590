import { expect, test } from 'vitest';
import { ALERTS, FEATURES } from '../../../src/cli/features.js';
import { EXCHANGE_ALERTS } from '../../../src/rules/alerts.js';
import { rowsOn, TABLES } from './manual.js';

test.for(TABLES)('$page has every alert as the catalogue words it; `npm run docs` mends that', ({ page, rows }) => {
  // A feature that a site has removed may leave its rows behind.
  expect(rowsOn(page)).toEqual(expect.arrayContaining(rows));
});

test('no two folders declare the same kind of alert', () => {
  const catalogues = [EXCHANGE_ALERTS, ...FEATURES.map(({ alerts }) => alerts ?? {})];

  expect(catalogues.flatMap(Object.keys)).toHaveLength(Object.keys(ALERTS).length);
});
