/** The events in the change log that wait for a swap. */
import { type SQL, sql } from 'drizzle-orm';
import { positionOf } from '../../../stores/postgres/change-log.js';
import { bigints, type Db, rowsOf } from '../../../stores/postgres/connection.js';

/** The messages above `afterSeq` whose events the output has yet to deliver. */
export async function seqsWithEvents(db: Db, name: string, afterSeq: number): Promise<number[]> {
  const rows = await rowsOf<{ seq: number }>(
    db,
    sql`select distinct seq from change_log, json_to_recordset(events) as e(seq bigint)
        where position > ${positionOf(name)} and seq > ${afterSeq}`,
  );
  return rows.map(({ seq }) => seq);
}

/** Takes these messages' events, each with its line of the payloads, out of what the output has yet to deliver. */
export async function dropEventsOf(db: Db, name: string, seqs: readonly number[]): Promise<void> {
  const isDropped: SQL = sql`(event ->> 'seq')::bigint = any(${bigints(seqs)})`;
  const lines: SQL = sql`unnest(string_to_array(encode(payloads, 'escape'), chr(10)))`;

  await db.execute(sql`
    update change_log set (events, payloads) = (
      select coalesce(json_agg(event order by place), '[]'),
             coalesce(string_agg(decode(line || chr(10), 'escape'), '' order by place), '')
      from rows from (json_array_elements(events), ${lines}) with ordinality as e(event, line, place)
      where event is not null and (${isDropped}) is not true)
    where position > ${positionOf(name)} and exists (select from json_array_elements(events) as event where ${isDropped})`);
}
