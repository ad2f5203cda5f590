/** The lists of flights: the live ones, the boards at a past time, those that a search finds, and the history. */
import pLimit from 'p-limit';
import { z } from 'zod';
import type { BoardRow } from '../../../board-client/index.js';
import { type Endpoint, idSchema, json, typedText } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { messageSchema, messageView } from '../../../http/views.js';
import { flightOfPast } from '../../../rules/archive.js';
import { type FlightDocument, flightSchema } from '../../../rules/contracts.js';
import { type Flight, isCodeshare, isPublished, undo } from '../../../rules/flight.js';
import { durationText } from '../../../rules/status.js';
import { WorkingFlights } from '../../../rules/working-flights.js';
import { MAX_RESULTS } from '../../../stores/history.js';
import { databaseNow, pagesOf } from '../../../stores/postgres/connection.js';
import { flidsPossiblyLiveAt, loadFlights, loadWorking } from '../../../stores/postgres/flights.js';
import { type MessageFilter, searchMessages } from '../../../stores/postgres/message-search.js';
import { loadLedgerBounds } from '../../../stores/postgres/trail.js';
import { documentOf } from '../../displays/live-flights.js';
import { refreshFlights } from '../../displays/routes.js';
import { boardFlightOf } from '../../displays/rules/board-flight.js';
import { Clock } from '../../displays/rules/clock.js';
import { boardRowOf, boardRowSchema, type Lookups } from '../../displays/rules/row.js';
import { isCancelled } from '../../displays/rules/status.js';
import { typedTime } from '../../displays/rules/view.js';
import { findFlights, type Located } from '../find.js';
import type { ConsoleServices } from '../index.js';
import { flidsWithoutMaster } from '../stores/lists.js';
import { changesSince } from '../stores/timeline.js';
import { words } from '../texts.js';
import { rangeOf } from '../typed-range.js';
import { visibilitySchema } from './flight.js';

export const staffRowSchema = boardRowSchema.extend({
  stands: z.array(z.string()).describe('The current stand, or else the planned ones'),
  provisional: z.boolean(),
  isCurrent: z.boolean().describe('Whether the boards show it now'),
  lacksMaster: z.boolean().describe('A codeshare with no live master, which is not published'),
});

type StaffRow = z.infer<typeof staffRowSchema>;

function staffRowOf(flight: FlightDocument, row: BoardRow, isCurrent: boolean): StaffRow {
  const { STND, PSDT = [], provisional } = flight;
  const stands = STND ? [STND] : PSDT.flatMap(({ PSST }) => PSST ?? []);

  return { ...row, stands, provisional, isCurrent, lacksMaster: isCodeshare(flight) };
}

async function listFlights(services: ConsoleServices): Promise<StaffRow[]> {
  const { liveFlights, postgres, zone } = services;
  const flids = await flidsWithoutMaster(postgres.db);
  const working = await loadWorking(postgres.db, flids, zone);
  await refreshFlights(services, 'rowJson');

  const rows = liveFlights.all().map((each) => staffRowOf(documentOf(each.documentJson), each.row, each.isCurrent));
  const clock = new Clock(zone, liveFlights.now);
  const unpublished = flids.flatMap((flid) => working.get(flid) ?? []).map((flight) => working.document(flight));

  return [
    ...rows,
    ...unpublished.map((flight) => staffRowOf(flight, boardRowOf(flight, liveFlights.lookups, clock), false)),
  ];
}

const DAY_MS = 24 * 3_600_000;
const PAGE_SIZE = 1000;

/** A flight that was never reported as flown is archived this long after its time. */
const LONGEST_SHOWN_MS = 4 * DAY_MS;

/** The flights that may have been on the boards then, and have been archived since. */
async function archivedSince({ history, zone }: ConsoleServices, at: number): Promise<Flight[]> {
  const flights: Flight[] = [];
  if (!history) return flights;

  for (let day = at + DAY_MS; day >= at - LONGEST_SHOWN_MS; day -= DAY_MS) {
    const date = zone.localOfInstant(day).slice(0, 10);

    for (let [page, total] = [1, 1]; (page - 1) * PAGE_SIZE < total; page += 1) {
      const found = await history.search({ from: date, to: date, archivedAfter: at, page, size: PAGE_SIZE });
      flights.push(...found.flights.map(flightOfPast));
      total = found.total;
    }
  }
  return flights;
}

/** The flights that were published then, found by undoing the changes since. Their versions are today's. */
async function documentsAt(services: ConsoleServices, at: number): Promise<FlightDocument[]> {
  const { postgres, zone } = services;
  const stored = await loadFlights(postgres.db, await flidsPossiblyLiveAt(postgres.db, new Date(at)));
  const flights = new Map([...(await archivedSince(services, at)), ...stored].map((flight) => [flight.flid, flight]));

  for (const page of pagesOf([...flights.keys()])) {
    for (const [flid, changes] of await changesSince(postgres.db, page, new Date(at))) {
      const flight = flights.get(flid);
      const then = undo(flight, changes);

      if (flight && then) flights.set(flid, { ...flight, ...then });
      else flights.delete(flid);
    }
  }

  const working = new WorkingFlights([...flights.values()], [], zone);
  return [...flights.values()].filter(isPublished).map((flight) => working.document(flight));
}

async function listFlightsAt(services: ConsoleServices, typed: string): Promise<StaffRow[]> {
  const { postgres, liveFlights, settings, zone } = services;
  const { from, to } = rangeOf({ from: typed, to: typed }, zone.name);
  const at = Number(to);
  const keptMs = settings.MESSAGE_RETENTION_MS;
  const [now, { prunedSeq }] = [await databaseNow(postgres.db), await loadLedgerBounds(postgres.db)];

  if (Number(from) > now) throw new HttpError('BAD_REQUEST', words('that time has not come yet'));
  if (prunedSeq > 0 && at < now - keptMs) {
    throw new HttpError('BAD_REQUEST', words('messages are kept for only {0}', durationText(keptMs)));
  }
  const [documents] = await Promise.all([documentsAt(services, at), liveFlights.refreshLookups()]);

  return documents
    .flatMap((flight) => {
      const { row, isCurrent } = boardFlightOf(flight, liveFlights.lookups, [], new Clock(zone, Math.min(at, now)));
      return isCurrent ? staffRowOf(flight, row, true) : [];
    })
    .sort((a, b) => Date.parse(a.scheduledAt) - Date.parse(b.scheduledAt) || (a.flid < b.flid ? -1 : 1));
}

const UNAPPLIED_LISTED = 50;

const findingSchema = staffRowSchema.extend({
  standing: visibilitySchema,
  operatingDay: z.string().nullable(),
  master: z.object({ flid: z.string(), flight: z.string() }).nullable(),
});

type Finding = z.infer<typeof findingSchema>;

export const findingsSchema = z.object({
  flights: z.array(findingSchema),
  unapplied: z.array(messageSchema).describe('The latest messages about it that are skipped, dead or pending'),
  hasHistory: z.boolean().describe('False while archived flights cannot be searched'),
});

/** A codeshare has its master's status, route and places, as on the boards. */
function findingOf({ flight, standing, master, clock }: Located, lookups: Lookups): Finding {
  const flown = master && !isCancelled(flight, lookups.profile.terms) ? master : flight;

  return {
    ...staffRowOf(flown, boardRowOf(flown, lookups, clock), ['shown', 'held'].includes(standing)),
    ...(master && { flid: flight.FLID, flight: flight.FLNO, codeshares: [] }),
    master: master ? { flid: master.FLID, flight: master.FLNO } : null,
    lacksMaster: standing === 'without_master',
    operatingDay: flight.operatingDay,
    standing,
  };
}

async function findings(services: ConsoleServices, text: string): Promise<z.infer<typeof findingsSchema>> {
  const { postgres, liveFlights } = services;
  const { flights, hasHistory } = await findFlights(services, text);
  const filter: MessageFilter = {
    flight: text,
    archivedFlids: flights.map(({ flight }) => flight.FLID),
    states: ['skipped', 'dead', 'pending'],
  };

  return {
    flights: flights.map((each) => findingOf(each, liveFlights.lookups)),
    unapplied: (await searchMessages(postgres.db, filter, UNAPPLIED_LISTED)).map(messageView),
    hasHistory,
  };
}

/** Nothing of ours is outside these years, and Elasticsearch refuses some that are. */
const daySchema = z.iso
  .date(words('must be a day such as 2027-01-14').encoded)
  .transform((text) => (text < '1970' ? '1970-01-01' : text > '9000' ? '9000-01-01' : text));

const historyQuerySchema = z
  .strictObject({
    flight: typedText.optional().describe("A flight's number or a codeshare's, however it is typed"),
    flid: typedText.optional(),
    from: daySchema.optional().describe('The first operating day'),
    to: daySchema.optional().describe('The last operating day'),
    page: idSchema.default(1),
    size: idSchema.max(1000).default(50),
  })
  .refine(({ from, to }) => !from || !to || from <= to, { path: ['from'], error: words('is after to').encoded })
  .refine(({ page, size }) => page * size <= MAX_RESULTS, {
    path: ['page'],
    error: words('only the first {0} flights can be paged through; narrow the days', MAX_RESULTS).encoded,
  });

const pastFlightSchema = flightSchema.extend({
  archivedAt: z.iso.datetime({ offset: true }),
  removedReason: z.enum(['FDEL', 'ABSENT']).nullable(),
});

export const historyPageSchema = z.object({
  total: z.int(),
  page: z.int(),
  size: z.int(),
  flights: z.array(pastFlightSchema),
});

export function flightListEndpoints(services: ConsoleServices): Endpoint[] {
  const { history } = services;

  // Going back reads the trail of every flight of that time, so callers take turns.
  const inTurn = pLimit(1);

  return [
    json({
      method: 'get',
      path: '/admin/api/flights',
      summary: 'All live flights as board rows, unpublished codeshares included',
      query: z.object({
        at: typedTime.optional().describe('In place of those: what the boards showed at the end of that minute'),
      }),
      answer: z.array(staffRowSchema),
      errors: ['DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE', 'HISTORY_UNAVAILABLE'],
      handle: ({ at }) => (at ? inTurn(listFlightsAt, services, at) : listFlights(services)),
    }),
    json({
      method: 'get',
      path: '/admin/api/find',
      summary: 'Every flight with a number or FLID, live or not, and why each is or is not on the boards',
      query: z.object({ text: typedText }),
      answer: findingsSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      handle: ({ text }) => findings(services, text),
    }),
    json({
      method: 'get',
      path: '/admin/api/history',
      summary: 'Search past flights, latest first',
      query: historyQuerySchema,
      answer: historyPageSchema,
      errors: ['HISTORY_UNAVAILABLE'],
      async handle({ flight, ...query }) {
        if (!history)
          throw new HttpError('HISTORY_UNAVAILABLE', words('there is no history: ELASTICSEARCH_URL is not set'));

        const { total, flights } = await history.search({ ...query, flightNumber: flight });
        return { total, page: query.page, size: query.size, flights: flights as z.infer<typeof pastFlightSchema>[] };
      },
    }),
  ];
}
