/** What a real AODB might send beyond our table: one tag of each shape, and a status code of its own. */
import { type Declaration, TagTable } from '../../sis/tag-table.js';
import { type Content, type Item, itemsOf, textOf } from '../../sis/tags.js';
import type { Day, Report, Rotation } from './rotation.js';

function tag(name: string, more: Partial<Declaration> = {}): Declaration {
  const usual = { kind: 'text', list: null, by: null, isAttribute: false, isPublic: false } as const;

  return { name, label: { en: name, zh: name }, ...usual, outlastsRecord: false, fields: [], ...more };
}

const attribute = (name: string, kind: Declaration['kind'] = 'text'): Declaration =>
  tag(name, { kind, isAttribute: true });

/** The simulator's own table, by which it merges its changes and writes its XML. */
export const DIALECT: TagTable = new TagTable(
  [
    tag('SECU'),
    tag('WLKT'),
    tag('GTDT', { kind: null, fields: [tag('GBUS')] }),
    tag('WXRP', { fields: [attribute('SRC')] }),
    tag('DEIC', { kind: null, list: 'numbered', by: 'DINO', fields: [attribute('DINO'), tag('DPAD'), tag('DSTM')] }),
    tag('CREW', { list: 'keyed', by: 'ROLE', fields: [attribute('ROLE')] }),
  ],
  [],
);

/** A flight that this AODB cancels gets this code, and no `CNCL`. */
export const CANCELLED = 'CX';

function inDialect({ dice }: Day, report: Report): Report[] {
  const { GTDT, CNCL, EXSC, ...others } = report.tags;

  if (CNCL) return [];
  if (EXSC === 'CAN') return [{ ...report, tags: { ...others, EXSC: CANCELLED } }];
  if (!GTDT) return [report];

  const gates = itemsOf({ GTDT }, 'GTDT').map((gate): Item => ({ ...gate, GBUS: dice.chance(20) ? 'Y' : 'N' }));
  return [{ ...report, tags: { ...report.tags, GTDT: gates } }];
}

function reportsOn({ dice, time }: Day, departure: Content, arrivalMinute: number): Report[] {
  const at = (minutes: number, tags: Report['tags']): Report => ({
    minute: arrivalMinute + minutes,
    flid: textOf(departure, 'FLID') ?? '',
    subtype: Object.keys(tags)[0] ?? '',
    tags,
  });
  const pad = (DINO: string): Item => ({ DINO, DPAD: `P${dice.between(1, 4)}`, DSTM: time(arrivalMinute + 50) });

  return [
    at(-60, { SECU: `0${dice.between(1, 9)}`, WLKT: String(dice.between(4, 25)) }),
    at(-40, { CREW: [{ ROLE: 'PIC', value: '已签到' }] }),
    at(-20, { CREW: [{ ROLE: 'CABIN', value: '已签到' }] }),
    ...(dice.chance(30) ? [at(10, { DEIC: [pad('1'), pad('2')] }), at(30, { DEIC: [pad('1')] })] : []),
    ...(dice.chance(30) ? [at(-90, { WXRP: { SRC: 'METAR', value: '小雪' } }), at(40, { WXRP: null })] : []),
  ];
}

/** The same visit, as this AODB reports it. */
export function withDialect(day: Day, { flights, reports, arrivalMinute }: Rotation): Rotation {
  const isOwnDeparture = ({ MVIN, MAID }: Content): boolean => MVIN === 'D' && !MAID;

  return {
    arrivalMinute,
    flights: flights.map((flight) => (isOwnDeparture(flight) ? { ...flight, SECU: 'A1' } : flight)),
    reports: [
      ...reports.flatMap((report) => inDialect(day, report)),
      ...flights.filter(isOwnDeparture).flatMap((flight) => reportsOn(day, flight, arrivalMinute)),
    ],
  };
}
