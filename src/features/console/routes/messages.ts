/** One message: look-up, replay and dismissal. */
import type { Response } from 'express';
import { z } from 'zod';
import { operatorOf } from '../../../http/context.js';
import { type Endpoint, found, idSchema, json, typedText } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { type MessageMemory, onceOver } from '../../../http/limits.js';
import { messageSchema, messageView } from '../../../http/views.js';
import type { Remedy } from '../../../operations/operator.js';
import { recordXmlIn } from '../../../sis/outline.js';
import type { LedgerRow } from '../../../stores/postgres/message-search.js';
import { findMessage, xmlOf } from '../../../stores/postgres/messages.js';
import { flightsNamedBy } from '../../../stores/postgres/trail.js';
import type { Words } from '../../../texts/words.js';
import type { ConsoleServices } from '../index.js';
import { words } from '../texts.js';

const addressed = {
  params: z.object({ id: idSchema }),
  query: z.object({
    seq: idSchema.optional().describe('Picks a message from before a reset of the mailbox'),
    flid: typedText.optional(),
  }),
};

export const wholeMessageSchema = messageSchema.extend({
  xml: z.string(),
  record: z
    .string()
    .nullable()
    .describe("With `flid`, if the message has several: that flight's own XML. Empty if it has none."),
  flights: z.array(z.string()).describe('The first 100 flights that it named or, for a snapshot, changed'),
});

const REMEDIES: Record<Remedy, { needs: Words; summary: string }> = {
  replay: { needs: words('dead or skipped'), summary: 'Run a dead or skipped message again' },
  dismiss: {
    needs: words('dead or pending, and not yet dismissed'),
    summary: 'Mark a dead letter as dealt with, or give up a pending message',
  },
};

export function messageEndpoints(services: ConsoleServices, room: MessageMemory): Endpoint[] {
  const { db } = services.postgres;
  const load = async (id: number, seq?: number): Promise<LedgerRow> =>
    found(await findMessage(db, id, seq), words('message {0}', id));

  /** Takes room for the message's text before any work is done, and keeps it until the work and the answer are over. */
  const withRoom = async <T>(row: LedgerRow, response: Response, work: () => Promise<T>): Promise<T> => {
    const share = room.take(row.truncated ? 0 : row.bytes);

    return work().finally(() => onceOver(response, () => share.release()));
  };

  const whole = async (row: LedgerRow, flid?: string): Promise<z.infer<typeof wholeMessageSchema>> => {
    const xml = await xmlOf(db, row.seq);
    const record = flid && row.lane === null ? await recordXmlIn(xml, flid) : null;

    return { ...messageView(row), xml, record, flights: await flightsNamedBy(db, row.seq) };
  };

  const remedyOf = (remedy: Remedy): Endpoint =>
    json({
      method: 'post',
      path: `/admin/api/messages/:id/${remedy}`,
      summary: REMEDIES[remedy].summary,
      ...addressed,
      answer: wholeMessageSchema,
      errors: ['CONFLICT', 'DATABASE_UNAVAILABLE'],
      async handle({ id, seq }, request, response) {
        const row = await load(id, seq);
        const conflict = words(
          'message {0} is {1}; it must be {2}',
          id,
          words(row.dismissed ? 'dismissed' : row.state),
          REMEDIES[remedy].needs,
        );

        return withRoom(row, response, async () => {
          if (!(await operatorOf(services, request).remedy(remedy, row.seq))) throw new HttpError('CONFLICT', conflict);
          return whole(await load(id, row.seq));
        });
      },
    });

  return [
    json({
      method: 'get',
      path: '/admin/api/messages/:id',
      summary: 'One message, with its XML',
      ...addressed,
      answer: wholeMessageSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      async handle({ id, seq, flid }, _request, response) {
        const row = await load(id, seq);
        return withRoom(row, response, () => whole(row, flid));
      },
    }),
    remedyOf('replay'),
    remedyOf('dismiss'),
  ];
}
