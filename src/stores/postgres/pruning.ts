/** Deletes what has outlived its retention, one small batch to a call. */
import { type SQL, sql } from 'drizzle-orm';
import { type Db, milliseconds, rowOf } from './connection.js';
import { IS_WAITING } from './events.js';
import { CURRENT_GENERATION } from './mailbox-cursor.js';

const BATCH_SIZE = 1000;

export interface Pruned {
  deleted: number;
  /** Where the next batch starts. Null when there is no more to do. */
  next: number | null;
}

const before = (retentionMs: number): SQL => sql`now() - ${milliseconds(retentionMs)}`;

/**
 * Stops short of any pending message or awaited replay, and of the window in which a late row may still appear: each
 * may need the messages after it in order to take its place.
 */
export function pruneMessages(tx: Db, retentionMs: number, afterSeq: number): Promise<Pruned> {
  return rowOf(
    tx,
    sql`
      with page as (
        select seq, finished_at < ${before(retentionMs)} as is_old,
               written_back_at is not null and (state <> 'dead' or dismissed) as is_settled
        from proc_state
        where seq > ${afterSeq}
          and seq <= (select base + floor from mailbox_cursor where generation = ${CURRENT_GENERATION})
          and seq < (select coalesce(min(seq), 9223372036854775807) from proc_state where state = 'pending')
          and seq < (select coalesce(min(seq), 9223372036854775807) from proc_state where replay_asked)
        order by seq limit ${BATCH_SIZE}
      ), gone as (
        delete from proc_state
        where seq = any(array(
          select seq from page where is_old and is_settled except select seq from msg_event where ${IS_WAITING}))
          and state <> 'pending'
        returning seq
      ),
      texts as (delete from proc_text where seq = any(array(select seq from gone))),
      trail as (delete from flight_trail where seq = any(array(select seq from gone))),
      mark as (
        update mailbox_cursor set pruned_seq = greatest(pruned_seq, (select max(seq) from gone))
        where generation = ${CURRENT_GENERATION} and exists (select from gone)
      )
      select (select count(*) from gone) as deleted, (select max(seq) from page having bool_or(is_old)) as next`,
  );
}

export function pruneEvents(db: Db, retentionMs: number, afterId: number): Promise<Pruned> {
  return rowOf(
    db,
    sql`
      with page as (
        select id, created_at < ${before(retentionMs)} as is_old, not ${IS_WAITING} as is_over
        from msg_event where id > ${afterId} order by id limit ${BATCH_SIZE}
      ), gone as (
        delete from msg_event where id = any(array(select id from page where is_old and is_over)) returning id
      )
      select (select count(*) from gone) as deleted, (select max(id) from page having bool_or(is_old)) as next`,
  );
}

/** For each small table, which rows may go once they are older than the limit. */
export const LOG_TABLES: Readonly<Record<string, (limit: SQL) => SQL>> = {
  req_track: (limit) => sql`updated_at < ${limit} and not in_flight and state <> 'queued'`,
  // A late message needs the verdicts of the snapshots after it.
  schd_snap_log: (limit) =>
    sql`applied_at < ${limit} and seq < (select max(seq) from schd_snap_log)
        and not exists (select from proc_state p where p.seq = schd_snap_log.seq)`,
  alert: (limit) => sql`resolved_at < ${limit} and recovery_sent`,
  unmapped_field: (limit) => sql`last_seen_at < ${limit}`,
  operator_action: (limit) => sql`at < ${limit}`,
  own_post: (limit) => sql`unread <= 0 or posted_at < ${limit}`,
  throughput: (limit) => sql`at < greatest(${limit}, now() - interval '1 hour')`,
};

export async function pruneLog(db: Db, table: string, retentionMs: number): Promise<Pruned> {
  const name = sql.identifier(table);
  const { rowCount } = await db.execute(sql`
    delete from ${name}
    where ctid = any(array(select ctid from ${name}
                           where ${LOG_TABLES[table]?.(before(retentionMs))} limit ${BATCH_SIZE}))`);

  return { deleted: rowCount ?? 0, next: rowCount === BATCH_SIZE ? 0 : null };
}
