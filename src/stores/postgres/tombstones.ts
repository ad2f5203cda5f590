/** What stays of archived flights. */
import { inArray, sql } from 'drizzle-orm';
import { digestOf, type Tombstone, tombstoneOf, vocabularyOf } from '../../rules/archive.js';
import type { Flight } from '../../rules/flight.js';
import { BUILT_IN_TABLE, type TagTable } from '../../sis/tag-table.js';
import { asJson, type Db, rowsOf, texts } from './connection.js';
import { rowsWith } from './look-up.js';
import { type flightTombstone, tagVocabulary } from './schema/flights.js';

export async function loadTombstones(db: Db, flids: readonly string[]): Promise<Tombstone[]> {
  if (flids.length === 0) return [];

  const rows = await rowsOf<typeof flightTombstone.$inferSelect>(
    db,
    sql`select flid, version, operating_day::text as "operatingDay", scheduled_day::text as "scheduledDay", vocabulary, digests,
               first_profile as "firstProfile", outlasting, fingerprint, seq, removed_reason as "removedReason"
        from ${rowsWith('flight_tombstone', sql`flid`, flids)}`,
  );
  const ids = [...new Set(rows.map((row) => row.vocabulary))];
  const known = rows.length > 0 ? await db.select().from(tagVocabulary).where(inArray(tagVocabulary.id, ids)) : [];
  const vocabularies = new Map(known.map(({ id, paths }) => [id, new Set(paths)]));

  return rows.map((row) => ({
    ...row,
    vocabulary: vocabularies.get(row.vocabulary) ?? new Set(vocabularyOf(BUILT_IN_TABLE)),
  }));
}

/** The archived flights that were scheduled on these days. It reads every tombstone, so ask the history first. */
export async function flidsArchivedOf(db: Db, days: readonly string[]): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`select flid from flight_tombstone
        where coalesce(scheduled_day, operating_day) = any(${texts(days)}::date[])`,
  );
  return rows.map(({ flid }) => flid);
}

/** Replaces the flights by their tombstones. */
export async function replaceWithTombstones(tx: Db, flights: readonly Flight[], tags: TagTable): Promise<void> {
  const vocabulary = vocabularyOf(tags);
  const vocabularyId = digestOf(vocabulary);

  await tx.execute(sql`
    with gone as (delete from flight_schd where flid = any(${texts(flights.map((flight) => flight.flid))})
                  returning flid, first_profile),
         known as (insert into tag_vocabulary values (${vocabularyId}, ${texts(vocabulary)}) on conflict do nothing)
    insert into flight_tombstone (flid, version, operating_day, scheduled_day, digests, outlasting, removed_reason,
                                  vocabulary, first_profile, seq)
    select t.*, ${vocabularyId}, first_profile,
           greatest(0, (select max(seq + 0) from flight_trail where flid = t.flid), (select max(seq) from schd_snap_log))
    from json_to_recordset(${asJson(flights.map((flight) => tombstoneOf(flight, tags)))})
      as t(flid text, version int, "operatingDay" date, "scheduledDay" date, digests json, outlasting json,
           "removedReason" text)
    join gone using (flid)
    on conflict (flid) do update
    set version = excluded.version, operating_day = excluded.operating_day, scheduled_day = excluded.scheduled_day,
        digests = excluded.digests, outlasting = excluded.outlasting, fingerprint = null, vocabulary = excluded.vocabulary,
        first_profile = excluded.first_profile, removed_reason = excluded.removed_reason,
        seq = greatest(excluded.seq, flight_tombstone.seq)`);
}
