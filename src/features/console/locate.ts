/** Loads flights by their `FLID`s, from PostgreSQL or from the history, with why each is or is not on the boards. */
import { flightOfPast, type PastFlight } from '../../rules/archive.js';
import type { FlightDocument } from '../../rules/contracts.js';
import { isCodeshare, isPublished, masterOf } from '../../rules/flight.js';
import { groupBy } from '../../sis/group-by.js';
import { within } from '../../stores/failure.js';
import { type History, MAX_RESULTS } from '../../stores/history.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { loadWorking, mastersOf, wasStoredAt } from '../../stores/postgres/flights.js';
import { loadHold } from '../../stores/postgres/snapshots.js';
import { loadTombstones } from '../../stores/postgres/tombstones.js';
import { Clock } from '../displays/rules/clock.js';
import type { ConsoleServices } from './index.js';
import type { Located } from './rules/staff-row.js';
import { archivedVisibility, visibilityOf } from './rules/visibility.js';

const HISTORY_PATIENCE_MS = 3000;

/** For a page that can do without the history. Undefined if that does not answer soon. */
export async function askHistory(
  { history }: ConsoleServices,
  query: Parameters<History['search']>[0],
): Promise<Awaited<ReturnType<History['search']>> | undefined> {
  return history && within('elasticsearch', HISTORY_PATIENCE_MS, history.search(query)).catch(() => undefined);
}

/** Those of these flights that PostgreSQL has. */
export async function locateStored(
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

/** Of the archived flights with one `FLID`, the first to be archived from then on is the one that had it then. */
export function holderAt(flights: readonly PastFlight[], when: number): PastFlight | undefined {
  return flights
    .filter(({ archivedAt }) => Date.parse(archivedAt) >= when)
    .sort((a, b) => Date.parse(a.archivedAt) - Date.parse(b.archivedAt))[0];
}

/** A master's `FLID` may have been used again too, but only for a flight that is a month away. */
const SAME_FLIGHT_WITHIN_MS = 7 * 24 * 3_600_000;

function isMasterOf(codeshare: PastFlight, other: FlightDocument): boolean {
  const apartMs = Math.abs(Date.parse(other.scheduledAt) - Date.parse(codeshare.scheduledAt));

  return !isCodeshare(other) && apartMs < SAME_FLIGHT_WITHIN_MS;
}

/** A codeshare's own document says nothing of how it flew, so its master is looked up too. */
export async function locateArchived(services: ConsoleServices, flights: readonly PastFlight[]): Promise<Located[]> {
  const flids = [...new Set(flights.filter(isCodeshare).flatMap(({ MAID }) => MAID ?? []))];
  const answer = flids.length > 0 ? await askHistory(services, { flids, page: 1, size: MAX_RESULTS }) : undefined;
  const masters = groupBy(answer?.flights ?? [], ({ FLID }) => FLID);
  await services.liveFlights.refreshLookups();

  return flights.map((flight) => ({
    flight,
    state: flightOfPast(flight),
    standing: archivedVisibility(flight),
    clock: new Clock(services.zone, Date.parse(flight.archivedAt)),
    master: masters.get(flight.MAID ?? '')?.find((other) => isCodeshare(flight) && isMasterOf(flight, other)),
  }));
}

/** Empty for a flight that we never had. Of an archived one that the history cannot give, we know only that much. */
export type Whereabouts = (Located | { standing?: 'archived'; flight?: never; state?: never }) & {
  archivedVersion?: number;
  /** A later flight has its `FLID`. */
  isReused?: boolean;
};

/** More flights than one `FLID` has in a site's life. */
const MOST_USES = 1000;

/** The latest flight with this `FLID`, or the one that had it at a given time. */
export async function locateFlight(services: ConsoleServices, flid: string, when?: Date): Promise<Whereabouts> {
  const { db } = services.postgres;
  const [stored] = await locateStored(services, [flid]);
  if (stored && (!when || (await wasStoredAt(db, flid, when)))) return stored;

  const [tombstone] = await loadTombstones(db, [flid]);
  if (!tombstone) return stored ?? {};

  // A flight that has come back from the history keeps its operating day.
  const hasComeBack = ({ operatingDay }: { operatingDay: string | null }): boolean =>
    operatingDay === stored?.state.operatingDay;

  const archived = (await askHistory(services, { flids: [flid], page: 1, size: MOST_USES }))?.flights ?? [];
  const latest = archived.toSorted((a, b) => b.version - a.version)[0];

  // The history is away, or its search does not yet show a flight that has only just been archived.
  if (!latest) {
    return stored && hasComeBack(tombstone)
      ? stored
      : { standing: 'archived', archivedVersion: tombstone.version, isReused: stored !== undefined };
  }

  const holder = when && holderAt(archived, when.getTime());
  if (stored && (!holder || hasComeBack(holder))) return stored;

  const past = holder ?? latest;
  const [located] = await locateArchived(services, [past]);
  return { ...(located as Located), archivedVersion: past.version, isReused: stored !== undefined || past !== latest };
}
