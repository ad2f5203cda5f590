/** When a flight is finished, what the history keeps of it, and the tombstone that stays in its place. */

import { createHash } from 'node:crypto';
import type { ScheduleRecord } from '../sis/instructions.js';
import type { TagTable } from '../sis/tag-table.js';
import { type Content, type Item, NO_CONTENT, type TagValue, textOf } from '../sis/tags.js';
import { isSisTime, toLocal, toSisTime } from '../sis/time.js';
import type { AirportZone } from '../sis/zone.js';
import type { FlightDocument } from './contracts.js';
import {
  type Flight,
  isKeptBy,
  isLive,
  masterOf,
  outlastingOf,
  type RemovedReason,
  replaced,
  tagsIn,
} from './flight.js';
import type { Profile } from './profile.js';
import type { WorkingFlights } from './working-flights.js';

const THREE_DAYS_MS = 3 * 24 * 3_600_000;

export interface PastFlight extends FlightDocument {
  archivedAt: string;
  removedReason: RemovedReason | null;
}

export interface HistoryEntry {
  id: string;
  version: number;
  document: PastFlight;
}

/** Where a codeshare's master is: still here, archived after it flew, or neither. */
export type MasterPlace = 'here' | 'flown' | 'none';

export function isFinished(
  flight: Flight,
  master: MasterPlace,
  now: number,
  afterMs: number,
  zone: AirportZone,
): boolean {
  const isOlder = (tag: string, ageMs: number): boolean => {
    const time = textOf(flight.content, tag);
    return time !== undefined && zone.instantOfSisTime(time) <= now - ageMs;
  };

  if (flight.updatedAt > now - afterMs) return false;
  if (!isLive(flight)) return true;
  if (masterOf(flight) !== undefined && master !== 'none') return master === 'flown';

  const isCancelled = flight.content.CNCL !== undefined;
  return isOlder('ACTT', afterMs) || (isCancelled && isOlder('SODT', afterMs)) || isOlder('SODT', THREE_DAYS_MS);
}

export function historyEntryOf(flight: Flight, working: WorkingFlights, archivedAt: string): HistoryEntry {
  const day = flight.operatingDay ?? scheduledDayOf(flight.content);
  const document = { ...working.document(flight), archivedAt, removedReason: flight.removedReason };

  return { id: `${day}-${flight.flid}`, version: flight.version, document };
}

/** The flight that a history document was made from. */
export function flightOfPast(past: PastFlight): Flight {
  const { FLID: flid, version, operatingDay, provisional, removedReason } = past;
  const content = { ...NO_CONTENT, ...tagsIn(past) };

  return { flid, version, operatingDay, provisional, removedReason, content, updatedAt: Date.parse(past.updatedAt) };
}

const REUSE_AFTER_MS = 30 * 86_400_000;
const END_OF_DAY = /(?<=")\d\d[A-Z]{3}\d\d2400(?=")/g;

/** What stays of an archived flight, and what it says about a schedule record that names the flight again. */
export interface Tombstone {
  flid: string;
  version: number;
  operatingDay: string | null;
  /** The date of its `SODT`. Null in a tombstone that has a `fingerprint`. */
  scheduledDay: string | null;
  /** The tags and fields that we could read when it was archived. */
  vocabulary: ReadonlySet<string>;
  /** The number of the profile under which the flight was first stored. */
  firstProfile: number;
  /** A digest of each tag's value. */
  digests: Record<string, string> | null;
  /** The values that schedule records do not repeat, in case it comes back. */
  outlasting: Content | null;
  /** One digest of all its tags. Tombstones of the first stored format have this instead of `digests`. */
  fingerprint: string | null;
  /** Null if it was live when it was archived. */
  removedReason: RemovedReason | null;
  /** The last message that concerned the flight before it was archived. */
  seq: number;
}

/** Every tag, field and inner field that we can read, such as `STND`, `GTDT/GTNO` and `VIPF/VIPT/VSCD`. */
export const vocabularyOf = ({ paths }: TagTable): string[] => [...paths].map((path) => path.replace('@', ''));

/** The two spellings of midnight give one digest. */
export function digestOf(value: unknown, length = 8): string {
  const text = JSON.stringify(value).replace(END_OF_DAY, (time) => (isSisTime(time) ? toSisTime(toLocal(time)) : time));

  return createHash('sha256').update(text).digest('base64url').slice(0, length);
}

function digestsOf(content: Content): Record<string, string> {
  return Object.fromEntries(
    Object.entries(content).flatMap(([name, value]) => (value ? [[name, digestOf(value)]] : [])),
  );
}

/** Leaves out the tags and fields that are not in the vocabulary. */
function knownPart<Values extends Content | Item>(
  vocabulary: ReadonlySet<string>,
  values: Values,
  prefix = '',
): Values {
  const inner = (value: TagValue, path: string): TagValue => {
    if (typeof value === 'string') return value;
    return Array.isArray(value)
      ? value.map((item) => knownPart(vocabulary, item, path))
      : knownPart(vocabulary, value, path);
  };
  const known = Object.entries(values).flatMap(([name, value]) =>
    value && vocabulary.has(prefix + name) ? [[name, inner(value, `${prefix}${name}/`)]] : [],
  );

  return Object.fromEntries(known) as Values;
}

/**
 * A fingerprint is one digest of all tags, so it cannot tell which of them differs. A record that has an unreadable
 * value, or a `2400`, which was unreadable when fingerprints were made, therefore counts as unchanged.
 */
function fitsFingerprint({ vocabulary, fingerprint }: Tombstone, content: Content, record: ScheduleRecord): boolean {
  const names = [...vocabulary].filter((name) => name in content && name !== 'CTOT' && name !== 'PSHT');
  const tags = names.map((name) => [name, content[name]]);
  const isUnsure = Object.keys(record.unreadable).length > 0 || JSON.stringify(tags).search(END_OF_DAY) >= 0;

  return isUnsure || digestOf(tags, 22) === fingerprint;
}

/**
 * Whether the record would have changed nothing, had the flight stayed. If a profile has changed how a tag is read since
 * the flight was first stored, the archived value may differ for that reason alone. So such a tag is not compared.
 */
export function isRepeatOf(tombstone: Tombstone, record: ScheduleRecord, { tags, changedIn }: Profile): boolean {
  const { vocabulary, digests: archived, firstProfile } = tombstone;
  const isReadOtherwise = (name: string): boolean => (changedIn[name] ?? 0) > firstProfile;
  const content = knownPart(vocabulary, replaced({}, record, tags));
  if (!archived) return [...vocabulary].some(isReadOtherwise) || fitsFingerprint(tombstone, content, record);

  const listed = digestsOf(content);
  return Object.keys({ ...archived, ...listed }).every(
    (name) => archived[name] === listed[name] || isKeptBy(record, name, tags) || isReadOtherwise(name),
  );
}

export const scheduledDayOf = (content: Content): string => toLocal(textOf(content, 'SODT') ?? '').slice(0, 10);

/** Archiving a live flight takes it off the displays, and that change is one more version. */
export const lastVersionOf = (flight: Flight): number => (isLive(flight) ? flight.version + 1 : flight.version);

export function tombstoneOf(
  flight: Flight,
  tags: TagTable,
): Omit<Tombstone, 'vocabulary' | 'firstProfile' | 'fingerprint' | 'seq'> {
  const { flid, operatingDay, removedReason, content } = flight;
  const [version, scheduledDay, digests] = [lastVersionOf(flight), scheduledDayOf(content), digestsOf(content)];

  return { flid, version, operatingDay, scheduledDay, digests, outlasting: outlastingOf(content, tags), removedReason };
}

/** Whether this is another flight, to which the AODB has given the archived one's `FLID`. */
export function isReuseOf(archived: Pick<Tombstone, 'scheduledDay' | 'operatingDay'>, record: ScheduleRecord): boolean {
  const day = archived.scheduledDay ?? archived.operatingDay;
  const listedDay = scheduledDayOf(record.tags as Content);

  return day !== null && Math.abs(Date.parse(listedDay) - Date.parse(day)) > REUSE_AFTER_MS;
}
