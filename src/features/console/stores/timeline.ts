/** What the trail says of a flight's past, and what became of its events. */
import { and, desc, eq, type SQL, sql } from 'drizzle-orm';
import type { Changes } from '../../../rules/flight.js';
import type { FlightEvent } from '../../../rules/log-items.js';
import { LIST_TAGS } from '../../../sis/tags.js';
import { LOG_END, MAX_ENTRIES_SEEN, positionOf } from '../../../stores/postgres/change-log.js';
import { asJson, bigints, type Db, epochMs, rowOf, rowsOf, texts } from '../../../stores/postgres/connection.js';
import type { LedgerRow } from '../../../stores/postgres/message-search.js';
import { flightTrail } from '../../../stores/postgres/schema/flights.js';
import { procState } from '../../../stores/postgres/schema/pipeline.js';
import { restored, type StoredWords, Words } from '../../../texts/words.js';

export const TIMELINE_LENGTH = 500;

export type TrailRow = typeof flightTrail.$inferSelect;

/** Newest first. */
export function trailOf(db: Db, flid: string): Promise<TrailRow[]> {
  return db
    .select()
    .from(flightTrail)
    .where(eq(flightTrail.flid, flid))
    .orderBy(desc(flightTrail.seq))
    .limit(TIMELINE_LENGTH);
}

/** These messages, and the dead letters in a lane, which have no trail. */
export function timelineMessages(db: Db, seqs: readonly number[], lane: string): Promise<LedgerRow[]> {
  const isDead = and(eq(procState.lane, lane), eq(procState.state, 'dead'));

  return db
    .select()
    .from(procState)
    .where(sql`${procState.seq} = any(${bigints(seqs)}) or ${isDead}`)
    .orderBy(sql`${procState.seq} + 0 desc`)
    .limit(TIMELINE_LENGTH);
}

export interface CodeshareChange {
  seq: number;
  flid: string;
  /** Null once it is archived. */
  number: string | null;
}

/** The changes to a master's present codeshares since they joined it, and to former ones that gave it an event. */
export function codeshareChanges(
  db: Db,
  master: string,
  codeshares: readonly string[],
  eventSeqs: readonly number[],
): Promise<CodeshareChange[]> {
  return rowsOf(
    db,
    sql`select seq, flid, flno as number from (
          select t.seq, t.flid from unnest(${texts(codeshares)}) as c(flid), lateral (
            select * from flight_trail where flid = c.flid and changes is not null and seq >= (
              select coalesce(max(seq), 0) from flight_trail where flid = c.flid and changes->'MAID' is not null)
            order by seq desc limit ${TIMELINE_LENGTH}) as t
          union
          select seq, t.flid from flight_trail t join proc_state using (seq) left join flight_schd f on f.flid = t.flid
          where seq = any(${bigints(eventSeqs)}) and t.flid <> ${master} and changes is not null
            and (lane is not null or ${master} in (maid, changes->'MAID'->>0, changes->'MAID'->>1))
        ) as changed left join flight_schd using (flid) order by flid`,
  );
}

/** For each numbered list: the path to the gates, stands or belts themselves. */
const RESOURCE_PATHS = Object.fromEntries(
  LIST_TAGS.filter(({ shape }) => shape === 'numbered').map(({ name, fields }) => [name, `$[*].${fields[1]?.name}`]),
);

/**
 * By tag: the last message that set or cleared it, in the flight's whole trail. For a numbered list that is the last to
 * give it other gates, stands or belts, and not only other times for the same ones.
 */
export async function settersOf(db: Db, flid: string): Promise<Record<string, { id: number; seq: number }>> {
  const resources = (side: number): SQL =>
    sql`jsonb_path_query_array((change->${sql.raw(String(side))})::jsonb, path::jsonpath)`;

  const rows = await rowsOf<{ tag: string; id: number; seq: number }>(
    db,
    sql`select tag, mailbox_id as id, seq from (
          select tag, max(seq) as seq
          from flight_trail, json_each(changes) as c(tag, change), lateral (select ${asJson(RESOURCE_PATHS)}->>tag as path) as p
          where flid = ${flid} and (path is null or change->>0 is null or change->>1 is null or ${resources(0)} <> ${resources(1)})
          group by tag) as last
        join proc_state using (seq)`,
  );
  return Object.fromEntries(rows.map(({ tag, ...message }) => [tag, message]));
}

/**
 * By flight, the changes to undo to get back to that time. A field's value then is what the last change until then made
 * it, or else what the first change afterwards found.
 * Changes count by when they took effect, so a late message counts as late.
 * `offset 0` makes the planner look each flight up in the index, and not read the whole trail.
 */
export async function changesSince(db: Db, flids: readonly string[], at: Date): Promise<Map<string, Changes>> {
  const rows = await rowsOf<{ flid: string; changes: Changes }>(
    db,
    sql`select flid, json_object_agg(field, json_build_array(value, null)) as changes from (
          select distinct on (flid, field) flid, field, change->(changed_at <= ${at})::int as value
          from unnest(${texts(flids)}) as f(flid),
               lateral (select from flight_trail where flid = f.flid and changed_at > ${at} limit 1) as has_changed,
               lateral (select seq, changes, changed_at from flight_trail where flid = f.flid offset 0) as t,
               json_each(changes) as c(field, change)
          order by flid, field, changed_at > ${at}, case when changed_at > ${at} then seq else -seq end) as each_field
        group by flid`,
  );
  return new Map(rows.map(({ flid, changes }) => [flid, changes]));
}

const awaits = (output: string): SQL =>
  sql`position > greatest(${positionOf(output)}, ${positionOf(LOG_END)} - ${MAX_ENTRIES_SEEN})`;

export interface Delivery extends Pick<FlightEvent, 'key' | 'seq' | 'change' | 'version'> {
  createdAt: number;
  sentAt: number | null;
  overtakenAt: number | null;
  error: Words | null;
}

/** Newest first: the events that were sent, were refused, or still wait in the change log. Each counts once. */
export async function deliveriesOf(db: Db, key: string): Promise<Delivery[]> {
  const rows = await rowsOf<Omit<Delivery, 'error'> & { error: string | null; errorWords: StoredWords | null }>(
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
  return rows.map(({ error, errorWords, ...row }) => ({ ...row, error: restored(error, errorWords) }));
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
