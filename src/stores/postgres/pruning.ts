/** Deletes what has outlived its retention, one small batch to a call. */

import { type SQL, sql } from 'drizzle-orm';
import type { SettingName } from '../../config.js';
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
 * A message that runs late must run the messages after it again. So nothing is deleted from the first pending message
 * or awaited replay on, nor where a late row may still appear. Nor is anything that an output has yet to deliver.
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

export interface PruneRule {
  table: string;
  retention: Extract<SettingName, `${string}_RETENTION_MS`>;
  /** Which rows may go, given the time before which they count as old. */
  mayGo(limit: SQL): SQL;
}

export const EXCHANGE_PRUNES: readonly PruneRule[] = [
  {
    table: 'change_log',
    retention: 'MESSAGE_RETENTION_MS',
    // An entry goes as soon as every output has it. Large entries are slow to delete, so a batch is a short stretch.
    mayGo: () => sql`position <= least(${SLOWEST_POSITION}, (select min(position) + 99 from change_log))`,
  },
  { table: 'msg_event', retention: 'MESSAGE_RETENTION_MS', mayGo: (limit) => sql`overtaken_at < ${limit}` },
  { table: 'msg_receipt', retention: 'MESSAGE_RETENTION_MS', mayGo: (limit) => sql`sent_at < ${limit}` },
  {
    table: 'req_track',
    retention: 'LOG_RETENTION_MS',
    mayGo: (limit) => sql`updated_at < ${limit} and not in_flight and state <> 'queued'`,
  },
  {
    table: 'schd_snap_log',
    retention: 'LOG_RETENTION_MS',
    // A late message needs to know what became of the snapshots after it.
    mayGo: (limit) =>
      sql`applied_at < ${limit} and seq <> coalesce(${LAST_SNAPSHOT_SEQ}, 0)
          and not exists (select from proc_state p where p.seq = schd_snap_log.seq)`,
  },
  { table: 'unmapped_field', retention: 'LOG_RETENTION_MS', mayGo: (limit) => sql`last_seen_at < ${limit}` },
  { table: 'operator_action', retention: 'LOG_RETENTION_MS', mayGo: (limit) => sql`at < ${limit}` },
  { table: 'own_post', retention: 'LOG_RETENTION_MS', mayGo: (limit) => sql`unread <= 0 or posted_at < ${limit}` },
  {
    table: 'throughput',
    retention: 'LOG_RETENTION_MS',
    mayGo: (limit) => sql`at < greatest(${limit}, now() - interval '1 hour')`,
  },
];

export async function pruneTable(db: Db, rule: PruneRule, retentionMs: number): Promise<Pruned> {
  const name = sql.identifier(rule.table);
  const { rowCount } = await db.execute(sql`
    delete from ${name}
    where ctid = any(array(select ctid from ${name} where ${rule.mayGo(before(retentionMs))} limit ${BATCH_SIZE}))`);

  return { deleted: rowCount ?? 0, next: rowCount ? 0 : null };
}
