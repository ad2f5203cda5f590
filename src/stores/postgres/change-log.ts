/** The change log: every commit appends to it, and every output reads it from its own cursor. */

import { type SQL, sql } from 'drizzle-orm';
import { type Commit, type FlightEvent, type Logged, logEntriesOf, NO_BODY, type Part } from '../../rules/log-items.js';
import { asJson, type Db, epochMs, rowOf, rowsOf, texts } from './connection.js';
import { LIVE_FLIDS } from './flights.js';

const LINE_BREAK: Buffer = Buffer.from('\n');

const ENTRY_BYTES = 1024 * 1024;

/** A batch ends with the entry that takes it past either limit. */
const BATCH_BYTES = 512 * 1024;
const BATCH_ENTRIES = 1000;

/** A look at what is undelivered reads no more entries than this, however long an output has been away. */
export const MAX_ENTRIES_SEEN = 20_000;

/** The name of the cursor that marks the end of the log. */
export const LOG_END = 'end';

/** For each part: the column that lists its items, and the one that has their bodies. */
export const COLUMNS: Record<Part, { items: SQL; bodies: SQL }> = {
  flights: { items: sql`flights`, bodies: sql`documents` },
  flids: { items: sql`flights`, bodies: sql`''::bytea` },
  events: { items: sql`events`, bodies: sql`payloads` },
  messages: { items: sql`messages`, bodies: sql`''::bytea` },
};

export const positionOf = (name: string): SQL => sql`(select position from log_cursor where name = ${name})`;

export const SLOWEST_POSITION = sql`(select min(position) from log_cursor)`;

/** Bodies go apart from the items, as lines of bytes, so that nothing has to escape, parse or decode them. */
function columnsOf(items: readonly { body: Buffer }[]): SQL {
  const lines = Buffer.concat(items.flatMap(({ body }) => [body, LINE_BREAK]));

  return sql`${asJson(items.map((item) => ({ ...item, body: undefined })))}, ${lines}`;
}

function itemsOf<Of extends Part>({ position, committedAt, items, lines }: EntryRow<Of>): Logged<Of>[] {
  let start = 0;

  return (items ?? []).map((item, index) => {
    const end = lines?.indexOf(LINE_BREAK, start) ?? -1;
    const body = lines && end >= 0 ? lines.subarray(start, end) : NO_BODY;

    start = end + 1;
    return Object.assign(item, { body, position, index, committedAt });
  });
}

/**
 * This must be the transaction's last step. It locks the row that marks the end of the log until the commit, so
 * entries become visible in the order of their positions, and no cursor can pass one that is still to come.
 */
export async function appendToLog(tx: Db, commit: Commit, firstSeq: number | null): Promise<void> {
  for (const { flights, events, messages } of logEntriesOf(commit, ENTRY_BYTES)) {
    await tx.execute(sql`
      with next as (update log_cursor set position = position + 1 where name = ${LOG_END} returning position)
      insert into change_log (position, first_seq, flights, documents, events, payloads, messages)
      values ((select position from next), ${firstSeq}, ${columnsOf(flights)}, ${columnsOf(events)}, ${asJson(messages)})`);
  }
}

export interface Batch<Of extends Part> {
  items: Logged<Of>[];
  /** Its last entry. The position is 0 if it has none. */
  through: LogEntryId;
  /** The entry before its first. */
  after: LogEntryId;
  /** By PostgreSQL's clock. */
  readAt: number;
  /** The cursor's epoch when the batch was read. */
  epoch: string | null;
  hasMore: boolean;
  /** Whether the output has any item set aside. */
  hasSetAside: boolean;
}

interface EntryRow<Of extends Part> extends Pick<Batch<Of>, 'after' | 'readAt' | 'epoch' | 'hasSetAside'> {
  /** Null when there is no entry to read. */
  position: number | null;
  last: number;
  committedAt: number;
  items: Logged<Of>[] | null;
  lines: Buffer | null;
}

/** The next entries after an output's cursor, as far as the cursor `behind` has come. */
export async function readBatch<Of extends Part>(db: Db, name: string, part: Of, behind: string): Promise<Batch<Of>> {
  const columns = COLUMNS[part];
  const rows = await rowsOf<EntryRow<Of>>(
    db,
    sql`select e.position, ${epochMs(sql`e.committed_at`)} as "committedAt", items, lines, epoch,
               ${positionOf(behind)} as last, ${epochMs(sql`now()`)} as "readAt",
               json_build_object('position', c.position, 'committedAt', coalesce(
                 (select ${epochMs(sql`committed_at`)} from change_log where position = c.position), 0)) as after,
               exists (select from msg_event where output = name and (overtaken_at is null or position > c.position))
                 as "hasSetAside"
        from log_cursor c left join lateral (
          select position, committed_at, ${columns.items} as items, ${columns.bodies} as lines,
                 sum(pg_column_size(${columns.items}) + octet_length(${columns.bodies})) over before as bytes_before
          from change_log where position between c.position + 1 and c.position + ${BATCH_ENTRIES}
                            and position <= ${positionOf(behind)}
          window before as (order by position rows between unbounded preceding and 1 preceding)
        ) e on coalesce(bytes_before, 0) < ${BATCH_BYTES}
        where name = ${name} order by e.position`,
  );

  const items = rows.flatMap(itemsOf);
  const { position = null, last = 0, committedAt = 0, epoch = null, hasSetAside = false } = rows.at(-1) ?? {};
  const { after = { position: 0, committedAt: 0 }, readAt = 0 } = rows[0] ?? {};

  return {
    items,
    through: { position: position ?? 0, committedAt },
    after,
    readAt,
    epoch,
    hasMore: (position ?? last) < last,
    hasSetAside,
  };
}

/**
 * The cursor stays if, since the batch was read, the destination was built afresh or PostgreSQL fell back to a copy
 * without the batch. The write does not wait for the disk: losing it only means that the batch is delivered again.
 */
export function cursorMove(name: string, { through, epoch }: Batch<Part>): SQL {
  const { position, committedAt } = through;

  return sql`
    update log_cursor set position = greatest(position, ${position}) from set_config('synchronous_commit', 'off', true)
    where name = ${name} and epoch is not distinct from ${epoch}
      and exists (select from change_log where position = ${position} and committed_at = ${new Date(committedAt)})`;
}

/** An output that is new starts at the end of the log. One that is switched off loses its cursor and its set-aside items. */
export async function keepCursors(db: Db, names: readonly string[]): Promise<void> {
  await db.execute(sql`
    with dropped as (delete from log_cursor where name <> all(${texts([LOG_END, ...names])})),
         forgotten as (delete from msg_event where output <> all(${texts(names)}))
    insert into log_cursor (name, position) select unnest(${texts(names)}), ${positionOf(LOG_END)}
    on conflict do nothing`);
}

export async function epochOf(db: Db, name: string): Promise<string | null> {
  const [cursor] = await rowsOf<{ epoch: string | null }>(db, sql`select epoch from log_cursor where name = ${name}`);

  return cursor?.epoch ?? null;
}

/** The output's position, or 0 while its destination has no epoch. */
export async function deliveredThrough(db: Db, name: string): Promise<number> {
  const query = sql`select position from log_cursor where name = ${name} and epoch is not null`;
  const [cursor] = await rowsOf<{ position: number }>(db, query);

  return cursor?.position ?? 0;
}

/** False until the first start has chosen its place, and during a catch-up. */
export async function beginEpoch(db: Db, name: string, epoch: string): Promise<boolean> {
  const { rowCount } = await db.execute(sql`
    update log_cursor set epoch = ${epoch}
    where name = ${name} and exists (select from site where phase = 'live' for share)`);

  return rowCount === 1;
}

export async function endEpoch(tx: Db, name: string): Promise<void> {
  await tx.execute(sql`update log_cursor set epoch = null where name = ${name}`);
}

/** A position alone does not name an entry: after a restore, other commits take the same positions. */
export interface LogEntryId {
  position: number;
  /** 0 if the entry had been pruned. */
  committedAt: number;
}

export function lastLogEntry(db: Db): Promise<LogEntryId> {
  return rowOf(
    db,
    sql`select position, coalesce(${epochMs(sql`committed_at`)}, 0) as "committedAt"
        from log_cursor left join change_log using (position) where name = ${LOG_END}`,
  );
}

/** False if PostgreSQL has lost that entry. */
export async function isInLog(db: Db, { position, committedAt }: LogEntryId): Promise<boolean> {
  const { isKept } = await rowOf<{ isKept: boolean }>(
    db,
    sql`select ${position} <= ${positionOf(LOG_END)} and not exists (
          select from change_log where position = ${position} and committed_at <> ${new Date(committedAt)}) as "isKept"`,
  );
  return isKept;
}

export type UndeliveredEvent = Pick<FlightEvent, 'key' | 'change' | 'version'>;

export function undeliveredEvents(db: Db, name: string): Promise<UndeliveredEvent[]> {
  return rowsOf(
    db,
    sql`select key, change, version from change_log, json_to_recordset(events) as e(key text, change text, version int)
        where position > ${positionOf(name)} and version is not null`,
  );
}

/** Empties the entries that an output has yet to deliver, but for their messages. */
export async function withdrawUndelivered(tx: Db, name: string): Promise<void> {
  await tx.execute(sql`
    update change_log set flights = '[]', documents = '', events = '[]', payloads = '' where position > ${positionOf(name)}`);
}

/** These outputs will never deliver what is in the log now. */
export async function skipToEnd(tx: Db, names: readonly string[]): Promise<void> {
  await tx.execute(sql`
    with forgotten as (delete from msg_event where output = any(${texts(names)}))
    update log_cursor set position = ${positionOf(LOG_END)} where name = any(${texts(names)})`);
}

/** Every live flight, and every other that is still named in an entry that the output has to deliver. */
export async function liveOrLoggedFlids(db: Db, name: string): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`${LIVE_FLIDS}
        union select key from change_log, json_to_recordset(flights) as f(key text) where position > ${positionOf(name)}`,
  );
  return rows.map(({ flid }) => flid);
}

/** A pending replay does not count. Adding zero keeps the planner from walking the whole primary key for a minimum. */
const FIRST_PENDING = sql`(select min(seq + 0) from proc_state where state = 'pending' and not has_run)`;

/** The first message that is pending or that the output has yet to deliver. */
export const firstUndelivered = (name: string, firstPending: SQL = FIRST_PENDING): SQL =>
  sql`least(${firstPending}, (select min(first_seq) from change_log where position > ${positionOf(name)}))`;

export async function firstUndeliveredSeq(db: Db, name: string): Promise<number | null> {
  return (await rowOf<{ seq: number | null }>(db, sql`select ${firstUndelivered(name)} as seq`)).seq;
}

/** For the flights' timelines. If it is lost, so is the cursor's move, and the events are sent again. */
export function receiptWrite(events: readonly Logged<'events'>[]): SQL {
  const keys = texts(new Set(events.map(({ key }) => key)));
  const kept = events.map(({ body, position, index, ...event }) => event);

  return sql`insert into msg_receipt (keys, events) values (${keys}, ${asJson(kept)})`;
}
