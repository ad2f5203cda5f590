/** What operators look at. */
import { sql } from 'drizzle-orm';
import {
  bigserial,
  boolean,
  doublePrecision,
  index,
  integer,
  json,
  pgTable,
  primaryKey,
  text,
} from 'drizzle-orm/pg-core';
import type { AlertKind } from '../../../rules/alerts.js';
import type { Form } from '../../../sis/form.js';
import { big, instant, wordsBeside } from './columns.js';

export const unmappedField = pgTable('unmapped_field', {
  path: text('path').primaryKey(),
  count: big('count').notNull(),
  sample: text('sample').notNull(),
  sampleWords: wordsBeside('sample'),
  /** For a tag: what it looked like in the last message that had it. */
  form: json('form').$type<Form>(),
  lastSeq: big('last_seq').notNull(),
  firstSeenAt: instant('first_seen_at').notNull().defaultNow(),
  lastSeenAt: instant('last_seen_at').notNull().defaultNow(),
});

/** Causes that messages and jobs reported. The monitor turns them, and what it sees itself, into alerts. */
export const alertCause = pgTable(
  'alert_cause',
  {
    kind: text('kind').$type<AlertKind>().notNull(),
    subject: text('subject').notNull(),
    detail: text('detail').notNull(),
    detailWords: wordsBeside('detail'),
    /** A cleared cause stays until the monitor has seen it, so that even a brief one is announced. */
    cleared: boolean('cleared').notNull(),
    raisedAt: instant('raised_at').notNull().defaultNow(),
    /** When it first said what it says now. Reporting the same thing again moves only `raisedAt`. */
    aroseAt: instant('arose_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.kind, table.subject] })],
);

export const operatorAction = pgTable(
  'operator_action',
  {
    id: bigserial('id', { mode: 'number' }).primaryKey(),
    /** Null in rows from before there were accounts. */
    actorName: text('actor_name'),
    actor: text('actor').notNull(),
    actorWords: wordsBeside('actor'),
    action: text('action').notNull(),
    detail: text('detail').notNull(),
    detailWords: wordsBeside('detail'),
    at: instant('at').notNull().defaultNow(),
    /** A command did it, and the service has yet to put it into its own log. */
    awaitsLog: boolean('awaits_log').notNull().default(false),
  },
  (table) => [
    index('operator_action_by_name').on(sql`lower(${table.actorName})`, table.id),
    index('operator_action_by_action').on(table.action, table.id),
    index('operator_action_by_time').on(table.at),
    index('operator_action_awaiting_log').on(table.id).where(sql`${table.awaitsLog}`),
  ],
);

/** Totals since installation. They live here so that metrics are right with any number of processes. */
export const counter = pgTable(
  'counter',
  {
    name: text('name').notNull(),
    label: text('label').notNull(),
    value: doublePrecision('value').notNull(),
  },
  (table) => [primaryKey({ columns: [table.name, table.label] })],
);

/** Messages finished in each ten seconds of the last hour, for the console's chart. */
export const throughput = pgTable('throughput', {
  at: instant('at').primaryKey(),
  messages: integer('messages').notNull(),
  delaySum: doublePrecision('delay_sum').notNull(),
});
