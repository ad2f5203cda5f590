import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tagsIn } from '../../src/rules/flight.js';
import { DIALECT_PROFILE } from '../support/profile.js';
import { Rules } from '../support/rules.js';
import { adft, EVERY_TAG, fdel, flop, gate, record, sis, snapshot } from '../support/sis.js';

async function under(profile: string, first: string, ...others: string[]) {
  const rules = new Rules();
  await rules.setProfile(profile);
  await rules.run(first, ...others);
  return rules;
}

/** Without those that every flight has. */
function tagsOf(rules: Rules) {
  const { FLID, ALCD, FLNO, MVIN, SODT, ...others } = tagsIn(rules.published()[1]);
  return others;
}

const BUS_GATE = '<GTDT GTNO="1"><GATE>7</GATE><GBUS>Y</GBUS></GTDT>';

test.for<[declaration: string, xml: string, tags: object]>([
  ['A: time', '<A>01mar600900</A>', { A: '01MAR600900' }],
  ['GTDT/@S: text', '<GTDT GTNO="1" S="M"/>', { GTDT: [{ GTNO: '1', S: 'M' }] }],
  ['FDIV/A: text', '<FDIV DDES="CKG"><A>1</A></FDIV>', { FDIV: { DDES: 'CKG', A: '1' } }],
  [
    'VIPF/VIPT/A: text',
    '<VIPF><VPCD>V</VPCD><VIPT><A>1</A></VIPT></VIPF>',
    { VIPF: [{ VPCD: 'V', VIPT: [{ A: '1' }] }] },
  ],
  ['A: text, A/@S: text', '<A S="M">雾</A>', { A: { S: 'M', value: '雾' } }],
  ['A: { list: numbered, kind: text }', '<A>b</A><A>a</A>', { A: [{ value: 'b' }, { value: 'a' }] }],
  [
    'A: { list: numbered, by: N, kind: text }',
    '<A N="10">b</A><A N="9">a</A>',
    {
      A: [
        { N: '9', value: 'a' },
        { N: '10', value: 'b' },
      ],
    },
  ],
  ['A: { list: numbered, by: N, kind: text }', '<A N="1"/>', {}],
  ['A: { list: keyed, by: K, fields: { K: text } }', '<A><K>x</K></A>', { A: [{ K: 'x' }] }],
  [
    'A/B/C: text, A: { fields: { B: {} } }',
    '<A><B><C>1</C></B><B><C>2</C></B></A>',
    { A: { B: [{ C: '1' }, { C: '2' }] } },
  ],
])('with %s, %s is read', async ([declaration, xml, tags]) => {
  const rules = await under(`tags: { ${declaration} }`, adft(1));
  const { effects } = await rules.run(flop(1, xml));

  expect([tagsOf(rules), effects.unmapped]).toEqual([tags, []]);
});

test('an attribute of the record itself is a value like any other', async () => {
  const rules = await under("tags: { '@SRC': text }", adft(1).replace('<FLTR', '<FLTR SRC="A"'), flop(1, { STND: 1 }));
  expect(tagsOf(rules)).toEqual({ SRC: 'A', STND: '1' });

  await rules.run(flop(1, '', 'STND').replace('<FLOP>', '<FLOP SRC="B">'));
  expect(tagsOf(rules)).toEqual({ SRC: 'B' });
});

test('a value of the wrong kind makes a FLOP dead, and in a record keeps the stored one', async () => {
  const rules = await under(DIALECT_PROFILE, adft(1, { WLKT: 5 }));

  expect((await rules.run(flop(1, { WLKT: 'far' }))).detail?.english).toBe('FLOP/WLKT "far" is not a whole number');
  expect((await rules.run(adft(1, { WLKT: 'far', STND: 2 }))).alerts).toEqual(['UNREADABLE_VALUE']);
  expect(tagsOf(rules)).toEqual({ WLKT: '5', STND: '2' });

  await rules.run(flop(1, '', 'WLKT'));
  expect(tagsOf(rules)).toEqual({ STND: '2' });
});

test('a record clears a declared tag that it omits, unless the tag outlasts records, and the archive too', async () => {
  const profile = 'tags: { A: text, B: { kind: text, outlastsRecord: true } }';
  const rules = await under(profile, adft(1), flop(1, { A: 1, B: 2 }), snapshot(record(1)));
  expect(tagsOf(rules)).toEqual({ B: '2' });

  rules.archive();
  expect((await rules.run(snapshot(record(1)))).state).toBe('unchanged');
  await rules.run(snapshot(record(1, { A: 3 })));
  expect(tagsOf(rules)).toEqual({ A: '3', B: '2' });
});

test('what is ignored is not read, published or reported', async () => {
  const profile = 'ignore: [VIPF, PAXC, GTDT/GTYP, DELY/value, ZZZZ, STND/@S, META/P, SCHS]';
  const rules = await under(profile, adft(1, { ESTT: '01MAR600930' }));
  const xml = '<VIPF><VPCD>V</VPCD></VIPF><PAXC>x</PAXC><ZZZZ><A/></ZZZZ><STND S="1">5</STND><DELY CODE="W">雾</DELY>';
  const message = flop(1, `${xml}<GTDT GTNO="1"><GATE>7</GATE><GTYP>D</GTYP></GTDT>`).replace(
    '</META>',
    '<P>1</P></META>',
  );

  expect((await rules.run(message)).effects.unmapped).toEqual([]);
  const read = { STND: '5', GTDT: [{ GTNO: '1', GATE: '7' }], DELY: [{ CODE: 'W' }] };
  expect(rules.notices.at(-1)?.FLOP).toEqual({ FLID: '1', ...read });

  // It has more than its FLID, so it does not clear what its subtype names.
  expect((await rules.run(flop(1, { ZZZZ: 1 }, 'ESTT'))).state).toBe('unchanged');
  expect(await rules.run(sis('SCHS/X', ''))).toMatchObject({ code: 'UNSUPPORTED', effects: { unmapped: [] } });
  expect(tagsOf(rules)).toEqual({ ESTT: '01MAR600930', ...read });
});

test('ignoring what is inside a tag does not make that tag clear its value', async () => {
  const rules = await under(
    'ignore: [STND/@CODE, DELY/@X, A/value]\ntags: { A: text }',
    adft(1, { STND: 101 }, '<DELY CODE="W"/>'),
  );

  expect((await rules.run(flop(1, '<STND CODE="105"/>'))).state).toBe('dead');
  await rules.run(adft(1, {}, '<STND CODE="105"/><DELY X="1"/><A>rain<value>3</value></A>'));
  expect(tagsOf(rules)).toEqual({ STND: '101', DELY: [{ CODE: 'W' }], A: 'rain' });
});

test('a value that has become a keyed list is merged into like one', async () => {
  const rules = await under("tags: { A: { kind: text, fields: { '@K': text } } }", adft(1, {}, '<A K="1">x</A>'));
  await rules.setProfile('tags: { A: { list: keyed, by: K, kind: text } }');
  await rules.run(flop(1, '<A K="2">y</A>'));

  expect(tagsOf(rules)).toEqual({
    A: [
      { K: '1', value: 'x' },
      { K: '2', value: 'y' },
    ],
  });
});

test('records under an ignored tag still do not pass for an empty list', async () => {
  const rules = await under('ignore: [MSG/RSTX]', adft(1));

  expect((await rules.run(sis('RSTA/DNLD', '<RSTX/>'))).state).toBe('dead');
});

test.for<[before: string, xml: string, after: string, kept: object]>([
  ['tags: { A: text }', '<A>1</A>', '{}', {}],
  ['tags: { A: text }', '<A>1</A>', 'tags: { A: integer }', { A: '1' }],
  ['tags: { A: text }', '<A>x</A>', 'tags: { A: integer }', {}],
  ['tags: { A: text }', '<A>x</A>', 'tags: { A: { list: keyed, by: K, kind: text } }', {}],
  ['tags: { A: { list: numbered, kind: text } }', '<A>x</A>', 'tags: { A: text }', {}],
  ['tags: { A: { list: numbered, kind: text } }', '<A>x</A>', 'tags: { A: { list: keyed, by: K, kind: text } }', {}],
  [
    'tags: { A: { fields: { B: text, C: text } } }',
    '<A><B>1</B><C>2</C></A>',
    'tags: { A: { fields: { C: text } } }',
    { A: { C: '2' } },
  ],
  ['tags: { GTDT/GBUS: text }', BUS_GATE, '{}', { GTDT: [{ GTNO: '1', GATE: '7' }] }],
  ['{}', '<VIPF><VPCD>V</VPCD></VIPF>', 'ignore: VIPF', {}],
])('under %s, %s is stored; under %s, the next message leaves %j', async ([before, xml, after, kept]) => {
  const rules = await under(before, adft(1, {}, xml));
  const stored = rules.published();

  await rules.setProfile(after);
  expect(rules.published()).toEqual(stored);

  await rules.run(flop(1, { STND: 1 }));
  expect(tagsOf(rules)).toEqual({ STND: '1', ...kept });
  expect((await rules.run(flop(1, { STND: 1 }))).state).toBe('unchanged');
});

test('a removal takes an ignored value too, so it does not reach the history', async () => {
  const rules = await under('{}', adft(1, { VIPP: 2 }));
  await rules.setProfile('ignore: VIPP');
  await rules.run(fdel(1));
  rules.archive();

  expect([...rules.history.values()].map(({ FLID, VIPP }) => [FLID, VIPP])).toEqual([['1', undefined]]);
});

const PROFILES = [
  '{}',
  'tags: { A: text, GTDT/GBUS: text }',
  'tags: { A: time, GTDT/GBUS: integer }',
  'tags: { A: { list: numbered, kind: text }, B: { fields: { C: text } } }',
  'tags: { B: { fields: { C: text, D: text } } }\nignore: [VIPF, STND, GTDT/GTYP, CTOT]',
  'ignore: [GTDT, PSDT/Z]',
];

test('no series of profiles brings an archived flight back', async () => {
  const own = '<A>01mar600900</A><B><C>1</C><D>2</D></B>';
  const listing = snapshot(record(1, {}, EVERY_TAG.replace('</GTDT>', '<GBUS>Y</GBUS></GTDT>') + own));
  const steps = fc.array(fc.constantFrom(...PROFILES, listing, flop(1, { TRML: 'T2' })), { maxLength: 4 });

  const property = fc.asyncProperty(fc.constantFrom(...PROFILES), steps, steps, async (first, before, after) => {
    const rules = await under(first, listing);
    const play = async (all: string[]) => {
      for (const each of all) await (each.startsWith('<') ? rules.run(each) : rules.setProfile(each));
    };

    await play(before);
    rules.archive();
    await play([...after, listing]);
    expect(rules.published()).toEqual({});
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('real news still does, in a declared tag too', async () => {
  const rules = await under('tags: { A: text }', snapshot(record(1, { A: 1 }), record(2, {}, gate('7'))));
  rules.archive();

  await rules.setProfile('tags: { A: { kind: text, zh: 甲, public: true }, B: text }');
  await rules.run(snapshot(record(1, { A: 2 }), record(2, { B: 1 }, gate('7'))));
  expect(Object.keys(rules.published())).toEqual(['1']);
});
