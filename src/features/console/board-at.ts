/** "What did the board show at 14:05?": the flights, taken back along their trails. */
import { flightOfPast } from '../../rules/archive.js';
import type { FlightDocument } from '../../rules/contracts.js';
import { type Changes, type Flight, isPublished, undo } from '../../rules/flight.js';
import { WorkingFlights } from '../../rules/working-flights.js';
import { pagesOf } from '../../stores/postgres/connection.js';
import { flidsPossiblyLiveAt, loadFlights } from '../../stores/postgres/flights.js';
import type { ConsoleServices } from './index.js';
import { valuesAt } from './stores/timeline.js';

const DAY_MS = 24 * 3_600_000;
const PAGE_SIZE = 1000;

/** A flight that was never reported as flown is archived this long after its time. */
const LONGEST_SHOWN_MS = 4 * DAY_MS;

/** The flights of those days that have been archived since. */
async function archivedSince({ history, zone }: ConsoleServices, at: number): Promise<Flight[]> {
  const flights: Flight[] = [];

  for (let day = at + DAY_MS; history && day >= at - LONGEST_SHOWN_MS; day -= DAY_MS) {
    const date = zone.localOfInstant(day).slice(0, 10);

    for (let [page, total] = [1, 1]; (page - 1) * PAGE_SIZE < total; page += 1) {
      const found = await history.search({ from: date, to: date, archivedAfter: at, page, size: PAGE_SIZE });
      flights.push(...found.flights.map(flightOfPast));
      total = found.total;
    }
  }
  return flights;
}

/** The documents that were published then. Their versions are today's. */
export async function documentsAt(services: ConsoleServices, at: number): Promise<FlightDocument[]> {
  const { postgres, zone } = services;
  const stored = await loadFlights(postgres.db, await flidsPossiblyLiveAt(postgres.db, new Date(at)));
  const flights = new Map([...(await archivedSince(services, at)), ...stored].map((flight) => [flight.flid, flight]));

  for (const page of pagesOf([...flights.keys()])) {
    for (const [flid, values] of await valuesAt(postgres.db, page, new Date(at))) {
      const changes: Changes = Object.fromEntries(
        Object.entries(values).map(([field, value]) => [field, [value, null]]),
      );
      const flight = flights.get(flid);
      const then = undo(flight, changes);

      if (flight && then) flights.set(flid, { ...flight, ...then });
      else flights.delete(flid);
    }
  }

  const working = new WorkingFlights([...flights.values()], [], zone);
  return working
    .all()
    .filter(isPublished)
    .map((flight) => working.document(flight));
}
