/** Looks out for someone else who marks rows. It is for times when we mark none ourselves. */
import type { Mailbox } from '../../stores/mailbox.js';

/** How far below the last marked row a reader may still be at work. */
const WATCHED_ROWS = 2000;

export interface Watched {
  /** How many rows were unmarked, or arrived, while we watched. With none, the watch proves nothing. */
  rows: number;
  markedId: number | undefined;
}

export class ReaderWatch {
  readonly #since = performance.now();

  private constructor(
    private readonly mailbox: Mailbox,
    private readonly lastMarked: number,
    private readonly unmarkedBelow: readonly number[],
  ) {}

  /** A reader may work on the newest rows or be far behind, so both ends of what is unmarked are watched. */
  static async begin(mailbox: Mailbox): Promise<ReaderWatch> {
    const lastMarked = await mailbox.lastProcessedBelow(Number.MAX_SAFE_INTEGER);
    const unmarked = await mailbox.unprocessedIn({ first: lastMarked - WATCHED_ROWS, last: lastMarked }, WATCHED_ROWS);
    const unmarkedIds = unmarked.map(({ mailboxId }) => mailboxId);

    return new ReaderWatch(mailbox, lastMarked, unmarkedIds);
  }

  get ageMs(): number {
    return performance.now() - this.#since;
  }

  /** What has happened since the watch began. */
  async look(): Promise<Watched> {
    const [markedBelow] = await this.mailbox.markedAmong(this.unmarkedBelow);
    const { total, processed } = await this.mailbox.countFrom(this.lastMarked + 1);

    return {
      rows: total,
      markedId: processed > 0 ? await this.mailbox.lastProcessedBelow(Number.MAX_SAFE_INTEGER) : markedBelow,
    };
  }
}
