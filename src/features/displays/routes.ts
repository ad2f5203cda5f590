/** What displays ask for: board rows, the streams, and the reference board with its client. */

import { fileURLToPath } from 'node:url';
import cors from 'cors';
import express, { type Request, type RequestHandler, type Router } from 'express';
import { z } from 'zod';
import { builtPages, type Routes } from '../../http/app.js';
import { checked, type Endpoint } from '../../http/endpoint.js';
import { Listings, refreshInTime } from '../../http/routes/flights.js';
import { flightSchema } from '../../rules/contracts.js';
import type { DisplayServices } from './index.js';
import { boardRowSchema } from './rules/row.js';
import { testOf, viewSchema } from './rules/view.js';
import { itemsIn, type Selection, Streams } from './streams.js';

const ALL_DOCUMENTS: Selection = { key: 'all', includes: () => true, form: 'documentJson' };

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

const CLIENT_FOLDER = fileURLToPath(new URL('../../board-client', import.meta.url));

/** Its addresses are relative, so that a proxy can serve it under a path of its own. */
const BOARD_PAGE = `<!doctype html>
<html lang="zh-CN">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>航班信息 Flight information</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="board/style.css">
<script type="module" src="board/main.js"></script>
<noscript>本页需要 JavaScript。This page needs JavaScript.</noscript>
</html>`;

/** None of these files holds a flight, so they need no token, and a page of any origin may import the client. */
function boardPages(): Router {
  const client = (file: string, type: string): RequestHandler[] => [
    cors(),
    (_request, response) => response.type(type).sendFile(file, { root: CLIENT_FOLDER }),
  ];

  const page: RequestHandler = ({ originalUrl }, response) => {
    const [path = '', ...query] = originalUrl.split('?');

    if (path.endsWith('/')) response.redirect(['../board', ...query].join('?'));
    else response.type('html').send(BOARD_PAGE);
  };

  return express
    .Router()
    .get('/', page)
    .get('/client.js', client('index.js', 'js'))
    .get('/client.d.ts', client('index.d.ts', 'text'))
    .use(builtPages('board'));
}

/** Brings this process's flights up to date for a caller. Only rows need names, and so PostgreSQL. */
export function refreshFlights({ liveFlights }: DisplayServices, form: Selection['form']): Promise<unknown> {
  const naming = form === 'rowJson' ? liveFlights.refreshNames() : undefined;

  return Promise.all([naming, refreshInTime(liveFlights)]);
}

export function displayRoutes(services: DisplayServices): Routes {
  const { liveFlights, zone } = services;
  const listings = new Listings(liveFlights, zone);
  const streams = new Streams(services);

  const rowsAskedFor = (request: Request): Selection => {
    const { token, ...filters } = request.query;
    const view = checked(viewSchema, filters);

    return { key: JSON.stringify(view), includes: testOf(view, zone.name), form: 'rowJson' };
  };

  const listRows: RequestHandler = async (request, response) => {
    const rows = rowsAskedFor(request);
    await refreshFlights(services, rows.form);
    await listings.send(response, rows.key, () => itemsIn(rows, liveFlights));
  };

  const streamRows: RequestHandler = async (request, response) => {
    const rows = rowsAskedFor(request);
    await refreshFlights(services, rows.form);
    streams.open(rows, response);
  };

  const streamDocuments: RequestHandler = async (request, response) => {
    checked(z.strictObject({}), request.query);
    await refreshInTime(liveFlights);
    streams.open(ALL_DOCUMENTS, response);
  };

  const checking = { method: 'get', errors: ['BAD_REQUEST', 'PROJECTION_UNAVAILABLE'] } as const;

  return {
    display: [
      {
        ...checking,
        path: '/flights',
        summary: 'Board rows, by scheduled time. The header Data-As-Of says how current they are.',
        query: viewSchema,
        answer: z.array(boardRowSchema),
        handlers: [listRows],
      },
      {
        ...checking,
        path: '/flights/stream',
        summary: 'Board rows, and then each change to them',
        query: viewSchema,
        answer: 'text/event-stream',
        events: eventsOf(boardRowSchema),
        handlers: [streamRows],
      },
    ],
    api: [
      {
        ...checking,
        path: '/all/flights/stream',
        summary: 'All live flights, and then each change to them',
        answer: 'text/event-stream',
        events: eventsOf(flightSchema),
        handlers: [streamDocuments],
      },
    ],
    openPages: { '/board': boardPages() },
    stop: () => streams.stop(),
  };
}
