/** What operators look at. */
import { sql } from 'drizzle-orm';
import {
  bigserial,
  boolean,
  doublePrecision,
  integer,
  jsonb,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
} from 'drizzle-orm/pg-core';
import type { Action } from '../../../rules/actions.js';
import type { Causes } from '../../../features/alerts/rules/causes.js';
import type { AlertKind } from '../../../rules/alerts.js';
import { big, instant } from './columns.js';

export const unmappedField = pgTable('unmapped_field', {
  path: text('path').primaryKey(),
  count: big('count').notNull(),
  sample: text('sample').notNull(),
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
    /** A cleared cause stays until the monitor has seen it, so that even a brief one is announced. */
    cleared: boolean('cleared').notNull(),
    raisedAt: instant('raised_at').notNull().defaultNow(),
    /** When it was last news. Reporting the same thing again moves only `raisedAt`. */
    aroseAt: instant('arose_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.kind, table.subject] })],
);

export const alert = pgTable(
  'alert',
  {
    id: bigserial('id', { mode: 'number' }).primaryKey(),
    kind: text('kind').$type<AlertKind>().notNull(),
    detail: text('detail').notNull(),
    openedAt: instant('opened_at').notNull().defaultNow(),
    resolvedAt: instant('resolved_at'),
    onsetSent: boolean('onset_sent').notNull().default(false),
    recoverySent: boolean('recovery_sent').notNull().default(false),
    /** As the monitor last saw them. Null if it has not looked yet, and then what it finds is not news. */
    causes: jsonb('causes').$type<Causes>(),
    /**
     * How often it has gained a cause, and how many of those times have been announced. They are counts, since a flag
     * would lose a cause that comes while a notification is on its way.
     */
    gains: integer('gains').notNull().default(0),
    gainsSent: integer('gains_sent').notNull().default(0),
    announcedAt: instant('announced_at'),
    /** The webhook's first and last refusal of the notification that is due, and the last one's reason. */
    firstRefusedAt: instant('first_refused_at'),
    lastRefusedAt: instant('last_refused_at'),
    refusal: text('refusal'),
  },
  (table) => [uniqueIndex('alert_one_open').on(table.kind).where(sql`${table.resolvedAt} is null`)],
);

export const alertMute = pgTable('alert_mute', {
  kind: text('kind').$type<AlertKind>().primaryKey(),
  until: instant('until').notNull(),
  reason: text('reason').notNull(),
  actor: text('actor').notNull(),
});

export const operatorAction = pgTable('operator_action', {
  id: bigserial('id', { mode: 'number' }).primaryKey(),
  actor: text('actor').notNull(),
  action: text('action').$type<Action>().notNull(),
  detail: text('detail').notNull(),
  at: instant('at').notNull().defaultNow(),
});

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
