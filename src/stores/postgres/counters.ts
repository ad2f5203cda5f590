/** Running totals for the metrics and the console's chart. */
import { type SQL, sql } from 'drizzle-orm';
import { asJson, type Db, rowsOf } from './connection.js';
import { counter } from './schema/operations.js';

/** The upper bounds, in seconds, of the delay histograms. */
export const DELAY_BOUNDS: readonly number[] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600];

export type Count = typeof counter.$inferSelect;
export type DelayName = 'processing_delay' | 'publishing_delay';

const sumOf = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);

export function tally(name: string, labels: readonly string[]): Count[] {
  const counts = new Map<string, number>();
  for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);

  return [...counts].map(([label, value]) => ({ name, label, value }));
}

/** Each delay counts under the first bound that holds it. The label `sum` holds their total. */
export function delayCounts(name: DelayName, seconds: readonly number[]): Count[] {
  const bounds = seconds.map((delay) => String(DELAY_BOUNDS.find((bound) => delay <= bound) ?? '+Inf'));

  return [...tally(name, bounds), { name, label: 'sum', value: sumOf(seconds) }];
}

/** Rows are locked in a fixed order, since every worker adds to the same ones. */
export function counterWrite(counts: readonly Count[]): SQL {
  return sql`
    insert into counter select * from json_populate_recordset(null::counter, ${asJson(counts)}) order by name, label
    on conflict (name, label) do update set value = counter.value + excluded.value`;
}

export function throughputWrite(delays: readonly number[]): SQL {
  return sql`
    insert into throughput values (date_bin('10 seconds', clock_timestamp(), 'epoch'), ${delays.length}, ${sumOf(delays)})
    on conflict (at) do update
    set messages = throughput.messages + excluded.messages, delay_sum = throughput.delay_sum + excluded.delay_sum`;
}

export function loadCounters(db: Db): Promise<Count[]> {
  return db.select().from(counter);
}

export interface ThroughputPoint {
  at: number;
  perSecond: number;
  /** The mean, in seconds. Null when nothing finished. */
  delay: number | null;
}

export function recentThroughput(db: Db): Promise<ThroughputPoint[]> {
  return rowsOf(
    db,
    sql`select (extract(epoch from at) * 1000)::bigint as at, coalesce(messages, 0) / 10::float8 as "perSecond",
               delay_sum / messages as delay
        from date_bin('10 seconds', now(), 'epoch') as latest,
             generate_series(latest - interval '15 minutes', latest - interval '10 seconds', '10 seconds') as at
        left join throughput using (at) order by at`,
  );
}
