/** The site, our place in the mailbox, the ledger, the leases and the change log. */

import { sql } from 'drizzle-orm';
import { boolean, index, integer, json, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { LedgerEntry, MessageState } from '../../../rules/message.js';
import type { Phase } from '../../../rules/phase.js';
import { big, bytea, instant, wordsBeside } from './columns.js';

/** It has one row. */
export const site = pgTable('site', {
  /** Redis keeps a copy, which tells whose namespace it is. */
  id: uuid('id').primaryKey().defaultRandom(),
  /** Null until a process has started on the database. */
  namespace: text('namespace'),
  isShadow: boolean('is_shadow').notNull().default(false),
  /** Rows up to here were read by a shadow, which did not mark them. */
  lastShadowSeq: big('last_shadow_seq').notNull().default(0),
  lastComparedAt: instant('last_compared_at'),

  /** Only `changePhase` writes these two. */
  phase: text('phase').$type<Phase>().notNull().default('new'),
  swapLacks: text('swap_lacks').array(),

  /** Until the swap, every new version is above this, since displays may hold versions that this database has lost. */
  versionFloor: integer('version_floor').notNull().default(0),
  /** Until the swap: the flights that displays may hold from us. Null if we have never published in this namespace. */
  publishedBefore: text('published_before').array(),
});

/** How far we have read. Each reset of the mailbox adds a row, and the last is the current one. */
export const mailboxCursor = pgTable('mailbox_cursor', {
  generation: integer('generation').primaryKey(),
  /** A message's `seq` is its mailbox id plus this, so the order goes on across a reset. */
  base: big('base').notNull().default(0),
  /** The highest id that the poll has passed. */
  head: big('head').notNull().default(0),
  /** Rows that commit late are looked for above this id. It is where the head was one to two windows ago. */
  floor: big('floor').notNull().default(0),
  nextFloor: big('next_floor').notNull().default(0),
  floorMovedAt: instant('floor_moved_at').notNull().defaultNow(),
  /** Up to this id, the ledger may lack a row because we began later or have pruned it. So such a row is not late. */
  horizon: big('horizon'),
  /** Below this id, only unmarked rows are read. Null until the first start has chosen it. */
  startId: big('start_id'),
  isPaused: boolean('is_paused').notNull().default(false),
  /** After a reset, we may have marked rows up to this id ourselves, so their marks are no sign of another reader. */
  rereadThrough: big('reread_through').notNull().default(0),
  prunedSeq: big('pruned_seq').notNull().default(0),
  /** When we last read a row that the AODB sent. */
  lastRowAt: instant('last_row_at').notNull().defaultNow(),
  /** Redis has shown everything that reached the mailbox by this time. Null until that has been checked once. */
  asOf: instant('as_of'),
});

/** Messages that we put into the mailbox ourselves. Reading one back is no sign that the AODB is alive. */
export const ownPost = pgTable('own_post', {
  checksum: big('checksum').primaryKey(),
  unread: integer('unread').notNull(),
  postedAt: instant('posted_at').notNull().defaultNow(),
});

export const procState = pgTable(
  'proc_state',
  {
    seq: big('seq').primaryKey(),
    mailboxId: big('mailbox_id').notNull(),
    /** Of the text, computed by the mailbox server. It tells a repeat from a reused id. */
    digest: text('digest').notNull(),
    bytes: integer('bytes').notNull(),
    /** It was too large, and `proc_text` has only its start. */
    truncated: boolean('truncated').notNull(),
    /** It was found below the head. */
    late: boolean('late').notNull(),
    /** It was marked as processed before we read it. */
    wasMarked: boolean('was_marked').notNull().default(false),
    /** We put it into the mailbox ourselves. */
    isOwn: boolean('is_own').notNull().default(false),
    askedBy: text('asked_by').$type<LedgerEntry['askedBy']>(),
    type: text('type').notNull(),
    subtype: text('subtype').notNull(),
    /** For searching, since the flight itself may be unknown or archived. */
    flightNumber: text('flight_number'),
    /** Null for a barrier. */
    lane: text('lane'),
    state: text('state').$type<MessageState>().notNull().default('pending'),
    code: text('code'),
    detail: text('detail'),
    detailWords: wordsBeside('detail'),
    replays: integer('replays').notNull().default(0),
    /** An operator has asked for a replay, which waits its turn behind other replays. */
    replayAsked: boolean('replay_asked').notNull().default(false),
    /** On a pending message, this asks the worker to give it up. */
    dismissed: boolean('dismissed').notNull().default(false),
    /** It has had an outcome. On a pending message, that marks a replay. */
    hasRun: boolean('has_run').notNull().default(false),
    /** The number of the profile under which it last ran and was not dead. */
    profile: integer('profile').notNull().default(0),
    /** By the mailbox's clock. All other times are by ours. */
    receivedAt: instant('received_at'),
    /** When it reached the mailbox. A replay leaves it as it is. */
    arrivedAt: instant('arrived_at').notNull().defaultNow(),
    /** When it began to wait: on reaching the mailbox, or on its last replay. */
    waitingSince: instant('waiting_since').notNull(),
    finishedAt: instant('finished_at'),
    writtenBackAt: instant('written_back_at'),
  },
  (table) => [
    index('proc_state_pending').on(table.seq).where(sql`${table.state} = 'pending'`),
    index('proc_state_barriers').on(table.seq).where(sql`${table.state} = 'pending' and ${table.lane} is null`),
    index('proc_state_replay_asked').on(table.seq).where(sql`${table.replayAsked}`),
    index('proc_state_not_applied')
      .on(table.state, table.seq)
      .where(sql`${table.state} in ('dead', 'skipped', 'unchanged')`),
    index('proc_state_by_lane').on(table.lane),

    // Nearly every message is a FLOP, so leaving those out makes this one free to keep.
    index('proc_state_by_type').on(table.type, table.seq).where(sql`${table.type} <> 'FLOP'`),
    index('proc_state_by_subtype').on(table.subtype, table.seq),
    index('proc_state_by_arrival').on(table.arrivedAt, table.seq),

    // People type a number without its airline, so it is looked up from its end.
    index('proc_state_by_number')
      .on(sql`reverse(${table.flightNumber}) text_pattern_ops`)
      .where(sql`${table.flightNumber} is not null`),
  ],
);

/** Apart from `proc_state`, so that a change of state does not copy the text. `bytea`, because `text` refuses NUL. */
export const procText = pgTable('proc_text', {
  seq: big('seq').primaryKey(),
  raw: bytea('raw').notNull(),
  encoding: text('encoding').notNull().default('utf-8'),
  /** For a barrier, which has no lane to be found by: every `FLID` and flight number in it. */
  mentions: text('mentions').array(),
});

/** A group that a worker took up. A commit deletes the row, so one that stays is a failure or a crash. */
export const procAttempt = pgTable('proc_attempt', {
  id: uuid('id').primaryKey(),
  seqs: big('seqs').array().notNull(),
  error: text('error'),
  errorWords: wordsBeside('error'),
  /** The time limit that it ran into, if that is how it failed. */
  timedOutMs: integer('timed_out_ms'),
  /** When another worker first found it with no error. If an outage cut it short, its own worker soon deletes it. */
  firstSeenAt: instant('questioned_at'),
  startedAt: instant('started_at').notNull().defaultNow(),
});

/** Leases: the poller's and the monitor's leadership, one for each repeatable job, and each role's sign of life. */
export const pipelineLock = pgTable('pipeline_lock', {
  name: text('name').primaryKey(),
  holder: uuid('holder').notNull(),
  heldUntil: instant('held_until').notNull(),
  /** When the holder's work last ran to its end. */
  finishedAt: instant('finished_at').notNull().defaultNow(),
  /** How many holders have begun the work since then. */
  tries: integer('tries').notNull().default(1),
});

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
