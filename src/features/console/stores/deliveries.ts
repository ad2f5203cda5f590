/** What became of each flight's events, for its timeline. */

import { type SQL, sql } from 'drizzle-orm';
import type { FlightEvent } from '../../../rules/log-items.js';
import { LOG_END, MAX_ENTRIES_SEEN, positionOf } from '../../../stores/postgres/change-log.js';
import { type Db, epochMs, rowOf, rowsOf, texts } from '../../../stores/postgres/connection.js';
import type { StoredWords } from '../../../texts/words.js';
import { TIMELINE_LENGTH } from './timeline.js';

const awaits = (output: string): SQL =>
  sql`position > greatest(${positionOf(output)}, ${positionOf(LOG_END)} - ${MAX_ENTRIES_SEEN})`;

export interface Delivery extends Pick<FlightEvent, 'key' | 'seq' | 'change' | 'version'> {
  createdAt: number;
  sentAt: number | null;
  overtakenAt: number | null;
  error: string | null;
  errorWords: StoredWords | null;
}

/** Newest first. An event that was sent twice, or is found in two of the three places, counts once. */
export function deliveriesOf(db: Db, key: string): Promise<Delivery[]> {
  return rowsOf(
    db,
    sql`with found (events, committed_at, sent_at, overtaken_at, error, error_words) as (
          (select events, null::timestamptz, sent_at, null::timestamptz, null, null::jsonb from msg_receipt
           where keys @> ${texts([key])} order by sent_at + interval '0' desc limit ${TIMELINE_LENGTH})
          union all select json_build_array(item), null, null, overtaken_at, error, error_words from msg_event
                    where output = 'msg' and key = ${key}
          union all select events, committed_at, null, null, null, null from change_log where ${awaits('msg')}
        )
        select * from (
          select distinct on ("eventId") "eventId", key, seq, change, version, error, error_words as "errorWords",
                 coalesce("committedAt", ${epochMs(sql`committed_at`)}) as "createdAt",
                 ${epochMs(sql`sent_at`)} as "sentAt", ${epochMs(sql`overtaken_at`)} as "overtakenAt"
          from found, json_to_recordset(events)
            as e("eventId" text, key text, seq bigint, change text, version int, "committedAt" bigint)
          where key = ${key} order by "eventId", sent_at, error
        ) as each_once order by version desc limit ${TIMELINE_LENGTH}`,
  );
}

/** The first message whose change to the flight has yet to go out on `schd`. */
export async function firstSeqAwaitingSchd(db: Db, flid: string): Promise<number | null> {
  const { seq } = await rowOf<{ seq: number | null }>(
    db,
    sql`select min(first_seq) as seq from change_log, json_to_recordset(flights) as f(key text)
        where key = ${flid} and ${awaits('schd')}`,
  );
  return seq;
}
