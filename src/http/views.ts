/** How messages and requests look to callers. */
import { z } from 'zod';
import { flightOfLane } from '../rules/lanes.js';
import { MESSAGE_STATES, reasonOf } from '../rules/message.js';
import { REQUEST_STATES } from '../rules/request.js';
import type { LedgerRow } from '../stores/postgres/message-search.js';
import type { RequestRow } from '../stores/postgres/requests.js';
import { restored, Words } from '../texts/words.js';

/** A `Date` in the code, and ISO 8601 text on the wire. */
export const instant = z.date();

/** `Words` in the code, and on the wire a text in the caller's language. */
export const wording = z.instanceof(Words).meta({ type: 'string' });

export const messageSchema = z
  .object({
    id: z.int().describe('The mailbox id'),
    seq: z.int().describe('The place in the order of all messages. It equals the id until the mailbox is reset.'),
    type: z.string(),
    subtype: z.string(),
    FLID: z.string().nullable().describe('Null unless the message names exactly one flight'),
    flightNumber: z.string().nullable(),
    state: z.enum(MESSAGE_STATES),
    reason: z.string().nullable().describe('For a skipped message, its code. For a dead one, its code and the cause.'),
    detail: wording.nullable(),
    dismissed: z.boolean(),
    replays: z.int(),
    profile: z.int().describe("The number of the site's profile under which it ran, or 0"),
    replayAsked: z.boolean().describe('It is part of a bulk replay, and its turn has not come'),
    bytes: z.int(),
    truncated: z.boolean().describe('The message was too large, and only its start is kept'),
    isOwn: z.boolean().describe('We put it into the mailbox ourselves'),
    arrivedAt: instant,
    waitingSince: instant.describe('When it reached the mailbox, or was last replayed'),
    finishedAt: instant.nullable(),
    writtenBackAt: instant.nullable(),
  })
  .meta({ id: 'Message' });

export function messageView(row: LedgerRow): z.infer<typeof messageSchema> {
  const { mailboxId, lane, code, digest, late, hasRun, wasMarked, askedBy, receivedAt, detailWords, ...shown } = row;

  return {
    id: mailboxId,
    ...shown,
    detail: restored(row.detail, detailWords),
    FLID: flightOfLane(lane),
    reason: reasonOf(row.state, code, row.detail),
  };
}

const answerSchema = z.object({
  id: z.int(),
  seq: z.int(),
  state: z.enum(MESSAGE_STATES),
  detail: wording.nullable(),
  snapshot: z
    .object({ flights: z.int(), created: z.int(), changed: z.int(), removed: z.int(), wasHeld: z.boolean() })
    .nullable(),
});

export const requestSchema = z
  .object({
    id: z.int(),
    type: z.enum(['RQFD', 'RQRD']),
    subtype: z.string(),
    state: z.enum(REQUEST_STATES),
    inFlight: z.boolean().describe("Whether it holds its type's one slot"),
    attempt: z.int(),
    seqn: z.int().nullable(),
    write: z.enum(['writing', 'written', 'uncertain']).nullable().describe('What we know of its row in the mailbox'),
    detail: wording.nullable(),
    answer: answerSchema.nullable().describe('What the message that ended it did. Null too once that is pruned.'),
    createdAt: instant,
    updatedAt: instant,
  })
  .meta({ id: 'Request' });

export function requestView(row: RequestRow): z.infer<typeof requestSchema> {
  const answer = row.answer && { ...row.answer, detail: restored(row.answer.detail, row.answer.detailWords) };

  return requestSchema.parse({ ...row, detail: restored(row.detail, row.detailWords), answer });
}
