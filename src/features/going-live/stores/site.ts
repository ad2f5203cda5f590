/** The queries of going live: the site's identity and phase, the versions, and the events that wait for the swap. */

import { sql } from 'drizzle-orm';
import { PROJECTION } from '../../../outputs/projection.js';
import type { RemovedReason } from '../../../rules/flight.js';
import { positionOf } from '../../../stores/postgres/change-log.js';
import { bigints, type Db, rowOf, rowsOf, texts } from '../../../stores/postgres/connection.js';
import { flightsAmong, LIVE_FLIDS } from '../../../stores/postgres/flights.js';
import { rowsWith } from '../../../stores/postgres/look-up.js';
import { site } from '../../../stores/postgres/schema/pipeline.js';
import { loadSite, type Site } from '../../../stores/postgres/site.js';
import { LAST_SNAPSHOT_SEQ } from '../../../stores/postgres/snapshots.js';

/** After a restore, versions jump at least to the seconds since this day. That fits 32 bits for 68 years. */
const VERSION_CLOCK_START = '2026-01-01Z';

const IS_PUBLISHED = sql`removed_reason is null and coalesce(maid, flid) = flid`;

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

interface Deletion {
  flid: string;
  version: number;
  reason: RemovedReason | 'ARCHIVED' | 'CODESHARE';
}

/** Those that we do not publish. One that we never had gets a tombstone, so its versions go on from its `delete`. */
export function deletionsAmong(tx: Db, flids: ReadonlySet<string>, floor: number): Promise<Deletion[]> {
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

export async function lastSnapshotSeq(db: Db): Promise<number | null> {
  return (await rowOf<{ seq: number | null }>(db, sql`select ${LAST_SNAPSHOT_SEQ} as seq`)).seq;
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

/** The messages above `afterSeq` whose events have not gone out yet. */
export async function seqsWithEvents(db: Db, afterSeq: number): Promise<number[]> {
  const rows = await rowsOf<{ seq: number }>(
    db,
    sql`select distinct seq from change_log, json_to_recordset(events) as e(seq bigint)
        where position > ${positionOf(PROJECTION)} and seq > ${afterSeq}`,
  );
  return rows.map(({ seq }) => seq);
}

/** Takes these messages' events, each with its line of the payloads, out of what has not gone out yet. */
export async function dropEventsOf(db: Db, seqs: readonly number[]): Promise<void> {
  const isDropped = sql`(event ->> 'seq')::bigint = any(${bigints(seqs)})`;
  const lines = sql`unnest(string_to_array(encode(payloads, 'escape'), chr(10)))`;

  await db.execute(sql`
    update change_log set (events, payloads) = (
      select coalesce(json_agg(event order by place), '[]'),
             coalesce(string_agg(decode(line || chr(10), 'escape'), '' order by place), '')
      from rows from (json_array_elements(events), ${lines}) with ordinality as e(event, line, place)
      where event is not null and (${isDropped}) is not true)
    where position > ${positionOf(PROJECTION)} and exists (select from json_array_elements(events) as event where ${isDropped})`);
}
