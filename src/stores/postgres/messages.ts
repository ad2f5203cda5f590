/** The ledger as operators use it: look-up, search, replay and dismissal. */
import { and, desc, eq, gt, gte, inArray, lt, lte, or, type SQL, sql } from 'drizzle-orm';
import { flightLane } from '../../rules/lanes.js';
import type { MessageState } from '../../rules/outcome.js';
import { decodeLoosely, UTF8 } from '../../sis/encoding.js';
import { bigints, type Db, rowsOf, texts } from './connection.js';
import { JOB_COLUMNS, type MessageJob } from './ledger.js';
import { procState, procText } from './schema/pipeline.js';

export type LedgerRow = typeof procState.$inferSelect;

export interface MessageFilter {
  id?: number;
  /** An `FLID` or a flight number. */
  flight?: string;
  /** A `TYPE` or an `STYP`. */
  type?: string;
  state?: MessageState;
  states?: MessageState[];
  dismissed?: boolean;
  from?: Date;
  to?: Date;
  /** For paging: only messages whose `seq` is lower, or higher. */
  before?: number;
  after?: number;
}

/** After a reset, an id can stand for one message in each life of the mailbox. */
function withId(id: number): SQL {
  return sql`${procState.mailboxId} = ${id} and ${procState.seq} = any(array(select base + ${id} from mailbox_cursor))`;
}

function namingFlight(flight: string): SQL {
  const number = flight.replace(/\s/g, '').toUpperCase();
  const flids = sql`array(select flid from flight_schd where upper(flno) = ${number}) || ${flight}::text`;

  return sql`${procState.seq} = any(array(
    select seq from flight_trail where flid = any(${flids})
    union select seq from proc_state where flight_number = ${number}
    union select seq from proc_state where lane = any(array(select ${flightLane('')} || unnest(${flids})))))`;
}

function matching({
  id,
  flight,
  type,
  state,
  states,
  dismissed,
  from,
  to,
  before,
  after,
}: MessageFilter): SQL | undefined {
  const when = <T>(value: T | undefined, condition: (value: T) => SQL | undefined): SQL | undefined =>
    value === undefined ? undefined : condition(value);

  return and(
    when(id, withId),
    when(flight, namingFlight),
    when(type, (value) => or(eq(procState.type, value), eq(procState.subtype, value))),
    when(state, (value) => eq(procState.state, value)),
    when(states, (values) => inArray(procState.state, values)),
    when(after, (value) => gt(procState.seq, value)),
    when(dismissed, (value) => eq(procState.dismissed, value)),
    when(from, (value) => gte(procState.waitingSince, value)),
    when(to, (value) => lte(procState.waitingSince, value)),
    when(before, (value) => lt(procState.seq, value)),
  );
}

/** Newest first. */
export function searchMessages(db: Db, filter: MessageFilter, limit: number): Promise<LedgerRow[]> {
  return db.select().from(procState).where(matching(filter)).orderBy(desc(procState.seq)).limit(limit);
}

export async function findMessage(db: Db, id: number, seq: number | undefined): Promise<LedgerRow | undefined> {
  return (await searchMessages(db, { id }, 100)).find((row) => seq === undefined || row.seq === seq);
}

export async function xmlOf(db: Db, seq: number): Promise<string> {
  const [row] = await db.select().from(procText).where(eq(procText.seq, seq));

  return row ? decodeLoosely(row.raw, row.encoding) : '';
}

/** Oldest first. */
export async function seqsMatching(db: Db, filter: MessageFilter, limit: number): Promise<number[]> {
  const { seq } = procState;
  const rows = await db.select({ seq }).from(procState).where(matching(filter)).orderBy(seq).limit(limit);

  return rows.map((row) => row.seq);
}

/**
 * Makes dead and skipped messages pending again, with a clean record. `job` says whether each gets a new job id. Bytes
 * that could not be read are tried in `encoding`, since the setting may have been corrected.
 */
export function reopenMessages(
  db: Db,
  seqs: readonly number[],
  job: 'fresh' | 'same',
  encoding: string = UTF8,
): Promise<MessageJob[]> {
  return rowsOf(
    db,
    sql`with reopened as (
          update proc_state
          set state = 'pending', code = null, detail = null, dismissed = false, finished_at = null, waiting_since = now(),
              replay_asked = false, replays = replays + ${Number(job === 'fresh')}
          where seq = any(${bigints(seqs)}) and state in ('dead', 'skipped')
          returning ${JOB_COLUMNS}
        ), recoded as (
          update proc_text set encoding = ${encoding}
          where seq = any(array(select seq from proc_state where seq = any(${bigints(seqs)}) and code = 'BAD_ENCODING'))
        ), forgiven as (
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

/** The oldest awaited replays that fit, with those still pending, within these limits. One alone always fits. */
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
