/** Fills `CMINMSGS_DATE_PROCESSED` for complete messages. */
import { LRUCache } from 'lru-cache';
import type { Services } from '../runtime/services.js';
import { isAboutOneRow } from '../stores/mailbox-pool.js';
import { markWrittenBack, type Unmarked, unmarked } from '../stores/postgres/due.js';
import { isolating } from './shared/isolating.js';

const BATCH_ROWS = 1000;
const REST_MS = 10_000;

export class WriteBack {
  /** Rows that failed by themselves sit out for a while, so that they hold up no others. */
  readonly #resting = new LRUCache<number, true>({ max: 100_000, ttl: REST_MS });
  #after = 0;

  constructor(private readonly services: Services) {}

  /** True when there may be more. */
  async runOnce(): Promise<boolean> {
    const { mailbox, postgres, log } = this.services;
    const found = await unmarked(postgres.db, this.#after, BATCH_ROWS);
    const due = found.filter(({ seq }) => !this.#resting.has(seq));

    const write = async (rows: readonly Unmarked[]): Promise<void> => {
      await mailbox.markProcessed(rows);
      await markWrittenBack(
        postgres.db,
        rows.map(({ seq }) => seq),
      );
    };

    const rest = ({ seq, mailboxId }: Unmarked, error: unknown): void => {
      log.warn({ mailboxId, error }, 'a row cannot be written back');
      this.#resting.set(seq, true);
    };

    if (due.length > 0) await isolating(due, isAboutOneRow, write, rest);
    this.#after = found[BATCH_ROWS - 1]?.seq ?? 0;

    return this.#after > 0;
  }
}
