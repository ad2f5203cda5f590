/** Lane locks, held until the transaction ends. */
import { crc32 } from 'node:zlib';
import { sql } from 'drizzle-orm';
import { type Db, epochMs, LOCKS, rowOf, rowsOf } from './connection.js';

/** Lanes share this many locks, so that any number of workers fits in PostgreSQL's lock table. */
const BUCKETS = 1024;

const bucketOf = (lane: string): number => crc32(lane) % BUCKETS;

/** Ordinary groups share this lock, and a barrier holds it alone. Returns the database's time. */
export async function takeBarrierLock(tx: Db, isBarrier: boolean): Promise<number> {
  const lock = isBarrier ? sql`pg_advisory_xact_lock` : sql`pg_advisory_xact_lock_shared`;
  const { now } = await rowOf<{ now: number }>(
    tx,
    sql`select ${epochMs(sql`clock_timestamp()`)} as now from ${lock}(${LOCKS.barrier}, 0)`,
  );
  return now;
}

/** Locks those of the lanes that are free, and returns them. It never waits, so lanes cannot deadlock. */
export async function lockFreeLanes(tx: Db, lanes: Iterable<string>): Promise<Set<string>> {
  const wanted = [...new Set(lanes)];
  if (wanted.length === 0) return new Set();

  const busy = await rowsOf<{ bucket: number }>(
    tx,
    sql`select bucket from unnest(${sql.param([...new Set(wanted.map(bucketOf))])}::int[]) as bucket
        where not pg_try_advisory_xact_lock(${LOCKS.lane}, bucket)`,
  );
  const taken = new Set(busy.map((row) => row.bucket));

  return new Set(wanted.filter((lane) => !taken.has(bucketOf(lane))));
}
