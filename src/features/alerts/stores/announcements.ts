/** What has been announced of each alert, and what the webhook has refused. */
import { and, eq, getTableColumns, isNotNull, isNull, not, or, type SQL, sql } from 'drizzle-orm';
import { ageMs, type Db, hasAged } from '../../../stores/postgres/connection.js';
import type { Words } from '../../../texts/words.js';
import type { Occasion } from '../rules/notifications/content.js';
import type { DueAlert } from '../rules/notifications/order.js';
import { type AlertRow, alertOf } from './alerts.js';
import { alert } from './schema.js';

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
