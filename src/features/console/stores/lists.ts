/** Queries that only the console needs. */

import { and, count, eq, inArray, sql } from 'drizzle-orm';
import { codesOfShortName } from '../../../rules/airline-names.js';
import { flightLane, flightOfLane } from '../../../rules/lanes.js';
import type { Lane } from '../../../rules/message.js';
import { flidOf } from '../../../rules/spelling.js';
import { CATEGORIES } from '../../../sis/categories.js';
import { type Db, epochMs, rowsOf, texts } from '../../../stores/postgres/connection.js';
import { hasNumber, type LedgerRow } from '../../../stores/postgres/message-search.js';
import { refMaster } from '../../../stores/postgres/schema/aodb.js';
import type { TagLabel } from '../../../texts/zh-tags.js';

/** Live codeshares whose master is not published, so that they are on no board. */
export async function flidsWithoutMaster(db: Db): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`select flid from flight_schd f
        where maid is not null and maid <> flid and removed_reason is null and (
          select m.removed_reason is null and coalesce(m.maid, m.flid) = m.flid from flight_schd m where m.flid = f.maid
        ) is not true
        order by sodt, flid`,
  );
  return rows.map(({ flid }) => flid);
}

/** The latest stored flights, live or not, with this number or `FLID`. */
export async function flidsNamed(db: Db, typed: string, limit: number): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`select flid, sodt from flight_schd where flid = ${flidOf(typed)}
        union (select flid, sodt from flight_schd where ${hasNumber(typed)} order by sodt desc limit ${limit})
        order by sodt desc limit ${limit}`,
  );
  return rows.map(({ flid }) => flid);
}

/** A message need not give its flight's number. It then gets that of the stored flight, if that had the `FLID` by then. */
export async function withFlightNumbers(db: Db, messages: readonly LedgerRow[]): Promise<LedgerRow[]> {
  const flids = messages.flatMap(({ lane }) => flightOfLane(lane) ?? []);
  const flights = await rowsOf<{ flid: string; flno: string; since: number }>(
    db,
    sql`select flid, flno, ${epochMs(sql`created_at`)} as since from flight_schd where flid = any(${texts(flids)})`,
  );
  const byLane = new Map<Lane, (typeof flights)[number]>(flights.map((each) => [flightLane(each.flid), each]));

  return messages.map((message) => {
    const flight = byLane.get(message.lane);
    const isSame = flight && flight.since <= (message.finishedAt?.getTime() ?? Infinity);

    return isSame ? { ...message, flightNumber: message.flightNumber ?? flight.flno } : message;
  });
}

/** Every category, the empty ones too. */
export async function categorySizes(db: Db): Promise<{ code: string; label: TagLabel; count: number }[]> {
  const rows = await db
    .select({ code: refMaster.category, count: count() })
    .from(refMaster)
    .groupBy(refMaster.category);
  const counts = new Map(rows.map((row) => [row.code, row.count]));

  return CATEGORIES.map(({ code, label }) => ({ code, label, count: counts.get(code) ?? 0 }));
}

type ReferenceRow = typeof refMaster.$inferSelect;

/** `text` has been through `plainText`, and the SQL does the same to each record. */
export function searchRecords(db: Db, category: string, text: string, limit: number): Promise<ReferenceRow[]> {
  const values = sql`${refMaster.code} || jsonb_path_query_array(${refMaster.fields}, '$.*')::text`;
  const contains = sql`strpos(replace(upper(normalize(${values}, nfkc)), ' ', ''), ${text}) > 0`;
  const airline = category === 'AIRL' ? codesOfShortName(text) : undefined;

  return db
    .select()
    .from(refMaster)
    .where(and(eq(refMaster.category, category), airline ? inArray(refMaster.code, airline) : contains))
    .orderBy(refMaster.code)
    .limit(limit);
}
