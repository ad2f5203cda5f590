/** Reads and writes flights, a set at a time. */

import { getTableColumns, getTableName, is, type SQL, sql } from 'drizzle-orm';
import { PgTable } from 'drizzle-orm/pg-core';
import { type Flight, sameValue } from '../../rules/flight.js';
import { type FlightChange, WorkingFlights } from '../../rules/working-flights.js';
import { type BuiltInList, itemsOf, LIST_TAGS } from '../../sis/tags.js';
import { AirportZone } from '../../sis/zone.js';
import { asJson, type Db, pagesOf, rowOf, rowsOf, texts } from './connection.js';
import { type FlightRow, fromFlightRow, fromItemRow, type Row, toFlightRow, toItemRows } from './flight-rows.js';
import { rowsWith } from './look-up.js';
import * as schema from './schema/flights.js';
import { loadTombstones } from './tombstones.js';

const LIST_TABLES: readonly string[] = [...new Set(LIST_TAGS.map((tag) => tag.table))];
const LIST_BY_NAME: ReadonlyMap<unknown, BuiltInList> = new Map(LIST_TAGS.map((tag) => [tag.name, tag]));

const ROWS_OF_CHOSEN: SQL = sql.raw(
  ['flight_schd', ...LIST_TABLES]
    .map(
      (table) =>
        `select json_strip_nulls(to_json(t)) as row from ${table} t where flid = any((select flids from chosen)::text[])`,
    )
    .join(' union all '),
);

/** Rows of `FLIGHT_SCHD`, for a `from` clause. */
export const flightsAmong = (flids: Iterable<string>): SQL => rowsWith('flight_schd', sql`flid`, flids);
export const liveCodesharesOf = (flids: Iterable<string>): SQL => rowsWith('flight_schd', schema.LIVE_MAID, flids);

/** One statement, so that a reader without locks still sees each flight, and each family, at one moment. */
async function load(db: Db, chosenFlids: SQL): Promise<Flight[]> {
  const found = await rowsOf<{ row: Row }>(db, sql`with chosen as (select ${chosenFlids} as flids) ${ROWS_OF_CHOSEN}`);
  const rows = found.map(({ row }) => row);
  const flights = new Map<unknown, Flight>();

  for (const row of rows) if (!row.list) flights.set(row.flid, fromFlightRow(row as FlightRow));
  for (const row of rows) {
    const [tag, content] = [LIST_BY_NAME.get(row.list), flights.get(row.flid)?.content];
    if (!tag || !content) continue;

    content[tag.name] ??= [];
    itemsOf(content, tag.name)[Number(row.position)] = fromItemRow(tag, row);
  }
  return [...flights.values()];
}

export async function loadFlights(db: Db, flids: readonly string[]): Promise<Flight[]> {
  const flights: Flight[] = [];
  for (const page of pagesOf(flids)) flights.push(...(await load(db, texts(page))));

  return flights;
}

/** These flights, as far as they exist, and their live codeshares. */
export async function loadWithCodeshares(db: Db, flids: Iterable<string>): Promise<Flight[]> {
  const flights = new Map<string, Flight>();

  for (const page of pagesOf([...flids])) {
    const codeshares = sql`array(select flid from ${liveCodesharesOf(page)})`;
    for (const flight of await load(db, sql`${texts(page)} || ${codeshares}`)) flights.set(flight.flid, flight);
  }
  return [...flights.values()];
}

export async function loadWorking(db: Db, flids: readonly string[], zone: AirportZone): Promise<WorkingFlights> {
  return new WorkingFlights(await loadWithCodeshares(db, flids), await loadTombstones(db, flids), zone);
}

/** Codeshares included. */
export const LIVE_FLIDS: SQL = sql`select flid from flight_schd where removed_reason is null`;

export async function liveFlids(db: Db): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(db, LIVE_FLIDS);

  return rows.map(({ flid }) => flid);
}

/** The stored flights that may have been live then: they existed, and are live now or have changed since. */
export async function flidsPossiblyLiveAt(db: Db, at: Date): Promise<string[]> {
  // The planner takes a range whose start it cannot see for a short one, and so uses the index.
  const removedSince = sql`
    select flid from flight_schd
    where removed_reason is not null and updated_at > (select ${at}::timestamptz) and updated_at < 'infinity'`;

  // With an `or` between the last two, the index would no longer pass over the flights that have come and gone since.
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`${LIVE_FLIDS} and (created_at <= ${at} or created_at is null)
        union all ${removedSince} and created_at <= ${at}
        union all ${removedSince} and created_at is null`,
  );
  return rows.map(({ flid }) => flid);
}

/** Whether the flight that is stored under this `FLID` was stored by then already. */
export async function wasStoredAt(db: Db, flid: string, at: Date): Promise<boolean> {
  const rows = await rowsOf(db, sql`select 1 from flight_schd where flid = ${flid} and created_at <= ${at}`);

  return rows.length > 0;
}

/** The master of each of these flights that is a codeshare. */
export async function mastersOf(db: Db, flids: Iterable<string>): Promise<Map<string, string>> {
  const rows = await rowsOf<{ flid: string; maid: string }>(
    db,
    sql`select flid, maid from ${flightsAmong(flids)} where maid is not null`,
  );
  return new Map(rows.map(({ flid, maid }) => [flid, maid]));
}

/** Whether any flight is live, and whether one of them is scheduled after this local time. */
export function scheduleReach(db: Db, localTime: string): Promise<{ hasFlights: boolean; hasLater: boolean }> {
  return rowOf(
    db,
    sql`select max(sodt) is not null as "hasFlights", coalesce(max(sodt) > ${localTime}, false) as "hasLater"
        from flight_schd where removed_reason is null`,
  );
}

/** For each table: the `set` clause that overwrites every column but the key and those that date its creation. */
const OVERWRITE: ReadonlyMap<string, string> = new Map(
  Object.values(schema)
    .filter((table) => is(table, PgTable))
    .map((table) => {
      const names = Object.values(getTableColumns(table)).map((column: { name: string }) => column.name);
      const values = names.filter(
        (name) => !['flid', 'list', 'position', 'created_at', 'first_profile'].includes(name),
      );
      return [getTableName(table), values.map((name) => `"${name}" = excluded."${name}"`).join(', ')];
    }),
);

function upsert(table: string, key: string, rows: readonly Row[]): SQL {
  const name = sql.raw(table);

  return sql`
    insert into ${name} select * from json_populate_recordset(null::${name}, ${asJson(rows)})
    on conflict (${sql.raw(key)}) do update set ${sql.raw(OVERWRITE.get(table) ?? '')}`;
}

/** Overwrites a changed list's items in place and cuts off its tail. The two touch different rows. */
function listWrites(tag: BuiltInList, changes: readonly FlightChange[], profileNumber: number): SQL[] {
  const rows: Row[] = [];
  const shortened: { flid: string; length: number }[] = [];

  for (const { before, after } of changes) {
    if (sameValue(before?.content[tag.name], after.content[tag.name])) continue;

    const items = itemsOf(after.content, tag.name);
    for (const row of toItemRows(tag, after.flid, items, profileNumber)) rows.push(row);
    if (items.length < itemsOf(before?.content, tag.name).length) {
      shortened.push({ flid: after.flid, length: items.length });
    }
  }

  const writes = rows.length > 0 ? [upsert(tag.table, 'flid, list, position', rows)] : [];
  if (shortened.length > 0) {
    writes.push(sql`
      delete from ${sql.raw(tag.table)} t using json_to_recordset(${asJson(shortened)}) as s(flid text, length int)
      where t.flid = s.flid and t.list = ${tag.name} and t.position >= s.length`);
  }
  return writes;
}

/** For one statement. */
export function flightWrites(changes: readonly FlightChange[], profileNumber: number): SQL[] {
  const rows = changes.map(({ after }) => toFlightRow(after, profileNumber));

  return [upsert('flight_schd', 'flid', rows), ...LIST_TAGS.flatMap((tag) => listWrites(tag, changes, profileNumber))];
}
