/** One flight as operators see it, with its timeline. */

import { z } from 'zod';
import type { FlightDocument } from '../../rules/contracts.js';
import { flightSchema } from '../../rules/contracts.js';
import { isLive, isPublished, masterOf } from '../../rules/flight.js';
import { flightLane } from '../../rules/lanes.js';
import { deliverySchema } from '../../rules/views.js';
import type { Db } from '../../stores/postgres/connection.js';
import { timelineMessages, trailOf } from '../../stores/postgres/console.js';
import { loadWorking, mastersOf } from '../../stores/postgres/flights.js';
import { deliveriesOf, firstSeqAwaitingSchd } from '../../stores/postgres/receipts.js';
import { confirmationsOf } from '../../stores/postgres/screen-history.js';
import type { Web } from '../context.js';
import { type Endpoint, found, json, typedText } from '../endpoint.js';
import { namesIn } from '../names.js';
import { messageSchema, messageView } from '../views.js';

const namesSchema = z
  .record(z.string(), z.record(z.string(), z.object({ en: z.string(), zh: z.string() }).partial()))
  .describe('By tag and code, from the reference data');

const confirmationsSchema = z
  .object({
    count: z.int(),
    lastAt: z.coerce.date(),
    first: z.array(z.object({ deviceNo: z.string(), at: z.coerce.date() })),
  })
  .describe('The screens that confirmed this version');

export const flightPageSchema = z.object({
  standing: z.enum(['published', 'codeshare', 'without master', 'removed', 'archived', 'unknown']),
  flight: flightSchema.nullable(),
  problem: z.string().nullable().describe('Why the flight itself cannot be shown'),
  names: namesSchema,
  timeline: z.array(
    z.object({
      message: messageSchema.nullable().describe('Null for archiving, and once the message is pruned'),
      version: z.int().nullable(),
      changes: z.record(z.string(), z.tuple([z.unknown(), z.unknown()])).describe('By tag: from what, and to what'),
      deliveries: z.array(deliverySchema),
      isDueOnSchd: z.boolean(),
      screens: confirmationsSchema.nullable(),
    }),
  ),
});

type FlightPage = z.infer<typeof flightPageSchema>;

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
  const working = await loadWorking(web.postgres.db, [flid, master ?? flid], web.zone);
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
  const seqs = [...trail.keys(), ...own.flatMap(({ seq }) => seq ?? [])];
  const firstAwaitingSchd = (await firstSeqAwaitingSchd(db, flid)) ?? Infinity;

  const confirmations = await confirmationsOf(db, flid);

  const timeline: FlightPage['timeline'] = (await timelineMessages(db, seqs, flightLane(flid))).map((message) => {
    const sent = deliveries.filter(({ seq }) => seq === message.seq);
    const version = trail.get(message.seq)?.version ?? sent.find(({ key }) => key === flid)?.version ?? null;

    return {
      message: messageView(message),
      version,
      screens: confirmationsSchema.nullable().parse(confirmations.get(version ?? 0) ?? null),
      changes: trail.get(message.seq)?.changes ?? {},
      deliveries: deliverySchema.array().parse(sent),
      isDueOnSchd: message.seq >= firstAwaitingSchd,
    };
  });

  // No message stands behind an archiving, so its version gives its place.
  for (const archiving of deliverySchema.array().parse(own.filter(({ seq }) => seq === null))) {
    const entry = { message: null, version: archiving.version, changes: {}, isDueOnSchd: false, screens: null };
    const below = timeline.findIndex(({ version }) => version !== null && version < (entry.version ?? 0));

    timeline.splice(below < 0 ? timeline.length : below, 0, { ...entry, deliveries: [archiving] });
  }
  return timeline;
}

export function flightEndpoints(web: Web): Endpoint[] {
  const { db } = web.postgres;

  return [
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
