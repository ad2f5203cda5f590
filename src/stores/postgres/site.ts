/** The database's identity, and the PostgreSQL side of a catch-up and its swap. */
import { sql } from 'drizzle-orm';
import type { RemovedReason } from '../../rules/flight.js';
import { type Db, rowOf, rowsOf, texts } from './connection.js';
import { flightsAmong, LIVE_FLIDS } from './flights.js';
import { rowsWith } from './look-up.js';
import { site } from './schema/site.js';
import { LAST_SNAPSHOT_SEQ } from './snapshots.js';

export type Site = typeof site.$inferSelect;

/** Version floors count seconds from here, which lasts a 32-bit version for 68 years. */
const VERSION_CLOCK_START = '2026-01-01Z';

const IS_PUBLISHED = sql`removed_reason is null and coalesce(maid, flid) = flid`;

export async function loadSite(db: Db): Promise<Site> {
  const [row] = await db.select().from(site);
  if (!row) throw new Error('SITE is empty: the database was not made by `msgexchange migrate`');

  return row;
}

export async function lockSite(tx: Db): Promise<Site> {
  await tx.execute(sql`select from site for update`);

  return loadSite(tx);
}

export async function updateSite(db: Db, values: Partial<Site>): Promise<void> {
  await db.update(site).set(values);
}

/** Only the first caller's values are taken. */
export async function adoptIdentity(db: Db, namespace: string, isShadow: boolean): Promise<void> {
  await db.update(site).set({ namespace, isShadow }).where(sql`${site.namespace} is null`);
}

export async function publishedFlids(db: Db): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(db, sql`select flid from flight_schd where ${IS_PUBLISHED}`);

  return rows.map(({ flid }) => flid);
}

/**
 * Above any version that a lost commit can have published. The clock covers an earlier jump that was lost too, as long as
 * no flight has changed more than once a second since then.
 */
export async function floorAboveLostVersions(db: Db, unreadRows: number): Promise<number> {
  const { floor } = await rowOf<{ floor: number }>(
    db,
    sql`select greatest(date_part('epoch', now() - ${VERSION_CLOCK_START}::timestamptz)::bigint,
                        (select max(version) from flight_schd) + ${unreadRows}::bigint) as floor`,
  );
  return floor;
}

/**
 * The flights whose removal a display may have missed when commits were lost. One that had been gone for a day when the
 * boards were last current is passed over, as an archived one is.
 */
export async function recentlyRemovedFlids(db: Db, asOf: Date | null): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`select flid from flight_schd
        where removed_reason is not null and updated_at > coalesce(${asOf}::timestamptz, now()) - interval '1 day'`,
  );
  return rows.map(({ flid }) => flid);
}

/** Gives every live flight, and these others, a new version above the floor. */
export async function raiseVersions(tx: Db, floor: number, flids: Iterable<string>): Promise<void> {
  await tx.execute(sql`
    update flight_schd set version = greatest(version, ${floor}) + 1
    where flid = any(array(${LIVE_FLIDS} union select unnest(${texts(flids)})))`);
}

export interface Departure {
  flid: string;
  version: number;
  reason: RemovedReason | 'ARCHIVED' | 'CODESHARE';
}

/**
 * Those of the flights that are not published. A flight that we never had gets a
 * tombstone, so that its versions go on from that of its `delete`.
 */
export function departuresAmong(tx: Db, flids: ReadonlySet<string>, floor: number): Promise<Departure[]> {
  return rowsOf(
    tx,
    sql`with absent as (
          insert into flight_tombstone (flid, version, seq, removed_reason)
          select flid, ${floor + 1}, 0, 'ABSENT'
          from (select unnest(${texts(flids)}) except select flid from ${flightsAmong(flids)}) as f(flid)
          on conflict (flid) do update set version = greatest(flight_tombstone.version, excluded.version)
          returning flid, version, coalesce(removed_reason, 'ARCHIVED') as reason
        )
        select * from absent
        union all
        select flid, version, coalesce(removed_reason, 'CODESHARE') from ${flightsAmong(flids)} where not (${IS_PUBLISHED})`,
  );
}

export async function hasSnapshot(db: Db): Promise<boolean> {
  return (await rowsOf(db, sql`select where ${LAST_SNAPSHOT_SEQ} is not null`)).length > 0;
}

/**
 * Sorts flights into those that are live here and those that we have never had. One that we have removed or archived is
 * in neither list. A tombstone with the `seq` 0 was left by an earlier swap, for a flight that we never had.
 */
export function liveAndUnknownAmong(db: Db, flids: readonly string[]): Promise<{ live: string[]; unknown: string[] }> {
  return rowOf(
    db,
    sql`select array(select flid from ${flightsAmong(flids)} where removed_reason is null) as live,
               array(select unnest(${texts(flids)})
                     except select flid from ${flightsAmong(flids)}
                     except select flid from ${rowsWith('flight_tombstone', sql`flid`, flids)} where seq > 0
                     order by 1) as unknown`,
  );
}
