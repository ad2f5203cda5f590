/** Second looks below the head, for rows that the poll has passed and the ledger lacks, or that are still unmarked. */

import { AlertChanges } from '../rules/alert-changes.js';
import { endedMessage } from '../rules/log-items.js';
import type { Services } from '../runtime/services.js';
import type { IdRange } from '../stores/mailbox.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import { appendToLog } from '../stores/postgres/change-log.js';
import { forgetWriteBack } from '../stores/postgres/ledger.js';
import {
  advanceFloor,
  knownRows,
  ledgerChecksum,
  loadMailboxCursor,
  type MailboxCursor,
} from '../stores/postgres/mailbox-cursor.js';
import { loadSite } from '../stores/postgres/site.js';
import { words } from '../texts/words.js';
import { type Poll, SPAN } from './poll.js';

const PAGE_ROWS = 5000;
const SWEEP_SPAN = 2 * SPAN;

/** How long the floor waits for a transaction that someone has left open. The window grows meanwhile. */
const LONGEST_TRANSACTION_MS = 6 * 3_600_000;

export interface Findings {
  late: number[];
  /** Rows whose ids belong to other messages. */
  reused: number[];
  /** The `seq` of each known row that we believe we wrote back. */
  unmarked: number[];
  /** The last id that was looked at. */
  through: number;
}

const horizonOf = ({ horizon, head, prunedSeq, base }: MailboxCursor): number =>
  Math.max(horizon ?? head, prunedSeq - base);

/** Looks at the next stretch of rows above `afterId`, up to `lastId`. */
export async function inspect(
  { mailbox, postgres, settings }: Services,
  cursor: MailboxCursor,
  afterId: number,
  lastId: number,
): Promise<Findings> {
  const findings: Findings = { late: [], reused: [], unmarked: [], through: lastId };
  const first = (await mailbox.idsAbove(afterId))?.first ?? Infinity;
  if (first > lastId) return findings;

  const range: IdRange = { first, last: Math.min(lastId, first + SWEEP_SPAN) };
  const rows = await mailbox.unprocessedIn(range, PAGE_ROWS);
  const ids = rows.map(({ mailboxId }) => mailboxId);
  const known = await knownRows(postgres.db, cursor, ids);
  const horizon = horizonOf(cursor);
  const forgotten: number[] = [];

  for (const { mailboxId, digest } of rows) {
    const entry = known.get(mailboxId);

    if (!entry) (mailboxId > horizon ? findings.late : forgotten).push(mailboxId);
    else if (entry.digest !== digest) findings.reused.push(mailboxId);
    else if (entry.isWrittenBack && !settings.SHADOW) findings.unmarked.push(entry.seq);
  }

  // A shadow prunes rows without marking them. After a takeover they are read again, skipped and marked.
  if (forgotten.length > 0 && !settings.SHADOW) {
    const lastFromShadow = (await loadSite(postgres.db)).shadowPrunedSeq - cursor.base;
    for (const id of forgotten) findings[id <= lastFromShadow ? 'late' : 'reused'].push(id);
    findings.reused.sort((a, b) => a - b);
  }
  return { ...findings, through: rows[PAGE_ROWS - 1]?.mailboxId ?? range.last };
}

/** The ids of a range that the mailbox has and the ledger lacks, marked or not. */
async function unknownIds({ mailbox, postgres }: Services, cursor: MailboxCursor, range: IdRange): Promise<number[]> {
  const ours = await ledgerChecksum(postgres.db, cursor, range);
  if (ours.count > range.last - range.first) return [];

  const theirs = await mailbox.idChecksum(range);
  if (theirs.count === ours.count && theirs.sum === ours.sum) return [];

  const ids = await mailbox.idsIn(range);
  const known = await knownRows(postgres.db, cursor, ids);
  return ids.filter((id) => !known.has(id));
}

export class Sweep {
  #position = 0;
  #restUntil = 0;
  #olderHasReuse = false;

  /** Until the recent window has been looked at, it may hold anything. */
  #recentHasReuse = true;

  constructor(
    private readonly services: Services,
    private readonly poll: Poll,
  ) {}

  /**
   * All of the recent window, where late rows appear. If the table now ends below it, its last rows are the recent
   * ones. True when every row that it saw is now in the ledger.
   */
  async recent(cursor: MailboxCursor, lastId: number, now: number): Promise<boolean> {
    const mayMoveFloor = await this.#mayMoveFloor(cursor, now);
    let hasReuse = false;
    let hasLateRowsLeft = false;

    for (
      let after = lastId < cursor.head ? Math.min(cursor.floor, lastId - PAGE_ROWS) : cursor.floor;
      after < cursor.head;
    ) {
      const { through, reused, late } = await this.#look(cursor, after, cursor.head);
      const areMarkedAdmitted = await this.#admitMarked(cursor, after, through);

      hasLateRowsLeft ||= late.length > 0 || !areMarkedAdmitted;
      hasReuse ||= reused.length > 0;
      after = through;
    }
    this.#recentHasReuse = hasReuse;
    if (mayMoveFloor && !hasLateRowsLeft) await advanceFloor(this.services.postgres.db, cursor);

    return !hasReuse && !hasLateRowsLeft;
  }

  /** Another reader may mark a late row before we see it. True unless some such rows are still not in the ledger. */
  async #admitMarked(cursor: MailboxCursor, afterId: number, last: number): Promise<boolean> {
    const first = Math.max(afterId + 1, cursor.floor + 1, horizonOf(cursor) + 1, cursor.startId ?? Infinity);
    const ids = first <= last ? await unknownIds(this.services, cursor, { first, last }) : [];

    return ids.length === 0 || this.poll.admitLate(cursor, ids);
  }

  /** Asked before the search, so that the search sees every row that the floor is about to pass. */
  async #mayMoveFloor({ floor, nextFloor, floorMovedAt }: MailboxCursor, now: number): Promise<boolean> {
    const { mailbox, settings } = this.services;
    const restedMs = Math.abs(now - floorMovedAt.getTime());
    if (restedMs < settings.LATE_ROW_WINDOW_MS) return false;

    return restedMs > LONGEST_TRANSACTION_MS || !(await mailbox.hasUncommitted(floor, nextFloor));
  }

  /**
   * One stretch of the rest of the table, with a rest between rounds. A round that meets no reused id clears that
   * alert.
   */
  async older(): Promise<void> {
    const { postgres, settings } = this.services;
    if (performance.now() < this.#restUntil) return;

    const cursor = await loadMailboxCursor(postgres.db);
    const { through, reused } = await this.#look(cursor, this.#position, cursor.floor);
    this.#olderHasReuse ||= reused.length > 0;
    this.#position = through;
    if (through < cursor.floor) return;

    if (!this.#olderHasReuse && !this.#recentHasReuse)
      await saveAlertChanges(postgres.db, new AlertChanges().clear('MAILBOX_ID_REUSED', ''));
    this.#position = 0;
    this.#olderHasReuse = false;
    this.#restUntil = performance.now() + settings.LATE_ROW_WINDOW_MS / 3;
  }

  /** Someone has cleared the mark of rows that we wrote back. A new log entry has them written back again. */
  #writeBackAgain(seqs: readonly number[], seenAt: number): Promise<void> {
    return this.services.postgres.transaction(async (tx) => {
      const messages = (await forgetWriteBack(tx, seqs, performance.now() - seenAt)).map(endedMessage);

      if (messages.length > 0) await appendToLog(tx, { flights: [], events: [], messages }, null);
    });
  }

  /** Acts on what it finds. The `late` rows that it returns are those that are still not in the ledger. */
  async #look(cursor: MailboxCursor, afterId: number, lastId: number): Promise<Findings> {
    const { db } = this.services.postgres;
    const started = performance.now();
    const findings = await inspect(this.services, cursor, afterId, lastId);
    const { late, reused, unmarked } = findings;

    const areAllAdmitted = late.length === 0 || (await this.poll.admitLate(cursor, late));

    if (unmarked.length > 0) await this.#writeBackAgain(unmarked, started);
    if (reused[0] !== undefined) {
      const detail = words(
        'row {0} has an id that another message had; to see what to do, run: msgexchange resume',
        reused[0],
      );
      await saveAlertChanges(db, new AlertChanges().raise('MAILBOX_ID_REUSED', '', detail));
    }
    return areAllAdmitted ? { ...findings, late: [] } : findings;
  }
}
