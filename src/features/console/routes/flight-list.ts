/** The console's list of flights: the boards' own rows, with what only staff may see. */
import pLimit from 'p-limit';
import { z } from 'zod';
import type { BoardRow } from '../../../board-client/index.js';
import { type Endpoint, json } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import { isCodeshare } from '../../../rules/flight.js';
import { durationText } from '../../../rules/status.js';
import { databaseNow } from '../../../stores/postgres/connection.js';
import { loadWorking } from '../../../stores/postgres/flights.js';
import { loadLedgerMarks } from '../../../stores/postgres/trail.js';
import { documentOf } from '../../displays/live-flights.js';
import { refreshFlights } from '../../displays/routes.js';
import { boardRowOf, boardRowSchema } from '../../displays/rules/row.js';
import { isCurrentAt, keysOf, typedTime } from '../../displays/rules/view.js';
import { documentsAt } from '../board-at.js';
import type { ConsoleServices } from '../index.js';
import { flidsWithoutMaster } from '../stores/lists.js';
import { words } from '../texts.js';
import { rangeOf } from '../typed-range.js';

export const staffRowSchema = boardRowSchema.extend({
  stands: z.array(z.string()).describe('The current stand, or else the planned ones'),
  provisional: z.boolean(),
  isCurrent: z.boolean().describe('Whether the boards show it now'),
  lacksMaster: z.boolean().describe('A codeshare with no live master, which is not published'),
});

type StaffRow = z.infer<typeof staffRowSchema>;

export function staffRowOf(flight: FlightDocument, row: BoardRow, isCurrent: boolean): StaffRow {
  const { STND, PSDT = [], provisional } = flight;
  const stands = STND ? [STND] : PSDT.flatMap(({ PSST }) => PSST ?? []);

  return { ...row, stands, provisional, isCurrent, lacksMaster: isCodeshare(flight) };
}

async function listFlights(services: ConsoleServices): Promise<StaffRow[]> {
  const { liveFlights, postgres, zone } = services;
  const flids = await flidsWithoutMaster(postgres.db);
  const working = await loadWorking(postgres.db, flids, zone);
  await refreshFlights(services, 'rowJson');

  const unpublished = flids.flatMap((flid) => working.get(flid) ?? []).map((flight) => working.document(flight));

  return [
    ...liveFlights
      .all()
      .map(({ documentJson, row, isCurrent }) => staffRowOf(documentOf(documentJson), row, isCurrent)),
    ...unpublished.map((flight) => staffRowOf(flight, boardRowOf(flight, liveFlights.names), false)),
  ];
}

async function listFlightsAt(services: ConsoleServices, typed: string): Promise<StaffRow[]> {
  const { postgres, liveFlights, settings, zone } = services;
  const { from, to } = rangeOf({ from: typed, to: typed }, zone.name);
  const at = Number(to);
  const [now, { prunedSeq }] = [await databaseNow(postgres.db), await loadLedgerMarks(postgres.db)];

  if (Number(from) > now) throw new HttpError('BAD_REQUEST', words('that time has not come yet'));
  if (prunedSeq > 0 && at < now - settings.MESSAGE_RETENTION_MS) {
    throw new HttpError(
      'BAD_REQUEST',
      words('messages are kept for only {0}', durationText(settings.MESSAGE_RETENTION_MS)),
    );
  }
  const [documents] = await Promise.all([documentsAt(services, at), liveFlights.refreshNames()]);

  return documents
    .map((flight) => staffRowOf(flight, boardRowOf(flight, liveFlights.names), true))
    .filter((row) => isCurrentAt(keysOf(row), Math.min(at, now)))
    .sort((a, b) => Date.parse(a.scheduledAt) - Date.parse(b.scheduledAt) || (a.flid < b.flid ? -1 : 1));
}

export function flightListEndpoint(services: ConsoleServices): Endpoint {
  // Going back reads the trail of every flight of that time, so callers take turns.
  const inTurn = pLimit(1);

  return json({
    method: 'get',
    path: '/admin/api/flights',
    summary: 'All live flights as board rows, unpublished codeshares included',
    query: z.object({
      at: typedTime.optional().describe('In place of those: what the boards showed at the end of that minute'),
    }),
    answer: z.array(staffRowSchema),
    errors: ['DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE', 'HISTORY_UNAVAILABLE'],
    handle: ({ at }) => (at ? inTurn(listFlightsAt, services, at) : listFlights(services)),
  });
}
