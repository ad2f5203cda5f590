/** Counts the rows that wait in the mailbox. While our place stands still, as in a pause, each is counted only once. */
import type { Backlog } from '../rules/status.js';
import type { Mailbox } from './mailbox.js';

interface Tally {
  count: number;
  /** When the first of them arrived, in seconds by the mailbox's clock. */
  firstAt: number | null;
  /** The table's last id at the time. */
  lastId: number;
}

export class UnreadRows {
  #known: (Tally & { place: string }) | undefined;

  constructor(private readonly mailbox: Mailbox) {}

  /** It counts no further than `most`. Below `startId`, only unmarked rows wait. */
  async above(head: number, startId: number | null, most: number): Promise<Backlog> {
    const place = `${head} ${startId}`;
    const known = this.#known?.place === place ? this.#known : { count: 0, firstAt: null, lastId: head };
    const { now, ...added } = await this.#count(Math.max(head, known.lastId), startId, most - known.count);

    const count = known.count + added.count;
    const firstAt = known.firstAt ?? added.firstAt;

    // A table that has shrunk is counted afresh.
    this.#known = added.lastId < known.lastId ? undefined : { place, count, firstAt, lastId: added.lastId };
    return { count, oldestMs: firstAt === null ? null : (now - firstAt) * 1000 };
  }

  async #count(afterId: number, startId: number | null, most: number): Promise<Tally & { now: number }> {
    const { inTable } = this.mailbox;
    const waiting = `FROM ${inTable} WHERE CMINMSGS_ID > ? AND (CMINMSGS_DATE_PROCESSED IS NULL OR CMINMSGS_ID >= ?)
      ORDER BY CMINMSGS_ID`;

    return this.mailbox.selectOne(
      `SELECT (SELECT COUNT(*) FROM (SELECT 1 ${waiting} LIMIT ?) AS unread) AS count,
              (SELECT NULLIF(UNIX_TIMESTAMP(CMINMSGS_DATE_RECEIVED), 0) ${waiting} LIMIT 1) AS firstAt,
              (SELECT COALESCE(MAX(CMINMSGS_ID), 0) FROM ${inTable}) AS lastId, UNIX_TIMESTAMP() AS now`,
      afterId,
      startId,
      most,
      afterId,
      startId,
    );
  }
}
