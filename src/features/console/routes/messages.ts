/** Searching the messages, showing one, and replaying or dismissing one or all that match. */

import type { Response } from 'express';
import { z } from 'zod';
import { type Endpoint, found, idSchema, json, operatorOf, typedText } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { onceOver } from '../../../http/limits.js';
import { instant, messageSchema, messageView } from '../../../http/views.js';
import { filterFor, type Remedy } from '../../../operations/operator.js';
import { MESSAGE_STATES } from '../../../rules/message.js';
import { plainText } from '../../../rules/spelling.js';
import { recordXmlIn } from '../../../sis/outline.js';
import {
  countMatching,
  type LedgerRow,
  type MessageFilter,
  searchMessages,
  stretchFor,
} from '../../../stores/postgres/message-search.js';
import { findMessage, xmlOf } from '../../../stores/postgres/messages.js';
import { flightsNamedBy } from '../../../stores/postgres/trail.js';
import type { Words } from '../../../texts/words.js';
import { withArchived } from '../find.js';
import type { ConsoleServices } from '../index.js';
import { hexPatternOf } from '../rules/text-pattern.js';
import { withFlightNumbers } from '../stores/lists.js';
import { words } from '../texts.js';
import { RANGE_FIELDS, rangeOf } from '../typed-range.js';

const filterSchema = z
  .strictObject({
    id: z.preprocess((value) => (typeof value === 'string' ? plainText(value) : value), idSchema),
    flight: typedText.describe('An FLID or a flight number, however it is typed'),
    type: typedText.describe('A TYPE, an STYP, or both as FLOP/GTDT'),
    text: typedText.describe('Part of the XML. Case, spaces, width and escapes make no difference.'),
    state: z.enum(MESSAGE_STATES),
    dismissed: z.union([z.boolean(), z.stringbool()]),
    ...RANGE_FIELDS,
    before: idSchema.describe('Only messages with a lower seq'),
    after: z.coerce.number().int().describe('Only messages with a higher seq'),
  })
  .partial();

export const messagePageSchema = z.object({
  messages: z.array(messageSchema),
  before: z.int().nullable().describe('Pass this to get the next page. Null on the last.'),
  lookedAt: z
    .object({ messages: z.int(), since: instant.nullable(), after: z.int(), isAll: z.boolean() })
    .nullable()
    .describe('A search for text reads a stretch of messages at a time. This is the one that it read.'),
});

export const countSchema = z.object({
  count: z.int(),
  before: z.int().describe('Pass this on, to leave later messages out'),
});

export const wholeMessageSchema = messageSchema.extend({
  xml: z.string(),
  record: z
    .string()
    .nullable()
    .describe("With `flid`, if the message has several: that flight's own XML. Empty if it has none."),
  flights: z.array(z.string()).describe('The first 100 flights that it named or, for a snapshot, changed'),
});

export function messageSearchEndpoints(services: ConsoleServices): Endpoint[] {
  const { postgres, settings, zone } = services;

  const filterOf = ({ text, from, to, ...typed }: z.infer<typeof filterSchema>): Promise<MessageFilter> =>
    withArchived(services, {
      ...typed,
      ...rangeOf({ from, to }, zone.name),
      holding: text ? hexPatternOf(text, settings.MAILBOX_ENCODING) : undefined,
    });

  const search = async (filter: MessageFilter, limit: number): Promise<z.infer<typeof messagePageSchema>> => {
    const stretch = filter.holding === undefined ? undefined : await stretchFor(postgres.db, filter);
    const after = stretch?.firstSeq ? stretch.firstSeq - 1 : filter.after;
    const rows = await searchMessages(postgres.db, { ...filter, after }, limit + 1);
    const nextStretch = stretch?.hasMore ? stretch.firstSeq : null;
    const since = stretch?.firstArrivedAt ? new Date(stretch.firstArrivedAt) : null;

    return {
      messages: (await withFlightNumbers(postgres.db, rows.slice(0, limit))).map(messageView),
      before: rows.length > limit ? (rows[limit - 1]?.seq ?? null) : nextStretch,
      lookedAt: stretch ? { messages: stretch.messages, since, after: after ?? 0, isAll: !stretch.hasMore } : null,
    };
  };

  const remedyAll = (remedy: Remedy, summary: string): Endpoint =>
    json({
      method: 'post',
      needs: 'operator',
      path: `/admin/api/messages/${remedy}`,
      summary,
      body: filterSchema.refine((typed) => Object.keys(typed).length > 0, 'give at least one condition, such as state'),
      answer: z.object({ count: z.int() }),
      errors: ['DATABASE_UNAVAILABLE'],
      handle: async (typed, request) => ({
        count: await operatorOf(services, request).remedyAll(remedy, await filterOf(typed)),
      }),
    });

  return [
    json({
      method: 'get',
      needs: 'viewer',
      path: '/admin/api/messages',
      summary: 'Search the messages, newest first',
      query: filterSchema.extend({ limit: idSchema.max(500).default(100) }),
      answer: messagePageSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      handle: async ({ limit, ...typed }) => search(await filterOf(typed), limit),
    }),
    json({
      method: 'get',
      needs: 'viewer',
      path: '/admin/api/messages/count',
      summary: 'How many messages a replay or a dismissal of all that match would act on',
      query: filterSchema.extend({ remedy: z.enum(['replay', 'dismiss']).default('replay') }),
      answer: countSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      async handle({ remedy, ...typed }) {
        const { count, lastSeq } = await countMatching(postgres.db, filterFor(remedy, await filterOf(typed)));
        return { count, before: lastSeq + 1 };
      },
    }),
    remedyAll('replay', 'Replay all that match'),
    remedyAll('dismiss', 'Dismiss all the dead letters that match'),
  ];
}

export function messageEndpoints(services: ConsoleServices): Endpoint[] {
  const { db } = services.postgres;
  const addressed = {
    params: z.object({ id: idSchema }),
    query: z.object({
      seq: idSchema.optional().describe('Picks a message from before a reset of the mailbox'),
      flid: typedText.optional(),
    }),
    answer: wholeMessageSchema,
  };

  const load = async (id: number, seq?: number): Promise<LedgerRow> =>
    found(await findMessage(db, id, seq), words('message {0}', id));

  /** Reserves memory for the message's text before any work is done, until the work and the answer are both over. */
  const withMemoryFor = async <T>(row: LedgerRow, response: Response, work: () => Promise<T>): Promise<T> => {
    const share = services.messageMemory.take(row.truncated ? 0 : row.bytes);

    return work().finally(() => onceOver(response, () => share.release()));
  };

  const whole = async (row: LedgerRow, flid?: string): Promise<z.infer<typeof wholeMessageSchema>> => {
    const xml = await xmlOf(db, row.seq);
    const record = flid && row.lane === null ? await recordXmlIn(xml, flid) : null;

    return { ...messageView(row), xml, record, flights: await flightsNamedBy(db, row.seq) };
  };

  const remedyOne = (remedy: Remedy, neededState: Words, summary: string): Endpoint =>
    json({
      method: 'post',
      needs: 'operator',
      path: `/admin/api/messages/:id/${remedy}`,
      summary,
      ...addressed,
      query: addressed.query.extend({
        dismissed: z.stringbool().optional().describe('If false: refuse if someone has dismissed it meanwhile'),
      }),
      errors: ['CONFLICT', 'DATABASE_UNAVAILABLE'],
      async handle({ id, seq, dismissed }, request, response) {
        const row = await load(id, seq);
        if (row.dismissed && dismissed === false)
          throw new HttpError('CONFLICT', words('message {0} has been dismissed meanwhile', id));

        const state = words(row.dismissed ? 'dismissed' : row.state);

        return withMemoryFor(row, response, async () => {
          if (await operatorOf(services, request).remedy(remedy, row.seq)) return whole(await load(id, row.seq));

          throw new HttpError('CONFLICT', words('message {0} is {1}; it must be {2}', id, state, neededState));
        });
      },
    });

  return [
    json({
      method: 'get',
      needs: 'viewer',
      path: '/admin/api/messages/:id',
      summary: 'One message, with its XML',
      ...addressed,
      errors: ['DATABASE_UNAVAILABLE'],
      async handle({ id, seq, flid }, _request, response) {
        const row = await load(id, seq);
        return withMemoryFor(row, response, () => whole(row, flid));
      },
    }),
    remedyOne('replay', words('dead or skipped'), 'Run a dead or skipped message again'),
    remedyOne(
      'dismiss',
      words('dead or pending, and not yet dismissed'),
      'Mark a dead letter as dealt with, or give up a pending message',
    ),
  ];
}
