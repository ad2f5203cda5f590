import fc from 'fast-check';
import { Settings } from 'luxon';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { laneOf } from '../../src/rules/lanes.js';
import { identityOfFfid } from '../../src/sis/instructions.js';
import { readMessage } from '../../src/sis/message.js';
import { outlineOf } from '../../src/sis/outline.js';
import { BUILT_IN_TABLE } from '../../src/sis/tag-table.js';
import { BUILT_IN_TAGS } from '../../src/sis/tags.js';
import { isSisTime, toLocal, toSisTime } from '../../src/sis/time.js';
import { flightNode, writeMessage } from '../../src/sis/write.js';
import { AirportZone } from '../../src/sis/zone.js';
import { adft, EVERY_TAG, flop, gate, range, record, refdata, schd, sis, snapshot } from '../support/sis.js';

const bodyOf = async (xml: string): Promise<any> => (await readMessage(xml)).body;
const tagsOf = async (xml: string) => [...(await bodyOf(xml)).byFlight.values()][0][0].tags;

describe('a message as people write it reads like the tidy one', () => {
  const tidy = adft(1, { REMC: 'A &amp; B 中', ESTT: '01MAR600930' }, gate('07'));

  test.for([
    ['a byte order mark', `\uFEFF${tidy}`],
    ['CRLF and indentation', tidy.replaceAll('><', '>\r\n\t <')],
    ['blank lines first', `\uFEFF\r\n\n  ${tidy}\n\n`],
    ['no declaration', tidy.replace(/<\?.*\n/, '')],
    ['another declared encoding', tidy.replace('UTF-8', 'GBK')],
    ['comments', tidy.replace('<FLTR>', '<!-- <FLTR> --><FLTR><!-- "x -->').replace('>07<', '>0<!--c-->7<')],
    ['an instruction to some other program', tidy.replace('<ALCD>', "<?app don't?><ALCD>")],
    ['CDATA', tidy.replace('A &amp; B', 'A <![CDATA[&]]> B')],
    ['character references', tidy.replace('中', '&#x4E2D;').replace('>A ', '>&#65; ')],
    ['a lower-case month', tidy.replaceAll('MAR', 'Mar')],
    ['lower-case codes', tidy.replace('>D<', '>d<').replace('>ADFT<', '>adft<')],
    ['padded values', tidy.replace('>07<', '>\u3000 07\n<').replace('"1"', "' 1 '")],
    ['namespace prefixes', tidy.replace(/<(\/?)(?=[A-Z])/g, '<$1s:').replace('<s:MSG>', '<s:MSG xmlns:s="urn:sis">')],
    ['META last', tidy.replace(/(<META>.*<\/META>)\n(.*)/, '$2$1')],
  ])('%s', async ([, variant]) => {
    expect(await readMessage(variant)).toEqual(await readMessage(tidy));
    expect(laneOf(await outlineOf(variant))).toBe('flight:1');
    expect(await tagsOf(variant)).toMatchObject({
      REMC: 'A & B 中',
      ESTT: '01MAR600930',
      GTDT: [{ GTNO: '1', GATE: '07' }],
    });
  });
});

test('every tag of the format is known', async () => {
  const { body, unmapped } = await readMessage(adft(1, { MAID: 2 }, EVERY_TAG));
  const [[{ tags, unreadable }]] = (body as any).byFlight.values();

  expect([unmapped, unreadable]).toEqual([[], {}]);
  expect(Object.keys(tags).sort()).toEqual(BUILT_IN_TAGS.map(({ name }) => name).sort());
  expect(tags).toMatchObject({
    ACFT: '7E2',
    PAXC: '007',
    LBWT: '120.50',
    FTSS: '0x1F',
    EXSC: 'true',
    FLAB: { ARES: 'WS' },
  });
  expect(tags.VIPF[0].VIPT[1]).toEqual({ VSCD: 'TEA' });
});

test('an escaped reference is decoded once, and CDATA not at all', async () => {
  expect(await tagsOf(flop(1, { REMC: '&amp;#65; &amp;lt; <![CDATA[&amp;]]>' }))).toMatchObject({
    REMC: '&#65; &lt; &amp;',
  });
});

test.for([
  ['<CNCL/>', 'CNCL'],
  ['<CNCL xsi:nil="true"> </CNCL>', 'CNCL'],
  ['<FLAB ARES=""></FLAB>', 'FLAB'],
  ['<FRET REID=""/>', 'FRET'],
  ['<FDIV DDES="" DDIR="TO">x</FDIV>', 'FDIV'],
  ['<DELY></DELY>', 'DELY'],
  ['<GTDT GTNO="0"/>', 'GTDT'],
  ['<GTDT GTNO="1"><GATE/></GTDT>', 'GTDT'],
])('%s clears', async ([xml, name]) => {
  expect(await tagsOf(flop(1, xml))).toEqual({ FLID: '1', [name]: null });
});

test('a bare FLOP clears the optional single value that its STYP names, and nothing else', async () => {
  expect(await tagsOf(flop(1, '<FFID>x</FFID>', 'TOBT'))).toEqual({ FLID: '1', TOBT: null });
  for (const subtype of ['GTDT', 'SODT', 'FLID', 'HNAG'])
    expect(await tagsOf(flop(1, '', subtype))).toEqual({ FLID: '1' });
  expect(await tagsOf(flop(1, { STND: 1 }, 'TOBT'))).toEqual({ FLID: '1', STND: '1' });
});

test.for([
  ['', 'EMPTY_MESSAGE', /empty/],
  ['\n\n<MSG>\n<META>\n</MSG>', 'MALFORMED_XML', /^line 5/],
  ['<MSG/><MSG/>', 'MALFORMED_XML', /one root/],
  ['<!DOCTYPE MSG SYSTEM "file:///nowhere"><MSG/>', 'MALFORMED_XML', /DOCTYPE/],
  [flop(1, { REMC: '&nbsp;' }), 'MALFORMED_XML', /entity/],
  [flop(1, { REMC: '&#0;' }), 'MALFORMED_XML', /character/],
  [flop(1, { REMC: '&#xD800;' }), 'MALFORMED_XML', /character/],
  [flop(1, { REMC: '&#1;' }).replace('1.0', '1.1'), 'MALFORMED_XML', /character/],
  [flop(1, `${'<A>'.repeat(31)}${'</A>'.repeat(31)}`), 'MALFORMED_XML', /32 levels/],
  ['<OTHER/>', 'INVALID_MESSAGE', /OTHER/],
  ['<MSG><META><TYPE>FLOP</TYPE></META></MSG>', 'INVALID_MESSAGE', /STYP/],
  [sis('FLOP/STND', ''), 'INVALID_MESSAGE', /FLOP is missing/],
  [flop('', { STND: 1 }), 'INVALID_VALUE', /FLID is missing/],
  [flop('9'.repeat(33), { STND: 1 }), 'INVALID_VALUE', /FLID.*32/],
  [flop(1, { ESTT: '29FEB270830' }), 'INVALID_VALUE', /ESTT "29FEB270830"/],
  [flop(1, { PAXC: '1,200' }), 'INVALID_VALUE', /PAXC "1,200"/],
  [flop(1, '<STND>1</STND><STND>2</STND>'), 'INVALID_VALUE', /STND comes twice/],
  [flop(1, '<STND><CODE>1</CODE></STND>'), 'INVALID_VALUE', /STND holds tags/],
  [flop(1, '<GTDT GTNO="1">07</GTDT>'), 'INVALID_VALUE', /GTDT holds the text "07"/],
  [flop(1, '<ESTT value="01MAR601000"/>'), 'INVALID_VALUE', /ESTT holds tags or attributes/],
  [flop(1, '<GTDT><NEW>07</NEW></GTDT>'), 'INVALID_VALUE', /GTDT holds no field/],
  [sis('RSTA/DNLD', '<LIST><RSTA/></LIST>'), 'INVALID_MESSAGE', /MSG\/LIST/],
  [flop(1, gate('1', 'one')), 'INVALID_VALUE', /@GTNO "one"/],
  [flop(1, '<DELY>fog</DELY>'), 'INVALID_VALUE', /@CODE is missing/],
  [flop(1, '<FDIV DDES="CKG" DDIR="UP"/>'), 'INVALID_VALUE', /DDIR "UP" is not TO or FROM/],
  [flop(1, '<FRET>why</FRET>'), 'INVALID_VALUE', /REID is missing/],
  [adft(1, { REMC: '长'.repeat(90_000) }), 'TOO_LARGE', /256 KiB/],
  [snapshot(record(1), record(2, { MVIN: 'X' })), 'INVALID_VALUE', /MVIN "X".*record 2 \(FLID 2\)/],
  [snapshot(record(1), record(1)), 'DUPLICATE_KEY', /FLID "1"/],
  [schd('DNLD', [record(1)], 2), 'INCOMPLETE_LIST', /RECS is 2/],
  [refdata('GLST/DNLD', [{ GCOD: 'A' }, { GCOD: 'A' }]), 'DUPLICATE_KEY', /GCOD "A"/],
  [refdata('RSTA/UPD', [{ RTYP: 'GATE' }]), 'INVALID_VALUE', /RSID is missing/],
] as const)('refusal %# names its cause', async ([xml, code, detail]) => {
  expect(await bodyOf(xml)).toEqual({
    is: 'invalid',
    code,
    detail: expect.objectContaining({ english: expect.stringMatching(detail) }),
  });
});

test('exactly 32 levels are read', async () => {
  expect(await tagsOf(flop(1, `<STND>1</STND>${'<A>'.repeat(30)}${'</A>'.repeat(30)}`))).toMatchObject({ STND: '1' });
});

test('unknown tags and attributes are counted by path, and the rest is read', async () => {
  const xml = flop(
    1,
    '<STND by="x">5</STND><NEW>a</NEW><NEW>b</NEW><GTDT GTNO="1" z="q"><GATE>1</GATE><W>w</W></GTDT>',
  );
  const { unmapped } = await readMessage(xml);

  expect(unmapped.map(({ path, count, sample }) => `${path} ${count} ${sample}`).sort()).toEqual([
    'FLOP/GTDT/@z 1 q',
    'FLOP/GTDT/W 1 w',
    'FLOP/NEW 2 a',
    'FLOP/STND/@by 1 x',
  ]);
  expect(await tagsOf(xml)).toEqual({ FLID: '1', STND: '5', GTDT: [{ GTNO: '1', GATE: '1' }] });
});

test('a reference record keeps every tag: empty as null, repeating as arrays', async () => {
  const inner = '<ITOP>CA</ITOP><ONMC/><TRML MVIN="D" FLIN="">T2</TRML><SUBC><CODE>1</CODE></SUBC><X>a</X><X>b</X>';

  expect((await bodyOf(refdata('AIRL/UPD', [inner]))).records).toEqual([
    {
      code: 'CA',
      fields: {
        ITOP: 'CA',
        ONMC: null,
        TRML: [{ MVIN: 'D', FLIN: null, value: 'T2' }],
        SUBC: [{ CODE: '1' }],
        X: ['a', 'b'],
      },
    },
  ]);
});

test('records survive the cuts between slices, wherever CRLF and wide characters fall', async () => {
  for (const padding of range(6)) {
    const records = range(1500).map((flid) => record(flid, { REMC: `🛫\r\n🛬${flid}` }));
    const { records: read } = await bodyOf(
      snapshot(' '.repeat(padding) + records[0], ...records.slice(1)).replaceAll('><', '>\r\n<'),
    );

    expect([...read.values()].map(({ tags }: any) => tags.REMC)).toEqual(range(1500).map((flid) => `🛫\n🛬${flid}`));
  }
});

test('any text that XML can hold comes back as it was written, trimmed', async () => {
  const text = fc.string({ unit: 'grapheme', minLength: 1 }).chain((each) => fc.constantFrom(each, `<${each}]]>&"'`));
  const heading = { sender: 'AODB', seqn: 1, local: '2060-03-01T00:00:00', type: 'FLOP', subtype: 'REMC' };

  await fc.assert(
    fc.asyncProperty(text, async (value) => {
      fc.pre(value.trim() !== '');
      const xml = writeMessage(heading, {
        FLOP: flightNode({ FLID: '1', REMC: value, DELY: [{ CODE: value }] }, BUILT_IN_TABLE),
      });
      expect(await tagsOf(xml)).toEqual({ FLID: '1', REMC: value.trim(), DELY: [{ CODE: value.trim() }] });
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('every minute of the century converts both ways', () => {
  const dates = fc.date({ min: new Date('2000-01-01Z'), max: new Date('2099-12-31Z'), noInvalidDate: true });

  fc.assert(
    fc.property(dates, (date) => {
      const local = `${date.toISOString().slice(0, 16)}:00`;
      expect([isSisTime(toSisTime(local)), toLocal(toSisTime(local))]).toEqual([true, local]);
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(['00JAN270000', '31APR270000', '01JAN272401', '01XXX270000'].filter(isSisTime)).toEqual([]);
});

test('times take the offset in force at the airport', () => {
  const zone = new AirportZone('Europe/London');

  expect(['14JAN270830', '14JUL270830'].map((time) => zone.isoOfSisTime(time))).toEqual([
    '2027-01-14T08:30:00+00:00',
    '2027-07-14T08:30:00+01:00',
  ]);
});

test('an FFID gives the flight number with its airline code once', () => {
  for (const ffid of ['3U-3U8881-D-14Jan270830-I', '3U-8881-D-14JAN270830-I']) {
    expect(identityOfFfid('9', ffid)).toEqual({
      FLID: '9',
      ALCD: '3U',
      FLNO: '3U8881',
      MVIN: 'D',
      SODT: '14JAN270830',
      FLIN: 'I',
    });
  }
  for (const ffid of [undefined, '3U-8881-X-14JAN270830-D', '3U-8881-D-31FEB270830-D'])
    expect(identityOfFfid('9', ffid)).toBeUndefined();
});

test('tags with names that JavaScript reserves are only unknown tags', async () => {
  const { body, unmapped } = await readMessage(
    flop(1, '<STND>5</STND><constructor/><__proto__>1</__proto__><prototype>1</prototype><toString/>'),
  );

  expect(body.is).toBe('changes');
  expect(unmapped.map(({ path }) => path)).toEqual([
    'FLOP/constructor',
    'FLOP/__proto__',
    'FLOP/prototype',
    'FLOP/toString',
  ]);
});

test('a RECS that is wrong but not too high is only noted', async () => {
  for (const RECS of ['-1', 'one', '0']) {
    expect(await bodyOf(sis('GLST/DNLD', `<RECS>${RECS}</RECS><GLST><GCOD>A</GCOD></GLST>`))).toMatchObject({
      is: 'reference',
      wrongCount: RECS,
    });
  }
});

test.for(['1,004', 'two', '-1', '2.0', '1e3', '0x2'])(
  'a snapshot whose RECS is %s is invalid, by name',
  async (RECS) => {
    const xml = sis('SCHD/DNLD', `<SCHD><RECS>${RECS}</RECS>${record(1)}${record(2)}</SCHD>`);

    expect(await bodyOf(xml)).toMatchObject({
      is: 'invalid',
      detail: { english: `SCHD/RECS "${RECS}" is not a whole number` },
    });
  },
);

test.for(['1,004', '1 004', '1.004', '１００４'])(
  'a full list of one record is cut short if its RECS is %s',
  async (RECS) => {
    const xml = sis('GLST/DNLD', `<RECS>${RECS}</RECS><GLST><GCOD>A</GCOD></GLST>`);

    expect(await bodyOf(xml)).toMatchObject({ code: 'INCOMPLETE_LIST' });
  },
);

test('NUL is padding after the message, and a fault inside it', async () => {
  expect(await bodyOf(`${adft(1)}\r\n\0\0 \0`)).toEqual(await bodyOf(adft(1)));
  expect(await bodyOf('\0\0')).toMatchObject({ code: 'EMPTY_MESSAGE' });
  expect(await bodyOf(adft(1, { REMC: 'a\0' }))).toMatchObject({ code: 'MALFORMED_XML' });
});

test('exactly 200,000 records are read, and one more is refused', async () => {
  const listOf = (count: number) =>
    bodyOf(
      refdata(
        'GLST/DNLD',
        range(count).map((GCOD) => ({ GCOD })),
      ),
    );

  expect((await listOf(200_000)).is).toBe('reference');
  expect(await listOf(200_001)).toMatchObject({ code: 'TOO_LARGE' });
});

test("2400 is the next day's midnight", () => {
  const zone = new AirportZone('Asia/Shanghai');

  expect(['28FEB602400', '31DEC592400'].map((time) => zone.isoOfSisTime(time))).toEqual([
    '2060-02-29T00:00:00+08:00',
    '2060-01-01T00:00:00+08:00',
  ]);
});

test.for([
  ['Europe/Berlin', '31OCT270230', '2027-10-31T02:30:00+02:00'],
  ['Europe/Berlin', '28MAR270230', '2027-03-28T03:30:00+02:00'],
  ['Australia/Sydney', '04APR270230', '2027-04-04T02:30:00+11:00'],
])('in %s, %s is %s in every season', ([zone, time, iso]) => {
  onTestFinished(() => void vi.useRealTimers());

  for (const now of ['2027-01-15', '2027-07-15']) {
    vi.setSystemTime(now);
    Settings.resetCaches();
    expect(new AirportZone(zone).isoOfSisTime(time)).toBe(iso);
  }
});
