import { expect, test } from 'vitest';
import { updatesBetween } from '../../../src/client/flight-set.js';
import { boardFlightOf } from '../../../src/features/displays/rules/board-flight.js';
import { chooseRows, ViewFilter } from '../../../src/features/displays/rules/choice.js';
import { Clock } from '../../../src/features/displays/rules/clock.js';
import { type Move, movesIn } from '../../../src/features/displays/rules/places.js';
import { viewSchema } from '../../../src/features/displays/rules/view.js';
import { NO_PROFILE } from '../../../src/rules/profile.js';
import { toSisTime } from '../../../src/sis/time.js';
import { AirportZone } from '../../../src/sis/zone.js';
import { profileFrom } from '../../support/profile.js';
import { range } from '../../support/sis.js';

const zone = new AirportZone('Asia/Shanghai');
const NOW = Date.parse('2060-03-01T09:00:00+08:00');
const instant = (minutes: number) => NOW + minutes * 60_000;

/** In minutes from now. */
const at = (minutes: number) => toSisTime(zone.localOfInstant(instant(minutes)));
const T = at(0);

function flight(more: any = {}): any {
  const tags = { FLID: '1', ALCD: '3U', FLNO: '3U0881', MVIN: 'D', SODT: T, version: 1, codeshares: [], ...more };
  const [scheduledAt, estimatedAt, actualAt] = [tags.SODT, tags.ESTT, tags.ACTT].map((time) =>
    time ? zone.isoOfSisTime(time) : null,
  );
  return { ...tags, scheduledAt, estimatedAt, actualAt };
}

const onBoard = (more: object, { now = NOW, moves = [] as Move[], names = new Map(), profile = NO_PROFILE } = {}) =>
  boardFlightOf(flight(more), { names, profile }, moves, new Clock(zone, now));

const filterOf = (view: object) => new ViewFilter(viewSchema.parse(view), zone.name);

/** The flights get their places in the list as `FLID`s, from 1. */
function choose(view: object, flights: object[]) {
  const all = flights.map((more, index) => onBoard({ FLID: String(index + 1), ...more }));
  const chosen = chooseRows(
    all.toSorted((a, b) => a.scheduledAt - b.scheduledAt),
    filterOf({ current: true, ...view }),
  );

  return { flids: chosen.flights.map(({ flid }) => Number(flid)), lead: Number(chosen.highlights.lead) };
}

const LADDERS = {
  D: [
    ['scheduled', {}],
    ['check_in', { CKDT: [{ COTM: T, CCTM: T }, { COTM: T }] }],
    ['delayed', { ESTT: at(15) }],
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

  expect(LADDERS[MVIN].map(([, more]) => onBoard(Object.assign(tags, more)).row.status.code)).toEqual(
    LADDERS[MVIN].map(([code]) => code),
  );
});

test.for([
  ['scheduled', { ESTT: at(14), DELY: [{ CODE: 'WX' }] }],
  ['scheduled', { FDIV: { DDIR: 'FROM' }, PADT: T, CLDT: [{ LBAG: T }] }],
  ['scheduled', { CKDT: [{ COTM: T, CCTM: T }] }],
  ['boarding', { GTDT: [{ GOTM: T, GCTM: T }, {}] }],

  // Planned times in the place of actual ones
  ['scheduled', { BOTM: at(6), LACL: at(6), GTDT: [{ GOTM: at(6), GCTM: at(1) }], CKDT: [{ COTM: at(6) }] }],
  ['check_in', { CKDT: [{ COTM: at(5), CCTM: at(1) }] }],
  ['boarding', { BOTM: at(5), LACL: at(6) }],
  ['landed', { MVIN: 'A', ACTT: T, CLDT: [{ FBAG: at(6), LBAG: at(20) }] }],

  // Boarding is broken off, and begins again
  ['last_call', { BOTM: at(-30), LACL: at(-10), ESTT: at(65) }],
  ['delayed', { BOTM: at(-30), LACL: at(-10), GTDT: [{ GCTM: at(-10) }], ESTT: at(66) }],
  ['boarding', { SODT: at(-150), BOTM: T, LACL: at(-160), GTDT: [{ GCTM: at(-155) }], ESTT: at(30) }],

  // Its end is never reported
  ['scheduled', { SODT: at(-119) }],
  ['no_news', { SODT: at(-120) }],
  ['no_news', { SODT: at(-120), MVIN: 'A', PADT: at(-200) }],
  ['boarding', { SODT: at(-200), BOTM: at(-119) }],
  ['no_news', { SODT: at(-200), BOTM: at(-120), DELY: [{ CODE: 'WX' }] }],
  ['no_news', { SODT: at(-200), ESTT: at(-120), DELY: [{ CODE: 'WX' }] }],
  ['delayed', { SODT: at(-600), DELY: [{ CODE: 'WX' }] }],
] as const)('a flight is %s with %j', ([code, more]) => {
  expect(onBoard(more).row.status.code).toBe(code);
});

test('a row has names where there are any, and leaves cancelled codeshares out', () => {
  const { row } = onBoard(
    {
      FLIN: 'M',
      ROUT: [{ APCD: 'PEK' }, {}, { APCD: 'XXX' }],
      GTDT: [{ GATE: '07' }, { GATE: '07' }, { GTYP: 'D' }],
      CKDT: [{ CHKC: 'H1', CCLS: 'J', PCOT: at(-130), COTM: at(-120), PCCT: at(-40) }, { CCLS: 'Y' }],
      EXSR: '请稍候',
      codeshares: [flight({ FLNO: 'CA1' }), flight({ FLNO: 'CA2', CNCL: T })],
    },
    { names: new Map([['ARPT PEK', { code: 'PEK', en: 'Beijing', zh: '北京' }]]) },
  );

  expect(row).toMatchObject({
    airports: [{ zh: '北京' }, { code: 'XXX', en: 'XXX', zh: 'XXX' }],
    sector: 'mixed',
    gates: ['07'],
    checkIn: [
      { counter: 'H1', class: 'J', opensAt: '2060-03-01T07:00:00+08:00', closesAt: '2060-03-01T08:20:00+08:00' },
    ],
    codeshares: ['CA1'],
    remark: { code: null, en: null, zh: null, text: '请稍候' },
  });
});

test.for([
  [{ gate: 'ａ07 ' }, true],
  [{ gate: 'A7' }, false],
  [{ gate: '07' }, false],
  [{ gate: 'A0' }, false],
  [{ counter: 'A07' }, false],
  [{ gate: '901, a07,' }, true],
  [{ gate: '901，A07' }, true],
  [{ gate: '901、A07' }, true],
  [{ gate: '901,902' }, false],
  [{ sector: 'Domestic,mixed' }, true],
  [{ sector: 'international' }, false],
  [{ flight: 'MU1,881' }, true],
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
  const tags = { FLIN: 'D', GTDT: [{ GATE: 'A07' }], codeshares: [flight({ FLNO: 'CA4101' })] };

  expect(filterOf(view).includes(onBoard(tags, { now: 0 }))).toBe(isIn);
});

test.for([
  { gate: '' },
  { gate: ['1', '2'] },
  { gate: ' , ' },
  { sector: 'abroad' },
  { limit: '0' },
  { limit: '' },
  { limit: '2.5' },
  { gates: '1' },
  { from: '2060-02-30' },
  { to: 'soon' },
  { current: 'x' },
])('the view %j is refused', (view) => expect(viewSchema.safeParse(view).success).toBe(false));

test.for([
  [{ ACTT: at(-10) }, 20],
  [{ MVIN: 'A', ACTT: at(10) }, 130],
  [{ CNCL: at(-300) }, 120],
  [{ SODT: at(-150), CNCL: T }, 120],
  [{ SODT: at(-150), ESTT: at(45), CNCL: T }, 165],
  [{ ACTT: at(10), FRET: { REID: 'A' } }, 250],
  [{ MVIN: 'A', FDIV: { DDIR: 'TO' } }, 240],
  [{ ESTT: at(1200) }, 1920],
  [{ DELY: [{ CODE: 'WX' }] }, 720],
] as const)('a flight with %j leaves the boards after %s minutes', ([more, minutes]) => {
  expect([instant(minutes) - 1, instant(minutes)].map((now) => onBoard(more, { now }).isCurrent)).toEqual([
    true,
    false,
  ]);
});

test('a flight joins the boards a day ahead', () => {
  expect([instant(-1440) - 1, instant(-1440)].map((now) => onBoard({}, { now }).isCurrent)).toEqual([false, true]);
});

test("the feed takes a flight's absence from the stream as a later version", () => {
  const [a, b, c] = ['a', 'b', 'c'].map((FLID) => flight({ FLID, version: 4 }));

  expect(updatesBetween([a, b], [b, c])).toEqual([
    { flid: 'a', version: 5, flight: undefined },
    { flid: 'c', version: 4, flight: c },
  ]);
});

const atGate = (more: object, times = {}) => ({ GTDT: [{ GATE: '07', ...times }], ...more });
const atCounter = (more: object, times = {}) => ({ CKDT: [{ CHKC: 'H1', ...times }], ...more });
const atCarousel = (more: object, times = {}) => ({ MVIN: 'A', CLDT: [{ BELT: '3', ...times }], ...more });

/** Each list is in the order in which its flights get that place's rows. */
const QUEUES = {
  'gate=07': [
    atGate({ SODT: at(10), LACL: at(-5) }),
    atGate({ SODT: at(-200), ACTT: at(-190), FRET: {}, ESTT: at(30), BOTM: T }, { GCTM: at(-210) }),
    atGate({ SODT: at(35), BOTM: T }),
    atGate({ SODT: at(-60), BOTM: at(-90) }),
    atGate({ SODT: at(-15), ACTT: T }, { GCTM: at(-19) }),
    atGate({ SODT: at(-59) }),
    atGate({ SODT: at(60) }),
    atGate({ SODT: at(-60), ACTT: at(-45), FRET: {}, ESTT: at(70), BOTM: at(-90) }),
    atGate({ SODT: at(-20), ESTT: at(120), BOTM: at(-50) }),
    atGate({ SODT: at(1200) }),
    atGate({ SODT: at(-60) }),
    atGate({ SODT: at(-600), BOTM: at(-630) }),
    atGate({ SODT: at(5), CNCL: at(-60) }),
    atGate({ SODT: at(-10) }, { GCTM: at(-20) }),
    atGate({ MVIN: 'A', SODT: at(-25), ACTT: at(-25) }),
  ],
  'counter=H1': [
    atCounter({ SODT: at(-30), ESTT: at(90) }, { COTM: at(-150) }),
    atCounter({ SODT: at(140) }, { COTM: at(-10) }),
    atCounter({ SODT: at(20), BOTM: at(-10) }, { COTM: at(-130) }),
    { ...atCounter({ SODT: at(100) }), CKDT: [{ CHKC: 'H1' }, { CHKC: 'H2', COTM: at(-50) }] },
    atCounter({ SODT: at(200) }, { COTM: at(50) }),
    atCounter({ SODT: at(38) }, { COTM: at(-110), CCTM: at(-2) }),
  ],
  'carousel=3': [
    atCarousel({ ACTT: at(-25) }, { FBAG: at(-5) }),
    atCarousel({ ACTT: at(-100) }, { FBAG: at(-80) }),
    atCarousel({ ACTT: at(-5) }),
    atCarousel({ ACTT: at(-45) }),
    atCarousel({ SODT: at(10) }),
    atCarousel({ ACTT: at(-40) }, { FBAG: at(-20), LBAG: at(-1) }),
  ],
};

test.for(Object.entries(QUEUES))('at %s each limit keeps the flights that are waited for most', ([query, queue]) => {
  const view = Object.fromEntries(new URLSearchParams(query));
  const last = queue.length;

  for (const limit of range(last)) {
    const { flids, lead } = choose({ ...view, limit }, queue.toReversed());
    expect([lead, flids.toSorted((a, b) => a - b)], `limit ${limit}`).toEqual([last, range(limit, last - limit + 1)]);
  }
});

test("several gates' screen shows in large the flight that is under way at any of them", () => {
  const elsewhere = { SODT: at(30), BOTM: T, GTDT: [{ GATE: '08' }] };

  expect(choose({ gate: '07,08' }, [atGate({ SODT: at(20) }), elsewhere])).toEqual({ flids: [1, 2], lead: 2 });
});

test.for([
  [22, 38, 21, range(21, 13)],
  [3, 38, 20, range(20)],
  [22, 3, 20, range(20, 6)],
  [22, 38, 1, [23]],
] as const)(
  'of %s landed flights and %s to come, a hall with %s rows has the nearest',
  ([landed, due, limit, flids]) => {
    const arrivals = range(landed + due).map((n) => {
      const SODT = at(5 * (n - landed) - 2);
      return { MVIN: 'A', SODT, ...(n <= landed && { ACTT: SODT }) };
    });

    expect(choose({ limit }, arrivals).flids).toEqual(flids);
  },
);

test('in a hall, a flight that has just been cancelled or has returned is kept before ones that left', () => {
  const flights = [
    { SODT: at(-150), CNCL: T },
    { SODT: at(-55), ACTT: at(-40), FRET: { REID: 'A' } },
    { SODT: at(-20), ACTT: at(-10) },
    { SODT: at(10), CNCL: at(-300) },
    { SODT: at(20) },
  ];

  expect(choose({ limit: 3 }, flights).flids).toEqual([1, 2, 4]);
});

test('a flight is pointed out for 20 minutes at a place that it has left, and is marked until it departs', () => {
  const gates = (...codes: string[]) => codes.map((GATE) => ({ GATE }));
  const moves = [
    ...movesIn({ GTDT: [gates('01'), gates('02')] }, instant(-20)),
    ...movesIn({ GTDT: [gates('02'), gates('03', '04')], CKDT: [[{ CHKC: 'H1' }], null] }, instant(-19)),
    ...movesIn({ GTDT: [gates('03', '04'), gates('05')] }, instant(-2)),
    ...movesIn({ GTDT: [gates('05'), gates('04')] }, instant(-1)),
  ];
  const highlightsAt = (view: object, more = {}) =>
    chooseRows([onBoard({ GTDT: gates('04'), CKDT: [{ CHKC: 'H2' }], ...more }, { moves })], filterOf(view)).highlights;

  const views = [{ gate: '01' }, { gate: '02' }, { gate: '04,05' }, { counter: 'h1' }, { gate: '02', airline: 'CA' }];
  expect(views.map((view) => highlightsAt(view).moved.length)).toEqual([0, 1, 0, 1, 0]);
  expect(
    [{ CKDT: [] }, { BOTM: T }, { CKDT: [], CNCL: T }].map(
      (more) => highlightsAt({ counter: 'H1' }, more).moved.length,
    ),
  ).toEqual([0, 0, 1]);
  expect(highlightsAt({}).formerPlaces).toEqual({ 1: ['05'] });
  expect([highlightsAt({ gate: '05' }, { ACTT: T }).moved, highlightsAt({}, { ACTT: T }).formerPlaces]).toEqual([
    [],
    {},
  ]);
});

const EVERY_STATUS = [...new Set([...LADDERS.D, ...LADDERS.A].map(([code]) => code)), 'no_news'];
const mapping = profileFrom(`statuses: { ${EVERY_STATUS.map((code) => `X_${code}: ${code}`).join(', ')} }`);
const mapped = (code: string, more = {}, now = NOW) =>
  onBoard({ EXSC: `x_${code}`, ...more }, { profile: mapping, now });

test.for(['D', 'A'] as const)('with MVIN %s, a mapped code is one more way for its status to hold', (MVIN) => {
  const codes: string[] = LADDERS[MVIN].map(([code]) => code);

  for (const [place, [code, more]] of LADDERS[MVIN].entries()) {
    const withEach = codes.map((each) => mapped(each, { MVIN, ...more }).row.status.code);
    expect(withEach, code).toEqual(codes.map((each, at) => (at > place ? each : code)));
  }
  expect(mapped('no_news', { MVIN }).row).toMatchObject({ status: { code: 'no_news' }, remark: { means: 'no_news' } });

  for (const other of EVERY_STATUS.filter((code) => ![...codes, 'no_news'].includes(code))) {
    expect(mapped(other, { MVIN }).row).toMatchObject({ status: { code: 'scheduled' }, remark: { means: undefined } });
  }
});

test.for([
  ['departed', 'D', 120],
  ['landed', 'A', 120],
  ['cancelled', 'D', 120],
  ['diverted', 'A', 240],
  ['departed', 'A', 720],
] as const)('a flight that is only mapped as %s, with MVIN %s, is shown for %i minutes', ([code, MVIN, minutes]) => {
  expect([minutes - 1, minutes].map((each) => mapped(code, { MVIN }, instant(each)).isCurrent)).toEqual([true, false]);
});

test('a mapped code counts for codeshares and places too, and the profile says when a flight is delayed', () => {
  const codeshares = [flight({ FLNO: 'CA1', EXSC: 'X_cancelled' }), flight({ FLNO: 'CA2' })];
  const profile = profileFrom('delayedFromMinutes: 30');

  expect(mapped('scheduled', { codeshares }).row.codeshares).toEqual(['CA2']);
  expect(mapped('check_in', { CKDT: [{ CHKC: 'H1' }] }).atPlaces.get('counter H1')?.rank).toBe('under way');
  expect(mapped('bags', { MVIN: 'A', CLDT: [{ BELT: '3' }] }).atPlaces.get('carousel 3')?.rank).toBe('under way');
  expect([29, 30].map((late) => onBoard({ ESTT: at(late) }, { profile }).row.status.code)).toEqual([
    'scheduled',
    'delayed',
  ]);
});

test('extra has the public values, and nothing else', () => {
  const profile = profileFrom(`
    tags:
      A: { kind: text, public: true }
      B: text
      GTDT/GBUS: { kind: text, public: true }
      C: { list: keyed, by: K, public: true, fields: { D: text, E: { kind: text, public: false } } }
      F: { kind: text, fields: { '@G': { kind: text, public: true } } }`);
  const extraOf = (more: object) => onBoard(more, { profile }).row.extra;
  const stored = { A: '1', B: '2', C: [{ K: 'k', D: '3', E: '4', Z: '5' }], F: { G: '6', value: '7' }, PAXC: '8' };

  expect(extraOf({ ...stored, GTDT: [{ GATE: '7' }, { GATE: '8', GBUS: 'Y' }] })).toEqual({
    A: '1',
    C: [{ K: 'k', D: '3' }],
    F: { G: '6' },
    GTDT: [{}, { GBUS: 'Y' }],
  });
  expect(extraOf({ A: [{ value: 'was a private list' }], C: 'was a private text', GTDT: [{ GATE: '7' }] })).toEqual({});
  expect(onBoard(stored).row.extra).toEqual({});
});
