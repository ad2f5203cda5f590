/** One flight, with its timeline: each message, what it changed, and how far that change has come. */
import { z } from 'zod';
import { type Endpoint, found, json, typedText } from '../../../http/endpoint.js';
import { messageSchema, messageView, wording } from '../../../http/views.js';
import { flightOfPast } from '../../../rules/archive.js';
import { type FlightDocument, flightSchema } from '../../../rules/contracts.js';
import { type Changes, type Flight, type FlightState, masterOf } from '../../../rules/flight.js';
import { flightLane } from '../../../rules/lanes.js';
import { kindOf } from '../../../sis/kinds.js';
import { loadFlights } from '../../../stores/postgres/flights.js';
import type { LedgerRow } from '../../../stores/postgres/message-search.js';
import { loadSite } from '../../../stores/postgres/site.js';
import { loadTombstones } from '../../../stores/postgres/tombstones.js';
import { restored, words } from '../../../texts/words.js';
import type { Confirmations } from '../../feature.js';
import { locateFlights } from '../find.js';
import type { ConsoleServices } from '../index.js';
import { namesIn } from '../names.js';
import { archivedStanding, STANDINGS, type Standing } from '../rules/standing.js';
import { carrierAfter, type Past } from '../rules/timeline.js';
import {
  type CodeshareChange,
  codeshareChanges,
  type Delivery,
  deliveriesOf,
  firstSeqAwaitingSchd,
  settersOf,
  TIMELINE_LENGTH,
  type TrailRow,
  timelineMessages,
  trailOf,
} from '../stores/timeline.js';

const time = z.coerce.date();
export const standingSchema = z.enum(STANDINGS).describe('Whether it is on the boards, and if not, why not');

const deliverySchema = z.object({
  key: z.string(),
  change: z.enum(['upsert', 'delete', 'schedule']),
  version: z.int().nullable(),
  createdAt: time,
  sentAt: time.nullable(),
  overtakenAt: time.nullable().describe('When Kafka took a later event, having refused this one'),
  error: wording.nullable(),
});

const entrySchema = z.object({
  message: messageSchema.nullable().describe('Null for archiving'),
  version: z.int().nullable(),
  changes: z.record(z.string(), z.tuple([z.unknown(), z.unknown()])).describe('By tag: from what, and to what'),
  wasSpared: z.boolean().describe('A held snapshot lacked it'),
  codeshares: z.array(z.object({ flid: z.string(), number: z.string().nullable() })).describe('Those that it changed'),
  deliveries: z.array(deliverySchema),
  schd: z.enum(['waiting', 'sent']).nullable().describe("For a snapshot's change to a published flight"),
  screens: z
    .object({ count: z.int(), lastAt: time, first: z.array(z.object({ deviceNo: z.string(), at: time })) })
    .nullable()
    .describe('The screens that confirmed this version'),
});

export const flightPageSchema = z.object({
  standing: standingSchema.nullable().describe('Null for a flight that no schedule record has named'),
  flight: flightSchema.nullable().describe('Null too for an archived flight that the history does not give'),
  names: z.record(z.string(), z.record(z.string(), z.object({ en: z.string(), zh: z.string() }).partial())),
  setBy: z
    .record(z.string(), z.object({ id: z.int(), seq: z.int() }))
    .describe('By tag: the message that set or cleared it'),
  timeline: z.array(entrySchema),
  hasEarlier: z.boolean().describe('The timeline has only the latest 500 messages'),
});

export interface Entry {
  /** Null for archiving. */
  message: LedgerRow | null;
  version: number | null;
  changes: Changes;
  /** A held snapshot lacked the flight. */
  wasSpared: boolean;
  /** The codeshares through which the message changed this flight's document. */
  codeshares: Omit<CodeshareChange, 'seq'>[];
  deliveries: Delivery[];
  /** For a snapshot's change to a published flight, which has no record on `msg`. */
  schd: 'waiting' | 'sent' | null;
  screens: Confirmations | null;
}

export interface Subject {
  flid: string;
  state: FlightState | undefined;
  codeshares: readonly string[];
  master: { flid: string; state: FlightState | undefined } | undefined;
}

const pastOf = (now: FlightState | undefined, steps: TrailRow[]): Past => ({
  now,
  steps,
  isWhole: steps.length < TIMELINE_LENGTH,
});

/** No message stands behind an archiving, so its version gives its place. */
function withArchivings(entries: Entry[], archivings: readonly Delivery[]): Entry[] {
  for (const delivery of archivings) {
    const nothing = { message: null, changes: {}, wasSpared: false, codeshares: [], schd: null, screens: null };
    const below = entries.findIndex(({ version }) => version !== null && version < (delivery.version ?? 0));

    entries.splice(below < 0 ? entries.length : below, 0, {
      ...nothing,
      version: delivery.version,
      deliveries: [delivery],
    });
  }
  return entries;
}

/** Newest first. A codeshare's changes reach Kafka and the screens under its master's key. */
export async function timelineOf(
  { postgres: { db }, installed }: ConsoleServices,
  { flid, state, codeshares, master }: Subject,
): Promise<Entry[]> {
  const trail = await trailOf(db, flid);
  const [past, mastersPast] = [pastOf(state, trail), master && pastOf(master.state, await trailOf(db, master.flid))];

  const own = await deliveriesOf(db, flid);
  const deliveries = [...own, ...(master ? await deliveriesOf(db, master.flid) : [])];
  const eventSeqs = own.flatMap(({ seq, change }) => (change === 'upsert' ? (seq ?? []) : []));
  const through = (await codeshareChanges(db, flid, codeshares, eventSeqs)).filter(
    ({ seq }) => eventSeqs.includes(seq) || carrierAfter(past, undefined, seq) === flid,
  );

  const confirmations = await installed.features
    .find((each) => each.confirmationsOf !== undefined)
    ?.confirmationsOf?.(master?.flid ?? flid);
  const firstAwaitingSchd = (await firstSeqAwaitingSchd(db, master?.flid ?? flid)) ?? Infinity;
  const { phase } = await loadSite(db);
  const seqs = [...trail, ...own, ...through].flatMap(({ seq }) => seq ?? []);

  const entries = (await timelineMessages(db, seqs, flightLane(flid))).map((message): Entry => {
    const { seq, type, subtype } = message;
    const step = trail.find((each) => each.seq === seq);
    const changedCodeshares = through.filter((each) => each.seq === seq).map(({ flid, number }) => ({ flid, number }));
    const hasChanged = Boolean(step?.version) || changedCodeshares.length > 0;

    const sent = deliveries.filter((each) => each.seq === seq && (each.key === flid || hasChanged));
    const version = step?.version ?? sent.find(({ key }) => key === flid)?.version ?? null;
    const shownVersion = master ? sent.find(({ key }) => key === master.flid)?.version : version;
    const isOnSchd =
      hasChanged && kindOf(type, subtype).is === 'snapshot' && carrierAfter(past, mastersPast, seq) !== undefined;

    return {
      message,
      version,
      changes: step?.changes ?? {},
      wasSpared: step?.spared === true,
      codeshares: changedCodeshares,
      deliveries: sent,
      schd: isOnSchd ? (seq >= firstAwaitingSchd || phase !== 'live' ? 'waiting' : 'sent') : null,
      screens: confirmations?.get(shownVersion ?? 0) ?? null,
    };
  });
  return withArchivings(
    entries,
    own.filter(({ seq }) => seq === null),
  );
}

interface Whereabouts {
  standing: Standing | null;
  document?: FlightDocument;
  state?: Flight;
}

async function locate(services: ConsoleServices, flid: string): Promise<Whereabouts> {
  const { postgres, history } = services;
  const [[stored], [state]] = [await locateFlights(services, [flid]), await loadFlights(postgres.db, [flid])];
  if (stored) return { standing: stored.standing, document: stored.flight, state };
  if ((await loadTombstones(postgres.db, [flid])).length === 0) return { standing: null };

  const past = (await history?.search({ flid, page: 1, size: 1 }).catch(() => undefined))?.flights[0];
  return past
    ? { standing: archivedStanding(past), document: past, state: flightOfPast(past) }
    : { standing: 'archived' };
}

async function flightPage(services: ConsoleServices, flid: string): Promise<z.input<typeof flightPageSchema>> {
  const { db } = services.postgres;
  const { standing, document, state } = await locate(services, flid);
  const masterFlid = masterOf(state);
  const master =
    masterFlid === undefined ? undefined : { flid: masterFlid, state: (await locate(services, masterFlid)).state };

  const entries = await timelineOf(services, {
    flid,
    state,
    master,
    codeshares: document?.codeshares.map(({ FLID }) => FLID) ?? [],
  });
  found(standing ?? entries[0], words('flight {0}', flid));

  return {
    standing,
    flight: (document ?? null) as z.infer<typeof flightSchema> | null,
    names: await namesIn(db, document),
    setBy: await settersOf(db, flid),
    timeline: entries.map(({ message, deliveries, ...entry }) =>
      entrySchema.parse({
        ...entry,
        message: message && messageView(message),
        deliveries: deliveries.map((each) => ({ ...each, error: restored(each.error, each.errorWords) })),
      }),
    ),
    hasEarlier: entries.length >= TIMELINE_LENGTH,
  };
}

export function flightEndpoint(services: ConsoleServices): Endpoint {
  return json({
    method: 'get',
    path: '/admin/api/flights/:flid',
    summary: 'One flight, live or past, with the messages that changed it',
    params: z.object({ flid: typedText }),
    answer: flightPageSchema,
    errors: ['DATABASE_UNAVAILABLE'],
    handle: ({ flid }) => flightPage(services, flid),
  });
}
