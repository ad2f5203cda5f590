/** Leases in `PIPELINE_LOCK`. They run on the database's clock, and a frozen holder loses its own. */
import { randomUUID } from 'node:crypto';
import { sql } from 'drizzle-orm';
import type { LeaseState } from '../../rules/status.js';
import { scaled } from '../../timers.js';
import { within } from '../failure.js';
import { ageMs, type Db, milliseconds, rowsOf } from './connection.js';

export const LEASE_MS = scaled(6000);

/** An end that is further off than a lease can be was set before the database's clock went back. */
const IS_HELD = sql`(pipeline_lock.held_until between now() and clock_timestamp() + ${milliseconds(LEASE_MS + 1000)})`;

export class Lease {
  readonly #holder: string = randomUUID();
  #validUntil = 0;
  #refused = false;

  constructor(
    private readonly db: Db,
    private readonly name: string,
  ) {}

  /** Counted from before we asked, so it ends here no later than it does for the others. */
  get held(): boolean {
    return performance.now() < this.#validUntil;
  }

  /** Whether someone else held it when the database last answered. */
  get heldElsewhere(): boolean {
    return this.#refused;
  }

  /** Takes the lease if it is free, or extends our own. */
  async renew(): Promise<boolean> {
    const asked = performance.now();
    const taking = this.db.execute(sql`
      insert into pipeline_lock (name, holder, held_until)
      values (${this.name}, ${this.#holder}, now() + ${milliseconds(LEASE_MS)})
      on conflict (name) do update
      set holder = excluded.holder, held_until = excluded.held_until,
          tries = pipeline_lock.tries + (pipeline_lock.holder <> excluded.holder)::int
      where pipeline_lock.holder = excluded.holder or not ${IS_HELD}`);

    this.#refused = (await within('postgres', LEASE_MS / 2, taking)).rowCount === 0;
    this.#validUntil = this.#refused ? 0 : asked + LEASE_MS;
    return this.held;
  }

  /** Asks the database. A process that was frozen may still believe that it holds the lease. */
  async isHeldIn(tx: Db): Promise<boolean> {
    const own = sql`select from pipeline_lock where name = ${this.name} and holder = ${this.#holder}`;

    return (await rowsOf(tx, own)).length > 0;
  }

  async release(finished = false): Promise<void> {
    this.#validUntil = 0;
    await this.db.execute(sql`
      update pipeline_lock set held_until = now() - interval '1 second',
          finished_at = case when ${finished} then now() else finished_at end,
          tries = case when ${finished} then 0 else tries end
      where name = ${this.name} and holder = ${this.#holder}`);
  }
}

/** Runs the work unless another process is at it. The work should stop when `lease.held` turns false. */
export async function withLease<T>(db: Db, name: string, work: (lease: Lease) => Promise<T>): Promise<T | undefined> {
  const lease = new Lease(db, name);
  if (!(await lease.renew())) return undefined;

  let renewal: Promise<unknown> = Promise.resolve();
  const renewing = setInterval(() => {
    renewal = lease.renew().catch(() => {});
  }, LEASE_MS / 4);
  let finished = false;

  try {
    const result = await work(lease);
    finished = true;
    return result;
  } finally {
    clearInterval(renewing);
    await renewal;
    await lease.release(finished);
  }
}

/** Renews a lease that any number of processes hold together, as a sign that one of them is alive. */
export async function renewSharedLease(db: Db, name: string): Promise<void> {
  await db.execute(sql`
    insert into pipeline_lock (name, holder, held_until)
    values (${name}, gen_random_uuid(), now() + ${milliseconds(LEASE_MS)})
    on conflict (name) do update set held_until = excluded.held_until`);
}

/**
 * True for the first caller since this moment. The very first call of all only starts the count. A last claim that lies
 * in the future was made before the database's clock went back.
 */
export async function claimOccurrence(tx: Db, name: string, dueAt: number): Promise<boolean> {
  const { rowCount } = await tx.execute(sql`
    with first as (
      insert into pipeline_lock (name, holder, held_until) values (${name}, gen_random_uuid(), now())
      on conflict do nothing)
    update pipeline_lock set finished_at = clock_timestamp()
    where name = ${name} and finished_at not between ${new Date(dueAt)} and now() + interval '1 minute'`);

  return rowCount === 1;
}

export async function leaseStates(db: Db): Promise<Map<string, LeaseState>> {
  const rows = await rowsOf<LeaseState & { name: string }>(
    db,
    sql`select name, tries, ${IS_HELD} as "isHeld", ${ageMs(sql`held_until`)} as "sinceHeldMs",
               ${ageMs(sql`finished_at`)} as "sinceFinishedMs"
        from pipeline_lock`,
  );
  return new Map(rows.map(({ name, ...state }) => [name, state]));
}
