import { expect, test } from 'vitest';
import { updatesBetween } from '../../../src/client/flight-set.js';
import { nextFlight } from '../../../src/features/displays/browser/choice.js';
import { boardRowOf } from '../../../src/features/displays/rules/row.js';
import { statusOf } from '../../../src/features/displays/rules/status.js';
import { isCurrentAt, keysOf, testOf, viewSchema } from '../../../src/features/displays/rules/view.js';

const T = '01MAR600900';
const at = (time: string) => `2060-03-01T${time}:00+08:00`;

const flight = (more: object = {}): any => ({
  FLID: '1',
  ALCD: '3U',
  FLNO: '3U0881',
  MVIN: 'D',
  version: 1,
  scheduledAt: at('09:00'),
  estimatedAt: null,
  actualAt: null,
  codeshares: [],
  ...more,
});

const LADDERS = {
  D: [
    ['scheduled', {}],
    ['check_in', { CKDT: [{ COTM: T, CCTM: T }, { COTM: T }] }],
    ['delayed', { estimatedAt: at('09:15') }],
    ['boarding', { BOTM: T }],
    ['last_call', { LACL: T }],
    ['gate_closed', { GTDT: [{ GCTM: T }, { GCTM: T }] }],
    ['departed', { ACTT: T }],
    ['diverted', { FDIV: { DDES: 'CKG' } }],
    ['returned', { FRET: { REID: 'A' } }],
    ['cancelled', { CNCL: T }],
  ],
  A: [
    ['scheduled', { BOTM: T, LACL: T, GTDT: [{ GCTM: T }], CKDT: [{ COTM: T }] }],
    ['en_route', { PADT: T }],
    ['delayed', { DELY: [{ CODE: 'WX' }] }],
    ['landed', { ACTT: T }],
    ['bags', { CLDT: [{}, { FBAG: T }] }],
    ['bags_done', { CLDT: [{ FBAG: T }, { LBAG: T }] }],
    ['diverted', { FDIV: { DDIR: 'TO' } }],
    ['returned', { FRET: { REID: 'G' } }],
    ['cancelled', { CNCL: T }],
  ],
} as const;

test.for(['D', 'A'] as const)('with MVIN %s, each status outranks those before it', (MVIN) => {
  const tags = { MVIN };

  expect(LADDERS[MVIN].map(([, more]) => statusOf(flight(Object.assign(tags, more))).code)).toEqual(
    LADDERS[MVIN].map(([code]) => code),
  );
});

test.for([
  ['scheduled', { estimatedAt: at('09:14'), DELY: [{ CODE: 'WX' }] }],
  ['scheduled', { FDIV: { DDIR: 'FROM' }, PADT: T, CLDT: [{ LBAG: T }] }],
  ['scheduled', { CKDT: [{ COTM: T, CCTM: T }] }],
  ['boarding', { GTDT: [{ GOTM: T, GCTM: T }, {}] }],
] as const)('a departure is %s with %j', ([code, more]) => {
  expect(statusOf(flight(more)).code).toBe(code);
});

test('a row has names where there are any, and leaves cancelled codeshares out', () => {
  const row = boardRowOf(
    flight({
      ROUT: [{ APCD: 'PEK' }, {}, { APCD: 'XXX' }],
      GTDT: [{ GATE: '07' }, { GATE: '07' }, { GTYP: 'D' }],
      EXSR: '请稍候',
      codeshares: [flight({ FLNO: 'CA1' }), flight({ FLNO: 'CA2', CNCL: T })],
    }),
    new Map([['ARPT PEK', { code: 'PEK', en: 'Beijing', zh: '北京' }]]),
  );

  expect(row).toMatchObject({
    airports: [{ zh: '北京' }, { code: 'XXX', en: 'XXX', zh: 'XXX' }],
    gates: ['07'],
    codeshares: ['CA1'],
    remark: { code: null, en: null, zh: null, text: '请稍候' },
  });
});

const keys = (more: object) => keysOf(boardRowOf(flight(more), new Map()));

test.for([
  [{ gate: 'ａ07 ' }, true],
  [{ gate: 'A7' }, false],
  [{ gate: '07' }, false],
  [{ flight: '3u-881' }, true],
  [{ flight: '881' }, true],
  [{ flight: 'ｃａ 4101' }, true],
  [{ flight: 'CA881' }, false],
  [{ flight: '88' }, false],
  [{ direction: 'Departure', airline: '3u' }, true],
  [{ direction: 'arrival', airline: '3U' }, false],
  [{ from: '2060-03-01', to: '2060-03-01' }, true],
  [{ from: '2060-03-01T09:00', to: '2060-03-01 09：00' }, true],
  [{ from: '2060-03-01T09:00:00 08:00', to: '2060-03-01T01:00Z' }, true],
  [{ from: '2060-03-01T09:01' }, false],
  [{ to: '2060-03-01T08:59' }, false],
  [{ current: 'false' }, true],
  [{ current: 'true' }, false],
] as const)('the view %j has the flight: %s', ([view, isIn]) => {
  const its = keys({ GTDT: [{ GATE: 'A07' }], codeshares: [flight({ FLNO: 'CA4101' })] });

  expect(testOf(viewSchema.parse(view), 'Asia/Shanghai')({ keys: its, isCurrent: false })).toBe(isIn);
});

test.for([
  { gate: '' },
  { gate: ['1', '2'] },
  { gates: '1' },
  { from: '2060-02-30' },
  { to: 'soon' },
  { current: 'x' },
])('the view %j is refused', (view) => expect(viewSchema.safeParse(view).success).toBe(false));

test.for([
  [{ ACTT: T, actualAt: at('09:10') }, '09:40'],
  [{ MVIN: 'A', ACTT: T, actualAt: at('09:10') }, '11:10'],
  [{ CNCL: T }, '11:00'],
] as const)('a flight with %j leaves the boards at %s', ([more, time]) => {
  const end = Date.parse(at(time));

  expect([end - 1, end].map((now) => isCurrentAt(keys(more), now))).toEqual([true, false]);
});

test('a flight joins the boards a day ahead, and stays however late it is', () => {
  const hours = [-24.01, -24, 1000].map((hour) => Date.parse(at('09:00')) + hour * 3_600_000);

  expect(hours.map((now) => isCurrentAt(keys({}), now))).toEqual([false, true, true]);
});

test("the feed takes a flight's absence from the stream as a later version", () => {
  const [a, b, c] = ['a', 'b', 'c'].map((FLID) => flight({ FLID, version: 4 }));

  expect(updatesBetween([a, b], [b, c])).toEqual([
    { flid: 'a', version: 5, flight: undefined },
    { flid: 'c', version: 4, flight: c },
  ]);
});

test.for([
  ['one that boards, before an earlier one that is delayed', { estimatedAt: at('09:20') }, { BOTM: T }],
  ['the one that is expected first', { estimatedAt: at('11:00') }, {}],
  ['the next, once a gate has closed', { GTDT: [{ GCTM: T }] }, {}],
  ['the later of two that board, as the first was never reported gone', { LACL: T }, { BOTM: T }],
  ['the one whose bags arrive', { MVIN: 'A', ACTT: T, actualAt: at('10:30') }, { MVIN: 'A', CLDT: [{ FBAG: T }] }],
] as const)('a gate or carousel shows in large %s', ([, first, second]) => {
  const rows = [flight(first), flight({ FLID: '2', scheduledAt: at('10:00'), ...second })].map((each) =>
    boardRowOf(each, new Map()),
  );

  expect(nextFlight(rows)?.flid).toBe('2');
});
