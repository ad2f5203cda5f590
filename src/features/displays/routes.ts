/** What displays ask for: board rows, the streams, and the reference board with its client. */

import type { Request, RequestHandler } from 'express';
import { z } from 'zod';
import type { Routes } from '../../http/app.js';
import { checked, type Endpoint } from '../../http/endpoint.js';
import { Listings, refreshInTime } from '../../http/routes/flights.js';
import { flightSchema } from '../../rules/contracts.js';
import { boardPages } from './board-pages.js';
import type { DisplayServices } from './index.js';
import { chooseRows, ViewFilter } from './rules/choice.js';
import { boardRowSchema, heartbeatSchema, highlightsSchema } from './rules/row.js';
import { flag, viewSchema } from './rules/view.js';
import { type Selection, Streams } from './streams.js';

const streamQuerySchema = viewSchema.extend({
  highlights: flag.optional().describe('Adds the event highlights, after the snapshot and whenever they change'),
});

const eventsOf = (flight: z.ZodType): Endpoint['events'] => ({
  snapshot: z.object({ flights: z.array(flight) }),
  upsert: z.object({ flight }),
  delete: z.object({ flid: z.string() }),
  heartbeat: heartbeatSchema,
});

/** Brings this process's flights up to date for a caller. Only rows need lookups, and so PostgreSQL. */
export function refreshFlights(
  { liveFlights }: Pick<DisplayServices, 'liveFlights'>,
  form: Selection['form'],
): Promise<unknown> {
  const lookingUp = form === 'rowJson' ? liveFlights.refreshLookups() : undefined;

  return Promise.all([lookingUp, refreshInTime(liveFlights)]);
}

export function displayRoutes(services: DisplayServices): Routes {
  const { liveFlights, zone } = services;
  const listings = new Listings(liveFlights, zone);
  const streams = new Streams(services);

  const rowsAskedFor = (request: Request, schema: z.ZodType<z.infer<typeof streamQuerySchema>>): Selection => {
    const { token, ...given } = request.query;
    const query = checked(schema, given);
    const hasHighlights = query.highlights === true;

    return { key: JSON.stringify(query), view: new ViewFilter(query, zone.name), form: 'rowJson', hasHighlights };
  };

  const listRows: RequestHandler = async (request, response) => {
    const { key, view, form } = rowsAskedFor(request, viewSchema);
    await refreshFlights(services, form);
    await listings.send(response, key, () => chooseRows(liveFlights.all(), view).flights.map(({ rowJson }) => rowJson));
  };

  const streamRows: RequestHandler = async (request, response) => {
    const rows = rowsAskedFor(request, streamQuerySchema);
    await refreshFlights(services, rows.form);
    streams.open(rows, response);
  };

  const streamDocuments: RequestHandler = async (request, response) => {
    checked(z.strictObject({}), request.query);
    await refreshInTime(liveFlights);
    streams.open(
      { key: 'all', view: new ViewFilter({}, zone.name), form: 'documentJson', hasHighlights: false },
      response,
    );
  };

  const checking = { method: 'get', errors: ['BAD_REQUEST', 'PROJECTION_UNAVAILABLE'] } as const;

  return {
    endpoints: [
      {
        ...checking,
        path: '/flights',
        needs: 'rows',
        summary: 'Board rows, by scheduled time. The header Data-As-Of says how current they are.',
        query: viewSchema,
        answer: z.array(boardRowSchema),
        handlers: [listRows],
      },
      {
        ...checking,
        path: '/flights/stream',
        needs: 'rows',
        summary: 'Board rows, and then each change to them',
        query: streamQuerySchema,
        answer: 'text/event-stream',
        events: { ...eventsOf(boardRowSchema), highlights: highlightsSchema },
        handlers: [streamRows],
      },
      {
        ...checking,
        path: '/all/flights/stream',
        needs: 'flights',
        summary: 'All live flights, and then each change to them',
        answer: 'text/event-stream',
        events: eventsOf(flightSchema),
        handlers: [streamDocuments],
      },
    ],
    pages: [{ path: '/board', needs: 'nothing', handler: boardPages() }],
    stop: () => streams.stop(),
  };
}
