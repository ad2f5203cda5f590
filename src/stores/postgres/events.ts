/** `MSG_EVENT`, the outbox of the `msg` topic. */
import { randomUUID } from 'node:crypto';
import { type SQL, sql } from 'drizzle-orm';
import { type FlightEvent, payloadOf, SCHEDULE_KEY } from '../../rules/events.js';
import { asJson, bigints, type Db, epochMs, hasAged, milliseconds, rowsOf } from './connection.js';
import { FIRST_UNPROJECTED } from './due.js';

const MAX_BATCH_BYTES = 1024 * 1024;

const RETRY_MS = 10_000;

/** The events that are still to go out, refused ones included. */
export const IS_WAITING = sql`(sent_at is null and overtaken_at is null)`;

export interface UnsentEvent {
  id: number;
  eventId: string;
  key: string;
  change: string;
  payload: string;
  createdAt: number;
}

export function eventWrite(events: readonly FlightEvent[], commitId: number): SQL | undefined {
  if (events.length === 0) return undefined;

  const ids = events.map(() => randomUUID());
  const rows = events.map(({ seq, notice }, at) => ({
    at: at + 1,
    id: ids[at],
    seq,
    key: notice.FLID ?? SCHEDULE_KEY,
    change: notice.change,
    version: notice.version,
  }));

  // The payloads go as lines of one text, so that the server need not parse them. JSON has no raw line break.
  const payloads = events.map((event, at) => payloadOf(event, ids[at] ?? '')).join('\n');

  return sql`
    insert into msg_event (event_id, commit_id, seq, key, change, version, payload)
    select id, ${commitId}, seq, key, change, version, payload
    from json_to_recordset(${asJson(rows)}) as e(at int, id uuid, seq bigint, key text, change text, version int)
    join string_to_table(${payloads}, chr(10)) with ordinality as p(payload, at) using (at)
    order by at`;
}

/** The oldest events of complete messages, leaving out those that the broker has refused. */
export function unsentEvents(db: Db, limit: number): Promise<UnsentEvent[]> {
  return rowsOf(
    db,
    sql`
      select id, event_id as "eventId", key, change, payload, ${epochMs(sql`created_at`)} as "createdAt"
      from (
        select *, sum(octet_length(payload)) over (order by id) - octet_length(payload) as bytes_before
        from (
          select * from msg_event
          where ${IS_WAITING} and retry_at is null and commit_id < ${FIRST_UNPROJECTED}
          order by id limit ${limit}
        ) oldest
      ) counted
      where bytes_before < ${MAX_BATCH_BYTES} order by id`,
  );
}

/**
 * Marks events as sent, and any refused ones before them as overtaken. Returns how long each waited, in seconds. It
 * does not wait for the disk: if it is lost, they are sent again.
 */
export async function markSent(db: Db, ids: readonly number[]): Promise<number[]> {
  const rows = await rowsOf<{ waited: number }>(
    db,
    sql`with sent as (
          update msg_event set sent_at = now(), payload = null, error = null, retry_at = null
          from set_config('synchronous_commit', 'off', true)
          where id = any(${bigints(ids)}) and sent_at is null
          returning id, key, created_at
        ), overtaken as (
          update msg_event e set overtaken_at = now(), retry_at = null
          where retry_at is not null and id <> all(${bigints(ids)})
            and exists (select from sent where sent.key = e.key and sent.id > e.id)
        )
        select greatest(0, extract(epoch from now() - created_at))::float8 as waited from sent`,
  );
  return rows.map((row) => row.waited);
}

export async function markRefused(db: Db, id: number, error: string): Promise<void> {
  await db.execute(sql`
    update msg_event set error = ${error}, retry_at = now() + ${milliseconds(RETRY_MS)}
    where id = ${id} and ${IS_WAITING}`);
}

/**
 * Lets refused events be tried again, but none with a later event of its key that was not refused. That one may be on
 * the topic already, with its mark lost to a crash, and the older must not follow it there.
 */
export async function retryRefused(db: Db): Promise<void> {
  await db.execute(sql`
    update msg_event e set retry_at = null
    where retry_at is not null and ${hasAged(sql`retry_at - ${milliseconds(RETRY_MS)}`, RETRY_MS)}
      and not exists (select from msg_event l where l.key = e.key and l.id > e.id and l.retry_at is null)`);
}
