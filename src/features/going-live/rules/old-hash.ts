/** What Redis holds before a swap: who wrote it, and which of its flights passengers still wait for. */

import { isUpcoming } from '../../../rules/apply-snapshot.js';
import { isCodeshare } from '../../../rules/flight.js';
import { isSisTime } from '../../../sis/time.js';
import type { AirportZone } from '../../../sis/zone.js';
import { isRecord, type Plain, plainOf } from './plain-flights.js';

/** Entries by their keys. */
export type OldHash = ReadonlyMap<string, string>;

const hasOurForm = (json: string): boolean => json.startsWith('{"FLID":') && json.includes('"codeshares":[');

export function hasForeignEntries(hash: OldHash): boolean {
  return [...hash.values()].some((json) => !hasOurForm(json));
}

/** Another system's hash may have keys that cannot be one of our `FLID`s. */
export function flidsOf(hash: OldHash): string[] {
  return [...hash.keys()].filter((key) => key.length <= 32 && !key.includes('\0'));
}

function plainOrNothing(json: string): Plain | undefined {
  try {
    return plainOf(JSON.parse(json));
  } catch {
    return undefined;
  }
}

function mayBeUpcoming(flid: string, json: string, now: number, zone: AirportZone): boolean {
  const flight = plainOrNothing(json);
  if (!isRecord(flight)) return true;

  const { SODT, MAID } = flight;
  const scheduled = typeof SODT === 'string' ? SODT.toUpperCase() : '';
  if (!isSisTime(scheduled)) return true;

  const master = typeof MAID === 'object' ? undefined : MAID?.toString();
  return !isCodeshare({ FLID: flid, MAID: master }) && isUpcoming(flight, zone.instantOfSisTime(scheduled), now);
}

/** An entry that we cannot read may be an upcoming flight, so it is among them. */
export function upcomingFlidsOf(hash: OldHash, now: number, zone: AirportZone): string[] {
  return flidsOf(hash).filter((flid) => mayBeUpcoming(flid, hash.get(flid) ?? '', now, zone));
}
