/** What the trail says of a flight's past, and what became of its events. */
import { and, between, desc, eq, type SQL, sql } from 'drizzle-orm';
import type { FlightEvent } from '../../../rules/log-items.js';
import { groupBy } from '../../../sis/group-by.js';
import { LOG_END, MAX_ENTRIES_SEEN, positionOf } from '../../../stores/postgres/change-log.js';
import { bigints, type Db, epochMs, rowOf, rowsOf, texts } from '../../../stores/postgres/connection.js';
import type { LedgerRow } from '../../../stores/postgres/message-search.js';
import { flightTrail } from '../../../stores/postgres/schema/flights.js';
import { procState } from '../../../stores/postgres/schema/pipeline.js';
import { restored, type StoredWords, Words } from '../../../texts/words.js';
import type { TimedChanges } from '../rules/past-flight.js';
import { type Creation, NO_END, type Span, startOfLastFlight } from '../rules/timeline.js';

export const TIMELINE_LENGTH = 500;

export type TrailRow = typeof flightTrail.$inferSelect;

/** Newest first. */
export function trailOf(db: Db, flid: string, { firstSeq, endSeq }: Span): Promise<TrailRow[]> {
  return db
    .select()
    .from(flightTrail)
    .where(and(eq(flightTrail.flid, flid), between(flightTrail.seq, firstSeq, endSeq - 1)))
    .orderBy(desc(flightTrail.seq))
    .limit(TIMELINE_LENGTH);
}

/** These messages, and the dead letters in a lane, which have no trail. */
export function timelineMessages(db: Db, seqs: readonly number[], lane: string, span: Span): Promise<LedgerRow[]> {
  const isDead = and(eq(procState.lane, lane), eq(procState.state, 'dead'));
  const isInSpan = sql`${procState.seq} + 0 between ${span.firstSeq} and ${span.endSeq - 1}`;

  return db
    .select()
    .from(procState)
    .where(sql`(${procState.seq} = any(${bigints(seqs)}) or ${isDead}) and ${isInSpan}`)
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

/** By flight: all the changes that its trail has, oldest first. `offset 0` makes the planner use the index. */
export async function changesOf(db: Db, flids: readonly string[]): Promise<Map<string, TimedChanges[]>> {
  const rows = await rowsOf<TimedChanges & { flid: string }>(
    db,
    sql`select flid, changes, ${epochMs(sql`changed_at`)} as at from unnest(${texts(flids)}) as f(flid),
          lateral (select seq, changes, changed_at from flight_trail where flid = f.flid and changes is not null offset 0) as t
        order by seq`,
  );
  return groupBy(rows, ({ flid }) => flid);
}

/** The part of an `FLID`'s trail that belongs to one flight. An archived flight is known by its last version. */
export async function spanOf(db: Db, flid: string, lastVersion: number | undefined): Promise<Span> {
  const { endSeq } = await rowOf<{ endSeq: number }>(
    db,
    sql`select coalesce(min(seq + 0), ${NO_END}) as "endSeq" from flight_trail
        where flid = ${flid} and version > ${lastVersion ?? null}::int`,
  );
  const creations = await rowsOf<Creation>(
    db,
    sql`select seq, coalesce(version, 0) as version, changes,
               exists (select from flight_trail where flid = t.flid and seq < t.seq and changes is not null) as "isAgain"
        from flight_trail t where flid = ${flid} and seq < ${endSeq} and changes->'FLID' is not null order by seq`,
  );
  const start = startOfLastFlight(creations);

  // Archiving a live flight is one more version.
  return {
    firstSeq: start?.seq ?? 0,
    endSeq,
    firstVersion: start?.version ?? 0,
    lastVersion: (lastVersion ?? Infinity) + 1,
  };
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

/**
 * By flight: when it was archived while live, which may have happened more than once. Only the event that took it off
 * the displays records that, and no other event lacks a message.
 */
export async function archivingsOf(db: Db, flids: readonly string[]): Promise<Map<string, { at: number }[]>> {
  const rows = await rowsOf<{ key: string; at: number }>(
    db,
    sql`with found (events, committed_at) as (
          select events, sent_at from msg_receipt where keys && ${texts(flids)}
          union all select json_build_array(item), null from msg_event where output = 'msg' and key = any(${texts(flids)})
          union all select events, committed_at from change_log where ${awaits('msg')}
        )
        select key, coalesce("committedAt", ${epochMs(sql`committed_at`)}) as at
        from found, json_to_recordset(events) as e(key text, seq bigint, change text, "committedAt" bigint)
        where seq is null and change = 'delete' and key = any(${texts(flids)})`,
  );
  return groupBy(rows, ({ key }) => key);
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
