/** When a flight is finished, and what the history keeps of it. */

import { type Content, NO_CONTENT, textOf } from '../sis/tags.js';
import type { AirportZone } from '../sis/zone.js';
import type { FlightDocument } from './contracts.js';
import { type Flight, isLive, masterOf, type RemovedReason } from './flight.js';
import { scheduledDayOf } from './tombstone.js';
import type { WorkingFlights } from './working-flights.js';

const THREE_DAYS_MS = 3 * 24 * 3_600_000;

export interface PastFlight extends FlightDocument {
  archivedAt: string;
  removedReason: RemovedReason | null;
}

export interface PastVersion {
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

export function pastVersionOf(flight: Flight, working: WorkingFlights, archivedAt: string): PastVersion {
  const day = flight.operatingDay ?? scheduledDayOf(flight.content);
  const document = { ...working.document(flight), archivedAt, removedReason: flight.removedReason };

  return { id: `${day}-${flight.flid}`, version: flight.version, document };
}

/** The flight that a history document was made from. */
export function flightOfPast(past: PastFlight): Flight {
  const { FLID: flid, version, operatingDay, provisional, removedReason } = past;
  const content = Object.fromEntries(Object.keys(NO_CONTENT).map((tag) => [tag, (past as unknown as Content)[tag]]));

  return { flid, version, operatingDay, provisional, removedReason, content, updatedAt: Date.parse(past.updatedAt) };
}
