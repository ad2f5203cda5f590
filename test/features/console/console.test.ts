import { expect, test } from 'vitest';
import { ALERTS } from '../../../src/cli/features.js';
import { verdictOf } from '../../../src/features/alerts/rules/verdict.js';
import { csvOf } from '../../../src/features/console/browser/csv.js';
import { correctionOf } from '../../../src/features/console/rules/correction.js';
import { hexPatternOf } from '../../../src/features/console/rules/text-pattern.js';
import { flightNumberOf, isMeant, spellingsOf } from '../../../src/rules/spelling.js';
import { timeSpanOf } from '../../../src/rules/time-span.js';
import { outlineOf, withFlightsPastFault } from '../../../src/sis/outline.js';
import { Rules } from '../../support/rules.js';
import { adft, eror, flop, push, record, snapshot } from '../../support/sis.js';

test.each([
  ['3U8881', '3U8881', true],
  ['３ｕ－８８８１ ', '3U8881', true],
  ['8881', '3U8881', true],
  ['ca981', 'CA0981', true],
  ['881', '3U8881', false],
  ['CA8881', '3U8881', false],
  ['38881', '3U8881', false],
])('typing %s for the flight %s is a match: %s', (typed, flight, isMatch) => {
  expect(isMeant(flightNumberOf(typed), flightNumberOf(flight))).toBe(isMatch);
  expect(new RegExp(`^${spellingsOf(flightNumberOf(typed))}$`).test(flight)).toBe(isMatch);
});

test.each([
  ['2027-01-14T14:05', '2027-01-14T06:05:00.000Z', '2027-01-14T06:05:59.999Z'],
  ['２０２７/1/14 8:30:01', '2027-01-14T00:30:01.000Z', '2027-01-14T00:30:01.999Z'],
  ['2027年1月14日', '2027-01-13T16:00:00.000Z', '2027-01-14T15:59:59.999Z'],
])('the time %s lasts from %s to %s', (typed, first, last) => {
  expect(timeSpanOf(typed, 'Asia/Shanghai')).toMatchObject({ first: Date.parse(first), last: Date.parse(last) });
});

test.each([
  [{}, 'right', []],
  [{ openAlerts: ['HISTORY_NOT_CONFIGURED', 'WORKER_MISSING'] }, 'right', []],
  [{ openAlerts: ['SNAPSHOT_HELD'] }, 'doubtful', ['SNAPSHOT_HELD']],
  [{ seen: ['WORKER_MISSING'], openAlerts: ['DEAD_LETTERS'] }, 'stopped', ['WORKER_MISSING', 'DEAD_LETTERS']],
  [{ ageMs: 30_001 }, 'behind', []],
  [{ ageMs: null }, 'behind', []],
  [{ ageMs: 30_001, seen: ['KAFKA_UNAVAILABLE'], openAlerts: ['DEAD_LETTERS', 'SNAPSHOT_HELD'] }, 'behind', []],
  [{ ageMs: 30_001, openAlerts: ['DEAD_LETTERS', 'BACKLOG'] }, 'behind', ['BACKLOG']],
  [{ ageMs: 30_001, openAlerts: ['MAILBOX_ID_REUSED'] }, 'behind', []],
  [{ ageMs: 30_001, openAlerts: ['MAILBOX_ID_REUSED'], mayBeReset: true }, 'behind', ['MAILBOX_ID_REUSED']],
  [{ seen: ['MAILBOX_UNAVAILABLE'] }, 'doubtful', ['MAILBOX_UNAVAILABLE']],
  [{ ageMs: 10_000, seen: ['MAILBOX_UNAVAILABLE'] }, 'stopped', ['MAILBOX_UNAVAILABLE']],
  [{ ageMs: null, phase: 'held', openAlerts: ['DEAD_LETTERS', 'SNAPSHOT_HELD'] }, 'behind', ['SNAPSHOT_HELD']],
] as const)('with %j the boards are %s', (evidence, verdict, causes) => {
  expect(verdictOf({ ageMs: 100, limitMs: 30_000, seen: [], openAlerts: [], ...evidence }, ALERTS)).toEqual({
    verdict,
    causes,
  });
});

test.each([
  ['登机口, "A"', '"登机口, ""A"""'],
  ['07', '"=""07"""'],
  ['7E2', '"=""7E2"""'],
  ['1-2', '"=""1-2"""'],
  ['123456789012345678', '"=""123456789012345678"""'],
  ['=cmd|x', "'=cmd|x"],
  ['＠x', "'＠x"],
  ['2027-01-14', '2027-01-14'],
  ['12', '12'],
])('the cell %s is exported as %s', (cell, exported) => {
  expect(csvOf([[cell]])).toBe(`\uFEFF${exported}\r\n`);
});

test("a correction of the record's own attribute clears no tag of a like name", async () => {
  const rules = new Rules();
  await rules.setProfile("tags: { '@stnd': text }");
  await rules.run(adft(1, { STND: 101 }));

  const { working, profile } = rules.group;
  const correction = await correctionOf(
    working.get('1')!,
    profile.tags.get('stnd')!,
    'x',
    '2060-03-01T08:00:00',
    profile.tags,
  );
  await rules.run((correction as any).xml);

  expect(rules.published()[1]).toMatchObject({ STND: '101', stnd: 'x' });
});

test('a correction of a keyed list is skipped whole if the list has changed, and applies if only another tag has', async () => {
  const rules = new Rules();
  await rules.run(adft(1, {}, push('101', '01MAR600801')));

  const { working, profile } = rules.group;
  const [flight, tag] = [working.get('1')!, profile.tags.get('PSHT')!];
  const { xml } = (await correctionOf(
    flight,
    tag,
    [{ PUST: '102', PSTM: '01MAR600801' }],
    '2060-03-01T08:00:00',
    profile.tags,
  )) as any;

  expect(await rules.run(flop(1, { STND: 5 }), xml)).toMatchObject({ state: 'applied' });
  expect(await rules.run(flop(1, push('103', '01MAR600801')), xml)).toMatchObject({ code: 'VALUE_CHANGED' });
  expect(rules.published()[1].PSHT.map(({ PUST }: any) => PUST)).toEqual(['102', '103']);
  expect(await rules.run(xml.replace('{', ''))).toMatchObject({ state: 'dead', code: 'INVALID_VALUE' });
});

test('a replay under a new profile leaves a correction standing, and the old value is sent in ASCII', async () => {
  const rules = new Rules();
  const unknown = flop(1, { SECU: 'A' });
  await rules.run(adft(1), unknown, flop(1, '<GTDT GTNO="1"><GATE>0&#160;7</GATE><GBUS>Y</GBUS></GTDT>'));

  const { working, profile } = rules.group;
  const [flight, tag] = [working.get('1')!, profile.tags.get('GTDT')!];
  const value = [{ GTNO: '1', GATE: '12' }];
  const { xml } = (await correctionOf(flight, tag, value, '2060-03-01T08:00:00', profile.tags)) as any;
  expect(xml).toMatch(/^[\n -~]+$/);

  await rules.run(xml);
  await rules.setProfile('tags: { SECU: text, GTDT/GBUS: text }');
  await rules.at(2, unknown);

  expect(rules.published()[1]).toMatchObject({ SECU: 'A', GTDT: value });
});

test('broken XML names the flights before its fault, however they are written, and those after it', async () => {
  const xml = snapshot(record('<![CDATA[1]]>'), record(2, { REMC: 'R&D' }), record(3));

  expect([...withFlightsPastFault(await outlineOf(xml), xml).flids]).toEqual(['1', '2', '3']);
});

test('a message that runs again raises no alert that a later one, or time, has settled', async () => {
  const rules = new Rules();

  expect((await rules.at(1, eror())).alerts).toEqual(['UNMATCHED_ERROR']);
  expect((await rules.at(1, eror())).alerts).toEqual([]);

  await rules.at(3, adft(1));
  expect((await rules.at(2, adft(1, { ESTT: 'x' }))).alerts).toEqual([]);
  expect((await rules.at(4, adft(1, { ESTT: 'x' }))).alerts).toEqual(['UNREADABLE_VALUE']);
});

test('a text is found in the encoding of the mailbox, and only at a whole byte', () => {
  const finds = (typed: string, hex: string) => new RegExp(hexPatternOf(typed, 'gbk')).test(hex);

  expect(finds('大雾(', 'b4f3ceeda3a8')).toBe(true);
  expect(finds('v', Buffer.from('Ga').toString('hex'))).toBe(false);
});
