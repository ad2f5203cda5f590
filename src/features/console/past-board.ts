/** What the boards showed at a past time: each flight as it was then, put through the boards' own rules. */
import { flightOfPast, type PastFlight } from '../../rules/archive.js';
import { type Flight, isPublished } from '../../rules/flight.js';
import { WorkingFlights } from '../../rules/working-flights.js';
import { groupBy } from '../../sis/group-by.js';
import { type Db, pagesOf } from '../../stores/postgres/connection.js';
import { flidsPossiblyLiveAt, loadFlights } from '../../stores/postgres/flights.js';
import { flidsArchivedOf, loadTombstones } from '../../stores/postgres/tombstones.js';
import { boardFlightOf } from '../displays/rules/board-flight.js';
import { Clock, HOUR_MS } from '../displays/rules/clock.js';
import type { Move } from '../displays/rules/places.js';
import type { ConsoleServices } from './index.js';
import { askHistory, holderAt } from './locate.js';
import { flightAt, movesUntil, partAt, type Traces, type TrailPart } from './rules/past-flight.js';
import { type StaffRow, staffRowOf } from './rules/staff-row.js';
import { archivingsOf, changesOf } from './stores/timeline.js';

const DAY_MS = 24 * HOUR_MS;
const PAGE_SIZE = 1000;

/** The days whose flights may be on the boards, as days from now. One that is never reported as flown stays longest. */
const DAYS_SHOWN = [-4, -3, -2, -1, 0, 1];

/** The flights of these days that have been archived since. Undefined if the history cannot be asked. */
async function archivedSince(services: ConsoleServices, days: string[], at: number): Promise<PastFlight[] | undefined> {
  const flights: PastFlight[] = [];

  for (const day of days) {
    for (let [page, total] = [1, 1]; (page - 1) * PAGE_SIZE < total; page += 1) {
      const found = await askHistory(services, { from: day, to: day, archivedAfter: at, page, size: PAGE_SIZE });
      if (!found) return undefined;

      flights.push(...found.flights);
      total = found.total;
    }
  }
  return flights;
}

/** The flight as that part of its trail left it: still stored, or in the history. */
function lastStateOf(part: TrailPart, stored: Flight | undefined, past: PastFlight | undefined): Flight | undefined {
  if (stored && part.nextCreatedAt === Infinity) return stored;

  return past && Date.parse(past.archivedAt) <= part.nextCreatedAt ? flightOfPast(past) : undefined;
}

async function tracesOf(
  db: Db,
  flids: string[],
  archived: ReadonlyMap<string, PastFlight[]>,
  at: number,
): Promise<Traces[]> {
  const stored = new Map((await loadFlights(db, flids)).map((flight) => [flight.flid, flight]));
  const trails = await changesOf(db, flids);

  const found = flids.map((flid) => {
    const part = partAt(trails.get(flid) ?? [], at);
    return { flid, part, last: lastStateOf(part, stored.get(flid), holderAt(archived.get(flid) ?? [], at)) };
  });

  // These were archived, and their documents are out of reach or have been replaced by later ones.
  const gone = found.filter(({ last }) => !last).map(({ flid }) => flid);
  const tombstones = new Map((await loadTombstones(db, gone)).map((each) => [each.flid, each]));
  const archivings = gone.length > 0 ? await archivingsOf(db, gone) : undefined;

  return found.map((each) => ({
    ...each,
    tombstone: tombstones.get(each.flid),
    archivedAt: archivings?.get(each.flid)?.map((event) => event.at) ?? [],
  }));
}

export interface PastBoard {
  flights: StaffRow[];
  /** False if neither the history nor the trail tells enough of some flight. */
  isWhole: boolean;
}

export async function boardAt(services: ConsoleServices, at: number): Promise<PastBoard> {
  const { postgres, liveFlights, zone } = services;
  const days = DAYS_SHOWN.map((offset) => zone.localOfInstant(at + offset * DAY_MS).slice(0, 10));

  // PostgreSQL comes first, so that a flight that is archived meanwhile is not missed in both.
  const storedFlids = await flidsPossiblyLiveAt(postgres.db, new Date(at));
  const archived = await archivedSince(services, days, at);
  const archivedFlids = archived?.map(({ FLID }) => FLID) ?? (await flidsArchivedOf(postgres.db, days));

  const byFlid = groupBy(archived ?? [], ({ FLID }) => FLID);
  const live = new Map<Flight, Move[]>();
  let isWhole = true;

  for (const page of pagesOf([...new Set([...storedFlids, ...archivedFlids])])) {
    for (const traces of await tracesOf(postgres.db, page, byFlid, at)) {
      const flight = flightAt(traces, at);

      if (flight === 'unknown') isWhole = false;
      else if (flight !== 'not live') live.set(flight, movesUntil(traces.part, at));
    }
  }

  await liveFlights.refreshLookups();
  const { lookups } = liveFlights;
  const working = new WorkingFlights([...live.keys()], [], zone);

  const flights = [...live]
    .filter(([flight]) => isPublished(flight))
    .flatMap(([flight, moves]) => {
      const document = working.document(flight);
      const onBoards = boardFlightOf(document, lookups, moves, new Clock(zone, at));

      return onBoards.isCurrent ? staffRowOf(document, onBoards, lookups) : [];
    })
    .sort((a, b) => Date.parse(a.scheduledAt) - Date.parse(b.scheduledAt) || (a.flid < b.flid ? -1 : 1));

  return { flights, isWhole };
}
