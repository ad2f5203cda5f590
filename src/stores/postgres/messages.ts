/** The ledger as operators use it: look-up, replay and dismissal. */
import { eq, sql } from 'drizzle-orm';
import type { MessageState } from '../../rules/message.js';
import { decodeLoosely, UTF8 } from '../../sis/encoding.js';
import { bigints, type Db, rowsOf, texts } from './connection.js';
import { JOB_COLUMNS, type MessageJob } from './ledger.js';
import { waitUntilBarriersCanRun } from './locks.js';
import { type LedgerRow, searchMessages } from './message-search.js';
import { procText } from './schema/pipeline.js';

export async function findMessage(db: Db, id: number, seq: number | undefined): Promise<LedgerRow | undefined> {
  return (await searchMessages(db, { id }, 100)).find((row) => seq === undefined || row.seq === seq);
}

export async function xmlOf(db: Db, seq: number): Promise<string> {
  const [row] = await db.select().from(procText).where(eq(procText.seq, seq));

  return row ? decodeLoosely(row.raw, row.encoding) : '';
}

/**
 * Makes dead and skipped messages pending again, and forgets their failed attempts. With `job` as `same`, each keeps
 * its job id, because its old job is being retried; a dismissed message is then left alone. Bytes that could not be
 * read are tried in `encoding`, since the setting may have been corrected.
 */
export async function reopenMessages(
  db: Db,
  seqs: readonly number[],
  job: 'fresh' | 'same',
  encoding: string = UTF8,
): Promise<MessageJob[]> {
  await waitUntilBarriersCanRun(db, seqs);

  return rowsOf(
    db,
    sql`with reopened as (
          update proc_state
          set state = 'pending', code = null, detail = null, detail_words = null, dismissed = false, finished_at = null,
              waiting_since = now(), replay_asked = false, replays = replays + ${Number(job === 'fresh')}
          where seq = any(${bigints(seqs)}) and state in ('dead', 'skipped') and not (dismissed and ${job === 'same'})
          returning ${JOB_COLUMNS}
        ), recoded as (
          update proc_text set encoding = ${encoding}
          where seq = any(array(select seq from proc_state where seq = any(${bigints(seqs)}) and code = 'BAD_ENCODING'))
        ), forgotten as (
          delete from proc_attempt where seqs && array(select seq from reopened)
        )
        select * from reopened order by seq`,
  );
}

export function askForReplay(db: Db, seqs: readonly number[]): Promise<MessageJob[]> {
  return rowsOf(
    db,
    sql`update proc_state set replay_asked = true where seq = any(${bigints(seqs)}) and state in ('dead', 'skipped')
        returning ${JOB_COLUMNS}`,
  );
}

/** The oldest replays that operators asked for, while they and the replays under way stay within the limits. */
export async function nextReplays(db: Db, limits: { count: number; bytes: number }): Promise<number[]> {
  const rows = await rowsOf<{ seq: number }>(
    db,
    sql`with asked as (select seq, bytes from proc_state where replay_asked order by seq limit ${limits.count}),
             running as (select count(*), coalesce(sum(bytes), 0) as bytes from proc_state
                         where state = 'pending' and has_run and exists (select from asked))
        select seq
        from running, (select seq, count(*) over before as count, coalesce(sum(bytes) over before, 0) as bytes from asked
                       window before as (order by seq rows between unbounded preceding and 1 preceding)) as ahead
        where running.count + ahead.count < ${limits.count} and running.bytes + ahead.bytes < ${limits.bytes}`,
  );
  return rows.map((row) => row.seq);
}

/** Marks dead letters as dealt with. A pending message is made dead by the next worker that takes it up. */
export function dismissMessages(
  db: Db,
  seqs: readonly number[],
  states: readonly MessageState[],
): Promise<(MessageJob & { state: MessageState })[]> {
  return rowsOf(
    db,
    sql`update proc_state set dismissed = true, replay_asked = false
        where seq = any(${bigints(seqs)}) and state = any(${texts(states)}) and not dismissed
        returning ${JOB_COLUMNS}, state`,
  );
}
