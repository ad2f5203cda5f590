/** Random stories about four flights. Each ingredient adds one kind of input to the plain ones. */
import fc from 'fast-check';
import { fdel, flop, push, range, record, refdata, schd, snapshot } from './sis.js';

export const INGREDIENTS = [
  'late rows behind snapshots',
  'provisional flights',
  'short snapshots',
  'deleted flights that are archived',
  'unreadable values in archived flights',
  'reused FLIDs',
  'a grouped RECS',
  '2400',
  'NUL padding',
  'declared tags',
] as const;

export type Ingredient = (typeof INGREDIENTS)[number];

/** What the product gets, and a plain message that must have the same effect, for the model. */
export interface Message {
  xml: string;
  plain: string;
}

/** Its messages arrive in any order, and then every flight is archived, unless it is the last. */
export interface Chapter {
  messages: Message[];
  order: number[];
}

const flid = fc.integer({ min: 1, max: 4 });
const small = fc.constantFrom('', '1', '2', '3');

const unless = (isEmpty: boolean, name: string, xml: string) => (isEmpty ? `<${name}/>` : xml);

/** One tag of each shape that `DIALECT_PROFILE` declares, set or cleared. */
const declaredTag = fc
  .tuple(small, small)
  .chain(([a, b]) =>
    fc.constantFrom(
      `<SECU>${a}</SECU>`,
      `<WLKT>${a}</WLKT>`,
      `<GTDT GTNO="1"><GATE>${a}</GATE><GBUS>${b}</GBUS></GTDT>`.replace('<GATE><', '<GATE>9<'),
      `<WXRP SRC="${a}">${b}</WXRP>`,
      unless(!a, 'DEIC', `<DEIC DINO="${a}"><DPAD>${b}</DPAD></DEIC><DEIC DINO="2"><DSTM>01mar600900</DSTM></DEIC>`),
      unless(!a, 'CREW', `<CREW ROLE="${a}">${b}</CREW>`),
    ),
  );

export function storiesWith(...chosen: Ingredient[]): fc.Arbitrary<Chapter[]> {
  const has = (...some: Ingredient[]) => some.some((each) => chosen.includes(each));
  const archives = has('deleted flights that are archived', 'unreadable values in archived flights', 'reused FLIDs');
  const removes = !archives || has('deleted flights that are archived');
  const misspells = !archives || has('unreadable values in archived flights');
  const isShuffled = has('late rows behind snapshots', 'provisional flights', 'short snapshots', 'declared tags');
  const declared = has('declared tags') ? declaredTag : fc.constant('');

  const spellings = [
    (plain: string) => ({ xml: plain, plain }),
    ...(has('NUL padding') ? [(plain: string) => ({ xml: `${plain}\0\0`, plain })] : []),
    ...(has('2400') ? [(plain: string) => ({ xml: plain.replace(/02(MAR\d\d)0000/g, '01$12400'), plain })] : []),
  ];

  const chapterIn = (year: number): fc.Arbitrary<Chapter> => {
    const SODT = `02MAR${year}0000`;
    const PAXC = fc.constantFrom('1', '2', ...(misspells ? ['x'] : []));
    const aRecord = (id: number) =>
      fc
        .tuple(fc.record(archives ? { PAXC } : { PAXC, STND: small, MAID: small }, { requiredKeys: [] }), declared)
        .map(([values, more]) => record(id, { SODT, ...values }, more));
    const someRecords = fc.subarray([1, 2, 3, 4]).chain((ids) => fc.tuple(...ids.map(aRecord)));

    // Enough flights that a snapshot without them is held.
    const crowd = has('short snapshots') ? range(21, 100).map((id) => record(id, { SODT })) : [];
    const whole = someRecords.map((records) => snapshot(...records, ...crowd));

    const change = fc.oneof(
      flid.chain(aRecord).map((each) => schd('ADFT', [each])),
      ...(removes ? [flid.map(fdel)] : []),
      fc
        .tuple(flid, fc.constantFrom('STND', 'MAID', 'PAXC'), small)
        .map(([id, name, value]) => flop(id, { [name]: value, FFID: `CA-CA${id}-D-${SODT}-D` })),
      fc.tuple(flid, small).map(([id, value]) => flop(id, { CTOT: value && `01MAR60090${value}` })),
      fc.tuple(flid, small, small).map(([id, code, reason]) => flop(id, `<DELY CODE="${code}">${reason}</DELY>`)),
      fc.tuple(flid, small).map(([id, time]) => flop(id, push('5', time && `01MAR60090${time}`))),
      fc
        .tuple(fc.constantFrom('DNLD', 'UPD', 'DEL'), flid, small)
        .map(([how, GCOD, PIER]) => refdata(`GLST/${how}`, [{ GCOD, PIER }])),
    );
    const short = someRecords.map((records) => snapshot(...records));
    const cut = someRecords.map((records) => ({ xml: schd('DNLD', records, '1,004'), plain: '<' }));

    const spelled = (plain: fc.Arbitrary<string>) =>
      fc.tuple(plain, fc.constantFrom(...spellings)).map(([xml, spell]) => spell(xml));
    const message = fc.oneof(
      { arbitrary: spelled(change), weight: 6 },
      { arbitrary: spelled(whole), weight: 1 },
      { arbitrary: spelled(short), weight: 1 },
      {
        arbitrary: spelled(fc.tuple(flid, declaredTag).map(([id, xml]) => flop(id, xml))),
        weight: has('declared tags') ? 5 : 0,
      },
      { arbitrary: cut, weight: Number(has('a grouped RECS')) },
    );

    return fc
      .tuple(spelled(whole), fc.array(message, { maxLength: archives ? 8 : 25, size: 'max' }))
      .chain(([first, others]) => {
        const messages = [first, ...others];
        const places = [...messages.keys()];

        // A verdict on a short snapshot is taken once, on what is known then. So the crowd must be there first.
        const fixed = isShuffled ? Number(crowd.length > 0) : places.length;
        const free = places.slice(fixed);

        return fc
          .shuffledSubarray(free, { minLength: free.length })
          .map((shuffled) => ({ messages, order: [...places.slice(0, fixed), ...shuffled] }));
      });
  };

  const chapter = fc.constantFrom(...(has('reused FLIDs') ? [61, 62] : [61])).chain(chapterIn);
  return fc.array(chapter, { minLength: archives ? 2 : 1, maxLength: archives ? 3 : 1 });
}
