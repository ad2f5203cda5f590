/** The removals that a short snapshot has held. */

import { z } from 'zod';
import { actorOf } from '../../../http/callers.js';
import { adminView, type Endpoint, json } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { instant } from '../../../http/views.js';
import { type HoldDecision } from '../../../operations/hold.js';
import { decideHeld, holdView } from '../../going-live/held.js';
import type { ConsoleServices } from '../index.js';
import { words } from '../texts.js';

export const holdSchema = z
  .object({
    snapshot: z.object({ id: z.int().nullable(), seq: z.int(), heldAt: instant }).nullable(),
    flights: z.array(z.object({ FLID: z.string(), FLNO: z.string(), MVIN: z.string(), scheduledAt: z.string() })),
    swapLacks: z.array(z.string()).nullable().describe('While going live is held: the FLIDs in Redis that we lack'),
    swap: z
      .string()
      .nullable()
      .describe('While going live is held: the name of that hold, which changes with its FLIDs'),
  })
  .meta({ id: 'Hold' });

const HOLD_IS_GONE = words('someone else has decided, or a newer snapshot has come, so nothing was changed');

function decisionEndpoint(services: ConsoleServices, decision: HoldDecision, summary: string): Endpoint {
  return json({
    method: 'post',
    needs: 'operator',
    path: `/admin/api/hold/${decision}`,
    summary,
    body: z.strictObject({
      seq: z.int().optional().describe('Refuse unless this is still the held snapshot'),
      swap: z.string().max(64).optional().describe('Refuse unless going live is still held under this name'),
    }),
    answer: z.object({ count: z.int() }),
    errors: ['NOT_FOUND', 'CONFLICT', 'DATABASE_UNAVAILABLE'],
    handle: async ({ seq, swap }, request) => {
      const count = await decideHeld(services, actorOf(request), decision, { seq, swap });

      if (count === undefined && (seq ?? swap) !== undefined) throw new HttpError('NOT_FOUND', HOLD_IS_GONE);
      return { count: count ?? 0 };
    },
  });
}

export function holdEndpoints(services: ConsoleServices): Endpoint[] {
  const summary = 'The held snapshot, if there is one, and the flights that it would remove';

  return [
    adminView('hold', summary, holdSchema, () => holdView(services)),
    decisionEndpoint(services, 'confirm', 'Remove the held flights, and end the hold'),
    decisionEndpoint(services, 'discard', 'Keep the held flights, and end the hold'),
  ];
}
