/** The lists of flights: the live ones, the boards at a past time, those that a search finds, and the history. */
import pLimit from 'p-limit';
import { z } from 'zod';
import { type Endpoint, json } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { instant } from '../../../http/views.js';
import { durationText } from '../../../rules/status.js';
import { databaseNow } from '../../../stores/postgres/connection.js';
import { loadWorking } from '../../../stores/postgres/flights.js';
import { loadLedgerBounds } from '../../../stores/postgres/trail.js';
import { documentOf } from '../../displays/live-flights.js';
import { refreshFlights } from '../../displays/routes.js';
import { Clock } from '../../displays/rules/clock.js';
import { boardRowOf } from '../../displays/rules/row.js';
import { typedTime } from '../../displays/rules/view.js';
import type { ConsoleServices } from '../index.js';
import { boardAt } from '../past-board.js';
import { staffRowOf, staffRowSchema } from '../rules/staff-row.js';
import { flidsWithoutMaster } from '../stores/lists.js';
import { words } from '../texts.js';
import { rangeOf } from '../typed-range.js';
import { findEndpoint } from './find.js';
import { historyEndpoint } from './history.js';

export const boardSchema = z.object({
  flights: z.array(staffRowSchema),
  at: instant.nullable().describe('The past moment that it shows. Null for the live flights.'),
  isWhole: z.boolean().describe('False if flights may be missing, because the history could not give them'),
});

type Board = z.infer<typeof boardSchema>;

async function liveBoard(services: ConsoleServices): Promise<Board> {
  const { liveFlights, postgres, zone } = services;
  const flids = await flidsWithoutMaster(postgres.db);
  const working = await loadWorking(postgres.db, flids, zone);
  await refreshFlights(services, 'rowJson');

  const { lookups } = liveFlights;
  const clock = new Clock(zone, liveFlights.now);
  const published = liveFlights.all().map((each) => staffRowOf(documentOf(each.documentJson), each, lookups));
  const unpublished = flids
    .flatMap((flid) => working.get(flid) ?? [])
    .map((flight) => working.document(flight))
    .map((flight) => staffRowOf(flight, { row: boardRowOf(flight, lookups, clock) }, lookups));

  return { flights: [...published, ...unpublished], at: null, isWhole: true };
}

async function pastBoard(services: ConsoleServices, typed: string): Promise<Board> {
  const { postgres, settings, zone } = services;
  const { from, to } = rangeOf({ from: typed, to: typed }, zone.name);
  const keptMs = settings.MESSAGE_RETENTION_MS;
  const [now, { prunedSeq }] = [await databaseNow(postgres.db), await loadLedgerBounds(postgres.db)];
  const at = Math.min(Number(to), now);

  if (Number(from) > now) throw new HttpError('BAD_REQUEST', words('that time has not come yet'));
  if (prunedSeq > 0 && at < now - keptMs) {
    throw new HttpError('BAD_REQUEST', words('messages are kept for only {0}', durationText(keptMs)));
  }
  return { ...(await boardAt(services, at)), at: new Date(at) };
}

export function flightListEndpoints(services: ConsoleServices): Endpoint[] {
  // Going back reads the trail of every flight of that time, so callers take turns.
  const inTurn = pLimit(1);
  const board = (at: string | undefined): Promise<Board> =>
    at ? inTurn(pastBoard, services, at) : liveBoard(services);

  const query = z.object({
    at: typedTime.optional().describe('In place of those: what the boards showed at the end of that minute'),
  });

  return [
    json({
      method: 'get',
      needs: 'viewer',
      path: '/admin/api/flights',
      summary: 'All live flights as board rows, unpublished codeshares included',
      query,
      answer: z.array(staffRowSchema),
      errors: ['DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE', 'HISTORY_UNAVAILABLE'],
      async handle({ at }) {
        const { flights, isWhole } = await board(at);
        if (isWhole) return flights;

        // A bare list cannot say that it lacks some.
        throw new HttpError('HISTORY_UNAVAILABLE', words('the history cannot give some flights of that time'));
      },
    }),
    json({
      method: 'get',
      needs: 'viewer',
      path: '/admin/api/board',
      summary: 'The rows of /admin/api/flights, with the moment that they show and whether any may be missing',
      query,
      answer: boardSchema,
      errors: ['DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE'],
      handle: ({ at }) => board(at),
    }),
    findEndpoint(services),
    historyEndpoint(services),
  ];
}
