/** Searching the ledger. Each condition has an index, but for text, which is looked for a stretch at a time. */
import { and, desc, eq, gt, gte, inArray, lt, lte, or, type SQL, sql } from 'drizzle-orm';
import { flightLane } from '../../rules/lanes.js';
import type { MessageState } from '../../rules/message.js';
import { flidOf, flightNumberOf, plainText, spellingsOf } from '../../rules/spelling.js';
import { type Db, epochMs, rowOf, texts } from './connection.js';
import { NUMBER_KEY, numberKeyOf } from './schema/flights.js';
import { procState } from './schema/pipeline.js';

/** How much one search for text reads. */
const STRETCH = { messages: 10_000, bytes: 12 * 1024 * 1024 };

export type LedgerRow = typeof procState.$inferSelect;

export interface MessageFilter {
  id?: number;
  /** An `FLID` or a flight number, as typed. */
  flight?: string;
  /** The archived flights with that number. The ledger itself may know them only by their `FLID`s. */
  archivedFlids?: string[];
  /** A `TYPE`, an `STYP`, or both as `FLOP/GTDT`. */
  type?: string;
  state?: MessageState;
  states?: MessageState[];
  dismissed?: boolean;
  /** By the time of arrival. */
  from?: Date;
  to?: Date;
  /** A regular expression that the XML's bytes match, written in hexadecimal. */
  holding?: string;
  /** For paging: only messages whose `seq` is lower, or higher. */
  before?: number;
  after?: number;
}

/** A mailbox that was reset gives out its ids again, so an id can stand for one message after each reset. */
function withId(id: number): SQL {
  return sql`${procState.mailboxId} = ${id} and ${procState.seq} = any(array(select base + ${id} from mailbox_cursor))`;
}

/** Whether a flight number in SQL is the one that was typed. */
function isNumber(column: SQL, typed: string): SQL {
  const pattern = spellingsOf(flightNumberOf(typed));

  return pattern ? sql`${column} ~* ${`^${pattern}$`}` : sql`false`;
}

/** Whether a row of `FLIGHT_SCHD` has the number that was typed. The first half is for the index. */
export function hasNumber(typed: string): SQL {
  const key = numberKeyOf(sql`${flightNumberOf(typed).number}`);

  return sql`${NUMBER_KEY} = ${key} and ${isNumber(sql`flno`, typed)}`;
}

/**
 * The messages that give the flight's number, changed it, or are in its lane, and the dead or skipped ones about many
 * flights that mention it. Numbers are indexed backwards, since people leave out the airline.
 */
function namingFlight(typed: string, archivedFlids: string[] = []): SQL {
  const ending = `${Array.from(flightNumberOf(typed).number.replace(/[\\%_]/g, ''))
    .reverse()
    .join('')}%`;

  return sql`${procState.seq} = any(array(
    with numbered as (
      select seq, lane from proc_state where reverse(flight_number) like ${ending} and ${isNumber(sql`flight_number`, typed)}
    ), known as (
      select array(select flid from flight_schd where ${hasNumber(typed)}
                   union select substr(lane, ${flightLane('').length + 1}::int) from numbered
                   union select unnest(${texts([flidOf(typed), ...archivedFlids])})) as flids
    )
    select seq from numbered
    union select seq from flight_trail where flid = any((select flids from known)::text[])
    union select seq from proc_state where lane = any(array(select ${flightLane('')} || unnest(flids) from known))
    union select seq from proc_state p join proc_text using (seq)
          where lane is null and state in ('dead', 'skipped') and (mentions && (select flids from known)
            or exists (select from unnest(mentions) as name where name like reverse(${ending}) and ${isNumber(sql`name`, typed)}))))`;
}

function ofType(typed: string): SQL | undefined {
  const [type = '', subtype] = plainText(typed).split('/');
  if (subtype === undefined) return or(eq(procState.type, type), eq(procState.subtype, type));

  return and(type ? eq(procState.type, type) : undefined, subtype ? eq(procState.subtype, subtype) : undefined);
}

/**
 * Without the bound on `seq`, a newest-first search would read every later message first. `+ 0` makes the planner find
 * that bound by the index on the time.
 */
function arrivedBy(to: Date, from: Date | undefined): SQL {
  const last = sql`(select max(seq + 0) from proc_state where arrived_at between ${from ?? new Date(0)} and ${to})`;

  return sql`${lte(procState.arrivedAt, to)} and ${procState.seq} <= ${last}`;
}

function holdingText(pattern: string): SQL {
  return sql`exists (select from proc_text t where t.seq = ${procState.seq} and encode(raw, 'hex') ~ ${pattern} offset 0)`;
}

function matching(filter: MessageFilter): SQL | undefined {
  const when = <T>(value: T | undefined, condition: (value: T) => SQL | undefined): SQL | undefined =>
    value === undefined ? undefined : condition(value);

  return and(
    when(filter.id, withId),
    when(filter.flight, (flight) => namingFlight(flight, filter.archivedFlids)),
    when(filter.type, ofType),
    when(filter.state, (state) => eq(procState.state, state)),
    when(filter.states, (states) => inArray(procState.state, states)),
    when(filter.dismissed, (dismissed) => eq(procState.dismissed, dismissed)),
    when(filter.from, (from) => gte(procState.arrivedAt, from)),
    when(filter.to, (to) => arrivedBy(to, filter.from)),
    when(filter.after, (after) => gt(procState.seq, after)),
    when(filter.before, (before) => lt(procState.seq, before)),
    when(filter.holding, holdingText),
  );
}

/** Newest first. */
export function searchMessages(db: Db, filter: MessageFilter, limit: number): Promise<LedgerRow[]> {
  return db.select().from(procState).where(matching(filter)).orderBy(desc(procState.seq)).limit(limit);
}

/** Oldest first. */
export async function seqsMatching(db: Db, filter: MessageFilter, limit: number): Promise<number[]> {
  const { seq } = procState;
  const rows = await db.select({ seq }).from(procState).where(matching(filter)).orderBy(seq).limit(limit);

  return rows.map((row) => row.seq);
}

export function countMatching(db: Db, filter: MessageFilter): Promise<{ count: number; lastSeq: number }> {
  return rowOf(
    db,
    sql`select count(*), coalesce(max(seq), 0) as "lastSeq" from proc_state where ${matching(filter) ?? sql`true`}`,
  );
}

export interface Stretch {
  messages: number;
  /** Its oldest message. Null if it has none. */
  firstSeq: number | null;
  firstArrivedAt: number | null;
  /** Whether older messages pass the filter too. */
  hasMore: boolean;
}

/** The newest messages that pass the filter's other conditions, as far as one search for text may read. */
export function stretchFor(db: Db, { holding, ...filter }: MessageFilter): Promise<Stretch> {
  return rowOf(
    db,
    sql`select count(*) filter (where fits) as messages, min(seq) filter (where fits) as "firstSeq",
               ${epochMs(sql`min(arrived_at) filter (where fits)`)} as "firstArrivedAt", coalesce(bool_or(not fits), false) as "hasMore"
        from (select seq, arrived_at,
                     row_number() over newest <= ${STRETCH.messages} and sum(bytes) over newest - bytes < ${STRETCH.bytes} as fits
              from (select seq, arrived_at, bytes from proc_state where ${matching(filter) ?? sql`true`}
                    order by seq desc limit ${STRETCH.messages + 1}) as candidates
              window newest as (order by seq desc)) as marked`,
  );
}
