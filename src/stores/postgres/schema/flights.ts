/** The flights. Their columns come from the tag table. */
import { type SQL, sql } from 'drizzle-orm';
import {
  boolean,
  date,
  index,
  integer,
  json,
  numeric,
  type PgColumnBuilderBase,
  type PgTable,
  pgTable,
  primaryKey,
  text,
  timestamp,
} from 'drizzle-orm/pg-core';
import type { Changes, RemovedReason } from '../../../rules/flight.js';
import { AIRLINE } from '../../../rules/spelling.js';
import { type Content, type Field, INCIDENT_TAGS, LIST_TAGS, VALUE_TAGS } from '../../../sis/tags.js';
import { columnName } from '../flight-rows.js';
import { big, instant } from './columns.js';

function column(field: Field, name: string): PgColumnBuilderBase {
  if (field.kind === 'integer') return integer(name);
  if (field.kind === 'decimal') return numeric(name);

  // The airport's wall-clock time, as the AODB sent it, so that a change of daylight saving alters nothing.
  return field.kind === 'time' ? timestamp(name, { mode: 'string' }) : text(name);
}

function columnsOf(fields: readonly Field[], prefix?: string): Record<string, PgColumnBuilderBase> {
  return Object.fromEntries(
    fields.map((field) => [columnName(field, prefix), column(field, columnName(field, prefix))]),
  );
}

/** An index refuses a long key, and `FLNO` may have any length. */
export const numberKeyOf = (number: SQL): SQL => sql`left(${number}, 32)`;

/** From `FLNO` without its airline and leading zeros, as `flightNumberOf` gives it. */
export const NUMBER_KEY: SQL = numberKeyOf(
  sql.raw(`regexp_replace(upper(flno), '^(${AIRLINE})?[ -]*0*(?=[0-9]+[A-Z]?$)', '')`),
);

/**
 * The `MAID` of a live flight. If a query said `removed_reason is null` itself, a planner without statistics would
 * choose the index of live flights, and read them all.
 */
export const LIVE_MAID: SQL = sql`(case when removed_reason is null then maid end)`;

/** Without a history server, removed flights stay here for good. So every query needs an index that skips them. */
export const flightSchd = pgTable(
  'flight_schd',
  {
    ...columnsOf(VALUE_TAGS),
    ...Object.fromEntries(INCIDENT_TAGS.flatMap((tag) => Object.entries(columnsOf(tag.fields, tag.name)))),
    flid: text('flid').primaryKey(),
    maid: text('maid'),
    spelling: json('spelling'),
    declared: json('declared'),
    version: integer('version').notNull(),
    operatingDay: date('operating_day'),
    provisional: boolean('provisional').notNull(),
    removedReason: text('removed_reason').$type<RemovedReason>(),
    updatedAt: instant('updated_at').notNull(),
    /** Null for a flight that was stored before this column was. */
    createdAt: instant('created_at'),
    /** The number of the profile under which it was first stored. */
    firstProfile: integer('first_profile').notNull().default(0),
  },
  (table) => [
    index('flight_schd_live').on(sql`sodt`).where(sql`${table.removedReason} is null`),
    index('flight_schd_live_codeshares').on(LIVE_MAID).where(sql`${LIVE_MAID} is not null`),
    index('flight_schd_removed').on(table.updatedAt, table.createdAt).where(sql`${table.removedReason} is not null`),
    index('flight_schd_by_number').on(NUMBER_KEY, sql`sodt`),
  ],
);

/** `list` is the tag, since two lists share the route table. `position` is the item's place in the sorted list. */
function listTable(name: string): PgTable {
  const tag = LIST_TAGS.find((each) => each.table === name);
  if (!tag) throw new Error(`no list is kept in ${name}`);

  const groups = (tag.repeated ?? []).map((group) => group.name.toLowerCase());

  return pgTable(
    name,
    {
      flid: text('flid')
        .notNull()
        .references(() => flightSchd.flid, { onDelete: 'cascade' }),
      list: text('list').notNull(),
      position: integer('position').notNull(),
      ...columnsOf(tag.fields),
      ...Object.fromEntries(groups.map((group) => [group, json(group)])),
      spelling: json('spelling'),
      declared: json('declared'),
    },
    (table) => [primaryKey({ columns: [table.flid, table.list, table.position] })],
  );
}

// drizzle-kit finds only the tables that are exported one by one.
export const flightGate = listTable('flight_gate');
export const flightStand = listTable('flight_stand');
export const flightCounter = listTable('flight_counter');
export const flightCarousel = listTable('flight_carousel');
export const flightChute = listTable('flight_chute');
export const flightChock = listTable('flight_chock');
export const flightAirbridge = listTable('flight_airbridge');
export const flightRoutePoint = listTable('flight_route_point');
export const flightDelay = listTable('flight_delay');
export const flightService = listTable('flight_service');
export const flightVip = listTable('flight_vip');
export const flightDoor = listTable('flight_door');
export const flightTractor = listTable('flight_tractor');
export const flightPush = listTable('flight_push');

/** Which flights each message named, and what it changed. `json` and not `jsonb`, since the order of keys matters. */
export const flightTrail = pgTable(
  'flight_trail',
  {
    seq: big('seq').notNull(),
    flid: text('flid').notNull(),
    changes: json('changes').$type<Changes>(),
    version: integer('version'),
    spared: boolean('spared'),
    /** When the changes took effect. For a replay or a held removal, that is later than the message's first run. */
    changedAt: instant('changed_at').notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.seq, table.flid] }),
    index('flight_trail_by_flight').on(table.flid, table.seq),
  ],
);

export const flightTombstone = pgTable('flight_tombstone', {
  flid: text('flid').primaryKey(),
  version: integer('version').notNull(),
  operatingDay: date('operating_day'),
  scheduledDay: date('scheduled_day'),
  vocabulary: text('vocabulary').notNull().default('first'),
  firstProfile: integer('first_profile').notNull().default(0),
  digests: json('digests').$type<Record<string, string>>(),
  outlasting: json('outlasting').$type<Content>(),
  fingerprint: text('fingerprint'),
  seq: big('seq').notNull(),
  removedReason: text('removed_reason').$type<RemovedReason>(),
});

/** The tags and fields that some release, with some profile, could read. */
export const tagVocabulary = pgTable('tag_vocabulary', {
  id: text('id').primaryKey(),
  paths: text('paths').array().notNull(),
});

/** A flight whose history document may exist while the flight is still here. */
export const archiveClaim = pgTable('archive_claim', {
  documentId: text('document_id').primaryKey(),
  flid: text('flid').notNull(),
  version: integer('version').notNull(),
  tries: integer('tries').notNull().default(1),
});

export const schdSnapLog = pgTable('schd_snap_log', {
  seq: big('seq').primaryKey(),
  flights: integer('flights').notNull(),
  created: integer('created').notNull(),
  changed: integer('changed').notNull(),
  removed: integer('removed').notNull(),
  /** Set for a snapshot that was held: the only flights that it removes. */
  removesOnly: text('removes_only').array(),
  /** Set until its hold is confirmed or discarded. A hold is open only if this is the latest snapshot. */
  holdSince: big('hold_since'),
  /** It answered someone else's request, so it removed nothing and does not count as the latest snapshot. */
  isPartial: boolean('is_partial').notNull().default(false),
  appliedAt: instant('applied_at').notNull().defaultNow(),
});
