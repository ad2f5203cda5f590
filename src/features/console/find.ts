/** "Where is 3U8881?": every flight of that number or `FLID`, and why each is or is not on the boards. */
import { flightOfPast, type PastFlight } from '../../rules/archive.js';
import type { FlightDocument } from '../../rules/contracts.js';
import { type Flight, isPublished, masterOf } from '../../rules/flight.js';
import { flightNumberOf, isMeant } from '../../rules/spelling.js';
import { within } from '../../stores/failure.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { loadWorking, mastersOf } from '../../stores/postgres/flights.js';
import type { MessageFilter } from '../../stores/postgres/message-search.js';
import { loadHold } from '../../stores/postgres/snapshots.js';
import { loadTombstones } from '../../stores/postgres/tombstones.js';
import { Clock } from '../displays/rules/clock.js';
import type { ConsoleServices } from './index.js';
import { archivedVisibility, type Visibility, visibilityOf } from './rules/visibility.js';
import { flidsNamed } from './stores/lists.js';

const MOST_ARCHIVED = 200;
const HISTORY_PATIENCE_MS = 3000;

/** Latest first. Undefined if the history cannot be asked. */
async function archivedFlights({ history }: ConsoleServices, typed: string): Promise<PastFlight[] | undefined> {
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
  state: Flight;
  standing: Visibility;
  /** What its status goes by: now, or when it was archived. */
  clock: Clock;
  /** For a codeshare that is published within its master. */
  master?: FlightDocument;
}

/** Those of these flights that PostgreSQL has. */
async function locateStored(
  { postgres: { db }, zone, liveFlights }: ConsoleServices,
  flids: string[],
): Promise<Located[]> {
  await liveFlights.refreshLookups();

  const working = await loadWorking(db, [...flids, ...(await mastersOf(db, flids)).values()], zone);
  const [hold, clock] = [await loadHold(db), new Clock(zone, await databaseNow(db))];
  const states = flids.flatMap((flid) => working.get(flid) ?? []);

  return states.map((state) => {
    const master = working.get(masterOf(state) ?? '');

    return {
      flight: working.document(state),
      state,
      standing: visibilityOf(state, working, hold?.flids, liveFlights.lookups.profile.terms, clock),
      clock,
      master: master && isPublished(master) ? working.document(master) : undefined,
    };
  });
}

function locateArchived({ zone }: ConsoleServices, flight: PastFlight, others: PastFlight[] = []): Located {
  const master = others.find(({ FLID, operatingDay }) => FLID === flight.MAID && operatingDay === flight.operatingDay);
  const clock = new Clock(zone, Date.parse(flight.archivedAt));

  return { flight, state: flightOfPast(flight), standing: archivedVisibility(flight), clock, master };
}

/** Empty for a flight that we never had. Of an archived one that the history cannot give, we know only that much. */
export async function locateFlight(services: ConsoleServices, flid: string): Promise<Partial<Located>> {
  const [stored] = await locateStored(services, [flid]);
  if (stored) return stored;
  if ((await loadTombstones(services.postgres.db, [flid])).length === 0) return {};

  const archived = await services.history?.search({ flid, page: 1, size: 1 }).catch(() => undefined);
  return archived?.flights[0] ? locateArchived(services, archived.flights[0]) : { standing: 'archived' };
}

/** Latest first. */
export async function findFlights(
  services: ConsoleServices,
  typed: string,
): Promise<{ flights: Located[]; hasHistory: boolean }> {
  const { db } = services.postgres;
  const [flids, archived] = await Promise.all([flidsNamed(db, typed), archivedFlights(services, typed)]);
  const flights = await locateStored(services, flids);

  // A flight is in both places just before it leaves PostgreSQL, and after it has come back.
  const stored = new Set(flights.map(({ flight }) => `${flight.FLID} ${flight.operatingDay}`));
  for (const past of archived ?? []) {
    if (!stored.has(`${past.FLID} ${past.operatingDay}`)) flights.push(locateArchived(services, past, archived));
  }

  flights.sort((a, b) => Date.parse(b.flight.scheduledAt) - Date.parse(a.flight.scheduledAt));
  return { flights, hasHistory: archived !== undefined };
}
