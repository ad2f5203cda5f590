/** Queries that only the console needs. */

import { and, count, desc, eq, getTableColumns, sql } from 'drizzle-orm';
import type { Changes } from '../../rules/flight.js';
import { bigints, type Db, rowsOf } from './connection.js';
import type { LedgerRow } from './messages.js';
import { refMaster } from './schema/aodb.js';
import { flightTrail } from './schema/flights.js';
import { unmappedField } from './schema/operations.js';
import { procState } from './schema/pipeline.js';

export const TIMELINE_LENGTH = 500;

/** Live codeshares whose master is not published, so that they are on no board. */
export async function flidsWithoutMaster(db: Db): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`select flid from flight_schd f
        where maid is not null and maid <> flid and removed_reason is null and not exists (
          select from flight_schd m where m.flid = f.maid and m.removed_reason is null and coalesce(m.maid, m.flid) = m.flid)
        order by sodt, flid`,
  );
  return rows.map(({ flid }) => flid);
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
