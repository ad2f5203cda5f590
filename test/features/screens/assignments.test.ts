import { expect, test } from 'vitest';
import { codeFaultIn, KnownCodes } from '../../../src/features/screens/rules/codes.js';
import { assignmentsIn } from '../../../src/features/screens/rules/sheet.js';
import { range } from '../../support/sis.js';

/** There is no list of counters. */
const codes = {
  terminal: new KnownCodes(['T2']),
  gate: new KnownCodes(['07', '08', '8', 'b1', '1-Jan'], ['R5']),
  counter: new KnownCodes([], ['01']),
  carousel: new KnownCodes(['3']),
  airline: new KnownCodes(['CA']),
};

const KNOWN = { codes, views: new Map([['0012', null]]) };

test.for([
  [{ gate: '０７，B1', terminal: 't2', airline: 'ca', flight: 'CA1' }, undefined],
  [{ gate: 'R5' }, undefined],
  [{ gate: '1-Jan' }, undefined],
  [{ counter: 'A01,1-2,1.1,02-01-0001,1001-2-3' }, undefined],
  [{ gate: '07,99' }, 'gate: the reference data has no "99"'],
  [{ terminal: 'T9' }, 'terminal: the reference data has no "T9"'],
  [{ airline: 'CCA' }, 'airline: the reference data has no "CCA"'],
  [{ carousel: '03' }, 'carousel: there is no 03, but there is 3'],
  [{ gate: 'O7' }, 'gate: O7 has the letter O. With a zero, there is 07'],
  [{ counter: 'O1' }, 'counter: O1 has the letter O. With a zero, there is 01'],
] as const)('a view is checked against the lists and the live flights: %j', ([view, fault]) => {
  expect(codeFaultIn(view, codes)?.english).toBe(fault);
});

test.for(['#N/A', '#DIV/0!', '####', '07/08', 'A1/A2', 'Jan-45', '2-Jan', '1945年1月', '2027/1/2', '1.00E+02', '7.00'])(
  '%s is refused with no list too, and though the screen has it already',
  (code) => {
    for (const view of [{ counter: code }, { flight: code }])
      expect(codeFaultIn(view, codes, view)?.english).toContain(`"${code}" is`);
  },
);

test('a screen may keep a code that has left the list, but gets no other', () => {
  expect(codeFaultIn({ gate: '07,99' }, codes, { gate: '99' })).toBeUndefined();
  expect(codeFaultIn({ gate: '98,99' }, codes, { gate: '99' })?.english).toMatch('"98"');
});

test.for([
  'deviceNo,group,direction,gate,limit\ng1,A 指廊,departure,07,3',
  'Device No;Group;DIRECTION;Gate;Limit;\r\n;;;;;\r\n g1 ;"A 指廊";Departure;="07";3;\r\n\r\n',
  "设备号\t分组\t方向\t登机口\t行数\rｇ１\tA 指廊\t出发\t'07\t3\r",
  'sep=;\n设备号;分组;方向;登机口;行数;备注\ng1;A 指廊;出港;07;3;east, upper',
  'deviceNo,group,direction,gate,limit,carousel\ng1,A 指廊,departure,"=""07""",3',
  'Screens; T2, east\n\n制表：,李\n序号\t屏幕\t分组\t方向\t登机口\t行数\n1\tg1\t"A\n指廊"\t出发\t０７\t３',
  '"2027 ""new"" screens",,,,\n,,,,\n,设备号,分组,方向,登机口,行数\n,g1,A 指廊,出发,07,3\n,合计,,,,3',
  '设备号，分组，方向，登机口，行数\ng1，A 指廊，出发，07，3',
])('a sheet reads the same however it was saved: %#', (csv) => {
  expect(assignmentsIn(csv, KNOWN)).toEqual([
    { deviceNo: 'g1', group: 'A 指廊', view: { direction: 'departure', gate: '07', limit: 3 } },
  ]);
});

test('a sheet may give several codes in a cell, and a sector in Chinese', () => {
  expect(assignmentsIn('设备号,登机口,航线类别\ng1,07、08,国际', KNOWN)).toEqual([
    { deviceNo: 'g1', view: { gate: '07、08', sector: 'international' } },
  ]);
});

test.for([
  ['', /must be headings/],
  ['deviceNo,gate', /no screens/],
  ['deviceNo,gates\ng1,07', /heading "gates" is not one of/],
  ['deviceNo,gate,登机口\ng1,07,08', /gate is there twice/],
  ['deviceNo,gate\ng1,8\ng2,7', /^line 3: gate: there is no 7, but there is 07/],
  ['deviceNo,gate\n12,07', /^line 2: deviceNo: there is no 12, but there is 0012/],
  ['deviceNo,gate\n1.2E+11,07', /^line 2: deviceNo: "1.2E\+11" is not a code/],
  ['deviceNo,gate\ng1,07\n\ng1,08', /^line 4: g1 is there twice/],
  ['deviceNo,gate,limit\ng1,,3', /^line 2: it has no filter/],
  ['deviceNo,gate\ng1,07,08', /under no heading/],
  ['deviceNo,gate\ng1,07;08', /"07;08" is not a code/],
  ['deviceNo;gate\ng1;8,7', /there is no 7, but there is 07/],
  ['deviceNo,gate,limit\ng1,07,three', /limit: must be a whole number from 1 to 100/],
  ['deviceNo,gate\ng1,1月2日', /is not a code/],
  ['deviceNo,gate\ng1,"07', /^line 2: a quotation mark is not closed/],
  ['deviceNo,gate\n,07', /^line 2: deviceNo: is required/],
  ['deviceNo,gate\nJan-45,07', /^line 2: deviceNo: "Jan-45" is not a code/],
  ['deviceNo,group,gate\ng1,#REF!,07', /^line 2: group: "#REF!" is the error of a formula/],
  ['Title\ngroup,gate\nA,07', /^line 2: the headings lack deviceNo/],
  ['a1,07\ndeviceNo,gate\ng1,07', /^line 1: a screen stands above the headings/],
  ['sep=;\r\nTitle\r\n\r\ndeviceNo;gate;notes\r\ng1;07;"a\r\nb\r\nc"\r\n;;\r\ng2;99', /^line 6: gate: the reference/],
  ['deviceNo,gate\ng1,"07\n99"', /^line 2: gate: the reference data has no "99"/],
  [
    `deviceNo,gate\n${range(20_001)
      .map((n) => `g${n},07`)
      .join('\n')}`,
    /more than 20000 rows/,
  ],
] as const)('a sheet is refused with its cause: %#', ([csv, cause]) => {
  expect(() => assignmentsIn(csv, KNOWN)).toThrow(cause);
});
