/** Queries that only the console needs. */

import { and, count, desc, eq, getTableColumns, sql } from 'drizzle-orm';
import type { Changes } from '../../rules/flight.js';
import type { FlightSummary } from '../../rules/views.js';
import { bigints, type Db, rowsOf } from './connection.js';
import type { LedgerRow } from './messages.js';
import { refMaster } from './schema/aodb.js';
import { flightTrail } from './schema/flights.js';
import { unmappedField } from './schema/operations.js';
import { procState } from './schema/pipeline.js';

export const TIMELINE_LENGTH = 500;

export function liveFlightSummaries(db: Db): Promise<FlightSummary[]> {
  return rowsOf(
    db,
    sql`select flid, flno as number, alcd as airline, mvin as direction, to_json(sodt) as scheduled,
               to_json(estt) as estimated, to_json(actt) as actual, trml as terminal, stnd as stand,
               left(coalesce(exsr, exsc), 100) as remark, cncl is not null as cancelled, provisional,
               nullif(maid, flid) as master,
               (select apcd from flight_route_point r where r.flid = f.flid and list = 'ROUT'
                order by position limit 1) as airport,
               (select string_agg(gate, ' ' order by position) from flight_gate g where g.flid = f.flid) as gates,
               (select string_agg(belt, ' ' order by position) from flight_carousel c where c.flid = f.flid) as carousels
        from flight_schd f where removed_reason is null order by sodt, flid`,
  );
}

export interface TrailRow {
  seq: number;
  changes: Changes | null;
  version: number | null;
}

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

export async function categoryCounts(db: Db): Promise<Map<string, number>> {
  const rows = await db
    .select({ category: refMaster.category, count: count() })
    .from(refMaster)
    .groupBy(refMaster.category);

  return new Map(rows.map((row) => [row.category, row.count]));
}

export function searchRecords(
  db: Db,
  category: string,
  text: string,
  limit: number,
): Promise<(typeof refMaster.$inferSelect)[]> {
  const values = sql`${refMaster.code} || jsonb_path_query_array(${refMaster.fields}, '$.*')::text`;
  const contains = sql`strpos(lower(${values}), lower(${text})) > 0`;

  return db
    .select()
    .from(refMaster)
    .where(and(eq(refMaster.category, category), contains))
    .orderBy(refMaster.code)
    .limit(limit);
}

export type UnmappedRow = typeof unmappedField.$inferSelect & { mailboxId: number | null };

export function unmappedFields(db: Db): Promise<UnmappedRow[]> {
  return db
    .select({ ...getTableColumns(unmappedField), mailboxId: procState.mailboxId })
    .from(unmappedField)
    .leftJoin(procState, eq(procState.seq, unmappedField.lastSeq))
    .orderBy(desc(unmappedField.lastSeenAt))
    .limit(500);
}
