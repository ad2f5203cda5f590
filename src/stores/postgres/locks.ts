/** The barrier lock and the lanes' locks, held until the transaction ends. */

import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { type SQL, sql } from 'drizzle-orm';
import { Refusal } from '../../rules/refusal.js';
import { words } from '../../texts/words.js';
import { bigints, type Db, epochMs, LOCKS, rowOf, rowsOf } from './connection.js';

/** Lanes share this many locks, so that any number of workers fits in PostgreSQL's lock table. */
const BUCKETS = 1024;

/** For work that is no message: how long it may make the lanes wait for nothing, and how long it waits itself. */
const LONGEST_QUEUING_MS = 1000;
const PATIENCE_MS = 5000;
const LOOK_INTERVAL_MS = 25;

const bucketOf = (lane: string): number => crc32(lane) % BUCKETS;

/** Tries the lanes' locks, and gives the buckets that another transaction has. It never waits, so lanes cannot deadlock. */
function busyBuckets(lanes: readonly string[]): SQL {
  return sql`array(select bucket from unnest(${sql.param([...new Set(lanes.map(bucketOf))])}::int[]) as bucket
                   where not pg_try_advisory_xact_lock(${LOCKS.lane}, bucket))`;
}

function lanesOutside(busy: readonly number[], lanes: readonly string[]): Set<string> {
  const taken = new Set(busy);

  return new Set(lanes.filter((lane) => !taken.has(bucketOf(lane))));
}

/** Locks those of the lanes that are free, and returns them. */
export async function lockFreeLanes(tx: Db, lanes: readonly string[]): Promise<Set<string>> {
  if (lanes.length === 0) return new Set();

  const { busy } = await rowOf<{ busy: number[] }>(tx, sql`select ${busyBuckets(lanes)} as busy`);
  return lanesOutside(busy, lanes);
}

/**
 * Takes the barrier lock, which ordinary groups share and a barrier holds alone, and then those of the lanes that are
 * free. `now` is the database's time.
 */
export async function lockGroup(
  tx: Db,
  isBarrier: boolean,
  lanes: readonly string[],
): Promise<{ now: number; locked: Set<string> }> {
  const lock = isBarrier ? sql`pg_advisory_xact_lock` : sql`pg_advisory_xact_lock_shared`;
  const { now, busy } = await rowOf<{ now: number; busy: number[] }>(
    tx,
    sql`select ${epochMs(sql`clock_timestamp()`)} as now, ${busyBuckets(lanes)} as busy from ${lock}(${LOCKS.barrier}, 0)`,
  );
  return { now, locked: lanesOutside(busy, lanes) };
}

/** Returns the database's time. */
export async function takeBarrierLock(tx: Db, isBarrier: boolean): Promise<number> {
  return (await lockGroup(tx, isBarrier, [])).now;
}

/** The transactions that hold the barrier lock. */
async function barrierHolders(db: Db): Promise<string[]> {
  const rows = await rowsOf<{ id: string }>(
    db,
    sql`select virtualtransaction as id from pg_locks
        where locktype = 'advisory' and classid = ${LOCKS.barrier} and granted
          and database = (select oid from pg_database where datname = current_database())`,
  );
  return rows.map(({ id }) => id);
}

async function waitForPresentHolders(db: Db, deadline: number): Promise<void> {
  let holders = await barrierHolders(db);

  while (holders.length > 0) {
    if (performance.now() > deadline)
      throw new Refusal('CONFLICT', words('a slow message is being applied; try again when it has ended'));
    await sleep(LOOK_INTERVAL_MS);

    const present = await barrierHolders(db);
    holders = holders.filter((id) => present.includes(id));
  }
}

/**
 * Call it before these messages are made pending again. A barrier among them stops every lane until it has run, and it
 * cannot run while a slow message is under way.
 */
export async function waitUntilBarriersCanRun(db: Db, seqs: readonly number[]): Promise<void> {
  const barriers = await rowsOf(db, sql`select from proc_state where seq = any(${bigints(seqs)}) and lane is null`);

  if (barriers.length > 0) await waitForPresentHolders(db, performance.now() + PATIENCE_MS);
}

/** The block keeps a wait that runs out from aborting the transaction. */
const QUEUE_FOR_BARRIER_LOCK = `
  do $$ begin
    perform pg_advisory_xact_lock(${LOCKS.barrier}, 0);
  exception when lock_not_available then null;
  end $$`;

/**
 * Takes the barrier lock alone, for work that is no message. Returns the database's time.
 *
 * While anyone queues for that lock, PostgreSQL lets no new group share it, so queuing behind a slow message would stop
 * every lane. So this waits outside the queue until the groups under way have ended, and queues only behind those that
 * have begun since, and briefly. The rest of the transaction waits no longer for any lock, since the lanes wait with it.
 */
export async function takeBarrierLockBetweenGroups(tx: Db): Promise<number> {
  const deadline = performance.now() + PATIENCE_MS;
  await tx.execute(sql.raw(`set local lock_timeout = ${LONGEST_QUEUING_MS}`));

  for (;;) {
    await waitForPresentHolders(tx, deadline);
    await tx.execute(sql.raw(QUEUE_FOR_BARRIER_LOCK));

    const { isHeld, now } = await rowOf<{ isHeld: boolean; now: number }>(
      tx,
      sql`select pg_try_advisory_xact_lock(${LOCKS.barrier}, 0) as "isHeld", ${epochMs(sql`clock_timestamp()`)} as now`,
    );
    if (isHeld) return now;
  }
}
