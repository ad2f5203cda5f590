/** The one mechanism behind every output: read the change log from a cursor, deliver, and move the cursor on. */

import type { SQL } from 'drizzle-orm';
import type { Logged, Part } from '../rules/log-items.js';
import type { Stage } from '../rules/status.js';
import type { Services } from '../runtime/services.js';
import { wordsOf } from '../stores/failure.js';
import { type Batch, cursorMove, LOG_END, type LogEntryId, readBatch } from '../stores/postgres/change-log.js';
import { inOneStatement } from '../stores/postgres/connection.js';
import { deliveredWrites, setAside, takeRetries, withoutSetAside } from '../stores/postgres/set-aside.js';

/** After a retry that was refused, retries rest for this long plus four times what it took. So new items come first. */
const RETRY_REST_MS = 500;

export interface DeliveryContext<Of extends Part> {
  /**
   * For an item that the server refuses though it is healthy. It is tried again later, unless a later item of its key
   * gets through first. Call it before going on to the next items.
   */
  refuse: (item: Logged<Of>, error: unknown) => Promise<void>;
  /** The cursor's epoch when the items were read. */
  epoch: string | null;
  /** The log entry before those that they come from, and the last of those. */
  after: LogEntryId;
  through: LogEntryId;
}

/** With `everyMs` it runs as a repeatable job. Otherwise the leading poller runs it after every commit. */
export interface Output<Of extends Part = Part> extends Stage {
  follows: Of;
  /** The output that must have a commit before this one gets it. */
  behind?: string;
  /** If it throws, all the items come again. So a delivery must be harmless to repeat. There may be none. */
  deliver(items: Logged<Of>[], context: DeliveryContext<Of>): Promise<void>;
  /** What to write about the items that were delivered. It shares the cursor's statement. `now` is by PostgreSQL's clock. */
  record?(delivered: readonly Logged<Of>[], now: number): SQL[];
}

export class Follower {
  #restsUntil = 0;

  constructor(
    private readonly services: Pick<Services, 'log' | 'postgres'>,
    readonly output: Output,
    private readonly onMove: () => void = () => {},
  ) {}

  /** Delivers one batch. True when more is ready. */
  async runOnce(): Promise<boolean> {
    const { db } = this.services.postgres;
    const { name, follows, behind = LOG_END } = this.output;
    const batch = await readBatch(db, name, follows, behind);
    const readAt = performance.now();
    const clock = (): number => batch.readAt + performance.now() - readAt;

    if (batch.through.position > 0) {
      const items = batch.hasSetAside ? await withoutSetAside(db, name, batch.items) : batch.items;
      await this.#deliver(items, batch, clock, cursorMove(name, batch));
      this.onMove();
    }

    // Retries follow the batch, so that the items that it overtook are marked first.
    const mayRetry = batch.hasSetAside && performance.now() > this.#restsUntil;
    return (mayRetry && (await this.#retry(batch, clock))) || batch.hasMore;
  }

  async deliverAll(mayGoOn: () => boolean = () => true): Promise<void> {
    for (let hasMore = true; hasMore && mayGoOn(); ) hasMore = await this.runOnce();
  }

  /** True if it delivered anything. */
  async #retry(batch: Batch<Part>, clock: () => number): Promise<boolean> {
    const started = performance.now();
    const count = await this.#deliver(await takeRetries(this.services.postgres.db, this.output.name), batch, clock);

    if (count === 0) this.#restsUntil = performance.now() + RETRY_REST_MS + 4 * (performance.now() - started);
    return count > 0;
  }

  /** Returns how many were not refused. */
  async #deliver(
    items: Logged[],
    { epoch, after, through, hasSetAside }: Batch<Part>,
    clock: () => number,
    move?: SQL,
  ): Promise<number> {
    const { postgres, log } = this.services;
    const { name } = this.output;
    const refused = new Set<Logged>();

    const refuse = async (item: Logged, error: unknown): Promise<void> => {
      log.warn({ output: name, key: item.key, error }, 'an item was refused, and is set aside');
      await setAside(postgres.db, name, item, wordsOf(error));
      refused.add(item);
    };
    await this.output.deliver(items, { refuse, epoch, after, through });

    const delivered = items.filter((item) => !refused.has(item));
    const records = delivered.length > 0 ? (this.output.record?.(delivered, clock()) ?? []) : [];
    const setAsideWrites = hasSetAside || refused.size > 0 ? deliveredWrites(name, delivered) : [];

    await inOneStatement(postgres.db, [...records, ...setAsideWrites, move]);
    return delivered.length;
  }
}

/** Tries all the items, then each half in turn, until those that fail for a reason of their own stand alone. */
export async function bisectFailures<T>(
  items: readonly T[],
  isOwnFault: (error: unknown) => boolean,
  attempt: (items: readonly T[]) => Promise<void>,
  giveUp: (item: T, error: unknown) => Promise<void> | void,
): Promise<void> {
  try {
    await attempt(items);
  } catch (error) {
    const [first] = items;
    if (!isOwnFault(error) || first === undefined) throw error;
    if (items.length === 1) return giveUp(first, error);

    const middle = Math.ceil(items.length / 2);
    await bisectFailures(items.slice(0, middle), isOwnFault, attempt, giveUp);
    await bisectFailures(items.slice(middle), isOwnFault, attempt, giveUp);
  }
}
