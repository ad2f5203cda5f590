/** Where our flights and the legacy system's differ. */
import { groupBy } from '../../../sis/group-by.js';
import type { TagTable } from '../../../sis/tag-table.js';
import { excerpt } from '../../../texts/words.js';
import {
  type FlightSet,
  isRecord,
  listOf,
  type Plain,
  type PlainFlight,
} from '../../going-live/rules/plain-flights.js';

/** In place of a tag, for a flight that only one side has. */
const WHOLE_FLIGHT = '*';

const MAX_VALUE_LENGTH = 500;
const MAX_EXAMPLES = 5;

export interface Difference {
  flid: string;
  /** Such as `STND` or `GTDT/GATE`. */
  tag: string;
  /** Null where that side has nothing. */
  ours: string | null;
  legacy: string | null;
}

export interface TracedDifference extends Difference {
  /** The message that set our value. */
  mailboxId: number | null;
}

/** With our flight's number. Null if we lack the flight. */
export type NamedDifference = TracedDifference & { flight: string | null };

export interface Comparison {
  flights: { same: number; different: number; onlyOurs: number; onlyLegacy: number };
  /** By tag, the most frequent first. `count` is of flights. */
  fields: { tag: string; count: number; examples: NamedDifference[] }[];
  /** The flights that only one side has. */
  onlyOurs: string[];
  onlyLegacy: string[];
}

/** What the site's table means for a comparison. Names are in upper case, as in a plain flight. */
interface Terms {
  ignored: ReadonlySet<string>;
  /** By list: the field with its number or key. */
  listKeys: ReadonlyMap<string, string>;
}

/** What the site's profile ignores is left out too. */
function termsOf(tags: TagTable, ignored: readonly string[]): Terms {
  const plain = (path: string): string => path.replace('@', '').toUpperCase();
  const keys = tags.all.flatMap((tag) => ('by' in tag && tag.by ? [[plain(tag.name), plain(tag.by)] as const] : []));

  return { ignored: new Set([...ignored, ...tags.ignored].map(plain)), listKeys: new Map(keys) };
}

type Value = Plain | undefined;
type Mismatch = [path: string, ours: Value, legacy: Value];

/** As JSON escapes it, so that a value with control characters can be stored and shown. */
function shown(value: Value): string | null {
  if (value === undefined) return null;

  const json = JSON.stringify(value);
  return excerpt(typeof value === 'string' ? json.slice(1, -1) : json, MAX_VALUE_LENGTH);
}

/** A number has lost its zeros, so it equals any spelling of itself. Two texts must be the same. */
function isSameValue(a: Value, b: Value): boolean {
  const isNumeric = (value: Value): boolean =>
    typeof value === 'number' || (typeof value === 'string' && /^-?[\d.]+$/.test(value));
  const hasNumber = typeof a === 'number' || typeof b === 'number';

  return hasNumber && isNumeric(a) && isNumeric(b) ? Number(a) === Number(b) : a === b;
}

/** The same for equal values, whatever the order of their keys or the type of their numbers. */
function sortText(value: Value): string {
  if (!isRecord(value))
    return Array.isArray(value) ? value.map(sortText).sort().join() : String(Number(value) || value);

  return Object.keys(value)
    .sort()
    .map((name) => `${name}=${sortText(value[name])}`)
    .join();
}

/** By the list's number or key, and then by content, since the order of its items means nothing. */
function sorted(path: string, value: Value, { listKeys }: Terms): Plain[] {
  const key = listKeys.get(path) ?? '';
  const rank = (item: Plain): string => `${isRecord(item) ? sortText(item[key]) : ''} ${sortText(item)}`;

  return listOf(value).toSorted((a, b) => rank(a).localeCompare(rank(b)));
}

function mismatches(path: string, ours: Value, legacy: Value, terms: Terms): Mismatch[] {
  const { ignored } = terms;

  if (Array.isArray(ours) || Array.isArray(legacy)) {
    const [mine, theirs] = [sorted(path, ours, terms), sorted(path, legacy, terms)];

    return mine.length === theirs.length
      ? mine.flatMap((item, at) => mismatches(path, item, theirs[at], terms))
      : [[path, ours, legacy]];
  }
  if (!isRecord(ours) || !isRecord(legacy)) return isSameValue(ours, legacy) ? [] : [[path, ours, legacy]];

  return Object.keys({ ...ours, ...legacy }).flatMap((name) => {
    const inner = path ? `${path}/${name}` : name;
    return ignored.has(name) || ignored.has(inner) ? [] : mismatches(inner, ours[name], legacy[name], terms);
  });
}

/** Our codeshares count only if the legacy system shows any, since it may keep them in a form that we cannot know. */
export function flidsToCompare(ours: FlightSet, legacy: FlightSet): Set<string> {
  const showsCodeshares = [...ours.codeshares].some((flid) => legacy.flights.has(flid));
  const own = [...ours.flights.keys()].filter((flid) => showsCodeshares || !ours.codeshares.has(flid));

  return new Set([...own, ...legacy.flights.keys()]);
}

export function differencesBetween(
  ours: FlightSet,
  legacy: FlightSet,
  tags: TagTable,
  ignored: readonly string[],
): Difference[] {
  const terms = termsOf(tags, ignored);

  return [...flidsToCompare(ours, legacy)].flatMap((key): Difference[] => {
    const flid = shown(key) ?? '';
    const [mine, theirs] = [ours.flights.get(key), legacy.flights.get(key)];
    const nameOf = (flight: PlainFlight | undefined): string | null => shown(flight && (flight.FLNO ?? flid));
    if (!mine || !theirs) return [{ flid, tag: WHOLE_FLIGHT, ours: nameOf(mine), legacy: nameOf(theirs) }];

    // Of several items that differ in one field, the first stands for all.
    const byPath = new Map<string, Difference>();
    for (const [path, a, b] of mismatches('', mine, theirs, terms).reverse()) {
      byPath.set(path, { flid, tag: shown(path) ?? '', ours: shown(a), legacy: shown(b) });
    }
    return [...byPath.values()];
  });
}

export const numberIn = ({ flights }: FlightSet, flid: string): string | null => shown(flights.get(flid)?.FLNO);

/** One side is always a little ahead of the other. Only what both looks found, with the same values, is a difference. */
export function lasting(first: readonly Difference[], second: readonly Difference[]): Difference[] {
  const seen = new Set(first.map((difference) => JSON.stringify(difference)));

  return second.filter((difference) => seen.has(JSON.stringify(difference)));
}

export function comparisonOf(flightCount: number, differences: readonly NamedDifference[]): Comparison {
  const whole = differences.filter(({ tag }) => tag === WHOLE_FLIGHT);
  const inFields = differences.filter(({ tag }) => tag !== WHOLE_FLIGHT);
  const onlyOurs = whole.filter(({ legacy }) => legacy === null).map(({ flid }) => flid);
  const onlyLegacy = whole.filter(({ ours }) => ours === null).map(({ flid }) => flid);
  const different = new Set(inFields.map(({ flid }) => flid)).size;
  const same = flightCount - different - whole.length;

  return {
    flights: { same, different, onlyOurs: onlyOurs.length, onlyLegacy: onlyLegacy.length },
    fields: [...groupBy(inFields, ({ tag }) => tag)]
      .map(([tag, all]) => ({ tag, count: all.length, examples: all.slice(0, MAX_EXAMPLES) }))
      .sort((a, b) => b.count - a.count),
    onlyOurs,
    onlyLegacy,
  };
}
