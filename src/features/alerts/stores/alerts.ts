/** Alerts: one open row for each kind, written by the monitor alone. */
import { and, desc, eq, getTableColumns, isNotNull, isNull, not, or, type SQL, sql } from 'drizzle-orm';
import type { AlertCatalogue, AlertFinding, AlertFindings } from '../../../rules/alerts.js';
import { ageMs, asJson, type Db, epochMs, hasAged, rowOf, rowsOf } from '../../../stores/postgres/connection.js';
import { restored, type StoredWords, type Words, words } from '../../../texts/words.js';
import type { DueAlert } from '../rules/delivery.js';
import type { Occasion } from '../rules/notification.js';
import { alert, alertMute } from './schema.js';

type StoredAlert = typeof alert.$inferSelect;

export type AlertRow = Omit<StoredAlert, 'detail' | 'refusal'> & { detail: Words; refusal: Words | null };

function alertOf(row: StoredAlert): AlertRow {
  return { ...row, detail: restored(row.detail, row.detailWords), refusal: restored(row.refusal, row.refusalWords) };
}

/** An instant that lies ahead was written before the clock went back, and would hide every later one. */
const newestOf = (instant: SQL): SQL =>
  sql`coalesce(${epochMs(sql`max(${instant}) filter (where ${instant} <= clock_timestamp())`)}, 0)`;

/** For each kind that has causes: the latest, and how many more. Cleared and lapsed ones are reported a last time. */
export async function raisedAlerts(db: Db, catalogue: AlertCatalogue): Promise<AlertFindings> {
  const lapses = Object.entries(catalogue).flatMap(([kind, { lapsesAfterMs: ms }]) => (ms ? { kind, ms } : []));
  const rows = await rowsOf<{
    kind: string;
    detail: string;
    stored: StoredWords | null;
    count: number;
    newest: number;
  }>(
    db,
    sql`with over_with as (
          delete from alert_cause where ctid = any(array(
            select c.ctid from alert_cause c
            left join json_to_recordset(${asJson(lapses)}) as l(kind text, ms float8) using (kind)
            where cleared or raised_at < now() - l.ms * interval '1 millisecond' for update of c skip locked))
        )
        select kind, count(*), (array_agg(detail order by cleared, raised_at desc, subject))[1] as detail,
               (array_agg(detail_words order by cleared, raised_at desc, subject))[1] as stored,
               ${newestOf(sql`arose_at`)} as newest
        from alert_cause group by kind`,
  );
  const raised = new Map<string, AlertFinding>();

  for (const { kind, detail, stored, count, newest } of rows) {
    const latest = restored(detail, stored);
    const summary = count > 1 ? words('{0} (and {1} more)', latest, count - 1) : latest;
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

export async function openAlerts(db: Db): Promise<AlertRow[]> {
  return (await db.select().from(alert).where(isNull(alert.resolvedAt)).orderBy(desc(alert.id))).map(alertOf);
}

/** False if one of that kind is open already. */
export async function openAlert(
  db: Db,
  { detail, ...rest }: Pick<AlertRow, 'kind' | 'detail'> & Partial<Pick<AlertRow, 'causes' | 'openedAt' | 'onsetSent'>>,
): Promise<boolean> {
  const row = { ...rest, detail: detail.english, detailWords: detail.stored };

  return (await db.insert(alert).values(row).onConflictDoNothing()).rowCount === 1;
}

export async function resolveAlert(db: Db, id: number): Promise<boolean> {
  const open = and(eq(alert.id, id), isNull(alert.resolvedAt));

  return (await db.update(alert).set({ resolvedAt: sql`now()` }).where(open)).rowCount === 1;
}

export async function updateAlert(
  db: Db,
  id: number,
  { detail, ...rest }: Pick<AlertRow, 'detail' | 'causes' | 'gains'>,
): Promise<void> {
  await db
    .update(alert)
    .set({ ...rest, detail: detail.english, detailWords: detail.stored })
    .where(eq(alert.id, id));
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

export type DueRow = AlertRow & DueAlert;

const NO_REFUSAL = { firstRefusedAt: null, lastRefusedAt: null, refusal: null, refusalWords: null };

/** The oldest of each kind that has an onset, a recovery or a new cause to announce. */
export async function dueAlerts(db: Db, repeatMs: number): Promise<DueRow[]> {
  const mayRepeat = or(isNull(alert.announcedAt), hasAged(sql`announced_at`, repeatMs));
  const isDue = or(
    not(alert.onsetSent),
    and(isNotNull(alert.resolvedAt), not(alert.recoverySent)),
    and(isNull(alert.resolvedAt), sql`gains > gains_sent`, mayRepeat),
  );
  const hasOfItsKind = (condition: SQL): SQL<boolean> =>
    sql`exists (select from alert other where other.kind = alert.kind and ${condition})`;

  const rows = await db
    .selectDistinctOn([alert.kind], {
      ...getTableColumns(alert),
      isKindOpen: hasOfItsKind(sql`other.resolved_at is null`),
      hasSuccessor: hasOfItsKind(sql`other.id > alert.id`),
      refusedMs: sql<number | null>`${ageMs(sql`first_refused_at`)}`,
    })
    .from(alert)
    .where(isDue)
    .orderBy(alert.kind, alert.id);

  return rows.map((row) => ({ ...row, ...alertOf(row) }));
}

/** `row` is as it was read before the call, so a cause that has come since stays due. */
export async function markAnnounced(db: Db, row: AlertRow, occasion: Occasion): Promise<void> {
  const sent = { onsetSent: true, gainsSent: row.gains, announcedAt: sql`now()` };
  const recovery = occasion === 'recovery' ? { recoverySent: true } : {};

  await db
    .update(alert)
    .set({ ...sent, ...recovery, ...NO_REFUSAL })
    .where(eq(alert.id, row.id));
}

export async function markRefused(db: Db, id: number, refusal: Words): Promise<void> {
  await db
    .update(alert)
    .set({
      firstRefusedAt: sql`coalesce(first_refused_at, now())`,
      lastRefusedAt: sql`now()`,
      refusal: refusal.english,
      refusalWords: refusal.stored,
    })
    .where(eq(alert.id, id));
}
