/** Who this database is, and how far it has come in going live. */
import { boolean, integer, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { big, instant } from './columns.js';

/** It has one row. */
export const site = pgTable('site', {
  /** Redis keeps a copy, which tells whose namespace it is. */
  id: uuid('id').primaryKey().defaultRandom(),
  /** Null until a process has started on the database. */
  namespace: text('namespace'),
  isShadow: boolean('is_shadow').notNull().default(false),
  /** Whether displays may have had flights from this database, in this namespace. */
  hasPublished: boolean('has_published').notNull().default(false),
  /** Rows up to here were pruned by a shadow, which did not mark them. */
  shadowPrunedSeq: big('shadow_pruned_seq').notNull().default(0),
  lastComparedAt: instant('last_compared_at'),

  /** Nothing is published until the swap, which also resets the columns below. */
  isCatchingUp: boolean('is_catching_up').notNull().default(false),
  /** Every new version is above this, since displays may hold versions that this database has lost. */
  versionFloor: integer('version_floor').notNull().default(0),
  /** The flights that displays may hold from before the catch-up. */
  publishedBefore: text('published_before').array().notNull().default([]),
  /** The swap's request for the schedule. Null until it is made, and 0 if none is to be. */
  swapRequestId: big('swap_request_id'),
  /** While the swap is held: the flights in Redis that we lack. */
  swapLacks: text('swap_lacks').array(),
  isSwapConfirmed: boolean('is_swap_confirmed').notNull().default(false),
});

/** What `compare` has found. The tag `*` stands for a flight that only one side has. */
export const legacyDifference = pgTable(
  'legacy_difference',
  {
    tag: text('tag').notNull(),
    flid: text('flid').notNull(),
    ours: text('ours'),
    legacy: text('legacy'),
    /** The message that set our value. */
    mailboxId: big('mailbox_id'),
    /** Whether the latest comparison found it. */
    isOpen: boolean('is_open').notNull().default(true),
    firstSeenAt: instant('first_seen_at').notNull().defaultNow(),
    lastSeenAt: instant('last_seen_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.tag, table.flid] })],
);
