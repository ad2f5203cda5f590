/** Finding a flight, and one flight with its timeline. */
import { z } from 'zod';
import { type Endpoint, found, json, typedText } from '../../../http/endpoint.js';
import { messageSchema, messageView, wording } from '../../../http/views.js';
import { flightOfPast } from '../../../rules/archive.js';
import { type FlightDocument, flightSchema } from '../../../rules/contracts.js';
import { type Flight, masterOf } from '../../../rules/flight.js';
import { loadFlights } from '../../../stores/postgres/flights.js';
import { type MessageFilter, searchMessages } from '../../../stores/postgres/message-search.js';
import { loadTombstones } from '../../../stores/postgres/tombstones.js';
import { restored, words } from '../../../texts/words.js';
import { boardRowOf } from '../../displays/rules/row.js';
import { findFlights, type Located, locateFlights } from '../find.js';
import type { ConsoleServices } from '../index.js';
import { namesIn } from '../names.js';
import { archivedStanding, STANDINGS, type Standing } from '../rules/standing.js';
import { settersOf, TIMELINE_LENGTH } from '../stores/timeline.js';
import { timelineOf } from '../timeline.js';
import { staffRowOf, staffRowSchema } from './flight-list.js';

const UNAPPLIED_LISTED = 50;

const time = z.coerce.date();
const standingSchema = z.enum(STANDINGS).describe('Whether it is on the boards, and if not, why not');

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

const findingSchema = staffRowSchema.extend({
  standing: standingSchema,
  operatingDay: z.string().nullable(),
  master: z.object({ flid: z.string(), flight: z.string() }).nullable(),
});

export const findingsSchema = z.object({
  flights: z.array(findingSchema),
  unapplied: z.array(messageSchema).describe('The latest messages about it that are skipped, dead or pending'),
  hasHistory: z.boolean().describe('False while archived flights cannot be searched'),
});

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

/** A codeshare has its master's status, route and places, as on the boards. */
function findingOf(
  { flight, standing, master }: Located,
  names: Parameters<typeof boardRowOf>[1],
): z.infer<typeof findingSchema> {
  const flown = master && !flight.CNCL ? master : flight;

  return {
    ...staffRowOf(flown, boardRowOf(flown, names), ['shown', 'held'].includes(standing)),
    ...(master && { flid: flight.FLID, flight: flight.FLNO, codeshares: [] }),
    master: master ? { flid: master.FLID, flight: master.FLNO } : null,
    lacksMaster: standing === 'without_master',
    operatingDay: flight.operatingDay,
    standing,
  };
}

async function findings(services: ConsoleServices, text: string): Promise<z.infer<typeof findingsSchema>> {
  const { postgres, liveFlights } = services;
  const [{ flights, hasHistory }] = await Promise.all([findFlights(services, text), liveFlights.refreshNames()]);
  const filter: MessageFilter = {
    flight: text,
    archivedFlids: flights.map(({ flight }) => flight.FLID),
    states: ['skipped', 'dead', 'pending'],
  };

  return {
    flights: flights.map((each) => findingOf(each, liveFlights.names)),
    unapplied: (await searchMessages(postgres.db, filter, UNAPPLIED_LISTED)).map(messageView),
    hasHistory,
  };
}

export function flightEndpoints(services: ConsoleServices): Endpoint[] {
  const reading = { method: 'get', errors: ['DATABASE_UNAVAILABLE'] } as const;

  return [
    json({
      ...reading,
      path: '/admin/api/find',
      summary: 'Every flight with a number or FLID, live or not, and why each is or is not on the boards',
      query: z.object({ text: typedText }),
      answer: findingsSchema,
      handle: ({ text }) => findings(services, text),
    }),
    json({
      ...reading,
      path: '/admin/api/flights/:flid',
      summary: 'One flight, live or past, with the messages that changed it',
      params: z.object({ flid: typedText }),
      answer: flightPageSchema,
      handle: ({ flid }) => flightPage(services, flid),
    }),
  ];
}
