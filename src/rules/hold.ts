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

export interface SnapshotFacts {
  records: ReadonlyMap<string, ScheduleRecord>;
  /** The live flights just before the snapshot's place in id order. */
  live: ReadonlyMap<string, FlightState>;
  arrivedAt: number;
  /** The held flights, if the snapshot answers a request that was made during the hold. */
  askedAbout: ReadonlySet<string> | undefined;
}

export interface Held {
  /** What it removes all the same: flights that it lacks for the second time, on days that it does cover. */
  removesOnly: Set<string>;
  lacking: number;
  upcoming: number;
}

export function lacksTooMany(lacking: number, total: number, holdPercent: number): boolean {
  return lacking > FEW_FLIGHTS && lacking * 100 > total * holdPercent;
}

/** Undefined when the snapshot passes. */
export function judgeRemovals(
  { records, live, arrivedAt, askedAbout }: SnapshotFacts,
  holdPercent: number,
  zone: AirportZone,
): Held | undefined {
  const scheduledAt = (tags: object): number => zone.instantOfSisTime(textOf(tags as Content, 'SODT') ?? '');
  const span = askedAbout ? [...records.values()].map(({ tags }) => scheduledAt(tags)).sort((a, b) => a - b) : [];
  const [earliest = Infinity, latest = -Infinity] = [span[0], span.at(-1)];

  const held: Held = { removesOnly: new Set(), lacking: 0, upcoming: 0 };

  for (const [flid, flight] of live) {
    const [time, isLacking] = [scheduledAt(flight.content), !records.has(flid)];
    const isOver = flight.content.ACTT || flight.content.CNCL || time <= arrivedAt - UPCOMING_SINCE_MS;

    if (isLacking && askedAbout?.has(flid) && time >= earliest && time <= latest) {
      held.removesOnly.add(flid);
    } else if (isPublished(flight) && !isOver) {
      held.upcoming += 1;
      held.lacking += Number(isLacking);
    }
  }
  return lacksTooMany(held.lacking, held.upcoming, holdPercent) ? held : undefined;
}
