/** Leases in `PIPELINE_LOCK`. They run on the database's clock, and a frozen holder loses its own. */
import { randomUUID } from 'node:crypto';
import { sql } from 'drizzle-orm';
import type { LeaseState } from '../../rules/status.js';
import { scaled } from '../../timers.js';
import { within } from '../failure.js';
import { ageMs, type Db, milliseconds, rowsOf, texts } from './connection.js';

export const LEASE_MS = scaled(6000);

/** An end that is further off than a lease can be was set before the database's clock went back. */
const IS_HELD = sql`(pipeline_lock.held_until between now() and clock_timestamp() + ${milliseconds(LEASE_MS + 1000)})`;

/** The holder of a shared lease, in whose name any process renews it. */
const EVERYONE = '00000000-0000-0000-0000-000000000000';

export class Lease {
  readonly holder: string;
  #validUntil = 0;
  #refused = false;

  /** A shared lease keeps nobody out. It is a sign that some process of a role is alive. */
  constructor(
    readonly name: string,
    readonly isShared = false,
  ) {
    this.holder = isShared ? EVERYONE : randomUUID();
  }

  get held(): boolean {
    return performance.now() < this.#validUntil;
  }

  /** Whether someone else held it when the database last answered. */
  get heldElsewhere(): boolean {
    return this.#refused;
  }

  /** It is counted from before we asked, so it ends here no later than it does for the others. */
  noteAnswer(isGranted: boolean, askedAt: number): void {
    this.#refused = !isGranted;
    this.#validUntil = isGranted ? askedAt + LEASE_MS : 0;
  }

  /** Asks the database. A process that was frozen may still believe that it holds the lease. */
  async isHeldIn(tx: Db): Promise<boolean> {
    const own = sql`select from pipeline_lock where name = ${this.name} and holder = ${this.holder}`;

    return (await rowsOf(tx, own)).length > 0;
  }

  async release(db: Db, finished = false): Promise<void> {
    this.#validUntil = 0;
    await db.execute(sql`
      update pipeline_lock set held_until = now() - interval '1 second',
          finished_at = case when ${finished} then now() else finished_at end,
          tries = case when ${finished} then 0 else tries end
      where name = ${this.name} and holder = ${this.holder}`);
  }
}

/**
 * Takes those of the leases that are free, and extends our own. Rows are locked in the order of their names, since other
 * processes ask for the same ones. `onTaken` runs before any other code can see that the lease is held.
 */
export async function renewLeases(db: Db, leases: readonly Lease[], onTaken?: (lease: Lease) => void): Promise<void> {
  const askedAt = performance.now();
  const asking = rowsOf<{ name: string }>(
    db,
    sql`insert into pipeline_lock (name, holder, held_until)
        select name, holder::uuid, now() + ${milliseconds(LEASE_MS)}
        from unnest(${texts(leases.map(({ name }) => name))}, ${texts(leases.map(({ holder }) => holder))}) as l(name, holder)
        order by name
        on conflict (name) do update
        set holder = excluded.holder, held_until = excluded.held_until,
            tries = pipeline_lock.tries + (pipeline_lock.holder <> excluded.holder)::int
        where pipeline_lock.holder = excluded.holder or not ${IS_HELD}
        returning name`,
  );
  const granted = (await within('postgres', LEASE_MS / 2, asking)).map(({ name }) => name);

  for (const lease of leases) {
    const wasHeld = lease.held;
    lease.noteAnswer(granted.includes(lease.name), askedAt);
    if (lease.held && !wasHeld) onTaken?.(lease);
  }
}

/** Runs the work unless another process is at it. The work should stop when `lease.held` turns false. */
export async function withLease<T>(db: Db, name: string, work: (lease: Lease) => Promise<T>): Promise<T | undefined> {
  const lease = new Lease(name);
  await renewLeases(db, [lease]);
  if (!lease.held) return undefined;

  let renewal: Promise<unknown> = Promise.resolve();
  const renewing = setInterval(() => {
    renewal = renewLeases(db, [lease]).catch(() => {});
  }, LEASE_MS / 4);
  let finished = false;

  try {
    const result = await work(lease);
    finished = true;
    return result;
  } finally {
    clearInterval(renewing);
    await renewal;
    await lease.release(db, finished);
  }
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
