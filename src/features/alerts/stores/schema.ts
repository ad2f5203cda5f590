import { sql } from 'drizzle-orm';
import { bigserial, boolean, integer, jsonb, pgTable, text, uniqueIndex } from 'drizzle-orm/pg-core';
import type { Causes } from '../../../rules/alerts.js';
import { instant, wordsBeside } from '../../../stores/postgres/schema/columns.js';

export const alert = pgTable(
  'alert',
  {
    id: bigserial('id', { mode: 'number' }).primaryKey(),
    kind: text('kind').notNull(),
    detail: text('detail').notNull(),
    detailWords: wordsBeside('detail'),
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
    refusalWords: wordsBeside('refusal'),
  },
  (table) => [uniqueIndex('alert_one_open').on(table.kind).where(sql`${table.resolvedAt} is null`)],
);

export const alertMute = pgTable('alert_mute', {
  kind: text('kind').primaryKey(),
  until: instant('until').notNull(),
  reason: text('reason').notNull(),
  actor: text('actor').notNull(),
  actorWords: wordsBeside('actor'),
});
