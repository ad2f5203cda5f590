/** The ledger: search, look-up, replay and dismissal. */
import type { Response } from 'express';
import { z } from 'zod';
import type { Remedy } from '../../operations/operator.js';
import { MESSAGE_STATES } from '../../rules/outcome.js';
import { findMessage, type LedgerRow, searchMessages, xmlOf } from '../../stores/postgres/messages.js';
import { flightsNamedBy } from '../../stores/postgres/trail.js';
import { operatorOf, type Web } from '../context.js';
import { type Endpoint, found, idSchema, json, typedText, withinYears } from '../endpoint.js';
import { HttpError } from '../errors.js';
import { type MessageRoom, onceOver } from '../limits.js';
import { messageSchema, messageView } from '../views.js';

const time = z.iso.datetime({ offset: true }).transform((text) => new Date(withinYears(text)));

const filterSchema = z
  .strictObject({
    id: idSchema,
    flight: typedText.describe('An FLID or a flight number'),
    type: typedText.toUpperCase().describe('A TYPE or an STYP'),
    state: z.enum(MESSAGE_STATES),
    dismissed: z.union([z.boolean(), z.stringbool()]),
    from: time,
    to: time,
  })
  .partial();

const addressed = {
  params: z.object({ id: idSchema }),
  query: z.object({ seq: idSchema.optional().describe('Picks a message from before a reset of the mailbox') }),
};

export const wholeMessageSchema = messageSchema.extend({
  xml: z.string(),
  flights: z.array(z.string()).describe('The first 100 flights that it named or, for a snapshot, changed'),
});

export const messagePageSchema = z.object({
  messages: z.array(messageSchema),
  before: z.int().nullable().describe('Pass this to get the next page. Null on the last.'),
});

const REMEDIES: Record<Remedy, { needs: string; one: string; all: string }> = {
  replay: { needs: 'dead or skipped', one: 'Run a dead or skipped message again', all: 'Replay all that match' },
  dismiss: {
    needs: 'dead or pending, and not yet dismissed',
    one: 'Mark a dead letter as dealt with, or give up a pending message',
    all: 'Dismiss all the dead letters that match',
  },
};

export function messageEndpoints(web: Web, room: MessageRoom): Endpoint[] {
  const { db } = web.postgres;
  const load = async (id: number, seq?: number): Promise<LedgerRow> =>
    found(await findMessage(db, id, seq), `message ${id}`);

  /** Takes room for the message's text before any work is done, and keeps it until the work and the answer are over. */
  const withRoom = async <T>(row: LedgerRow, response: Response, work: () => Promise<T>): Promise<T> => {
    const share = room.take(row.truncated ? 0 : row.bytes);

    return work().finally(() => onceOver(response, () => share.release()));
  };

  const whole = async (row: LedgerRow): Promise<z.infer<typeof wholeMessageSchema>> => ({
    ...messageView(row),
    xml: await xmlOf(db, row.seq),
    flights: await flightsNamedBy(db, row.seq),
  });

  const remedies = (remedy: Remedy): Endpoint[] => [
    json({
      method: 'post',
      path: `/admin/api/messages/:id/${remedy}`,
      summary: REMEDIES[remedy].one,
      ...addressed,
      answer: wholeMessageSchema,
      errors: ['CONFLICT', 'DATABASE_UNAVAILABLE'],
      async handle({ id, seq }, request, response) {
        const row = await load(id, seq);
        const conflict = `message ${id} is ${row.dismissed ? 'dismissed' : row.state}; it must be ${REMEDIES[remedy].needs}`;

        return withRoom(row, response, async () => {
          if (!(await operatorOf(web, request).remedy(remedy, row.seq))) throw new HttpError('CONFLICT', conflict);
          return whole(await load(id, row.seq));
        });
      },
    }),
    json({
      method: 'post',
      path: `/admin/api/messages/${remedy}`,
      summary: REMEDIES[remedy].all,
      body: filterSchema.refine(
        (filter) => Object.keys(filter).length > 0,
        'give at least one condition, such as state',
      ),
      answer: z.object({ count: z.int() }),
      errors: ['DATABASE_UNAVAILABLE'],
      handle: async (filter, request) => ({ count: await operatorOf(web, request).remedyAll(remedy, filter) }),
    }),
  ];

  return [
    json({
      method: 'get',
      path: '/admin/api/messages',
      summary: 'Search the messages, newest first',
      query: filterSchema.extend({ before: idSchema.optional(), limit: idSchema.max(500).default(100) }),
      answer: messagePageSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      async handle({ limit, ...filter }) {
        const rows = await searchMessages(db, filter, limit + 1);
        const page = rows.slice(0, limit);
        return { messages: page.map(messageView), before: rows.length > limit ? (page.at(-1)?.seq ?? null) : null };
      },
    }),
    json({
      method: 'get',
      path: '/admin/api/messages/:id',
      summary: 'One message, with its XML',
      ...addressed,
      answer: wholeMessageSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      async handle({ id, seq }, _request, response) {
        const row = await load(id, seq);
        return withRoom(row, response, () => whole(row));
      },
    }),
    ...remedies('replay'),
    ...remedies('dismiss'),
  ];
}
