/** The one mechanism behind every output: read the change log from a cursor, deliver, and move the cursor on. */

import type { Logged, Part } from '../../rules/log-items.js';
import type { Stage } from '../../rules/status.js';
import type { Services } from '../../runtime/services.js';
import { wordsOf } from '../../stores/failure.js';
import { type Batch, LOG_END, type LogMark, moveCursor, readBatch } from '../../stores/postgres/change-log.js';
import { noteDelivered, setAside, takeRetries, withoutSetAside } from '../../stores/postgres/set-aside.js';

/** After a retry that was refused, new items get this long, and four times what the retry took, to themselves. */
const RETRY_REST_MS = 500;

export interface DeliveryContext<Of extends Part> {
  /**
   * For an item that the server refuses though it is healthy. It is tried again later, unless a later item of its key
   * gets through first. Call it before going on to the next items.
   */
  refuse: (item: Logged<Of>, error: unknown) => Promise<void>;
  /** The cursor's epoch when the items were read. */
  epoch: string | null;
  /** The last log entry that they come from. */
  through: LogMark;
}

/** With `everyMs` it runs as a repeatable job. Otherwise the leading poller runs it after every commit. */
export interface Output<Of extends Part = Part> extends Stage {
  follows: Of;
  /** The output that must have a commit before this one gets it. */
  behind?: string;
  /** If it throws, all the items come again. So a delivery must be harmless to repeat. There may be none. */
  deliver(items: Logged<Of>[], context: DeliveryContext<Of>): Promise<void>;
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

    if (batch.through.position > 0) {
      await this.#deliver(batch.hasSetAside ? await withoutSetAside(db, name, batch.items) : batch.items, batch);
      await moveCursor(db, name, batch);
      this.onMove();
    }

    // Retries follow the batch, so that the items that it overtook are marked first.
    const mayRetry = batch.hasSetAside && performance.now() > this.#restsUntil;
    return (mayRetry && (await this.#retry(batch))) || batch.hasMore;
  }

  async catchUp(mayGoOn: () => boolean = () => true): Promise<void> {
    for (let hasMore = true; hasMore && mayGoOn(); ) hasMore = await this.runOnce();
  }

  /** True if it delivered anything. */
  async #retry(batch: Batch<Part>): Promise<boolean> {
    const started = performance.now();
    const count = await this.#deliver(await takeRetries(this.services.postgres.db, this.output.name), batch);

    if (count === 0) this.#restsUntil = performance.now() + RETRY_REST_MS + 4 * (performance.now() - started);
    return count > 0;
  }

  /** Returns how many were not refused. */
  async #deliver(items: Logged[], { epoch, through, hasSetAside }: Batch<Part>): Promise<number> {
    const { postgres, log } = this.services;
    const { name } = this.output;
    const refused = new Set<Logged>();

    const refuse = async (item: Logged, error: unknown): Promise<void> => {
      log.warn({ output: name, key: item.key, error }, 'an item was refused, and is set aside');
      await setAside(postgres.db, name, item, wordsOf(error));
      refused.add(item);
    };
    await this.output.deliver(items, { refuse, epoch, through });

    const delivered = items.filter((item) => !refused.has(item));
    if (hasSetAside || refused.size > 0) await noteDelivered(postgres.db, name, delivered);
    return delivered.length;
  }
}
