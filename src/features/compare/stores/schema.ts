import { boolean, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { big, instant } from '../../../stores/postgres/schema/columns.js';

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
