/** The trail of what each message did to each flight. */

import { type SQL, sql } from 'drizzle-orm';
import type { TrailEntry } from '../../rules/effects.js';
import { asJson, bigints, type Db, rowOf, rowsOf, texts } from './connection.js';
import { PROFILE_ID } from './profiles.js';
import { LAST_SNAPSHOT_SEQ } from './snapshots.js';

/** The places in the order of messages that decide how a late one is treated, and the site's state. */
export interface LedgerBounds {
  lastSnapshotSeq: number;
  lastUnheldSnapshotSeq: number;
  prunedSeq: number;
  /** The highest message that has concerned any flight. */
  lastTrailSeq: number;
  startSeq: number;
  isCatchingUp: boolean;
  versionFloor: number;
  profileId: string | null;
}

/** They hold until the transaction ends, if it has taken its locks. It also says whether any of `seqs` has failed before. */
export function loadLedgerBounds(
  db: Db,
  seqs: readonly number[] = [],
): Promise<LedgerBounds & { hasAttempts: boolean }> {
  return rowOf(
    db,
    sql`select coalesce(${LAST_SNAPSHOT_SEQ}, 0) as "lastSnapshotSeq",
               (select coalesce(max(seq), 0) from schd_snap_log where removes_only is null) as "lastUnheldSnapshotSeq",
               (select max(pruned_seq) from mailbox_cursor) as "prunedSeq",
               greatest(0, (select max(seq) from flight_trail), (select max(seq) from schd_snap_log)) as "lastTrailSeq",
               (select coalesce(max(start_id), 0) from mailbox_cursor) as "startSeq",
               phase <> 'live' as "isCatchingUp", version_floor as "versionFloor", ${PROFILE_ID} as "profileId",
               exists (select from proc_attempt where seqs && ${bigints(seqs)}) as "hasAttempts"
        from site`,
  );
}

/** For all flights, in id order. */
export function trailAfter(db: Db, seq: number): Promise<TrailEntry[]> {
  return rowsOf(db, sql`select seq, flid, changes, version from flight_trail where seq > ${seq} order by seq`);
}

/** Each flight's trail from its own message on. `offset 0` makes the planner look each flight up in the index. */
function fromEach(firstSeqs: ReadonlyMap<string, number>): SQL {
  return sql`unnest(${texts(firstSeqs.keys())}, ${bigints(firstSeqs.values())}) as f(flid, seq),
             lateral (select * from flight_trail where flid = f.flid and seq >= f.seq offset 0) as t`;
}

/** In id order. */
export function trailFrom(db: Db, firstSeqs: ReadonlyMap<string, number>): Promise<TrailEntry[]> {
  return rowsOf(db, sql`select t.seq, t.flid, changes, version from ${fromEach(firstSeqs)} order by t.seq`);
}

/** Only the flights that have any, in the order of their messages. */
export function countTrailFrom(
  db: Db,
  firstSeqs: ReadonlyMap<string, number>,
): Promise<{ flid: string; seq: number; count: number }[]> {
  return rowsOf(db, sql`select f.flid, f.seq, count(*) from ${fromEach(firstSeqs)} group by 1, 2 order by 2`);
}

/** A message that runs again behind a late one gets new changes, and keeps the version that first published it. */
export function trailWrite(entries: readonly TrailEntry[]): SQL {
  return sql`
    insert into flight_trail (seq, flid, changes, version, spared)
    select seq, flid, changes, version, spared from json_populate_recordset(null::flight_trail, ${asJson(entries)})
    on conflict (seq, flid) do update
    set changes = excluded.changes, spared = excluded.spared, version = coalesce(flight_trail.version, excluded.version),
        changed_at = case when flight_trail.changes is null then now() else flight_trail.changed_at end`;
}

export async function flightsNamedBy(db: Db, seq: number): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`select flid from flight_trail where seq = ${seq} order by flid limit 100`,
  );

  return rows.map((row) => row.flid);
}
