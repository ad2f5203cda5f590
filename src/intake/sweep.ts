/** Second looks below the head, for rows that the poll has passed and the ledger lacks, or that are still unmarked. */

import { AlertChanges } from '../rules/effects.js';
import { endedMessage } from '../rules/log-items.js';
import { isLoneOldRow, NEWEST_ROWS } from '../rules/reset.js';
import type { Services } from '../runtime/services.js';
import type { IdChecksum, IdRange, MailboxMoment } from '../stores/mailbox.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import { appendToLog } from '../stores/postgres/change-log.js';
import { forgetWriteBack } from '../stores/postgres/ledger.js';
import type { Look } from '../stores/postgres/look.js';
import {
  advanceFloor,
  knownRows,
  ledgerChecksum,
  loadMailboxCursor,
  type MailboxCursor,
} from '../stores/postgres/mailbox-cursor.js';
import { type ReusedRow, reusedRowOf, reuseSubjects, subjectOf } from '../stores/postgres/reused-ids.js';
import { type Words, words } from '../texts/words.js';
import { scaled } from '../timers.js';
import type { Poll } from './poll.js';
import { type Findings, findingsOf, horizonOf, inspect, LAST_ROWS } from './unmarked.js';

type Needs = Pick<Services, 'settings' | 'mailbox' | 'postgres'>;

/** The mailbox's server is someone else's, so the slow sweep reads 6,000 rows a minute, however many there are. */
export const SWEEP_PAUSE_MS = scaled(2000);
const STRETCH_ROWS = 200;

/** How many rows each round goes back from the floor. The rounds take turns, so newer rows are seen more often. */
const ROUND_ROWS: readonly number[] = [NEWEST_ROWS, 50_000, Infinity];

/** A row that raised the alert is looked at again together with this many ids after it. */
const NEIGHBOURS = 20;

/** How long the floor waits for a transaction that someone has left open. The window grows meanwhile. */
const LONGEST_TRANSACTION_MS = 6 * 3_600_000;

interface Round {
  rows: number;
  rowsSeen: number;
  /** It goes on below this id. */
  belowId: number;
}

const newRound = (rows: number): Round => ({ rows, rowsSeen: 0, belowId: Infinity });

function detailOf({ mailboxId, isReset }: ReusedRow): Words {
  return isReset
    ? words('row {0} has an id that another message had; to see what to do, run: msgexchange resume', mailboxId)
    : words(
        'the old row {0} has no mark, and is not applied. The newest rows are in order, so only mark it',
        mailboxId,
      );
}

const restedMsOf = ({ floorMovedAt }: MailboxCursor, now: number): number => Math.abs(now - floorMovedAt.getTime());

const isSame = (a: IdChecksum, b: IdChecksum): boolean => a.count === b.count && a.sum === b.sum;

/** Where late rows appear. */
export const recentRangeOf = ({ floor, head }: MailboxCursor): IdRange => ({ first: floor + 1, last: head });

/** The ids of a range that the mailbox has and the ledger lacks, marked or not. */
async function unknownIds({ mailbox, postgres }: Needs, cursor: MailboxCursor, range: IdRange): Promise<number[]> {
  const ours = await ledgerChecksum(postgres.db, cursor, range);
  if (ours.count > range.last - range.first) return [];

  if (isSame(ours, (await mailbox.moment(range)).range)) return [];

  const ids = await mailbox.idsIn(range);
  const known = await knownRows(postgres.db, cursor, ids);
  return ids.filter((id) => !known.has(id));
}

export class Sweep {
  /** The first is the next to take its turn. */
  #rounds: Round[] = ROUND_ROWS.map(newRound);

  constructor(
    private readonly services: Needs,
    private readonly poll: Poll,
  ) {}

  /** False when the mailbox's summary of the recent rows shows that `recent` would find nothing and do nothing. */
  mustSearch({ cursor, recentIds, now }: Look, { lastId, range }: MailboxMoment): boolean {
    if (!recentIds || lastId < cursor.head || restedMsOf(cursor, now) >= this.services.settings.LATE_ROW_WINDOW_MS)
      return true;

    const ledgerHasEveryId = recentIds.count === cursor.head - cursor.floor;
    return range.marked < range.count || !(ledgerHasEveryId || isSame(recentIds, range));
  }

  /**
   * All of the recent window, where late rows appear. If the table now ends below it, its last rows are the recent
   * ones. True when every late row that it saw is now in the ledger.
   */
  async recent(cursor: MailboxCursor, lastId: number, now: number): Promise<boolean> {
    const mayMoveFloor = await this.#mayMoveFloor(cursor, now);
    const firstAfter = lastId < cursor.head ? Math.min(cursor.floor, lastId - LAST_ROWS) : cursor.floor;
    let hasLateRowsLeft = false;

    for (let after = firstAfter; after < cursor.head; ) {
      const seenAt = performance.now();
      const { through, ...findings } = await inspect(this.services, cursor, after, cursor.head);
      const areUnmarkedAdmitted = await this.#actOn(findings, cursor, seenAt);
      const areMarkedAdmitted = await this.#admitMarked(cursor, after, through);

      hasLateRowsLeft ||= !areUnmarkedAdmitted || !areMarkedAdmitted;
      after = through;
    }
    if (mayMoveFloor && !hasLateRowsLeft) await advanceFloor(this.services.postgres.db, cursor);

    return !hasLateRowsLeft;
  }

  /** Another reader may mark a late row before we see it. True unless some such rows are still not in the ledger. */
  async #admitMarked(cursor: MailboxCursor, afterId: number, last: number): Promise<boolean> {
    const first = Math.max(afterId + 1, cursor.floor + 1, horizonOf(cursor) + 1, cursor.startId ?? Infinity);
    const ids = first <= last ? await unknownIds(this.services, cursor, { first, last }) : [];

    return ids.length === 0 || this.poll.admitLate(cursor, ids);
  }

  /** Asked before the search, so that the search sees every row that the floor is about to pass. */
  async #mayMoveFloor(cursor: MailboxCursor, now: number): Promise<boolean> {
    const { mailbox, settings } = this.services;
    const restedMs = restedMsOf(cursor, now);
    if (restedMs < settings.LATE_ROW_WINDOW_MS) return false;

    return restedMs > LONGEST_TRANSACTION_MS || !(await mailbox.hasUncommitted(cursor.floor, cursor.nextFloor));
  }

  /** One stretch of the rest of the table. */
  async older(look: Look): Promise<void> {
    const { mailbox, postgres } = this.services;
    const { cursor } = look;
    if (look.reuseSubjects.length > 0) await this.#lookAgainAtReuse(cursor);

    const [round = newRound(NEWEST_ROWS), ...others] = this.#rounds;
    const seenAt = performance.now();
    const { ids, unmarked } = await mailbox.stretchBelow(Math.min(round.belowId, cursor.floor + 1), STRETCH_ROWS);

    // The look may be older than a `resume`, after which the same ids stand for other rows.
    if (unmarked.length > 0 && (await loadMailboxCursor(postgres.db)).generation !== cursor.generation) return;
    await this.#actOn(await findingsOf(this.services, cursor, unmarked), cursor, seenAt);

    const rowsSeen = round.rowsSeen + ids.length;
    const isOver = ids.length < STRETCH_ROWS || rowsSeen >= round.rows;
    this.#rounds = [...others, isOver ? newRound(round.rows) : { ...round, rowsSeen, belowId: Math.min(...ids) }];
  }

  /** A round may take hours to come back to the row that raised the alert, so that row is looked at every time. */
  async #lookAgainAtReuse(cursor: MailboxCursor): Promise<void> {
    const { db } = this.services.postgres;
    const reported = reusedRowOf(await reuseSubjects(db));
    if (!reported) return;

    const lastId = Math.min(cursor.head, reported.mailboxId + NEIGHBOURS);
    const findings = await inspect(this.services, cursor, reported.mailboxId - 1, lastId);
    const [mailboxId] = findings.reused;
    const isReset = reported.isReset && (findings.isReset || !isLoneOldRow(findings));

    if (mailboxId === reported.mailboxId && isReset === reported.isReset) return;
    await this.#replaceReport(reported, mailboxId === undefined ? undefined : { mailboxId, isReset });
  }

  /** The alert names one row at a time, and a sign of a reset goes before an old row. */
  async #reportReuse({ reused, isReset }: Findings): Promise<void> {
    if (reused.length === 0) return;

    // An adapter that deletes marked rows often leaves an old row as the last. That makes it no more of a reset.
    const reported = reusedRowOf(await reuseSubjects(this.services.postgres.db));
    const mailboxId = reused.find((id) => id !== reported?.mailboxId);
    const isNews = !reported || (isReset && !reported.isReset);

    if (mailboxId !== undefined && isNews) await this.#replaceReport(reported, { mailboxId, isReset });
  }

  /** In one transaction, so that as of cannot move on between the two. */
  #replaceReport(before: ReusedRow | undefined, after: ReusedRow | undefined): Promise<void> {
    const alerts = new AlertChanges();
    if (before) alerts.clear('MAILBOX_ID_REUSED', subjectOf(before));
    if (after) alerts.raise('MAILBOX_ID_REUSED', subjectOf(after), detailOf(after));

    return this.services.postgres.transaction((tx) => saveAlertChanges(tx, alerts));
  }

  /** Someone has cleared the mark of rows that we wrote back. A new log entry has them written back again. */
  #writeBackAgain(seqs: readonly number[], seenAt: number): Promise<void> {
    return this.services.postgres.transaction(async (tx) => {
      const messages = (await forgetWriteBack(tx, seqs, performance.now() - seenAt)).map(endedMessage);

      if (messages.length > 0) await appendToLog(tx, { flights: [], events: [], messages }, null);
    });
  }

  /** True unless some late rows are still not in the ledger. */
  async #actOn(findings: Findings, cursor: MailboxCursor, seenAt: number): Promise<boolean> {
    const { late, unmarked } = findings;
    const areAllAdmitted = late.length === 0 || (await this.poll.admitLate(cursor, late));

    if (unmarked.length > 0) await this.#writeBackAgain(unmarked, seenAt);
    await this.#reportReuse(findings);
    return areAllAdmitted;
  }
}
