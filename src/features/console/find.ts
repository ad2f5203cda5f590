/** "Where is 3U8881?": every flight of that number or `FLID`, and why each is or is not on the boards. */
import type { PastFlight } from '../../rules/archive.js';
import type { FlightDocument } from '../../rules/contracts.js';
import { isPublished, masterOf } from '../../rules/flight.js';
import { flightNumberOf, isMeant } from '../../rules/spelling.js';
import { within } from '../../stores/failure.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { loadWorking, mastersOf } from '../../stores/postgres/flights.js';
import type { MessageFilter } from '../../stores/postgres/message-search.js';
import { loadHold } from '../../stores/postgres/snapshots.js';
import type { ConsoleServices } from './index.js';
import { archivedStanding, type Standing, standingOf } from './rules/standing.js';
import { flidsNamed } from './stores/lists.js';

const MOST_ARCHIVED = 200;
const HISTORY_PATIENCE_MS = 3000;

/** Latest first. Undefined if the history cannot be asked. */
export async function archivedFlights({ history }: ConsoleServices, typed: string): Promise<PastFlight[] | undefined> {
  if (!history) return [];

  const searching = history.search({ flightOrFlid: typed, page: 1, size: MOST_ARCHIVED });
  return (await within('elasticsearch', HISTORY_PATIENCE_MS, searching).catch(() => undefined))?.flights;
}

/** Lets a search for a flight's number find the messages of its archived flights too. */
export async function withArchived(services: ConsoleServices, filter: MessageFilter): Promise<MessageFilter> {
  const { flight } = filter;
  if (!flight) return filter;

  const number = flightNumberOf(flight);
  const own = (await archivedFlights(services, flight))?.filter(({ FLNO }) => isMeant(number, flightNumberOf(FLNO)));

  return { ...filter, archivedFlids: own?.map(({ FLID }) => FLID) };
}

export interface Located {
  flight: FlightDocument;
  standing: Standing;
  /** For a codeshare that stands inside a master. */
  master?: FlightDocument;
}

/** Those of these flights that PostgreSQL has. */
export async function locateFlights(
  { postgres: { db }, zone }: ConsoleServices,
  flids: readonly string[],
): Promise<Located[]> {
  const working = await loadWorking(db, [...flids, ...(await mastersOf(db, flids)).values()], zone);
  const [hold, now] = [await loadHold(db), await databaseNow(db)];

  return flids
    .flatMap((flid) => working.get(flid) ?? [])
    .map((flight) => {
      const master = working.get(masterOf(flight) ?? '');

      return {
        flight: working.document(flight),
        standing: standingOf(flight, working, hold?.flids, now),
        master: master && isPublished(master) ? working.document(master) : undefined,
      };
    });
}

/** Latest first. */
export async function findFlights(
  services: ConsoleServices,
  typed: string,
): Promise<{ flights: Located[]; hasHistory: boolean }> {
  const [flids, archived] = await Promise.all([
    flidsNamed(services.postgres.db, typed),
    archivedFlights(services, typed),
  ]);
  const stored = await locateFlights(services, flids);

  // A flight is in the history just before it leaves PostgreSQL, and after it has come back.
  const keys = new Set(stored.map(({ flight }) => `${flight.FLID} ${flight.operatingDay}`));
  const past = (archived ?? [])
    .filter(({ FLID, operatingDay }) => !keys.has(`${FLID} ${operatingDay}`))
    .map(
      (flight): Located => ({
        flight,
        standing: archivedStanding(flight),
        master: archived?.find(
          ({ FLID, operatingDay }) => FLID === flight.MAID && operatingDay === flight.operatingDay,
        ),
      }),
    );

  const flights = [...stored, ...past].sort(
    (a, b) => Date.parse(b.flight.scheduledAt) - Date.parse(a.flight.scheduledAt),
  );
  return { flights, hasHistory: archived !== undefined };
}
