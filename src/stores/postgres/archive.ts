/** The PostgreSQL side of archiving: candidates, and claims on history documents. */
import { sql } from 'drizzle-orm';
import type { HistoryEntry, MasterPlace } from '../../rules/archive.js';
import { asJson, type Db, milliseconds, rowsOf, texts } from './connection.js';

/** A page of the flights that nothing has changed for a while. */
export async function unchangedFlids(db: Db, forMs: number, afterFlid: string, limit: number): Promise<string[]> {
  const rows = await rowsOf<{ flid: string }>(
    db,
    sql`select flid from flight_schd where flid > ${afterFlid} and updated_at <= now() - ${milliseconds(forMs)}
        order by flid limit ${limit}`,
  );
  return rows.map((row) => row.flid);
}

/** A flight that is a live codeshare itself is no one's master. */
export async function placesOfMasters(db: Db, masters: readonly string[]): Promise<Map<string, MasterPlace>> {
  const rows = await rowsOf<{ flid: string; place: MasterPlace }>(
    db,
    sql`select flid,
               case when f.version is null
                      then (case when t.version > 0 and t.removed_reason is null then 'flown' else 'none' end)
                    when f.maid <> flid and f.removed_reason is null then 'none'
                    else 'here' end as place
        from unnest(${texts(masters)}) as flid
        left join flight_schd f using (flid) left join flight_tombstone t using (flid)`,
  );
  return new Map(rows.map(({ flid, place }) => [flid, place]));
}

/**
 * Notes that these documents are about to be written, and returns how often each has been tried. Only a flight that is
 * still at that version gets a claim: one left on an archived flight would have its document withdrawn.
 */
export async function claimDocuments(db: Db, flights: readonly HistoryEntry[]): Promise<Map<string, number>> {
  const claims = flights.map(({ id, version, document }) => ({ id, version, flid: document.FLID }));
  const rows = await rowsOf<{ id: string; tries: number }>(
    db,
    sql`insert into archive_claim (document_id, flid, version)
        select c.id, flid, version from json_to_recordset(${asJson(claims)}) as c(id text, flid text, version int)
        join flight_schd f using (flid, version) for key share of f
        on conflict (document_id) do update set version = excluded.version, tries = archive_claim.tries + 1
        returning document_id as id, tries`,
  );
  return new Map(rows.map(({ id, tries }) => [id, tries]));
}

interface Claim {
  id: string;
  flid: string;
  version: number;
}

/** Claims whose flights have changed since. */
export function staleClaims(db: Db, limit: number): Promise<Claim[]> {
  return rowsOf(
    db,
    sql`select document_id as id, flid, version from archive_claim c
        where not exists (select from flight_schd f where f.flid = c.flid and f.version = c.version) limit ${limit}`,
  );
}

export async function dropClaims(db: Db, claims: readonly Omit<Claim, 'flid'>[]): Promise<void> {
  const keys = claims.map(({ id, version }) => ({ id, version }));

  await db.execute(sql`
    delete from archive_claim using json_to_recordset(${asJson(keys)}) as c(id text, version int)
    where document_id = c.id and archive_claim.version = c.version`);
}

export async function dropAllClaims(tx: Db): Promise<void> {
  await tx.execute(sql`delete from archive_claim`);
}
