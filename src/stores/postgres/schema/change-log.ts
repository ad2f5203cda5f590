/** The change log, and what its outputs keep. */
import { sql } from 'drizzle-orm';
import { index, integer, json, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { big, bytea, instant, wordsBeside } from './columns.js';

/** One row for each commit, or several for a large one. Each JSON column is a list of items. */
export const changeLog = pgTable('change_log', {
  position: big('position').primaryKey(),
  committedAt: instant('committed_at').notNull().default(sql`clock_timestamp()`),
  /** None of the commit's messages is lower than this. Null if no message caused it. */
  firstSeq: big('first_seq'),
  flights: json('flights').notNull(),
  /** One line for each of `flights`. */
  documents: bytea('documents').notNull(),
  events: json('events').notNull(),
  /** One line for each of `events`. */
  payloads: bytea('payloads').notNull(),
  messages: json('messages').notNull(),
});

/** The last position that each output has delivered. The row named `end` has the last position of the log. */
export const logCursor = pgTable('log_cursor', {
  name: text('name').primaryKey(),
  position: big('position').notNull(),
  /** Changes whenever the output's destination is built afresh. */
  epoch: uuid('epoch'),
});

/** Items that an output has set aside because its server refused them, such as an event that is too large for Kafka. */
export const msgEvent = pgTable(
  'msg_event',
  {
    output: text('output').notNull(),
    position: big('position').notNull(),
    index: integer('index').notNull(),
    key: text('key').notNull(),
    seq: big('seq'),
    item: json('item').notNull(),
    body: bytea('body').notNull(),
    committedAt: instant('committed_at').notNull(),
    error: text('error').notNull(),
    errorWords: wordsBeside('error'),
    /** Null while it is being tried again. */
    refusedAt: instant('refused_at'),
    /** A later item of its key was delivered, so this one never will be. */
    overtakenAt: instant('overtaken_at'),
  },
  (table) => [
    primaryKey({ columns: [table.output, table.position, table.index] }),
    index('msg_event_by_key').on(table.key),
  ],
);

/** One row for each batch of events that Kafka acknowledged. Only the flights' timelines read it. */
export const msgReceipt = pgTable(
  'msg_receipt',
  {
    sentAt: instant('sent_at').notNull().defaultNow(),
    keys: text('keys').array().notNull(),
    events: json('events').notNull(),
  },
  (table) => [index('msg_receipt_by_key').using('gin', table.keys), index('msg_receipt_by_time').on(table.sentAt)],
);
