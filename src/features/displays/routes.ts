/** The flights for displays: as board rows or as whole documents, once or as a stream. */
import type { Request, RequestHandler } from 'express';
import { z } from 'zod';
import type { Routes } from '../../http/app.js';
import { checked, type Endpoint } from '../../http/endpoint.js';
import { flightSchema } from '../../rules/contracts.js';
import { within } from '../../stores/failure.js';
import { boardPages } from './board-page.js';
import type { DisplayServices } from './index.js';
import { ALL_DOCUMENTS, Listings, rowsIn, type Selection } from './listings.js';
import { Readers } from './readers.js';
import { boardRowSchema } from './rules/row.js';
import { viewSchema } from './rules/view.js';
import { Streams } from './streams.js';

/** A caller waits no longer than this. The fetch goes on, so a large list from a distant Redis still arrives. */
const PATIENCE_MS = 2700;

const heartbeatSchema = z.object({
  asOf: z.iso.datetime({ offset: true }).nullable().describe('All that had reached the mailbox by then has been sent'),
  ageMs: z.int().nullable().describe("How long ago that is, by the service's clock"),
});

const eventsOf = (flight: z.ZodType): Endpoint['events'] => ({
  snapshot: z.object({ flights: z.array(flight) }),
  upsert: z.object({ flight }),
  delete: z.object({ flid: z.string() }),
  heartbeat: heartbeatSchema,
});

/** Brings this process's flights up to date for a caller. Only rows need names, and so PostgreSQL. */
export function refreshFlights({ liveFlights }: DisplayServices, form: Selection['form']): Promise<unknown> {
  const naming = form === 'rowJson' ? liveFlights.refreshNames() : undefined;

  return Promise.all([naming, within('redis', PATIENCE_MS, liveFlights.refresh())]);
}

export function displayRoutes(services: DisplayServices): Routes {
  const { liveFlights, zone } = services;
  const readers = new Readers();
  const listings = new Listings(liveFlights);
  const streams = new Streams(services, readers);

  type Select = (request: Request) => Selection;

  const listing =
    (select: Select): RequestHandler =>
    async (request, response) => {
      const selection = select(request);
      await refreshFlights(services, selection.form);

      const { asOf } = liveFlights;
      const isZipped = request.acceptsEncodings('gzip') !== false;
      const { bytes, etag } = await listings.of(selection, isZipped);

      response.set({ etag, 'cache-control': 'no-cache' }).vary('accept-encoding').type('json');
      if (asOf !== null) response.set('data-as-of', zone.isoOfInstant(asOf));
      if (request.fresh) return void response.status(304).end();

      if (isZipped) response.set('content-encoding', 'gzip');
      readers.addUntilOver(bytes, response);
      response.send(bytes);
    };

  const stream =
    (select: Select): RequestHandler =>
    async (request, response) => {
      const selection = select(request);
      await refreshFlights(services, selection.form);
      streams.open(selection, response);
    };

  const rows: Select = ({ query: { token, ...view } }) => rowsIn(checked(viewSchema, view), zone.name);
  const documents: Select = () => ALL_DOCUMENTS;
  const unfiltered: Select = ({ query }) => checked(z.strictObject({}), query) && ALL_DOCUMENTS;

  const reading = { method: 'get', errors: ['PROJECTION_UNAVAILABLE'] } as const;
  const checking = { method: 'get', errors: ['BAD_REQUEST', 'PROJECTION_UNAVAILABLE'] } as const;

  return {
    display: [
      {
        ...checking,
        path: '/flights',
        summary: 'Board rows, by scheduled time. The header Data-As-Of says how current they are.',
        query: viewSchema,
        answer: z.array(boardRowSchema),
        handlers: [listing(rows)],
      },
      {
        ...checking,
        path: '/flights/stream',
        summary: 'Board rows, and then each change to them',
        query: viewSchema,
        answer: 'text/event-stream',
        events: eventsOf(boardRowSchema),
        handlers: [stream(rows)],
      },
    ],
    api: [
      {
        ...reading,
        path: '/all/flights',
        summary: 'All live flights, by scheduled time. The header Data-As-Of says how current they are.',
        answer: z.array(flightSchema),
        handlers: [listing(documents)],
      },
      {
        ...checking,
        path: '/all/flights/stream',
        summary: 'All live flights, and then each change to them',
        answer: 'text/event-stream',
        events: eventsOf(flightSchema),
        handlers: [stream(unfiltered)],
      },
    ],
    openPages: { '/board': boardPages() },
    stop: () => streams.stop(),
  };
}
