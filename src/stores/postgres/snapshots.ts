/** The log of snapshots, and the hold on the latest one's removals. */
import { type SQL, sql } from 'drizzle-orm';
import type { Hold } from '../../rules/apply-snapshot.js';
import type { SnapshotSummary } from '../../rules/effects.js';
import { asJson, type Db, epochMs, rowsOf, texts } from './connection.js';

export const LAST_SNAPSHOT_SEQ: SQL = sql`(select max(seq) from schd_snap_log where not is_partial)`;

export function snapshotWrite(snapshots: readonly SnapshotSummary[]): SQL | undefined {
  if (snapshots.length === 0) return undefined;

  return sql`
    insert into schd_snap_log (seq, flights, created, changed, removed, removes_only, hold_since, is_partial)
    select * from json_to_recordset(${asJson(snapshots)})
      as s(seq bigint, flights int, created int, changed int, removed int, "removesOnly" text[], "holdSince" bigint,
           "isPartial" boolean)`;
}

export function snapshotsFrom(db: Db, seq: number): Promise<Pick<SnapshotSummary, 'seq' | 'removesOnly'>[]> {
  return rowsOf(db, sql`select seq, removes_only as "removesOnly" from schd_snap_log where seq >= ${seq} order by seq`);
}

export interface HeldFlight {
  FLID: string;
  FLNO: string;
  MVIN: string;
  /** The airport's wall-clock time. */
  scheduledAt: string;
}

export interface OpenHold extends Hold {
  /** Null once the snapshot's message has been pruned. */
  mailboxId: number | null;
  heldAt: number;
  /** In the order of their times. */
  flights: HeldFlight[];
}

export async function loadHold(db: Db): Promise<OpenHold | undefined> {
  const [latest] = await rowsOf<Omit<OpenHold, 'flids' | 'flights'>>(
    db,
    sql`select seq, hold_since as "sinceSeq", mailbox_id as "mailboxId", ${epochMs(sql`applied_at`)} as "heldAt"
        from schd_snap_log left join proc_state using (seq)
        where seq = ${LAST_SNAPSHOT_SEQ} and hold_since is not null`,
  );
  if (!latest) return undefined;

  // Among years of removed flights, the planner expects hardly any live one. `offset 0` makes it look each up by its key.
  const flights = await rowsOf<HeldFlight>(
    db,
    sql`select f.flid as "FLID", flno as "FLNO", mvin as "MVIN", to_json(sodt) as "scheduledAt"
        from flight_trail t, lateral (select * from flight_schd where flid = t.flid offset 0) as f
        where t.seq = ${latest.seq} and t.spared and f.removed_reason is null
          and not exists (select from flight_trail since join proc_state p using (seq)
                          where since.flid = t.flid and since.seq > t.seq and p.type in ('SCHD', 'ADFT')
                            and since.spared is not true offset 0)
        order by sodt, f.flid`,
  );
  return { ...latest, flights, flids: new Set(flights.map(({ FLID }) => FLID)) };
}

export async function endHold(tx: Db, seq: number, removed: ReadonlySet<string>): Promise<void> {
  await tx.execute(sql`
    update schd_snap_log
    set hold_since = null, removes_only = removes_only || ${texts(removed)}, removed = removed + ${removed.size}
    where seq = ${seq}`);
}
