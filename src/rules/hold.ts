/** Whether a snapshot lacks so many upcoming flights that it must not remove them. */
import type { ScheduleRecord } from '../sis/instructions.js';
import { type Content, textOf } from '../sis/tags.js';
import type { AirportZone } from '../sis/zone.js';
import { type FlightState, isPublished } from './flight.js';

/** A snapshot may always lack this many upcoming flights. */
const FEW_FLIGHTS = 20;
const UPCOMING_SINCE_MS = 12 * 3_600_000;

/** Removals that are waiting for the AODB's answer, or for an operator. */
export interface Hold {
  /** The latest snapshot, whose removals these are. */
  seq: number;
  /** The first of the snapshots that have been held in a row. */
  sinceSeq: number;
  /** The live flights that it lacked, and that no schedule record has named since. */
  flids: ReadonlySet<string>;
}

interface SnapshotFacts {
  records: ReadonlyMap<string, ScheduleRecord>;
  /** The live flights just before the snapshot's place in id order. */
  live: ReadonlyMap<string, FlightState>;
  arrivedAt: number;
  /** The held flights, if the snapshot answers a request that was made during the hold. */
  askedAbout: ReadonlySet<string> | undefined;
}

/** What a snapshot lacks. */
interface Shortfall {
  /** What it removes even if it is held: flights that it lacks for the second time, on days that it does cover. */
  lackedTwice: Set<string>;
  /** How many of the other upcoming flights it lacks, and how many there are. */
  lacking: number;
  upcoming: number;
}

export function lacksTooMany(lacking: number, total: number, holdPercent: number): boolean {
  return lacking > FEW_FLIGHTS && lacking * 100 > total * holdPercent;
}

export function isStillToCome({ ACTT, CNCL }: Record<string, unknown>, scheduledAt: number, now: number): boolean {
  return !ACTT && !CNCL && scheduledAt > now - UPCOMING_SINCE_MS;
}

export function shortfallOf({ records, live, arrivedAt, askedAbout }: SnapshotFacts, zone: AirportZone): Shortfall {
  const scheduledAt = (tags: object): number => zone.instantOfSisTime(textOf(tags as Content, 'SODT') ?? '');
  const listed = askedAbout ? [...records.values()].map(({ tags }) => scheduledAt(tags)).sort((a, b) => a - b) : [];
  const earliest = listed[0] ?? Infinity;
  const latest = listed.at(-1) ?? -Infinity;

  const shortfall: Shortfall = { lackedTwice: new Set(), lacking: 0, upcoming: 0 };

  for (const [flid, flight] of live) {
    const time = scheduledAt(flight.content);
    const isLacking = !records.has(flid);

    if (isLacking && askedAbout?.has(flid) && time >= earliest && time <= latest) {
      shortfall.lackedTwice.add(flid);
    } else if (isPublished(flight) && isStillToCome(flight.content, time, arrivedAt)) {
      shortfall.upcoming += 1;
      if (isLacking) shortfall.lacking += 1;
    }
  }
  return shortfall;
}
