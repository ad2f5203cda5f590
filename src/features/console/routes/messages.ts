/** Searching the messages, showing one, and replaying or dismissing one or all that match. */

import type { Response } from 'express';
import { z } from 'zod';
import { operatorOf } from '../../../http/context.js';
import { type Endpoint, found, idSchema, json, typedText } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { type MessageMemory, onceOver } from '../../../http/limits.js';
import { instant, messageSchema, messageView } from '../../../http/views.js';
import { filterFor, type Remedy } from '../../../operations/operator.js';
import { MESSAGE_STATES } from '../../../rules/outcome.js';
import { plainText } from '../../../rules/spelling.js';
import { encodeStrictly, UTF8 } from '../../../sis/encoding.js';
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
import { words } from '../texts.js';
import { RANGE_FIELDS, rangeOf } from '../typed-range.js';

const filterSchema = z
  .strictObject({
    id: z.preprocess((value) => (typeof value === 'string' ? plainText(value) : value), idSchema),
    flight: typedText.describe('An FLID or a flight number, however it is typed'),
    type: typedText.describe('A TYPE, an STYP, or both as FLOP/GTDT'),
    text: typedText.describe('Part of the XML: as typed, or in upper or lower case'),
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

const SUMMARIES: Record<Remedy, string> = {
  replay: 'Replay all that match',
  dismiss: 'Dismiss all the dead letters that match',
};

/** The ledger keeps a message's bytes, so text is looked for in each form that it may have there. */
function needlesOf(text: string, encoding = UTF8): Buffer[] {
  const narrow = text.normalize('NFKC');
  const forms = [text, narrow, narrow.toUpperCase(), narrow.toLowerCase()];
  const needles = [UTF8, encoding].flatMap((each) => forms.flatMap((form) => encodeStrictly(form, each) ?? []));

  return [...new Map(needles.map((needle) => [needle.toString('hex'), needle])).values()];
}

export function messageSearchEndpoints(services: ConsoleServices): Endpoint[] {
  const { postgres, settings, zone } = services;

  const filterOf = ({ text, from, to, ...typed }: z.infer<typeof filterSchema>): Promise<MessageFilter> =>
    withArchived(services, {
      ...typed,
      ...rangeOf({ from, to }, zone.name),
      holding: text ? needlesOf(text, settings.MAILBOX_ENCODING) : undefined,
    });

  const search = async (filter: MessageFilter, limit: number): Promise<z.infer<typeof messagePageSchema>> => {
    const stretch = filter.holding && (await stretchFor(postgres.db, filter));
    const after = stretch?.firstSeq ? stretch.firstSeq - 1 : filter.after;
    const rows = await searchMessages(postgres.db, { ...filter, after }, limit + 1);
    const next = rows.length > limit ? rows[limit - 1]?.seq : stretch?.hasMore && stretch.firstSeq;
    const since = stretch?.firstArrivedAt ? new Date(stretch.firstArrivedAt) : null;

    return {
      messages: rows.slice(0, limit).map(messageView),
      before: next || null,
      lookedAt: stretch ? { messages: stretch.messages, since, after: after ?? 0, isAll: !stretch.hasMore } : null,
    };
  };

  const remedyAll = (remedy: Remedy): Endpoint =>
    json({
      method: 'post',
      path: `/admin/api/messages/${remedy}`,
      summary: SUMMARIES[remedy],
      body: filterSchema.refine(
        (filter) => Object.keys(filter).length > 0,
        'give at least one condition, such as state',
      ),
      answer: z.object({ count: z.int() }),
      errors: ['DATABASE_UNAVAILABLE'],
      handle: async (typed, request) => ({
        count: await operatorOf(services, request).remedyAll(remedy, await filterOf(typed)),
      }),
    });

  return [
    json({
      method: 'get',
      path: '/admin/api/messages',
      summary: 'Search the messages, newest first',
      query: filterSchema.extend({ limit: idSchema.max(500).default(100) }),
      answer: messagePageSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      handle: async ({ limit, ...typed }) => search(await filterOf(typed), limit),
    }),
    json({
      method: 'get',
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
    remedyAll('replay'),
    remedyAll('dismiss'),
  ];
}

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
