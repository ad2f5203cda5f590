/** Failed attempts. A worker notes a group before it starts on it, so even a crash leaves a count behind. */
import { eq, inArray, type SQL, sql } from 'drizzle-orm';
import type { Words } from '../../texts/words.js';
import { bigints, type Db } from './connection.js';
import { procAttempt } from './schema/pipeline.js';

export type Attempt = typeof procAttempt.$inferSelect;

/** Read under the messages' locks, these are all attempts that ended without a commit. */
export function attemptsOn(tx: Db, seqs: readonly number[]): Promise<Attempt[]> {
  return tx
    .select()
    .from(procAttempt)
    .where(sql`${procAttempt.seqs} && ${bigints(seqs)}`)
    .orderBy(procAttempt.startedAt);
}

/** Call it outside the group's transaction. It need only outlive the worker, so it does not wait for the disk. */
export async function noteAttempt(db: Db, id: string, seqs: readonly number[]): Promise<void> {
  await db.execute(sql`
    insert into proc_attempt (id, seqs)
    select ${id}, ${bigints(seqs)} from set_config('synchronous_commit', 'off', true)`);
}

export async function recordAttemptFailure(db: Db, id: string, error: Words, timedOutMs: number | null): Promise<void> {
  await db
    .update(procAttempt)
    .set({ error: error.english, errorWords: error.stored, timedOutMs })
    .where(eq(procAttempt.id, id));
}

export async function markFirstSeen(tx: Db, ids: readonly string[]): Promise<void> {
  await tx.update(procAttempt).set({ firstSeenAt: sql`now()` }).where(inArray(procAttempt.id, ids));
}

/** The name under which an attempt's transaction shows in `pg_stat_activity`. */
export const attemptName = (id: string): string => `msgexchange ${id}`;

/** Cuts short the statement of any attempt that is under way on these messages. */
export async function cancelAttempts(db: Db, seqs: readonly number[]): Promise<void> {
  await db.execute(sql`
    select pg_cancel_backend(pid) from pg_stat_activity
    where application_name in (select ${attemptName('')} || id from proc_attempt where seqs && ${bigints(seqs)})`);
}

export function attemptRemoval(id: string): SQL {
  return sql`delete from proc_attempt where id = ${id}`;
}

export async function dropFinishedAttempts(db: Db): Promise<void> {
  await db.execute(sql`
    delete from proc_attempt a where started_at < now() - interval '1 minute'
    and not exists (select from proc_state where seq = any(a.seqs) and state = 'pending')`);
}
