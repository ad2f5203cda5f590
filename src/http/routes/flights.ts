/** Flights as operators see them: all that are live, and one with its timeline. */

import { z } from 'zod';
import type { FlightDocument } from '../../rules/contracts.js';
import { flightSchema } from '../../rules/contracts.js';
import { isLive, isPublished, masterOf } from '../../rules/flight.js';
import { flightLane } from '../../rules/lanes.js';
import { WorkingFlights } from '../../rules/working-flights.js';
import type { Db } from '../../stores/postgres/connection.js';
import { type BoardRow, liveBoardRows, timelineMessages, trailOf } from '../../stores/postgres/console.js';
import { loadFamilies, mastersOf } from '../../stores/postgres/flights.js';
import type { Delivery } from '../../stores/postgres/receipts.js';
import { deliveriesOf, firstSeqAwaitingSchd } from '../../stores/postgres/receipts.js';
import { loadTombstones } from '../../stores/postgres/tombstones.js';
import type { Web } from '../context.js';
import { type Endpoint, found, json, typedText } from '../endpoint.js';
import { namesIn } from '../names.js';
import { instant, messageSchema, messageView } from '../views.js';

const optional = z.string().nullable();
const namesSchema = z
  .record(z.string(), z.record(z.string(), z.string()))
  .describe('By tag and code, from the reference data');

export const boardSchema = z.object({
  names: namesSchema,
  flights: z.array(
    z.object({
      flid: z.string(),
      number: z.string(),
      airline: z.string(),
      direction: z.enum(['A', 'D']),
      scheduled: z.string().describe('Airport time, without an offset'),
      estimated: optional,
      actual: optional,
      airport: optional,
      terminal: optional,
      stand: optional,
      gates: optional,
      carousels: optional,
      remark: optional,
      cancelled: z.boolean(),
      provisional: z.boolean(),
      master: optional.describe('Set only on a codeshare that has no live master, and so is not published'),
      codeshares: z.array(z.string()),
    }),
  ),
});

const deliverySchema = z.object({
  key: z.string(),
  change: z.string(),
  version: z.int().nullable(),
  createdAt: instant,
  sentAt: instant.nullable(),
  overtakenAt: instant.nullable().describe('When Kafka took a later event, having refused this one'),
  error: optional,
});

export const flightPageSchema = z.object({
  standing: z.enum(['published', 'codeshare', 'without master', 'removed', 'archived', 'unknown']),
  flight: flightSchema.nullable(),
  problem: optional.describe('Why the flight itself cannot be shown'),
  names: namesSchema,
  timeline: z.array(
    z.object({
      message: messageSchema.nullable().describe('Null for archiving, and once the message is pruned'),
      version: z.int().nullable(),
      changes: z.record(z.string(), z.tuple([z.unknown(), z.unknown()])).describe('By tag: from what, and to what'),
      deliveries: z.array(deliverySchema),
      isDueOnSchd: z.boolean(),
    }),
  ),
});

type FlightPage = z.infer<typeof flightPageSchema>;

function deliveryView({ createdAt, sentAt, overtakenAt, ...delivery }: Delivery): z.infer<typeof deliverySchema> {
  const dateOf = (instant: number | null): Date | null => (instant === null ? null : new Date(instant));

  return deliverySchema.parse({
    ...delivery,
    createdAt: dateOf(createdAt),
    sentAt: dateOf(sentAt),
    overtakenAt: dateOf(overtakenAt),
  });
}

function foldCodeshares(rows: readonly BoardRow[]): z.infer<typeof boardSchema>['flights'] {
  const codeshares = new Map(
    rows.filter(({ master }) => master === null).map(({ flid }): [string | null, string[]] => [flid, []]),
  );
  for (const { master, number } of rows) codeshares.get(master)?.push(number);

  return rows
    .filter(({ master }) => !codeshares.has(master))
    .map((row) => ({ ...row, codeshares: codeshares.get(row.flid) ?? [] }));
}

interface Located extends Pick<FlightPage, 'standing' | 'problem'> {
  flight: FlightDocument | null;
}

async function locateInHistory({ history }: Web, flid: string): Promise<Located> {
  const past = await history?.search({ flid, page: 1, size: 1 }).catch(() => undefined);
  const flight = past?.flights[0] ?? null;
  const problem = past ? 'The history does not list it yet.' : 'The history is unavailable.';

  return { standing: 'archived', flight, problem: flight ? null : problem };
}

async function locate(web: Web, flid: string, master: string | undefined): Promise<Located> {
  const { db } = web.postgres;
  const working = new WorkingFlights(
    await loadFamilies(db, [flid, master ?? flid]),
    await loadTombstones(db, [flid]),
    web.zone,
  );
  const flight = working.get(flid);

  if (!flight && working.tombstone(flid)) return locateInHistory(web, flid);
  if (!flight) return { standing: 'unknown', flight: null, problem: 'No schedule record has named this flight.' };

  const asCodeshare = isPublished(working.get(masterOf(flight) ?? '')) ? 'codeshare' : 'without master';
  const standing = isPublished(flight) ? 'published' : isLive(flight) ? asCodeshare : 'removed';

  return { standing, flight: working.document(flight), problem: null };
}

/** Newest first. A codeshare's changes reach Kafka under its master's key. */
async function timelineOf(db: Db, flid: string, master: string | undefined): Promise<FlightPage['timeline']> {
  const trail = new Map((await trailOf(db, flid)).map((entry) => [entry.seq, entry]));
  const own = await deliveriesOf(db, flid);
  const deliveries = [...own, ...(master ? await deliveriesOf(db, master) : [])];
  const messages = await timelineMessages(
    db,
    [...trail.keys(), ...own.flatMap(({ seq }) => seq ?? [])],
    flightLane(flid),
  );

  const firstAwaitingSchd = (await firstSeqAwaitingSchd(db, flid)) ?? Infinity;

  const byMessage = messages.map((message) => {
    const sent = deliveries.filter(({ seq }) => seq === message.seq);
    const version = trail.get(message.seq)?.version ?? sent.find(({ key }) => key === flid)?.version ?? null;

    return {
      message: messageView(message),
      version,
      changes: trail.get(message.seq)?.changes ?? {},
      deliveries: sent.map(deliveryView),
      isDueOnSchd: message.seq >= firstAwaitingSchd,
    };
  });
  const archivings = own
    .filter(({ seq }) => seq === null)
    .map((each) => ({
      message: null,
      version: each.version,
      changes: {},
      deliveries: [deliveryView(each)],
      isDueOnSchd: false,
    }));

  const timeline: FlightPage['timeline'] = byMessage;
  for (const entry of archivings) {
    const below = timeline.findIndex(({ version }) => version !== null && version < (entry.version ?? 0));
    timeline.splice(below < 0 ? timeline.length : below, 0, entry);
  }
  return timeline;
}

export function flightEndpoints(web: Web): Endpoint[] {
  const { db } = web.postgres;

  return [
    json({
      method: 'get',
      path: '/admin/api/flights',
      summary: 'The board: all live flights in brief, unpublished codeshares included',
      answer: boardSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      async handle() {
        const flights = foldCodeshares(await liveBoardRows(db));
        return {
          flights,
          names: await namesIn(
            db,
            flights.map(({ airline, airport }) => ({ ALCD: airline, APCD: airport })),
          ),
        };
      },
    }),
    json({
      method: 'get',
      path: '/admin/api/flights/:flid',
      summary: 'One flight, live or past, with the messages that changed it',
      params: z.object({ flid: typedText }),
      answer: flightPageSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      async handle({ flid }) {
        const master = (await mastersOf(db, [flid])).get(flid);
        const timeline = await timelineOf(db, flid, master === flid ? undefined : master);
        const { flight, ...located } = await locate(web, flid, master);
        const page = { ...located, flight: flight as FlightPage['flight'], timeline, names: await namesIn(db, flight) };

        return found(located.standing === 'unknown' && timeline.length === 0 ? undefined : page, `flight ${flid}`);
      },
    }),
  ];
}
