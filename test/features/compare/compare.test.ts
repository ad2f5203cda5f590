import { expect, test } from 'vitest';
import { differencesBetween, lasting } from '../../../src/features/compare/rules/differences.js';
import {
  flightSetOf,
  flightSetOfAnswer,
  flightSetOfHash,
} from '../../../src/features/going-live/rules/plain-flights.js';
import { BUILT_IN_TABLE } from '../../../src/sis/tag-table.js';
import { profileFrom } from '../../support/profile.js';

const setOf = (...flights: object[]) => flightSetOf(flights.map((flight) => ['a flight', { FLID: '1', ...flight }]));

const differing = (ours: object, legacy: object, ...ignored: string[]) =>
  differencesBetween(setOf(ours), setOf(legacy), BUILT_IN_TABLE, ignored).map(({ tag }) => tag);

const gates = (...codes: string[]) => ({ GTDT: codes.map((GATE, at) => ({ GTNO: String(at + 1), GATE })) });

test.for<[what: string, ours: object, legacy: object]>([
  [
    'type names and letter case',
    gates('07'),
    { '@class': 'x.F', gtdt: ['java.util.ArrayList', [{ '@class': 'x.G', gtno: 1, gate: '07' }]] },
  ],
  ['numbers against their text', { PAXC: '007', LBWT: '120.50' }, { paxc: 7, lbwt: ['java.math.BigDecimal', 120.5] }],
  ['null and empty', {}, { reno: null, stnd: '', gtdt: ['java.util.ArrayList', []], fdiv: { ddes: null } }],
  ['our own fields', { version: 3, provisional: false, scheduledAt: 'x', codeshares: [] }, { ffid: 'y' }],
  ['the order of a list', gates('1', '2'), { gtdt: gates('1', '2').GTDT.toReversed() }],
  [
    'the order of items with one number',
    {
      GTDT: [
        { GTNO: '1', GATE: 'a' },
        { GTNO: '1', GATE: 'b' },
      ],
    },
    {
      gtdt: [
        { gate: 'b', gtno: 1 },
        { gate: 'a', gtno: 1 },
      ],
    },
  ],
  ['an item against a list of one', gates('1'), { gtdt: gates('1').GTDT[0] }],
  ['the key of the codeshares', { codeshares: [{ FLID: '2' }] }, { mafl: [{ flid: 2 }] }],
  ['codeshares that it does not show at all', { codeshares: [{ FLID: '2' }] }, {}],
])('%s make no difference', ([, ours, legacy]) => {
  expect(differing(ours, legacy)).toEqual([]);
});

test('a difference names its tag, unless that is ignored', () => {
  expect(differing(gates('07'), gates('7'))).toEqual(['GTDT/GATE']);
  expect(differing(gates('1', '2'), gates('1'))).toEqual(['GTDT']);
  expect(differing({ PAXC: '0' }, { paxc: null })).toEqual(['PAXC']);
  expect(differing({ codeshares: [{ FLID: '2' }, { FLID: '3' }] }, { mafl: [{ flid: 2 }] })).toEqual(['*']);

  for (const ignored of ['GTDT', 'GTDT/GATE', 'GATE']) expect(differing(gates('07'), gates('7'), ignored)).toEqual([]);
});

test('only a difference with the same values at both looks lasts', () => {
  const look = (STND: string) => differencesBetween(setOf({ STND, RUNW: 'a' }), setOf({}), BUILT_IN_TABLE, []);

  expect(lasting(look('1'), look('2')).map(({ tag }) => tag)).toEqual(['RUNW']);
});

test('what cannot be read is refused by name', () => {
  expect(() => flightSetOfHash([['12', '\xAC\xED\0\x05']])).toThrow('the entry "12" is not JSON');
  expect(() => flightSetOfHash([['12', '{"id":12}']])).toThrow('the entry "12" is not an object with an FLID');
  expect(() => flightSetOfAnswer('{"is_success":false}')).toThrow('lists no flights');
  expect([...flightSetOfAnswer('{"body":["java.util.ArrayList",[{"flid":5}]]}').flights.keys()]).toEqual(['5']);
});

test("a site's own list is compared item by item, and what its profile ignores is left out", () => {
  const { tags } = profileFrom(
    'tags: { CREW: { list: keyed, by: ROLE, fields: { NAME: text } } }\nignore: [VIPF, FDIV/@DDIR]',
  );
  const crew = (...names: string[]) => names.map((NAME, at) => ({ ROLE: `R${at}`, NAME }));
  const ours = setOf({ CREW: crew('a', 'b'), FDIV: { DDES: 'CKG' } });
  const legacy = setOf({ crew: crew('c', 'b'), fdiv: { ddes: 'CKG', ddir: 'TO' }, vipf: [{ vpcd: 'V' }] });

  expect(differencesBetween(ours, legacy, tags, [])).toEqual([{ flid: '1', tag: 'CREW/NAME', ours: 'a', legacy: 'c' }]);
});
