/** The entries of the change log that wait for a swap. */
import { sql } from 'drizzle-orm';
import { positionOf } from './change-log.js';
import { bigints, type Db, rowsOf } from './connection.js';

export interface WaitingEntry {
  position: number;
  mailboxIds: number[];
}

/** Those that the output has yet to deliver and that have events, each with the rows that it ended. */
export function entriesWithEvents(db: Db, name: string): Promise<WaitingEntry[]> {
  return rowsOf(
    db,
    sql`select position, json_agg(m."mailboxId") as "mailboxIds"
        from change_log, json_to_recordset(messages) as m("mailboxId" bigint)
        where position > ${positionOf(name)} and json_array_length(events) > 0 group by position`,
  );
}

export async function dropEventsAt(db: Db, positions: readonly number[]): Promise<void> {
  await db.execute(sql`update change_log set events = '[]', payloads = '' where position = any(${bigints(positions)})`);
}
