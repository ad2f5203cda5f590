/** "Where is 3U8881?": every flight of that number or `FLID`, and why each is or is not on the boards. */
import type { PastFlight } from '../../rules/archive.js';
import { flightNumberOf, isMeant } from '../../rules/spelling.js';
import type { MessageFilter } from '../../stores/postgres/message-search.js';
import type { ConsoleServices } from './index.js';
import { askHistory, locateArchived, locateStored } from './locate.js';
import type { Located } from './rules/staff-row.js';
import { flidsNamed } from './stores/lists.js';

const MOST_FOUND = 200;

/** Latest first, and one more than are listed. Undefined if the history cannot be asked. */
async function archivedFlights(services: ConsoleServices, typed: string): Promise<PastFlight[] | undefined> {
  if (!services.history) return [];

  return (await askHistory(services, { flightOrFlid: typed, page: 1, size: MOST_FOUND + 1 }))?.flights;
}

/** Lets a search for a flight's number find the messages of its archived flights too. */
export async function withArchived(services: ConsoleServices, filter: MessageFilter): Promise<MessageFilter> {
  const { flight } = filter;
  if (!flight) return filter;

  const number = flightNumberOf(flight);
  const own = (await archivedFlights(services, flight))?.filter(({ FLNO }) => isMeant(number, flightNumberOf(FLNO)));

  return { ...filter, archivedFlids: own?.map(({ FLID }) => FLID) };
}

/** Latest first. */
export async function findFlights(
  services: ConsoleServices,
  typed: string,
): Promise<{ flights: Located[]; hasHistory: boolean; hasEarlier: boolean }> {
  const { db } = services.postgres;
  const [flids, archived] = await Promise.all([
    flidsNamed(db, typed, MOST_FOUND + 1),
    archivedFlights(services, typed),
  ]);
  const stored = await locateStored(services, flids);

  // A flight is in both places just before it leaves PostgreSQL, and after it has come back.
  const known = new Set(stored.map(({ flight }) => `${flight.FLID} ${flight.operatingDay}`));
  const past = archived?.filter(({ FLID, operatingDay }) => !known.has(`${FLID} ${operatingDay}`));

  const flights = [...stored, ...(await locateArchived(services, past ?? []))];
  flights.sort((a, b) => Date.parse(b.flight.scheduledAt) - Date.parse(a.flight.scheduledAt));

  return {
    flights: flights.slice(0, MOST_FOUND),
    hasHistory: archived !== undefined,
    hasEarlier: flights.length > MOST_FOUND,
  };
}
