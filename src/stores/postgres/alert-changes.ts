/** The causes of alerts that messages and jobs report, and the fields that we could not map. */
import { type SQL, sql } from 'drizzle-orm';
import { type AlertKind, EXCHANGE_ALERTS } from '../../rules/alerts.js';
import type { AlertChanges, Effects } from '../../rules/effects.js';
import { asJson, type Db, texts } from './connection.js';

const REPORTED_REPEATEDLY = Object.keys(EXCHANGE_ALERTS).filter((kind) => EXCHANGE_ALERTS[kind]?.isReportedRepeatedly);

export async function saveAlertChanges(db: Db, alerts: AlertChanges): Promise<void> {
  const { cleared } = alerts;
  const raised = alerts.raised().map((cause) => {
    const detail = cause.detail.cut(1000);
    return { ...cause, detail: detail.english, detail_words: detail.stored };
  });

  if (alerts.clearedKinds.size > 0) {
    await db.execute(sql`update alert_cause set cleared = true where kind = any(${texts(alerts.clearedKinds)})`);
  }
  if (cleared.length > 0) {
    await db.execute(sql`
      update alert_cause set cleared = true
      where (kind, subject) in (select kind, subject from json_populate_recordset(null::alert_cause, ${asJson(cleared)}))`);
  }
  if (raised.length > 0) {
    await db.execute(sql`
      insert into alert_cause (kind, subject, detail, detail_words, cleared, arose_at)
      select kind, subject, detail, detail_words, cleared, clock_timestamp()
      from json_populate_recordset(null::alert_cause, ${asJson(raised)})
      on conflict (kind, subject) do update
      set detail = excluded.detail, detail_words = excluded.detail_words, cleared = excluded.cleared, raised_at = now(),
          arose_at = case when alert_cause.detail = excluded.detail or excluded.kind = any(${texts(REPORTED_REPEATEDLY)})
                          then alert_cause.arose_at else excluded.arose_at end`);
  }
}

/** Run it in one statement with `unmappedWrite`, so that it sees the paths as they were before. */
export function newPathAlertWrite(fields: Effects['unmapped']): SQL | undefined {
  const unknown = new Map(fields.filter(({ kind }) => kind !== 'value').map((field) => [field.path, field.kind]));
  const alerts = [...unknown].map(([path, kind]) => ({
    path,
    kind: (kind === 'type' ? 'NEW_TYPE' : 'NEW_TAG') satisfies AlertKind,
  }));
  if (alerts.length === 0) return undefined;

  return sql`
    insert into alert_cause (kind, subject, detail, cleared)
    select kind, path, path, false from json_to_recordset(${asJson(alerts)}) as c(kind text, path text)
    where not exists (select from unmapped_field u where u.path = c.path) order by path
    on conflict do nothing`;
}

/** Rows are locked in the order of their paths, since every worker may be counting the same ones. */
export function unmappedWrite(fields: Effects['unmapped']): SQL | undefined {
  if (fields.length === 0) return undefined;

  return sql`
    insert into unmapped_field (path, count, sample, sample_words, form, last_seq)
    select path, sum(count), (array_agg(sample order by seq desc))[1],
           (array_agg("sampleWords" order by seq desc))[1], (array_agg(form order by seq desc))[1], max(seq)
    from json_to_recordset(${asJson(fields)})
      as f(path text, count int, sample text, "sampleWords" jsonb, form json, seq bigint)
    group by path order by path
    on conflict (path) do update
    set count = unmapped_field.count + excluded.count, sample = excluded.sample, last_seq = excluded.last_seq,
        sample_words = excluded.sample_words, form = excluded.form, last_seen_at = now()`;
}
