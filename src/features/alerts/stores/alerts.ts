/** Alerts: one open row for each kind, written by the monitor alone. */
import { and, desc, eq, getTableColumns, isNull, type SQL, sql } from 'drizzle-orm';
import type { AlertCatalogue, AlertFinding, AlertFindings } from '../../../rules/alerts.js';
import { asJson, type Db, epochMs, rowOf, rowsOf } from '../../../stores/postgres/connection.js';
import { words } from '../../../texts/words.js';
import { alert, alertMute } from './schema.js';

export type AlertRow = typeof alert.$inferSelect;

/** An instant that lies ahead was written before the clock went back, and would hide every later one. */
const newestOf = (instant: SQL): SQL =>
  sql`coalesce(${epochMs(sql`max(${instant}) filter (where ${instant} <= clock_timestamp())`)}, 0)`;

/** For each kind that has causes: the latest, and how many more. Cleared and lapsed ones are reported a last time. */
export async function raisedAlerts(db: Db, catalogue: AlertCatalogue): Promise<AlertFindings> {
  const lapses = Object.entries(catalogue).flatMap(([kind, { lapsesAfterMs: ms }]) => (ms ? { kind, ms } : []));
  const rows = await rowsOf<{ kind: string; detail: string; count: number; newest: number }>(
    db,
    sql`with over_with as (
          delete from alert_cause where ctid = any(array(
            select c.ctid from alert_cause c
            left join json_to_recordset(${asJson(lapses)}) as l(kind text, ms float8) using (kind)
            where cleared or raised_at < now() - l.ms * interval '1 millisecond' for update of c skip locked))
        )
        select kind, count(*), (array_agg(detail order by cleared, raised_at desc, subject))[1] as detail,
               ${newestOf(sql`arose_at`)} as newest
        from alert_cause group by kind`,
  );
  const raised = new Map<string, AlertFinding>();

  for (const { kind, detail, count, newest } of rows) {
    const summary = count > 1 ? words('{0} (and {1} more)', detail, count - 1) : detail;
    raised.set(kind, { detail: summary, causes: { newest } });
  }
  return raised;
}

export async function newestDeadLetterAt(db: Db): Promise<number> {
  const { newest } = await rowOf<{ newest: number }>(
    db,
    sql`select ${newestOf(sql`finished_at`)} as newest from proc_state where state = 'dead' and not dismissed`,
  );
  return newest;
}

export function openAlerts(db: Db): Promise<AlertRow[]> {
  return db.select().from(alert).where(isNull(alert.resolvedAt)).orderBy(desc(alert.id));
}

/** False if one of that kind is open already. */
export async function openAlert(db: Db, row: typeof alert.$inferInsert): Promise<boolean> {
  return (await db.insert(alert).values(row).onConflictDoNothing()).rowCount === 1;
}

export async function resolveAlert(db: Db, id: number): Promise<boolean> {
  const open = and(eq(alert.id, id), isNull(alert.resolvedAt));

  return (await db.update(alert).set({ resolvedAt: sql`now()` }).where(open)).rowCount === 1;
}

export async function updateAlert(
  db: Db,
  id: number,
  values: Pick<AlertRow, 'detail' | 'causes' | 'gains'>,
): Promise<void> {
  await db.update(alert).set(values).where(eq(alert.id, id));
}

export type Mute = typeof alertMute.$inferSelect;

export type ActiveMute = Mute & { leftMs: number };

export function activeMutes(db: Db): Promise<ActiveMute[]> {
  return db
    .select({ ...getTableColumns(alertMute), leftMs: sql<number>`${epochMs(sql`(until - now())`)}` })
    .from(alertMute)
    .where(sql`until > now()`)
    .orderBy(alertMute.until);
}

/** A kind has at most one. */
export async function saveMute(tx: Db, mute: Mute): Promise<void> {
  await tx.insert(alertMute).values(mute).onConflictDoUpdate({ target: alertMute.kind, set: mute });
}

export async function deleteMute(tx: Db, kind: string): Promise<void> {
  await tx.delete(alertMute).where(eq(alertMute.kind, kind));
}
