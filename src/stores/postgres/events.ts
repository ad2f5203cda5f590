/** `MSG_EVENT`, the outbox of the `msg` topic. */
import { randomUUID } from 'node:crypto';
import { type SQL, sql } from 'drizzle-orm';
import { type FlightEvent, payloadOf, SCHEDULE_KEY } from '../../rules/events.js';
import { asJson, bigints, type Db, epochMs, milliseconds, rowsOf } from './connection.js';
import { FIRST_UNPROJECTED } from './due.js';

const MAX_BATCH_BYTES = 1024 * 1024;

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

/** The oldest events of complete messages, leaving out every key whose next event is parked. */
export function unsentEvents(db: Db, limit: number): Promise<UnsentEvent[]> {
  return rowsOf(
    db,
    sql`
      select id, event_id as "eventId", key, change, payload, ${epochMs(sql`created_at`)} as "createdAt"
      from (
        select *, sum(octet_length(payload)) over (order by id) - octet_length(payload) as bytes_before
        from (
          select * from msg_event
          where sent_at is null and commit_id < ${FIRST_UNPROJECTED}
            and key not in (select key from msg_event where retry_at is not null and retry_at > now())
          order by id limit ${limit}
        ) oldest
      ) counted
      where bytes_before < ${MAX_BATCH_BYTES} order by id`,
  );
}

/**
 * Returns how long each event waited, in seconds. It does not wait for the disk: if it is lost, they are sent again.
 */
export async function markSent(db: Db, ids: readonly number[]): Promise<number[]> {
  const rows = await rowsOf<{ waited: number }>(
    db,
    sql`update msg_event set sent_at = now(), payload = null, error = null, retry_at = null
        from set_config('synchronous_commit', 'off', true)
        where id = any(${bigints(ids)}) and sent_at is null
        returning extract(epoch from now() - created_at)::float8 as waited`,
  );
  return rows.map((row) => row.waited);
}

export async function parkEvent(db: Db, id: number, error: string, forMs: number): Promise<void> {
  await db.execute(sql`
    update msg_event set error = ${error}, retry_at = now() + ${milliseconds(forMs)}
    where id = ${id} and sent_at is null`);
}
