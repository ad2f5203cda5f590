import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { changesOf } from '../../../src/features/profile/rules/changes.js';
import { checkProfile } from '../../../src/features/profile/rules/check.js';
import { NO_PROFILE, NO_TERMS } from '../../../src/rules/profile.js';
import { DIALECT_PROFILE, NARROW_PROFILE, profileFrom } from '../../support/profile.js';
import { range } from '../../support/sis.js';

const mistakesIn = (text: string) => checkProfile(text).mistakes.map(({ line, text }) => `${line}: ${text.english}`);

test("the manual's profiles are free of mistakes", () => {
  const page = readFileSync('docs/profile.md', 'utf8');
  const blocks = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, block]) => block);
  const lines = [...page.matchAll(/^\| `<.*?\| `(.*?)`/gm)].map(([, line]) => `tags:\n  ${line}`);

  expect([blocks.length, lines.length]).toEqual([2, 7]);
  expect([...blocks, ...lines].flatMap(mistakesIn)).toEqual([]);
});

describe('a profile as people write it reads like the tidy one', () => {
  const tidy = `
    tags:
      SECU: { kind: text, public: true }
      DEIC: { list: numbered, by: DINO, fields: { DPAD: { kind: text }, DSTM: { kind: time } } }
    ignore: [VIPF, ZZZZ]
    statuses: { '07': cancelled }`;

  test.for([
    ['in other letter case', tidy.replace('tags', 'Tags').replace('text', 'TEXT').replace('true', 'Yes')],
    ['in full-width letters', tidy.replace('SECU', 'ＳＥＣＵ').replace('VIPF', 'ＶＩＰＦ').replace('07', '０７')],
    ['with a Chinese comma in a list', tidy.replace('VIPF, ZZZZ', 'VIPF，ZZZZ')],
    ['without brackets', tidy.replace('[VIPF, ZZZZ]', 'VIPF、ZZZZ')],
    ['with a number for a code', tidy.replace("'07'", '07')],
    ['with Chinese quotes', tidy.replace("'07'", '“07”').replace('VIPF', '‘VIPF’')],
    ['with a kind alone', tidy.replace('{ kind: time }', 'time')],
    ['with an @ in by', tidy.replace('DINO', "'@DINO'")],
    ['with paths from Unmapped', tidy.replace('SECU', 'FLOP/SECU').replace('ZZZZ', 'FLTR/ZZZZ')],
    ['with an alias', tidy.replace('kind: text,', 'kind: &t text,').replace('{ kind: text }', '*t')],
    [
      'with a field before its list',
      tidy.replace(', DSTM: { kind: time }', '').replace('ignore', '  DEIC/DSTM: time\n    ignore'),
    ],
  ])('%s', ([, text]) => {
    expect(checkProfile(text)).toEqual({ ...checkProfile(tidy), mistakes: [] });
  });
});

test.for(['tags: {}', '{}', 'tags:\nignore:\nstatuses:'])('%j is no profile', (text) => {
  expect(checkProfile(text)).toEqual({ terms: NO_TERMS, mistakes: [] });
});

test.for<[string, string | RegExp]>([
  ['', 'the file says nothing'],
  ['# only this', 'the file says nothing'],
  ['- SECU', 'lines such as "name: value" belong here'],
  ['tagz: {}', '"tagz" is unknown. Did you mean tags?'],
  ['colour: red', 'It must be one of: tags, ignore, statuses, delayedFromMinutes'],
  ['tags: { A: { kind: txt } }', '"txt" for kind is unknown. Did you mean text?'],
  ['tags: { A: { kind: text, pubilc: true } }', 'Did you mean public?'],
  ['tags: { A: { kind: text, public: maybe } }', 'one of: true, false'],
  ['tags: { A: { kind: [text] } }', 'kind needs one value'],
  ['tags: { A: { kind:text } }', 'A colon needs a space'],
  ['tags: { A: { kind： text } }', 'full-width punctuation'],
  ['tags: { @A: text }', 'needs quotes'],
  ['tags: { A: {} }', 'A needs a kind, or fields'],
  ['tags: { A: { fields: {} } }', 'A needs a kind, or fields'],
  ['tags: { A: text, A: time }', 'A comes twice'],
  ["tags: { A: text, '@A': time }", 'A comes twice'],
  ['tags: { STND: text }', 'STND is built in, and cannot be declared again'],
  ['tags: { GTDT/GTNO: text }', 'GTDT/GTNO is built in'],
  ['tags: { GTDT: { fields: { A: text } } }', 'declare GTDT/NAME'],
  ['tags: { GTDX/A: text }', 'GTDX is unknown. Did you mean GTDT?'],
  ['tags: { ESTT/@SRC: text }', 'ESTT is a single value'],
  ['tags: { META/PRIO: text }', 'outside the flights'],
  ['tags: { VIPF/VIPT/A: { fields: { B: text } } }', 'lies too deep'],
  ['tags: { version: text }', 'reserved'],
  ['tags: { constructor: text }', 'reserved'],
  ['tags: { FLID.x: text }', 'is not a name'],
  ['tags: { A: { list: keyed, kind: text } }', 'needs "by"'],
  ['tags: { A: { by: B, kind: text } }', 'by does not apply to A'],
  ['tags: { A: { list: numbered, by: B, fields: { B: text } } }', 'an integer in a numbered list'],
  ['tags: { GTDT/A: { kind: text, outlastsRecord: true } }', 'does not apply'],
  [`tags: { A: { kind: text, zh: ${'名'.repeat(61)} } }`, 'longer than 60'],
  ['{ tags: { VIPF/A: text }, ignore: [VIPF] }', 'both declared and ignored'],
  ['ignore: [SODT]', 'SODT identifies a flight'],
  ['ignore: [FLTR/FLID]', 'FLID identifies a flight'],
  ['ignore: [DELY/@CODE]', 'cannot be ignored'],
  ['ignore: [PSHT/PSTM]', 'cannot be ignored'],
  ['ignore: [FFID]', 'cannot be ignored'],
  ['ignore: [ARPT]', 'a type of message that we read'],
  ['ignore: [SCHD/ADFT]', 'a type of message that we read'],
  ['ignore: [vipf]', 'Did you mean VIPF?'],
  ['ignore: [VIFP]', 'Did you mean VIPF?'],
  ['ignore: [VIPF.VIPT]', 'Did you mean VIPF/VIPT?'],
  ['ignore:\n  -VIPF', 'A dash needs a space'],
  ['tags: { _id: text }', 'is not a name'],
  ['tags: { A: text, A/@value: text }', 'its own text takes the name value'],
  ['ignore: [VPCD]', 'Did you mean VIPF/VPCD?'],
  ['ignore: [FDIV/DDIR]', 'Did you mean FDIV/@DDIR?'],
  ['statuses: { CANCEL: gone }', /"gone" for CANCEL.*one of: scheduled/],
  ['statuses: { CX: cancelled, cx: delayed }', 'CX comes twice'],
  ['delayedFromMinutes: 0', 'from 1 to 1440'],
  ['delayedFromMinutes: 15m', 'from 1 to 1440'],
  ['t\0a\0g\0s\0', 'Save the file as UTF-8'],
  ['['.repeat(50_000), 'not valid YAML'],
  [
    `tags: { ${range(501)
      .map((n) => `A${n}: text`)
      .join(', ')} }`,
    'at most 500',
  ],
])('mistake %#: it is named, once', ([text, expected]) => {
  const mistakes = mistakesIn(text);

  expect(mistakes).toHaveLength(1);
  expect(mistakes[0]).toMatch(expected);
});

test.for(['SCHS', 'SCHD/DEL', 'ABDG', 'FLOP/GTYP', 'META/PRIO', 'ESTT/@SRC', 'DELY/value', 'MAID'])(
  '%s can be ignored',
  (path) => expect(mistakesIn(`ignore: [${path}]`)).toEqual([]),
);

test('all mistakes are named at once, each with its line', () => {
  const text = '# 站点\nignore:\n  - ZZZZ\n  - SODT\ntags:\n  A:\n    zh: 甲\n    kind: tme\n  B: text\nstatus: {}\n';

  expect(mistakesIn(text).map((line) => line.split(':')[0])).toEqual(['4', '8', '10']);
  expect(mistakesIn('tags:\n  A: text\n\tB: text')).toEqual([expect.stringMatching(/^3: .*Tabs/)]);
});

test('several codes on one line all get its status', () => {
  expect(profileFrom('statuses:\n  CX，can: cancelled').terms.statuses).toEqual([
    ['CX', 'cancelled'],
    ['CAN', 'cancelled'],
  ]);
});

test('a change is told in words', () => {
  const first = profileFrom(DIALECT_PROFILE);
  const second = profileFrom(
    `${NARROW_PROFILE.replace('SECU: { kind: text', 'SECU: { kind: time')}delayedFromMinutes: 30`,
    first,
  );
  const told = (...pair: Parameters<typeof changesOf>) => changesOf(...pair).map(({ english }) => english);

  expect(told(NO_PROFILE, first)).toEqual([
    'declared: GTDT/GBUS, SECU, WLKT, WXRP, DEIC, CREW',
    'now public: SECU',
    'statuses mapped: CX=cancelled',
  ]);
  expect(told(first, second)).toEqual([
    'declared differently: SECU',
    'no longer declared: GTDT/GBUS, WLKT, DEIC, CREW',
    'built in, and now ignored: VIPF',
    'not built in, and now ignored: WLKT, GTDT/GBUS, DEIC, CREW',
    'no longer public: SECU',
    'statuses no longer mapped: CX=cancelled',
    'delayed from 30 minutes',
  ]);
  expect(told(first, profileFrom(DIALECT_PROFILE.replace('安检通道', '安检'), first))).toEqual([]);
});
