/** Screens, and the commands that they are sent. Whether one is online is kept in Redis. */
import { sql } from 'drizzle-orm';
import { boolean, index, integer, json, pgSequence, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { big, instant } from '../../../stores/postgres/schema/columns.js';
import type { COMMAND_STATES, CommandType, Content } from '../rules/protocol.js';
import type { ScreenView } from '../rules/screen.js';

export const screen = pgTable('screen', {
  deviceNo: text('device_no').primaryKey(),
  /** Null until it is assigned. */
  view: json('view').$type<ScreenView>(),
  group: text('group_name'),
  /** False for a screen that was assigned ahead of its first status. */
  hasConnected: boolean('has_connected').notNull(),
  isStale: boolean('is_stale').notNull().default(false),
  /** It stays, unlisted, so that the `show` that clears it can wait for it. */
  isRetired: boolean('is_retired').notNull().default(false),
  /** When it was registered, assigned or retired. */
  changedAt: instant('changed_at').notNull().defaultNow(),
});

export const screenContent = pgTable(
  'screen_content',
  {
    id: uuid('id').primaryKey(),
    body: json('body').$type<Content['body']>().notNull(),
    versions: json('versions').$type<Content['versions']>().notNull(),
    /** The keys of `versions`. */
    flids: text('flids').array().notNull(),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (table) => [
    index('screen_content_by_flight').using('gin', table.flids),
    index('screen_content_by_time').on(table.createdAt),
  ],
);

export const screenSequence = pgSequence('screen_sequence');

export const screenCommand = pgTable(
  'screen_command',
  {
    commandId: uuid('command_id').primaryKey().defaultRandom(),
    deviceNo: text('device_no')
      .notNull()
      .references(() => screen.deviceNo, { onDelete: 'cascade' }),
    sequence: big('sequence').notNull(),
    type: text('type').$type<CommandType>().notNull(),
    contentId: uuid('content_id')
      .notNull()
      .references(() => screenContent.id),
    state: text('state').$type<(typeof COMMAND_STATES)[number]>().notNull().default('pending'),
    /** It goes out as soon as its screen is online. */
    isDue: boolean('is_due').notNull().default(true),
    attempts: integer('attempts').notNull().default(0),
    /** The screen's own words, or why we gave up. */
    message: text('message'),
    createdAt: instant('created_at').notNull().defaultNow(),
    sentAt: instant('sent_at'),
    /** When the screen said that it shows this, which it may do after a newer command has superseded it. */
    confirmedAt: instant('confirmed_at'),
    /** When a notice is no longer worth sending: it has run out, and so have those that it replaces. */
    until: instant('until'),
  },
  (table) => [
    index('screen_command_by_screen').on(table.deviceNo, table.type, table.sequence),
    index('screen_command_open').on(table.deviceNo).where(sql`${table.state} in ('pending', 'sent')`),
    index('screen_command_by_content').on(table.contentId),
  ],
);

export const screenError = pgTable(
  'screen_error',
  {
    deviceNo: text('device_no')
      .notNull()
      .references(() => screen.deviceNo, { onDelete: 'cascade' }),
    code: text('code').notNull(),
    message: text('message'),
    count: big('count').notNull(),
    lastAt: instant('last_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.deviceNo, table.code] })],
);
