import { sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import type { Flight } from '../../rules/flight.js';
import { type Db, epochMs, rowsOf } from './connection.js';
import { flightsAmong, liveCodesharesOf, loadFlights } from './flights.js';

const MAX_FLIGHTS = 5000;

/**
 * Spares a worker from reading a flight's fifteen tables again. A copy is used only if PostgreSQL has just named that
 * very version, so it cannot be stale. The time of the change is compared too, since a restore can reuse a version.
 */
export class FlightCache {
  readonly #flights = new LRUCache<string, Flight>({ max: MAX_FLIGHTS });

  /** Like `loadWithCodeshares`, for a caller that holds the flights' locks. */
  async loadWithCodeshares(tx: Db, flids: readonly string[]): Promise<Flight[]> {
    const columns = sql`flid, version, ${epochMs(sql`updated_at`)} as "updatedAt"`;
    const current = await rowsOf<Pick<Flight, 'flid' | 'version' | 'updatedAt'>>(
      tx,
      sql`select ${columns} from ${flightsAmong(flids)} union select ${columns} from ${liveCodesharesOf(flids)}`,
    );
    const known: Flight[] = [];
    const missing: string[] = [];

    for (const { flid, version, updatedAt } of current) {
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
