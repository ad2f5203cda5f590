import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FEATURES } from '../../../src/cli/features.js';
import { EXCHANGE_ALERTS } from '../../../src/rules/alerts.js';
import { PAGE, ROWS } from './manual.js';

test('the manual has every alert as the catalogue words it; `npm run docs` mends that', () => {
  const lines = readFileSync(PAGE, 'utf8').replace(/ +/g, ' ').split('\n');

  expect(ROWS.filter((row) => !lines.includes(row))).toEqual([]);
});

test('no two folders declare the same kind of alert', () => {
  const catalogues = [EXCHANGE_ALERTS, ...FEATURES.map(({ alerts }) => alerts ?? {})];

  expect(catalogues.flatMap(Object.keys)).toHaveLength(ROWS.length);
});
