/** What the trail says of a flight's past. */
import { and, desc, eq, type SQL, sql } from 'drizzle-orm';
import type { FieldValue } from '../../../rules/flight.js';
import { LIST_TAGS } from '../../../sis/tags.js';
import { asJson, bigints, type Db, rowsOf, texts } from '../../../stores/postgres/connection.js';
import type { LedgerRow } from '../../../stores/postgres/message-search.js';
import { flightTrail } from '../../../stores/postgres/schema/flights.js';
import { procState } from '../../../stores/postgres/schema/pipeline.js';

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

/** What changed its present codeshares since they joined it, and what else the messages behind its events changed. */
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
 * By flight, each field that has changed since, with its value then. That is what the last change until then made it, or
 * else what the first change afterwards found. Changes count by when they took effect, so a late message counts as late.
 * `offset 0` makes the planner look each flight up in the index, and not read the whole trail.
 */
export async function valuesAt(
  db: Db,
  flids: readonly string[],
  at: Date,
): Promise<Map<string, Record<string, FieldValue>>> {
  const rows = await rowsOf<{ flid: string; values: Record<string, FieldValue> }>(
    db,
    sql`select flid, json_object_agg(field, value) as values from (
          select distinct on (flid, field) flid, field, change->(changed_at <= ${at})::int as value
          from unnest(${texts(flids)}) as f(flid),
               lateral (select from flight_trail where flid = f.flid and changed_at > ${at} limit 1) as has_changed,
               lateral (select seq, changes, changed_at from flight_trail where flid = f.flid offset 0) as t,
               json_each(changes) as c(field, change)
          order by flid, field, changed_at > ${at}, case when changed_at > ${at} then seq else -seq end) as each_field
        group by flid`,
  );
  return new Map(rows.map(({ flid, values }) => [flid, values]));
}
