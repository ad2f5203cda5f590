import { expect, test } from 'vitest';
import { vocabularyOf } from '../../src/rules/archive.js';
import { BUILT_IN_TABLE } from '../../src/sis/tag-table.js';
import { Rules } from '../support/rules.js';
import { adft, EVERY_TAG, fdel, flop, gate, record, snapshot } from '../support/sis.js';

async function archivedAfter(first: string, ...others: string[]) {
  const rules = new Rules();
  await rules.run(first, ...others);
  rules.archive();
  return rules;
}

test('an archived flight comes back only with news, and keeps its operating day, its count and its CTOT', async () => {
  const rules = await archivedAfter(adft(1, { SODT: '29FEB602350' }), adft(1), flop(1, { CTOT: '01MAR600915' }));

  expect((await rules.run(flop(1, { STND: 1 }))).code).toBe('FLIGHT_REMOVED');
  expect((await rules.run(snapshot(record(1)))).state).toBe('unchanged');
  expect((await rules.run(snapshot(record(1, { CTOT: '01MAR600915', ESTT: 'soon' })))).state).toBe('unchanged');

  await rules.run(snapshot(record(1, { STND: 2 })));
  expect(rules.published()[1]).toMatchObject({ version: 5, operatingDay: '2060-02-29', CTOT: '01MAR600915' });
});

test('a repeat with every tag is a repeat', async () => {
  const rules = await archivedAfter(adft(1, {}, EVERY_TAG));

  expect((await rules.run(snapshot(record(1, {}, EVERY_TAG)))).state).toBe('unchanged');
});

test.for([fdel(1), snapshot(record(2))])('a removed flight comes back when it is listed again', async (removal) => {
  const rules = await archivedAfter(adft(1), removal);

  await rules.run(snapshot(record(1)));
  expect(rules.published()[1]).toMatchObject({ version: 3 });
});

test('a tag or a field that we have learnt since is no difference', async () => {
  const rules = new Rules();
  await rules.run(adft(1, {}, gate('7')));
  rules.archive(vocabularyOf(BUILT_IN_TABLE).filter((path) => path !== 'RUNW' && path !== 'GTDT/GTYP'));

  const listing = (code: string) =>
    snapshot(record(1, { RUNW: '02L' }, `<GTDT GTNO="1"><GATE>${code}</GATE><GTYP>D</GTYP></GTDT>`));

  expect((await rules.run(listing('7'))).state).toBe('unchanged');
  expect((await rules.run(listing('8'))).state).toBe('applied');
});

test.for([
  ['31MAR602359', '2060-03-01'],
  ['01APR600000', '2060-04-01'],
  ['30JAN600900', '2060-01-30'],
])('after a flight of 1 March, its FLID with %s has the operating day %s', async ([SODT, operatingDay]) => {
  const rules = await archivedAfter(adft(1));

  await rules.run(adft(1, { SODT }));
  expect(rules.published()[1]).toMatchObject({ operatingDay, version: 3 });
});
