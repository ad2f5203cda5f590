import fc from 'fast-check';
import { expect, test } from 'vitest';
import { draftProfile, linesForRows } from '../../../src/features/profile/rules/draft.js';
import { NO_PROFILE, type Profile } from '../../../src/rules/profile.js';
import { Aodb } from '../../../src/sandbox/aodb/aodb.js';
import { type Form, formOfBoth } from '../../../src/sis/form.js';
import { readMessage } from '../../../src/sis/message.js';
import { profileFrom } from '../../support/profile.js';
import { adft, flop, sis } from '../../support/sis.js';

async function readAll(messages: string[], { tags }: Profile) {
  const read = await Promise.all(messages.map((xml) => readMessage(xml, tags)));

  return { read, unmapped: read.flatMap(({ unmapped }) => unmapped) };
}

async function draftFor(messages: string[], base?: string) {
  const profile = base ? profileFrom(base) : NO_PROFILE;
  const byPath = new Map<string, { path: string; count: number; form: Form }>();

  for (const { path, count, form } of (await readAll(messages, profile)).unmapped) {
    const known = byPath.get(path);
    if (form)
      byPath.set(path, { path, count: count + (known?.count ?? 0), form: known ? formOfBoth(known.form, form) : form });
  }
  const traffic = { unknownTags: [...byPath.values()], unknownTypes: [], statusCodes: [], hasScheduleRecords: true };
  return draftProfile(traffic, base, profile.tags);
}

const linesOf = (draft: string) =>
  draft
    .split('\n')
    .filter((line) => /^ +[^# ]/.test(line))
    .map((line) => line.trim());

test("the simulator's dialect is drafted as it is spoken, and nothing is public", async () => {
  const draft = await draftFor([...new Aodb({ seed: 1, flights: 100, day: '2060-03-01', hasDialect: true }).nextDay()]);

  expect(linesOf(draft)).toEqual([
    'CREW: { list: keyed, by: ROLE, kind: text }',
    'DEIC: { list: numbered, by: DINO, fields: { DPAD: { kind: text }, DSTM: { kind: time } } }',
    'GTDT/GBUS: { kind: text }',
    'OPSN: { kind: text, outlastsRecord: true }',
    'SECU: { kind: text }',
    'WLKT: { kind: integer }',
    "WXRP: { kind: text, fields: { '@SRC': { kind: text } } }",
  ]);
  expect(draft).toMatch(/FLOP\/SECU: \d+ 次/);
  expect(draft).not.toMatch(/已签到|小雪/);
  expect(profileFrom(draft).tags.withPublicValues).toEqual([]);
});

test.for([
  [['<A>7</A>', '<A>1.5</A>'], ['A: { kind: decimal }']],
  [['<A>7</A>', '<A>07</A>'], ['A: { kind: text }']],
  [['<A>01mar600900</A>', '<A/>'], ['A: { kind: time }']],
  [['<A/>'], ['A: { kind: text }']],
  [['<A>x</A><A>y</A>'], ['A: { list: numbered, kind: text }']],
  [['<A K="x">1</A><A K="x">2</A>'], ["A: { list: numbered, kind: integer, fields: { '@K': { kind: text } } }"]],
  [['<A><B>x</B><B>y</B></A>'], ['A: { fields: { B: { list: numbered, kind: text } } }']],
  [['<A><B><C><D>x</D></C></B></A>'], ['A: { fields: { B: { fields: { C: { kind: text } } } } }', '- A/B/C/D']],
  [['<ESTT SRC="x">01MAR600900</ESTT>'], ['- ESTT/@SRC']],
  [['<version>1</version><a.b>1</a.b>'], ['- a.b', '- version']],
  [['<A XNO="5"/>'], ["A: { fields: { '@XNO': { kind: integer } } }"]],
  [['<A value="5"/>'], ["A: { fields: { '@value': { kind: integer } } }"]],
  [['<A>x<value>3</value></A>'], ['A: { kind: text }', '- A/value']],
  [['<安检>甲</安检>'], ['安检: { kind: text }']],
])('%j is drafted as %j', async ([inner, lines]) => {
  expect(linesOf(await draftFor(inner.map((each) => adft(1, {}, each))))).toEqual(lines);
});

test('a draft goes on from the profile that was given, and keeps its comments', async () => {
  const base = '# 我们的\n{ tags: { A: { kind: text, public: true } }, ignore: VIPF }';
  const draft = await draftFor([adft(1, { A: 1, B: 'x' }, '<ESTT S="1">01MAR600900</ESTT>')], base);

  expect(draft).toContain('# 我们的');
  expect(profileFrom(draft).terms).toMatchObject({
    tags: [{ name: 'A', isPublic: true }, { name: 'B' }],
    ignore: ['VIPF', 'ESTT/@S'],
  });
});

test('a draft makes nothing public, and changes the shape of no declared value', async () => {
  const base = 'tags: { A: { kind: text, public: true }, B: { public: true, fields: { C: text } } }';
  const { tags } = profileFrom(await draftFor([adft(1, {}, '<A S="1">x</A><B><COST>9</COST></B>')], base));

  expect([tags.get('A')?.shape, [...tags.ignored]]).toEqual(['value', ['A/@S']]);
  expect(tags.get('B')).toMatchObject({ fields: [{ isPublic: true }, { name: 'COST', isPublic: false }] });
});

const name = fc.constantFrom('A', 'B', 'XNO', 'GATE', 'true', '名');
const text = fc.constantFrom('', '1', '2', '07', 'x', '01MAR600900');
const attributes = fc.dictionary(name, text, { maxKeys: 2 }).map((all) =>
  Object.entries(all)
    .map(([key, value]) => ` ${key}="${value}"`)
    .join(''),
);

const inside = (depth: number): fc.Arbitrary<string> =>
  fc
    .array(fc.tuple(name, attributes, text, depth > 0 ? inside(depth - 1) : fc.constant('')), { maxLength: 2 })
    .map((all) => all.map(([tag, more, own, inner]) => `<${tag}${more}>${own}${inner}</${tag}>`).join(''));

const oddMessage = fc
  .tuple(attributes, inside(3))
  .chain(([more, inner]) =>
    fc.constantFrom(
      adft(1, {}, inner).replace('<FLTR', `<FLTR${more}`),
      flop(1, inner, 'X'),
      flop(1, `<GTDT GTNO="1"${more}><GTYP>D</GTYP>${inner}</GTDT>`),
      flop(1, `<VIPF><VPCD>1</VPCD><VIPT${more}>${inner}</VIPT></VIPF>`),
      flop(1, `<FLAB ARES="x"${more}>${inner}</FLAB><STND${more}>1${inner}</STND>`),
      flop(1, { STND: 1 }).replace('</MSG>', `${inner}</MSG>`),
    ),
  );

test('whatever the XML, its draft is a profile that leaves no tag unknown and no more unread', async () => {
  const faults = ({ read, unmapped }: Awaited<ReturnType<typeof readAll>>) => [
    ...read.flatMap(({ body }) => (body.is === 'invalid' ? body.detail.english : [])),
    ...unmapped.map(({ path, sample }) => `${path} ${sample}`),
  ];

  const property = fc.asyncProperty(fc.array(oddMessage, { maxLength: 3 }), async (all) => {
    const { read } = await readAll(all, NO_PROFILE);
    const messages = all.filter((_, at) => read[at].body.is !== 'invalid');
    const draft = await draftFor(messages);

    expect(faults(await readAll(messages, profileFrom(draft))), draft).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test('a row of Unmapped gets lines that guess no number', async () => {
  const messages = [flop(1, { WLKT: 12 }), adft(1, { WLKT: 7, ESTT: 'soon' }), sis('SCHS/X', '')];
  const rows = (await readAll(messages, NO_PROFILE)).unmapped.map(({ path, form = null }) => ({ path, form }));

  expect(Object.fromEntries(linesForRows(rows, NO_PROFILE.tags))).toEqual({
    'FLOP/WLKT': 'tags:\n  WLKT: { kind: text }',
    'FLTR/WLKT': 'tags:\n  WLKT: { kind: text }',
    'META/TYPE=SCHS/X': 'ignore:\n  - SCHS/X',
  });
});
