/** The ledger as workers use it: what is pending, its text, and how it ended. */

import { type SQL, sql } from 'drizzle-orm';
import type { PendingEntry } from '../../rules/lanes.js';
import type { EndedMessage } from '../../rules/log-items.js';
import { bySeq, type Lane, type LedgerEntry, type Outcome } from '../../rules/message.js';
import { restored, type StoredWords } from '../../texts/words.js';
import { asJson, bigints, type Db, epochMs, hasAged, pagesOf, rowOf, rowsOf } from './connection.js';

/** All that a job carries. */
export type MessageJob = Pick<LedgerEntry, 'seq' | 'mailboxId' | 'type' | 'subtype' | 'lane' | 'replays'>;

export const JOB_COLUMNS = sql`seq, mailbox_id as "mailboxId", type, subtype, lane, replays`;

/**
 * It ends with the first barrier, since nothing after that can run yet. Statistics on what is pending are always out of
 * date, so the planner is made to walk the indexes in order, where it can stop early.
 */
export async function oldestPending(db: Db, limit: number): Promise<PendingEntry[]> {
  const results = await db.execute(
    sql.raw(`
      set local enable_seqscan = off; set local enable_bitmapscan = off; set local enable_sort = off;
      with barrier as (select seq from proc_state where state = 'pending' and lane is null order by seq limit 1)
      select seq, lane, bytes from proc_state
      where state = 'pending' and seq <= coalesce((select seq from barrier), 9223372036854775807)
      order by seq limit ${limit}`),
  );
  return (results as unknown as { rows: PendingEntry[] }[]).at(-1)?.rows ?? [];
}

export async function countPending(db: Db, olderThanMs = 0): Promise<number> {
  const { count } = await rowOf<{ count: number }>(
    db,
    sql`select count(*) from proc_state
        where state = 'pending' and ${hasAged(sql`waiting_since`, olderThanMs)}`,
  );
  return count;
}

export function pendingJobs(db: Db, limit: number): Promise<MessageJob[]> {
  return rowsOf(db, sql`select ${JOB_COLUMNS} from proc_state where state = 'pending' order by seq limit ${limit}`);
}

export async function countDeadLetters(db: Db): Promise<number> {
  return (
    await rowOf<{ count: number }>(db, sql`select count(*) from proc_state where state = 'dead' and not dismissed`)
  ).count;
}

export function deadJobs(db: Db, limit: number): Promise<MessageJob[]> {
  return rowsOf(
    db,
    sql`select ${JOB_COLUMNS} from proc_state where state = 'dead' and not dismissed order by seq desc limit ${limit}`,
  );
}

async function loadEntries(db: Db, seqs: readonly number[], condition: SQL): Promise<LedgerEntry[]> {
  const entries: LedgerEntry[] = [];

  for (const page of pagesOf(seqs)) {
    const found = await rowsOf<LedgerEntry>(
      db,
      sql`select ${JOB_COLUMNS}, digest, bytes, truncated, dismissed, raw, encoding,
                 was_marked as "wasMarked", asked_by as "askedBy", has_run as "isReplay", profile as "profileNumber",
                 lane is null and exists (select from schd_snap_log l where l.seq = s.seq offset 0) as "isAppliedSnapshot",
                 ${epochMs(sql`received_at`)} as "receivedAt", ${epochMs(sql`waiting_since`)} as "waitingSince"
          from proc_state s, lateral (select raw, encoding from proc_text t where t.seq = s.seq limit 1) as text
          where seq = any(${bigints(page)}) and ${condition}`,
    );
    entries.push(...found);
  }
  return entries.sort(bySeq);
}

export const entriesOf = (db: Db, seqs: readonly number[]): Promise<LedgerEntry[]> => loadEntries(db, seqs, sql`true`);

export const stillPending = (db: Db, seqs: readonly number[]): Promise<LedgerEntry[]> =>
  loadEntries(db, seqs, sql`state = 'pending'`);

/** How these messages ended, leaving out those still pending. One that the ledger lacks has nothing left to do. */
export async function outcomesOf(db: Db, seqs: readonly number[]): Promise<Map<number, Outcome>> {
  const rows = await rowsOf<
    Omit<Outcome, 'detail'> & { seq: number; detail: string | null; words: StoredWords | null }
  >(
    db,
    sql`select seq, coalesce(state, 'unchanged') as state, code, detail, detail_words as words
        from unnest(${bigints(seqs)}) as seq left join proc_state using (seq) where state is distinct from 'pending'`,
  );
  return new Map(
    rows.map(({ seq, state, code, detail, words }) => [
      seq,
      { state, code, detail: restored(detail, words) } as Outcome,
    ]),
  );
}

/** The messages of a lane, after this one, whose content was applied. */
export function appliedAfter(db: Db, lane: string, seq: number): Promise<Pick<MessageJob, 'seq' | 'subtype'>[]> {
  return rowsOf(
    db,
    sql`select seq, subtype from proc_state
        where lane = ${lane} and seq > ${seq} and state in ('applied', 'unchanged') order by seq`,
  );
}

/** A replay that ends dead leaves the trail of its earlier run, and so keeps that run's profile. */
export function outcomeWrite(outcomes: ReadonlyMap<number, Outcome>, profileNumber: number): SQL {
  const rows = [...outcomes].map(([seq, outcome]) => ({ seq, ...outcome, words: outcome.detail?.stored }));

  return sql`
    update proc_state p
    set state = o.state, code = o.code, detail = o.detail, detail_words = o.words, has_run = true,
        finished_at = clock_timestamp(), dismissed = dismissed and o.state = 'dead',
        profile = case when o.state = 'dead' then profile else ${profileNumber} end
    from json_to_recordset(${asJson(rows)}) as o(seq bigint, state text, code text, detail text, words jsonb)
    where p.seq = o.seq and p.seq = any(${bigints(outcomes.keys())})`;
}

export async function markNowApplied(tx: Db, seqs: ReadonlySet<number>): Promise<void> {
  if (seqs.size === 0) return;

  await tx.execute(sql`
    update proc_state set state = 'applied', code = null, detail = null, detail_words = null, replay_asked = false
    where seq = any(${bigints(seqs)}) and state in ('skipped', 'unchanged')`);
}

export async function markNowSkipped(tx: Db, outcomes: ReadonlyMap<number, Outcome>): Promise<void> {
  for (const [seq, { code, detail }] of outcomes) {
    await tx.execute(sql`
      update proc_state
      set state = 'skipped', code = ${code}, detail = ${detail?.english}, detail_words = ${asJson(detail?.stored)}
      where seq = ${seq} and state = 'applied'`);
  }
}

/** Those of the lanes that have a message pending, or that a pending barrier may touch. */
export async function busyLanes(db: Db, lanes: readonly string[]): Promise<Set<string>> {
  const rows = await rowsOf<{ lane: Lane }>(db, sql`select distinct lane from proc_state where state = 'pending'`);
  const busy = new Set(rows.map((row) => row.lane));

  return new Set(lanes.filter((lane) => busy.has(lane) || busy.has(null)));
}

export function writtenBackWrite(seqs: readonly number[]): SQL {
  return sql`update proc_state set written_back_at = now() where seq = any(${bigints(seqs)}) and written_back_at is null`;
}

/** For rows that were seen unmarked. Returns those that we had written back before they were seen. */
export function forgetWriteBack(
  tx: Db,
  seqs: readonly number[],
  seenMsAgo: number,
): Promise<Omit<EndedMessage, 'key'>[]> {
  return rowsOf(
    tx,
    sql`update proc_state set written_back_at = null
        where seq = any(${bigints(seqs)}) and ${hasAged(sql`written_back_at`, seenMsAgo)}
        returning seq, mailbox_id as "mailboxId", digest`,
  );
}
