/** The poller's place in the mailbox, and the recording of new rows. */

import { crc32 } from 'node:zlib';
import { desc, sql } from 'drizzle-orm';
import type { LedgerEntry } from '../../rules/message.js';
import type { IdChecksum, IdRange, RowIdentity } from '../mailbox.js';
import { asJson, bigints, type Db, rowOf, rowsOf } from './connection.js';
import { mailboxCursor } from './schema/pipeline.js';

export type MailboxCursor = typeof mailboxCursor.$inferSelect;

export const CURRENT_GENERATION = sql`(select max(generation) from mailbox_cursor)`;

export async function loadMailboxCursor(db: Db): Promise<MailboxCursor> {
  const [cursor] = await db.select().from(mailboxCursor).orderBy(desc(mailboxCursor.generation)).limit(1);
  if (!cursor) throw new Error('MAILBOX_CURSOR is empty: the database was not made by `msgexchange migrate`');

  return cursor;
}

export type NewEntry = Omit<
  LedgerEntry,
  'waitingSince' | 'replays' | 'dismissed' | 'isReplay' | 'isAppliedSnapshot' | 'profileNumber'
> & {
  flightNumber: string | null;
  mentions?: string[];
  /** How long it had been in the mailbox when we read it. */
  waitedMs: number;
  /** When someone else marked it, by the mailbox's clock. */
  markedAt: number | null;
};

export type CursorMove = Pick<MailboxCursor, 'head' | 'horizon' | 'floor'>;

/**
 * Records rows and moves the head, in one statement. Known rows are left alone and the head never goes back, so a
 * poller that lost its lease without noticing does no harm. Returns false, having written nothing, after a reset or
 * a pause, or if PostgreSQL has fallen back to before `from`.
 */
export async function recordEntries(
  db: Db,
  from: MailboxCursor,
  to: CursorMove,
  entries: readonly NewEntry[],
): Promise<boolean> {
  let offset = 1;
  const rows = entries.map(({ raw, ...entry }) => {
    offset += raw.length;
    return { start: offset - raw.length, length: raw.length, checksum: crc32(raw), ...entry };
  });

  const moved = await rowsOf(
    db,
    sql`
      with mailbox_row as (
        select * from json_to_recordset(${asJson(rows)}) as e(
          seq bigint, "mailboxId" bigint, digest text, bytes int, truncated boolean, type text, subtype text, lane text,
          "flightNumber" text, "receivedAt" float8, "waitedMs" float8, start int, length int, encoding text,
          checksum bigint, "wasMarked" boolean, "markedAt" float8, "askedBy" text, mentions text[])
      ), own as (
        update own_post p set unread = greatest(0, unread - (select count(*) from mailbox_row r where r.checksum = p.checksum))
        where unread > 0 and checksum in (select checksum from mailbox_row)
        returning checksum
      ), moved as (
        update mailbox_cursor
        set head = greatest(head, ${to.head}), horizon = greatest(horizon, ${to.horizon}),
            floor = greatest(floor, ${to.floor}), next_floor = greatest(next_floor, ${to.floor}),
            last_row_at = case when exists (select checksum from mailbox_row except select checksum from own)
                               then now() else last_row_at end
        where generation = ${from.generation} and generation = ${CURRENT_GENERATION} and not is_paused and head >= ${from.head}
        returning 1
      ), entry as (
        select mailbox_row.*, now() - "waitedMs" * interval '1 millisecond' as arrived_at from moved, mailbox_row
      ), state as (
        insert into proc_state (seq, mailbox_id, digest, bytes, truncated, late, type, subtype, lane,
                                flight_number, received_at, waiting_since, was_marked, written_back_at, asked_by,
                                arrived_at, is_own)
        select seq, "mailboxId", digest, bytes, truncated, "mailboxId" <= ${from.head}, type, subtype, lane,
               "flightNumber", to_timestamp("receivedAt" / 1000),
               arrived_at, "wasMarked", to_timestamp("markedAt" / 1000), "askedBy",
               arrived_at, checksum in (select checksum from own)
        from entry on conflict do nothing
      ), body as (
        insert into proc_text (seq, encoding, mentions, raw)
        select seq, encoding, mentions, substring(${Buffer.concat(entries.map((entry) => entry.raw))}::bytea from start for length)
        from entry on conflict do nothing
      )
      select 1 from moved`,
  );
  return moved.length > 0;
}

/** The floor moves to where the head was at its last move. It does nothing if another poller has just done that. */
export async function advanceFloor(db: Db, from: MailboxCursor): Promise<void> {
  await db.execute(sql`
    update mailbox_cursor set floor = next_floor, next_floor = head, floor_moved_at = now()
    where generation = ${from.generation} and floor_moved_at = ${from.floorMovedAt}`);
}

export async function saveStartId(db: Db, startId: number): Promise<void> {
  await db.execute(sql`update mailbox_cursor set start_id = ${startId} where start_id is null`);
}

/** Once this has committed, `recordEntries` records nothing. */
export async function setPaused(db: Db, isPaused: boolean): Promise<void> {
  await db.execute(sql`update mailbox_cursor set is_paused = ${isPaused} where generation = ${CURRENT_GENERATION}`);
}

export async function noteOwnPosts(db: Db, checksums: readonly number[]): Promise<void> {
  await db.execute(sql`
    insert into own_post (checksum, unread)
    select checksum, count(*) from unnest(${bigints(checksums)}) as checksum group by checksum order by checksum
    on conflict (checksum) do update set unread = own_post.unread + excluded.unread, posted_at = now()`);
}

/** It does not wait for the disk: if it is lost, the older time is still true. */
export async function saveAsOf(db: Db, asOf: number): Promise<void> {
  await db.execute(sql`
    update mailbox_cursor set as_of = ${new Date(asOf)} from set_config('synchronous_commit', 'off', true)
    where generation = ${CURRENT_GENERATION}`);
}

export interface KnownRow {
  seq: number;
  digest: string;
  late: boolean;
  isWrittenBack: boolean;
}

/** By mailbox id. */
export async function knownRows(db: Db, { base }: MailboxCursor, ids: number[]): Promise<Map<number, KnownRow>> {
  if (ids.length === 0) return new Map();

  const rows = await rowsOf<KnownRow>(
    db,
    sql`select seq, digest, late, written_back_at is not null as "isWrittenBack"
        from proc_state where seq = any(${bigints(ids.map((id) => base + id))})`,
  );
  return new Map(rows.map((row) => [row.seq - base, row]));
}

export function ledgerChecksum(db: Db, { base }: MailboxCursor, { first, last }: IdRange): Promise<IdChecksum> {
  return rowOf(
    db,
    sql`select count(*), coalesce(sum(seq - ${base + first}), 0)::bigint as sum
        from proc_state where seq between ${base + first} and ${base + last}`,
  );
}

/** The last rows that the ledger has from the mailbox's present life. */
export function lastKnownRows(db: Db, { base }: MailboxCursor): Promise<RowIdentity[]> {
  return rowsOf(
    db,
    sql`select mailbox_id as "mailboxId", digest from proc_state where seq > ${base} order by seq desc limit 20`,
  );
}

/** The ids of the rows from `seq` on that we have not written back. */
export async function idsNotWrittenBack(
  db: Db,
  { base, rereadThrough }: MailboxCursor,
  seq: number,
): Promise<number[]> {
  const rows = await rowsOf<{ id: number }>(
    db,
    sql`select mailbox_id as id from proc_state
        where seq >= ${seq} and seq > ${base + rereadThrough} and (written_back_at is null or was_marked)
        order by seq limit 5000`,
  );
  return rows.map(({ id }) => id);
}

/** Starts reading the mailbox afresh from `firstId`, after everything that the ledger holds. */
export async function startGeneration(tx: Db, firstId: number, lastId: number): Promise<void> {
  await tx.execute(sql`select from mailbox_cursor for update`);
  const { generation, base, head, prunedSeq, asOf, isPaused } = await loadMailboxCursor(tx);
  const before = firstId - 1;

  await tx.insert(mailboxCursor).values({
    generation: generation + 1,
    base: base + head,
    head: before,
    floor: before,
    nextFloor: before,
    rereadThrough: lastId,
    prunedSeq,
    asOf,
    isPaused,
    startId: 0,
  });
}
