import { LRUCache } from 'lru-cache';
import type { Flight, FlightChange, Update } from './flight.js';

/** How many departed flights are remembered, so that a repeated record cannot bring one back. */
const REMEMBERED = 50_000;

/** The live flights, under the rule that the highest version wins, deletes included. No I/O. */
export class FlightSet {
  readonly flights = new Map<string, Flight>();
  readonly #departed = new LRUCache<string, number>({ max: REMEMBERED });

  /** Undefined when the update is old news. */
  apply(update: Update): FlightChange | undefined {
    const known = this.flights.get(update.flid)?.version ?? this.#departed.get(update.flid) ?? 0;

    return update.version > known ? this.#put(update) : undefined;
  }

  /**
   * Takes a listing that was asked for after every update so far. The service shows a change before it publishes it, so
   * the listing is at least as new as anything here, and a flight that it lacks has left.
   */
  replaceAll(listing: readonly Flight[]): FlightChange[] {
    const listed = new Set(listing.map(({ FLID }) => FLID));

    // After the service's database is restored, one version can stand for another change.
    const isNews = ({ FLID, version, updatedAt }: Flight): boolean => {
      const known = this.flights.get(FLID);
      return known?.version !== version || known.updatedAt !== updatedAt;
    };

    const updates = [
      ...[...this.flights.values()]
        .filter(({ FLID }) => !listed.has(FLID))
        .map(({ FLID, version }) => ({ flid: FLID, version, flight: undefined })),
      ...listing.filter(isNews).map((flight) => ({ flid: flight.FLID, version: flight.version, flight })),
    ];
    return updates.flatMap((update) => this.#put(update) ?? []);
  }

  #put({ flid, version, flight }: Update): FlightChange | undefined {
    const previous = this.flights.get(flid);

    if (flight) {
      this.flights.set(flid, flight);
      this.#departed.delete(flid);
      return { type: 'upsert', flid, flight, previous };
    }
    this.flights.delete(flid);
    this.#departed.set(flid, version);
    return previous && { type: 'delete', flid, flight, previous };
  }
}
