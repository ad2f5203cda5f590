/** One flight, with its timeline: each message, what it changed, and how far that change has come. */
import { z } from 'zod';
import { type Endpoint, found, json, typedText } from '../../../http/endpoint.js';
import { messageSchema, messageView, wording } from '../../../http/views.js';
import { flightSchema } from '../../../rules/contracts.js';
import { masterOf } from '../../../rules/flight.js';
import { flightLane } from '../../../rules/lanes.js';
import { kindOf } from '../../../sis/message.js';
import type { Db } from '../../../stores/postgres/connection.js';
import type { LedgerRow } from '../../../stores/postgres/message-search.js';
import { loadSite } from '../../../stores/postgres/site.js';
import { words } from '../../../texts/words.js';
import type { ConsoleServices } from '../index.js';
import { locateFlight, type Whereabouts } from '../locate.js';
import { namesIn } from '../names.js';
import { findingOf, findingSchema } from '../rules/staff-row.js';
import { type Past, publishedUnder, type Span } from '../rules/timeline.js';
import { visibilitySchema } from '../rules/visibility.js';
import { settersOf } from '../stores/setters.js';
import {
  codeshareChanges,
  type Delivery,
  deliveriesOf,
  firstSeqAwaitingSchd,
  spanOf,
  TIMELINE_LENGTH,
  type TrailRow,
  timelineMessages,
  trailOf,
} from '../stores/timeline.js';

const time = z.coerce.date();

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
  standing: visibilitySchema.nullable().describe('Null for a flight that no schedule record has named'),
  flight: flightSchema.nullable().describe('Null too for an archived flight that the history does not give'),
  status: findingSchema.shape.status.nullable().describe("A codeshare has its master's"),
  row: findingSchema.nullable().describe('The flight as the search lists it'),
  isReused: z.boolean().describe('The AODB has since given its FLID to another flight'),
  names: z.record(z.string(), z.record(z.string(), z.object({ en: z.string(), zh: z.string() }).partial())),
  setBy: z
    .record(z.string(), z.object({ id: z.int(), seq: z.int() }))
    .describe('By tag: the message that set or cleared it'),
  timeline: z.array(entrySchema),
  hasEarlier: z.boolean().describe('The timeline has only the latest 500 messages'),
});

type Entry = z.input<typeof entrySchema>;

type FlightsPast = Past<TrailRow> & { span: Span };

async function pastOf(db: Db, flid: string, { state, archivedVersion }: Whereabouts): Promise<FlightsPast> {
  const span = await spanOf(db, flid, archivedVersion);
  const steps = await trailOf(db, flid, span);

  return { now: state, steps, isWhole: steps.length < TIMELINE_LENGTH, span };
}

/** No message stands behind an archiving, so it is placed by its version. */
function addArchiving(entries: Entry[], delivery: Delivery): void {
  const nothing = { message: null, changes: {}, wasSpared: false, codeshares: [], schd: null, screens: null };
  const older = entries.findIndex(({ version }) => version !== null && version < (delivery.version ?? 0));
  const place = older < 0 ? entries.length : older;

  entries.splice(place, 0, { ...nothing, version: delivery.version, deliveries: [delivery] });
}

/** Newest first. A codeshare's changes reach Kafka and the screens under its master's key. */
async function timelineOf(
  services: ConsoleServices,
  flid: string,
  located: Whereabouts,
  past: FlightsPast,
): Promise<Entry[]> {
  const { db } = services.postgres;
  const master = masterOf(located.state);
  const changedAt = located.state && new Date(located.state.updatedAt);
  const mastersPast = master ? await pastOf(db, master, await locateFlight(services, master, changedAt)) : undefined;

  const { firstVersion, lastVersion } = past.span;
  const own = (await deliveriesOf(db, flid)).filter(
    ({ version }) => version === null || (version >= firstVersion && version <= lastVersion),
  );
  const deliveries = master ? [...own, ...(await deliveriesOf(db, master))] : own;

  // A message about a codeshare belongs here if it gave this flight an event, or if this flight was published then.
  const numbers = new Map(located.flight?.codeshares.map(({ FLID, FLNO }) => [FLID, FLNO]));
  const eventSeqs = own.filter(({ change }) => change === 'upsert').flatMap(({ seq }) => seq ?? []);
  const ofCodeshares = (await codeshareChanges(db, flid, [...numbers.keys()], eventSeqs)).filter(
    ({ seq }) => eventSeqs.includes(seq) || publishedUnder(past, undefined, seq) === flid,
  );

  const screens = services.installed.features.find((each) => each.confirmationsOf !== undefined);
  const confirmations = await screens?.confirmationsOf?.(master ?? flid);
  const firstAwaitingSchd = (await firstSeqAwaitingSchd(db, master ?? flid)) ?? Infinity;
  const { phase } = await loadSite(db);

  const entryOf = (message: LedgerRow): Entry => {
    const { seq, type, subtype } = message;
    const step = past.steps.find((each) => each.seq === seq);
    const changedCodeshares = ofCodeshares.filter((each) => each.seq === seq);
    const hasChanged = Boolean(step?.version) || changedCodeshares.length > 0;

    const sent = deliveries.filter((each) => each.seq === seq && (each.key === flid || hasChanged));
    const version = step?.version ?? sent.find(({ key }) => key === flid)?.version ?? null;
    const shownVersion = master ? sent.find(({ key }) => key === master)?.version : version;

    const isOnSchd = hasChanged && kindOf(type, subtype).is === 'snapshot' && publishedUnder(past, mastersPast, seq);
    const schd = seq >= firstAwaitingSchd || phase !== 'live' ? 'waiting' : 'sent';

    return {
      message: messageView(message),
      version,
      changes: step?.changes ?? {},
      wasSpared: step?.spared === true,
      codeshares: changedCodeshares.map(({ flid, number }) => ({ flid, number: numbers.get(flid) ?? number })),
      deliveries: sent,
      schd: isOnSchd ? schd : null,
      screens: confirmations?.get(shownVersion ?? 0) ?? null,
    };
  };

  const seqs = [...past.steps, ...own, ...ofCodeshares].flatMap(({ seq }) => seq ?? []);
  const entries = (await timelineMessages(db, seqs, flightLane(flid), past.span)).map(entryOf);

  for (const delivery of own.filter(({ seq }) => seq === null)) addArchiving(entries, delivery);
  return entries;
}

export function flightEndpoint(services: ConsoleServices): Endpoint {
  return json({
    method: 'get',
    needs: 'viewer',
    path: '/admin/api/flights/:flid',
    summary: 'One flight, live or past, with the messages that changed it',
    params: z.object({ flid: typedText }),
    query: z.object({
      when: z.iso
        .datetime({ offset: true })
        .optional()
        .describe('If the FLID was used again: the flight that had it then'),
    }),
    answer: flightPageSchema,
    errors: ['DATABASE_UNAVAILABLE'],
    async handle({ flid, when }) {
      const { db } = services.postgres;
      const located = await locateFlight(services, flid, when ? new Date(when) : undefined);
      const row = 'clock' in located ? findingOf(located, services.liveFlights.lookups) : null;
      const past = await pastOf(db, flid, located);
      const entries = await timelineOf(services, flid, located, past);

      // A flight that no schedule record has named still has a page, if there are messages about it.
      found(located.standing ?? entries[0], words('flight {0}', flid));

      return {
        standing: located.standing ?? null,
        flight: (located.flight ?? null) as z.infer<typeof flightSchema> | null,
        status: row?.status ?? null,
        row,
        isReused: located.isReused ?? false,
        names: await namesIn(db, located.flight),
        setBy: await settersOf(db, flid, past.span.endSeq),
        timeline: entries.map((entry) => entrySchema.parse(entry)),
        hasEarlier: entries.length >= TIMELINE_LENGTH,
      };
    },
  });
}
