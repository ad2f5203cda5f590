/** `REF_MASTER`. */
import { and, eq, sql } from 'drizzle-orm';
import type { Effects, ReferenceRecords } from '../../rules/effects.js';
import { asJson, type Db, inOneStatement, pagesOf, texts } from './connection.js';
import { refMaster } from './schema/aodb.js';

/** With no codes given, the whole category. */
export async function loadRecords(db: Db, category: string, codes?: Iterable<string>): Promise<ReferenceRecords> {
  const rows = await db
    .select({ code: refMaster.code, fields: refMaster.fields })
    .from(refMaster)
    .where(and(eq(refMaster.category, category), codes && sql`${refMaster.code} = any(${texts(codes)})`));

  return new Map(rows.map(({ code, fields }) => [code, fields]));
}

export async function saveRecords(tx: Db, writes: Effects['reference']): Promise<void> {
  for (const [category, records] of writes) {
    for (const page of pagesOf([...records], 5000)) {
      const kept = page.filter(([, fields]) => fields).map(([code, fields]) => ({ code, fields }));
      const gone = page.filter(([, fields]) => !fields).map(([code]) => code);

      await inOneStatement(tx, [
        sql`delete from ref_master where category = ${category} and code = any(${texts(gone)})`,
        sql`insert into ref_master (category, code, fields)
            select ${category}, code, fields from json_to_recordset(${asJson(kept)}) as r(code text, fields jsonb)
            on conflict (category, code) do update set fields = excluded.fields, updated_at = now()`,
      ]);
    }
  }
}
