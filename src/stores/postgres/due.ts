/** The work that follows a commit: the projection, then the write-back and the `schd` batch. */
import { sql } from 'drizzle-orm';
import { bigints, type Db, hasAged, rowOf, rowsOf, texts } from './connection.js';
import { projectionDue, schdDue } from './schema/pipeline.js';

/** Every commit below this one shows in Redis, so its messages are complete. */
export const FIRST_UNPROJECTED = sql`(select coalesce(min(commit_id), 9223372036854775807) from projection_due)`;

export interface Due {
  commitId: number;
  flids: string[];
}

/** Gives the transaction its commit id, and notes the flights that Redis and `schd` will have to show. */
export async function openCommit(tx: Db, flids: readonly string[], firstSeq = 0): Promise<number> {
  const { id } = await rowOf<{ id: number }>(
    tx,
    sql`with due as (
               insert into projection_due (flids, first_seq) values (${texts(flids)}, ${firstSeq}) returning commit_id, flids),
             batch as (insert into schd_due (commit_id, flids) select commit_id, flids from due where flids <> '{}')
        select commit_id as id from due`,
  );
  return id;
}

export function unprojected(db: Db, olderThanMs: number): Promise<Due[]> {
  const old = hasAged(sql`${projectionDue.createdAt}`, olderThanMs);

  return db.select().from(projectionDue).where(old).orderBy(projectionDue.commitId).limit(500);
}

const CURRENT_EPOCH = sql`(select holder::text from pipeline_lock where name = 'projection')`;

/** The epoch of the latest rebuild. A hash with any other is on a server that is no longer the primary, or is old. */
export async function currentEpoch(db: Db): Promise<string | null> {
  return (await rowOf<{ epoch: string | null }>(db, sql`select ${CURRENT_EPOCH} as epoch`)).epoch;
}

export async function beginEpoch(db: Db, epoch: string): Promise<void> {
  await db.execute(sql`
    insert into pipeline_lock (name, holder, expires_at) values ('projection', ${epoch}, now())
    on conflict (name) do update set holder = excluded.holder, finished_at = now()`);
}

/**
 * Does nothing if a later rebuild has begun: in a failover, the old primary takes writes for a while that nobody will
 * read. It does not wait for the disk: if it is lost, the projection is only written again.
 */
export async function markProjected(db: Db, epoch: string, commitIds: readonly number[]): Promise<boolean> {
  const { isCurrent } = await rowOf<{ isCurrent: boolean }>(
    db,
    sql`with fence as (select ${CURRENT_EPOCH} is not distinct from ${epoch} as is_current),
             done as (delete from projection_due using fence, set_config('synchronous_commit', 'off', true)
                      where is_current and commit_id = any(${bigints(commitIds)}))
        select is_current as "isCurrent" from fence`,
  );
  return isCurrent;
}

/** The first message that Redis does not show yet, if there is one. A replay has been shown once, and does not count. */
export async function firstUnshownSeq(db: Db): Promise<number | null> {
  // Adding zero keeps the planner from walking the whole primary key in search of a minimum.
  const { seq } = await rowOf<{ seq: number | null }>(
    db,
    sql`select least((select min(seq + 0) from proc_state where state = 'pending' and commit_id is null),
                     (select min(first_seq) from projection_due)) as seq`,
  );
  return seq;
}

export function dueOnSchd(db: Db, afterCommitId: number, limit: number): Promise<Due[]> {
  const ready = sql`${schdDue.commitId} > ${afterCommitId} and ${schdDue.commitId} < ${FIRST_UNPROJECTED}`;

  return db.select().from(schdDue).where(ready).orderBy(schdDue.commitId).limit(limit);
}

/** The flights that the broker refused stay due, in the oldest of the rows. */
export async function markSentOnSchd(db: Db, commitIds: readonly number[], refused: readonly string[]): Promise<void> {
  const kept = refused.length > 0 ? commitIds.slice(0, 1) : [];

  await db.execute(sql`
    with kept as (update schd_due set flids = ${texts(refused)} where commit_id = any(${bigints(kept)}))
    delete from schd_due where commit_id = any(${bigints(commitIds.slice(kept.length))})`);
}

export interface Unmarked {
  seq: number;
  mailboxId: number;
  digest: string;
}

/** Complete messages whose mailbox rows are still to be marked. */
export function unmarked(db: Db, afterSeq: number, limit: number): Promise<Unmarked[]> {
  return rowsOf(
    db,
    sql`select seq, mailbox_id as "mailboxId", digest from proc_state
        where state <> 'pending' and written_back_at is null and seq > ${afterSeq} and commit_id < ${FIRST_UNPROJECTED}
        order by seq limit ${limit}`,
  );
}

/** It does not wait for the disk: if it is lost, the write-back is only tried again. */
export async function markWrittenBack(db: Db, seqs: readonly number[]): Promise<void> {
  await db.execute(sql`
    update proc_state set written_back_at = now() from set_config('synchronous_commit', 'off', true)
    where seq = any(${bigints(seqs)})`);
}

/** For rows that were seen unprocessed after we had written them back. */
export async function writeBackAgain(db: Db, seqs: readonly number[], seenMsAgo: number): Promise<number> {
  const { rowCount } = await db.execute(sql`
    update proc_state set written_back_at = null
    where seq = any(${bigints(seqs)}) and ${hasAged(sql`written_back_at`, seenMsAgo)}`);

  return rowCount ?? 0;
}
