/** The ledger as operators use it: look-up, search, replay and dismissal. */
import { and, desc, eq, gte, inArray, lt, lte, or, type SQL, sql } from 'drizzle-orm';
import { flightLane } from '../../rules/lanes.js';
import type { MessageState } from '../../rules/outcome.js';
import { bigints, type Db, rowsOf } from './connection.js';
import { TICKET_COLUMNS, type Ticket } from './ledger.js';
import { procState, procText } from './schema/pipeline.js';

export type MessageRow = typeof procState.$inferSelect;

export interface MessageFilter {
  id?: number;
  /** An `FLID` or a flight number. */
  flight?: string;
  /** A `TYPE` or an `STYP`. */
  type?: string;
  state?: MessageState;
  dismissed?: boolean;
  from?: Date;
  to?: Date;
  /** For paging: only messages whose `seq` is lower. */
  before?: number;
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

function matching({ id, flight, type, state, dismissed, from, to, before }: MessageFilter): SQL | undefined {
  const when = <T>(value: T | undefined, condition: (value: T) => SQL | undefined): SQL | undefined =>
    value === undefined ? undefined : condition(value);

  return and(
    when(id, withId),
    when(flight, namingFlight),
    when(type, (value) => or(eq(procState.type, value), eq(procState.subtype, value))),
    when(state, (value) => eq(procState.state, value)),
    when(dismissed, (value) => eq(procState.dismissed, value)),
    when(from, (value) => gte(procState.waitingSince, value)),
    when(to, (value) => lte(procState.waitingSince, value)),
    when(before, (value) => lt(procState.seq, value)),
  );
}

/** Newest first. */
export function searchMessages(db: Db, filter: MessageFilter, limit: number): Promise<MessageRow[]> {
  return db.select().from(procState).where(matching(filter)).orderBy(desc(procState.seq)).limit(limit);
}

export async function findMessage(db: Db, id: number, seq: number | undefined): Promise<MessageRow | undefined> {
  return (await searchMessages(db, { id }, 100)).find((row) => seq === undefined || row.seq === seq);
}

export async function rawOf(db: Db, seq: number): Promise<Buffer> {
  const [row] = await db.select().from(procText).where(eq(procText.seq, seq));

  return row?.raw ?? Buffer.alloc(0);
}

/** The oldest matching messages after `afterSeq` that are in one of these states. */
export async function seqsMatching(
  db: Db,
  filter: MessageFilter,
  states: MessageState[],
  afterSeq: number,
  limit: number,
): Promise<number[]> {
  const rows = await db
    .select({ seq: procState.seq })
    .from(procState)
    .where(and(matching(filter), inArray(procState.state, states), sql`${procState.seq} > ${afterSeq}`))
    .orderBy(procState.seq)
    .limit(limit);

  return rows.map((row) => row.seq);
}

/** Makes dead and skipped messages pending again, with a clean record. `job` says whether each gets a new job id. */
export function reopenMessages(db: Db, seqs: readonly number[], job: 'fresh' | 'same'): Promise<Ticket[]> {
  return rowsOf(
    db,
    sql`with reopened as (
          update proc_state
          set state = 'pending', code = null, detail = null, dismissed = false, finished_at = null, waiting_since = now(),
              replays = replays + ${Number(job === 'fresh')}
          where seq = any(${bigints(seqs)}) and state in ('dead', 'skipped')
          returning ${TICKET_COLUMNS}
        ), forgiven as (
          delete from proc_attempt where seqs && array(select seq from reopened)
        )
        select * from reopened order by seq`,
  );
}

export function dismissMessages(db: Db, seqs: readonly number[]): Promise<Ticket[]> {
  return rowsOf(
    db,
    sql`update proc_state set dismissed = true where seq = any(${bigints(seqs)}) and state = 'dead' and not dismissed
        returning ${TICKET_COLUMNS}`,
  );
}
