/** The console's list of flights: the boards' own rows, with what only staff may see. */
import { z } from 'zod';
import type { BoardRow } from '../../board-client/index.js';
import { boardRowOf, boardRowSchema } from '../../rules/board/row.js';
import type { FlightDocument } from '../../rules/contracts.js';
import type { Services } from '../../runtime/services.js';
import { documentOf } from '../../stores/live-flights.js';
import { flidsWithoutMaster } from '../../stores/postgres/console.js';
import { loadWorking } from '../../stores/postgres/flights.js';
import { adminView, type Endpoint } from '../endpoint.js';
import { refreshFlights } from './displays.js';

export const staffRowSchema = boardRowSchema.extend({
  stands: z.array(z.string()).describe('The current stand, or else the planned ones'),
  provisional: z.boolean(),
  isCurrent: z.boolean().describe('Whether the boards show it now'),
  lacksMaster: z.boolean().describe('A codeshare with no live master, which is not published'),
});

type StaffRow = z.infer<typeof staffRowSchema>;

export function staffRowOf(flight: FlightDocument, row: BoardRow, isCurrent: boolean): StaffRow {
  const { STND, PSDT = [], provisional, MAID, FLID } = flight;
  const stands = STND ? [STND] : PSDT.flatMap(({ PSST }) => PSST ?? []);

  return { ...row, stands, provisional, isCurrent, lacksMaster: (MAID ?? FLID) !== FLID };
}

async function listFlights(services: Services): Promise<StaffRow[]> {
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

export function flightListEndpoint(services: Services): Endpoint {
  const summary = 'All live flights as board rows, unpublished codeshares included';
  const endpoint = adminView('flights', summary, z.array(staffRowSchema), () => listFlights(services));

  return { ...endpoint, errors: [...endpoint.errors, 'PROJECTION_UNAVAILABLE'] };
}
