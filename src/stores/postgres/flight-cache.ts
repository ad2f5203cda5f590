import { sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import type { Flight } from '../../rules/flight.js';
import { type Db, epochMs, rowsOf } from './connection.js';
import { flightsAmong, liveCodesharesOf, loadFlights } from './flights.js';
import { rowsWith } from './look-up.js';

const MAX_FLIGHTS = 5000;

/** What PostgreSQL has of a flight, short of its content. */
export interface FlightHead extends Pick<Flight, 'flid' | 'version' | 'updatedAt'> {
  /** Its master, if it is a codeshare. */
  maid: string | null;
  /** A flight that was archived and has come back has a head of each kind. */
  isTombstone: boolean;
}

/** Of these flights, their live codeshares and their tombstones. */
export function loadHeads(db: Db, flids: readonly string[]): Promise<FlightHead[]> {
  const columns = sql`flid, version, ${epochMs(sql`updated_at`)} as "updatedAt", maid, false as "isTombstone"`;

  return rowsOf(
    db,
    sql`select ${columns} from ${flightsAmong(flids)} union select ${columns} from ${liveCodesharesOf(flids)}
        union all select flid, version, 0, null, true from ${rowsWith('flight_tombstone', sql`flid`, flids)}`,
  );
}

/**
 * Spares a worker from reading a flight's fifteen tables again. A copy is used only if PostgreSQL has just named that
 * very version, so it cannot be stale. The time of the change is compared too, since a restore can reuse a version.
 */
export class FlightCache {
  readonly #flights = new LRUCache<string, Flight>({ max: MAX_FLIGHTS });

  /** The caller must have held the flights' locks since before it read their heads. */
  async load(tx: Db, heads: readonly FlightHead[]): Promise<Flight[]> {
    const known: Flight[] = [];
    const missing: string[] = [];

    for (const { flid, version, updatedAt, isTombstone } of heads) {
      if (isTombstone) continue;

      const copy = this.#flights.get(flid);
      if (copy?.version === version && copy.updatedAt === updatedAt) known.push(copy);
      else missing.push(flid);
    }

    const loaded = await loadFlights(tx, missing);
    this.keep(loaded);
    return [...known, ...loaded];
  }

  /** Only for flights that are committed. */
  keep(flights: readonly Flight[]): void {
    for (const flight of flights) this.#flights.set(flight.flid, flight);
  }
}
