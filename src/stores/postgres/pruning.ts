/** Deletes what has outlived its retention, one small batch to a call. */

import { type SQL, sql } from 'drizzle-orm';
import { SLOWEST_POSITION } from './change-log.js';
import { type Db, milliseconds, rowOf } from './connection.js';
import { CURRENT_GENERATION } from './mailbox-cursor.js';
import { IS_WAITING } from './set-aside.js';
import { LAST_SNAPSHOT_SEQ } from './snapshots.js';

const BATCH_SIZE = 1000;

export interface Pruned {
  deleted: number;
  /** Where the next batch starts. Null when there is no more to do. */
  next: number | null;
}

const before = (retentionMs: number): SQL => sql`now() - ${milliseconds(retentionMs)}`;

/**
 * Stops short of any pending message or awaited replay, and of the window in which a late row may still appear: each
 * may need the messages after it in order to take its place. It also stops short of what an output has yet to deliver.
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
          and seq < (select coalesce(min(first_seq), 9223372036854775807) from change_log where position > ${SLOWEST_POSITION})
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

export type Retention = 'MESSAGE_RETENTION_MS' | 'SCREEN_RETENTION_MS' | 'LOG_RETENTION_MS';

type Condition = (limit: SQL) => SQL;

/** For each retention and table: which rows may go, given the time before which they count as old. */
export const PRUNED_TABLES: Record<Retention, Record<string, Condition>> = {
  MESSAGE_RETENTION_MS: {
    // An entry goes as soon as every output has it. Large entries are slow to delete, so a batch is a short stretch.
    change_log: () => sql`position <= least(${SLOWEST_POSITION}, (select min(position) + 99 from change_log))`,
    msg_event: (limit) => sql`overtaken_at < ${limit}`,
    msg_receipt: (limit) => sql`sent_at < ${limit}`,
  },
  SCREEN_RETENTION_MS: {
    // A screen keeps its latest command of each type, and the last that it confirmed.
    screen_command: (limit) =>
      sql`content_id in (select id from screen_content where created_at < ${limit})
          and created_at < ${limit} and state not in ('pending', 'sent') and exists (
            select from screen_command n
            where n.device_no = screen_command.device_no and n.type = screen_command.type
              and n.sequence > screen_command.sequence and (n.confirmed_at is not null or screen_command.confirmed_at is null))`,
    screen_content: (limit) =>
      sql`created_at < ${limit} and not exists (select from screen_command where content_id = screen_content.id)`,
    // One that is still there registers again with its next status.
    screen: (limit) => sql`view is null and changed_at < ${limit} and not (has_connected and exists (
            select from screen_command c where c.device_no = screen.device_no and state in ('pending', 'sent')))`,
  },
  LOG_RETENTION_MS: {
    req_track: (limit) => sql`updated_at < ${limit} and not in_flight and state <> 'queued'`,
    // A late message needs the verdicts of the snapshots after it.
    schd_snap_log: (limit) =>
      sql`applied_at < ${limit} and seq <> coalesce(${LAST_SNAPSHOT_SEQ}, 0)
          and not exists (select from proc_state p where p.seq = schd_snap_log.seq)`,
    alert: (limit) => sql`resolved_at < ${limit} and recovery_sent`,
    alert_mute: (limit) => sql`until < ${limit}`,
    unmapped_field: (limit) => sql`last_seen_at < ${limit}`,
    operator_action: (limit) => sql`at < ${limit}`,
    legacy_difference: (limit) => sql`last_seen_at < ${limit}`,
    screen_error: (limit) => sql`last_at < ${limit}`,
    own_post: (limit) => sql`unread <= 0 or posted_at < ${limit}`,
    throughput: (limit) => sql`at < greatest(${limit}, now() - interval '1 hour')`,
  },
};

export async function pruneTable(db: Db, table: string, mayGo: Condition, retentionMs: number): Promise<Pruned> {
  const name = sql.identifier(table);
  const { rowCount } = await db.execute(sql`
    delete from ${name}
    where ctid = any(array(select ctid from ${name} where ${mayGo(before(retentionMs))} limit ${BATCH_SIZE}))`);

  return { deleted: rowCount ?? 0, next: rowCount ? 0 : null };
}
