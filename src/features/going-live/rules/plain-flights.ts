/** Flights as JSON, ours or the legacy system's → one plain form in which they can be compared. */
import { excerpt } from '../../../texts/words.js';

export type Plain = string | number | Plain[] | PlainFlight;

/** Keys are in upper case, and nothing in it is null or empty. */
export interface PlainFlight {
  [tag: string]: Plain;
}

/** Our own fields, which the AODB does not send. `FFID` only repeats other tags, and we do not keep it. */
const UNCOMPARED: ReadonlySet<string> = new Set([
  'VERSION',
  'OPERATINGDAY',
  'PROVISIONAL',
  'UPDATEDAT',
  'SCHEDULEDAT',
  'ESTIMATEDAT',
  'ACTUALAT',
  'FFID',
]);

const JAVA_TYPE = /^([a-z]\w*\.)+[A-Z][\w$]*$/;

export class UnreadableFlights extends Error {}

export const isRecord = (value: Plain | undefined): value is PlainFlight =>
  typeof value === 'object' && !Array.isArray(value);

export const listOf = (value: Plain | undefined): Plain[] =>
  Array.isArray(value) ? value : value === undefined ? [] : [value];

export function plainOf(value: unknown): Plain | undefined {
  if (typeof value === 'number') return value;
  if (typeof value === 'string' || typeof value === 'boolean') return String(value).trim() || undefined;
  if (typeof value !== 'object' || value === null) return undefined;

  if (Array.isArray(value)) {
    const [type, inner] = value as unknown[];
    if (value.length === 2 && typeof type === 'string' && JAVA_TYPE.test(type)) return plainOf(inner);

    const items = value.map(plainOf).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }

  const entries = Object.entries(value).flatMap(([key, inner]): [string, Plain][] => {
    const plain = key === '@class' ? undefined : plainOf(inner);
    return plain === undefined ? [] : [[key.toUpperCase(), plain]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function flidOf(value: Plain | undefined): string | undefined {
  const flid = isRecord(value) ? value.FLID : undefined;

  return typeof flid === 'string' || typeof flid === 'number' ? String(flid) : undefined;
}

export interface FlightSet {
  /** By `FLID`. */
  flights: Map<string, PlainFlight>;
  /** Those that were found inside another flight. */
  codeshares: Set<string>;
  /** Every entry has our own fields, so msgexchange wrote them. */
  isOurForm: boolean;
}

function addFlight(set: FlightSet, flid: string, flight: PlainFlight): void {
  const own = Object.entries(flight).filter(([tag]) => !UNCOMPARED.has(tag));
  const holdsFlights = ([, value]: [string, Plain]): boolean =>
    listOf(value).every((item) => flidOf(item) !== undefined);

  set.flights.set(flid, Object.fromEntries(own.filter((entry) => !holdsFlights(entry))));

  for (const inner of own.filter(holdsFlights).flatMap(([, value]) => listOf(value))) {
    const innerFlid = flidOf(inner);
    if (innerFlid === undefined || innerFlid === flid || !isRecord(inner)) continue;

    set.codeshares.add(innerFlid);
    addFlight(set, innerFlid, inner);
  }
}

/** Each entry comes with the name by which a refusal calls it. */
export function flightSetOf(entries: Iterable<[name: string, entry: unknown]>): FlightSet {
  const set: FlightSet = { flights: new Map(), codeshares: new Set(), isOurForm: true };

  for (const [name, entry] of entries) {
    const flight = plainOf(entry);
    const flid = flidOf(flight);

    if (flid === undefined || !isRecord(flight)) {
      throw new UnreadableFlights(`${name} is not an object with an FLID: ${excerpt(JSON.stringify(entry))}`);
    }
    set.isOurForm &&= 'VERSION' in flight && 'SCHEDULEDAT' in flight;
    addFlight(set, flid, flight);
  }
  return set;
}

function parseJson(name: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new UnreadableFlights(`${name} is not JSON: ${JSON.stringify(excerpt(text))}`);
  }
}

/** The values of a hash, by their keys. */
export function flightSetOfHash(hash: Iterable<[key: string, json: string]>): FlightSet {
  return flightSetOf(
    [...hash].map(([key, json]) => {
      const name = `the entry ${JSON.stringify(excerpt(key))}`;
      return [name, parseJson(name, json)];
    }),
  );
}

/** An answer of `/all/flights`, with its envelope or without. */
export function flightSetOfAnswer(text: string): FlightSet {
  const answer = plainOf(parseJson('the answer', text));
  const flights = isRecord(answer) ? answer.BODY : answer;
  if (!Array.isArray(flights))
    throw new UnreadableFlights(`the answer lists no flights: ${JSON.stringify(excerpt(text, 200))}`);

  return flightSetOf(flights.map((flight, at) => [`flight ${at + 1} of the answer`, flight]));
}
