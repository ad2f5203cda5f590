/** The poll: new mailbox rows are recorded in the ledger, and then each gets its job. */

import { AlertChanges } from '../rules/effects.js';
import type { Services } from '../runtime/services.js';
import type { MailboxRow } from '../stores/mailbox.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import type { Db } from '../stores/postgres/connection.js';
import { countPending, type MessageJob } from '../stores/postgres/ledger.js';
import { SPAN } from '../stores/postgres/look.js';
import {
  type CursorMove,
  loadMailboxCursor,
  type MailboxCursor,
  type NewEntry,
  recordEntries,
} from '../stores/postgres/mailbox-cursor.js';
import { loadSite } from '../stores/postgres/site.js';
import { words } from '../texts/words.js';
import { entriesFor } from './entries.js';

const BATCH_ROWS = 1000;

/** The poll reads no batch that could take the pending messages past this. The rest of a backlog waits in the mailbox. */
export const MAX_PENDING = 4000;

/** How far below the very first row that we read a late one may still appear. */
const FIRST_NEIGHBOURS = 1000;

/** The cursor never goes back, so this leaves it where it is. */
const NO_MOVE: CursorMove = { head: 0, horizon: null, floor: 0 };

const BUSY_MS = 500;
const QUIET_MS = 10_000;

/** The pause while the ledger is full. The workers need longer than this to empty it. */
const HELD_BACK_MS = 200;

/** A larger batch gets a time limit that allows for this slow a link to PostgreSQL. */
const SMALL_BATCH_BYTES = 1024 * 1024;
const SLOWEST_BYTES_PER_MS = 50;

export class Poll {
  #cursor: MailboxCursor | undefined;
  /** No more messages than this are pending, replays aside. So they need counting only when it nears the limit. */
  #mostPending = Infinity;
  #lastRowAt = performance.now();
  /** Whether the last rows came right after others. */
  #isBusy = false;
  #isHeldBack = false;

  constructor(
    private readonly services: Pick<Services, 'settings' | 'log' | 'mailbox' | 'postgres'>,
    private readonly addJobs: (jobs: MessageJob[]) => Promise<void>,
  ) {}

  /** No row has come for a while. */
  get isQuiet(): boolean {
    return performance.now() - this.#lastRowAt > QUIET_MS;
  }

  /** While rows keep coming the mailbox is polled twice as often, and a quiet one a tenth as often. */
  pauseMs(): number {
    const { POLL_INTERVAL_MS: usualMs } = this.services.settings;
    if (this.#isHeldBack) return HELD_BACK_MS;
    if (this.isQuiet) return usualMs * 10;

    return this.#isBusy && performance.now() - this.#lastRowAt < BUSY_MS ? usualMs / 2 : usualMs;
  }

  /** True when more rows are waiting and there is room for them. */
  async runOnce(): Promise<boolean> {
    const { mailbox, postgres } = this.services;
    const cursor = (this.#cursor ??= await loadMailboxCursor(postgres.db));
    const { startId } = cursor;
    if (startId === null || cursor.isPaused) return false;

    const unread = await mailbox.idsAbove(cursor.head);
    this.#isHeldBack = unread !== undefined && !(await this.#hasRoom());
    if (!unread || this.#isHeldBack) return false;

    const range = { first: unread.first, last: Math.min(unread.last, unread.first + SPAN) };
    const rows = await mailbox.read(range, startId, BATCH_ROWS);
    const entries = await entriesFor(this.services, cursor, rows);

    const isCut = entries.length < rows.length || rows.length === BATCH_ROWS;
    const head = isCut ? (entries.at(-1)?.mailboxId ?? cursor.head) : range.last;
    const horizon = cursor.horizon ?? (await this.#firstHorizon(rows));

    const move = { head, horizon, floor: Math.min(head, startId - FIRST_NEIGHBOURS) };

    await this.#record(cursor, move, entries);
    this.#isBusy = performance.now() - this.#lastRowAt < BUSY_MS;
    this.#lastRowAt = performance.now();
    return head < unread.last;
  }

  /** For rows below the head that committed after the poll had passed them. False unless all were recorded. */
  async admitLate(cursor: MailboxCursor, ids: readonly number[]): Promise<boolean> {
    const entries = await entriesFor(
      this.services,
      cursor,
      await this.services.mailbox.readIds(ids.slice(0, BATCH_ROWS)),
    );

    for (const { mailboxId } of entries) this.services.log.info({ mailboxId }, 'found a row that committed late');
    const isRecorded = await this.#record(cursor, NO_MOVE, entries);

    return isRecorded && entries.length === ids.length;
  }

  /** The next poll asks PostgreSQL afresh. */
  forget(): void {
    this.#cursor = undefined;
    this.#mostPending = Infinity;
  }

  /** An idle poll does not ask PostgreSQL, so this is how it learns of a reset, a pause or a restore. */
  forgetUnlessAt({ generation, head, isPaused, startId }: MailboxCursor): void {
    const known = this.#cursor;
    const isSame =
      known?.generation === generation &&
      known.head === head &&
      known.isPaused === isPaused &&
      known.startId === startId;

    if (!isSame) this.forget();
  }

  async #hasRoom(): Promise<boolean> {
    const limit = MAX_PENDING - BATCH_ROWS;
    if (this.#mostPending > limit) this.#mostPending = await countPending(this.services.postgres.db);

    return this.#mostPending <= limit;
  }

  async #firstHorizon([first]: readonly MailboxRow[]): Promise<number | null> {
    if (!first) return null;
    const { mailboxId } = first;

    return Math.max(await this.services.mailbox.lastProcessedBelow(mailboxId), mailboxId - FIRST_NEIGHBOURS);
  }

  /** The ledger comes first. If adding the jobs fails, recovery adds them. */
  async #record(cursor: MailboxCursor, move: CursorMove, entries: readonly NewEntry[]): Promise<boolean> {
    const { postgres } = this.services;
    const bytes = entries.reduce((sum, { raw }) => sum + raw.length, 0);
    const record = (db: Db): Promise<boolean> => recordEntries(db, cursor, move, entries);

    const recording =
      bytes > SMALL_BATCH_BYTES
        ? postgres.transaction(record, { limitMs: Math.ceil(bytes / SLOWEST_BYTES_PER_MS) })
        : record(postgres.db);
    this.#mostPending += entries.length;
    let isRecorded = false;
    try {
      isRecorded = await recording;
    } finally {
      // After an error it may have been recorded all the same.
      if (!isRecorded) this.forget();
    }
    if (!isRecorded) return false;

    // A cursor that was forgotten meanwhile stays so, since another poller may have moved it further.
    if (this.#cursor === cursor && move.head > cursor.head)
      this.#cursor = { ...cursor, head: move.head, horizon: move.horizon };

    await this.#reportOtherReader(entries);
    await this.addJobs(entries.map((entry) => ({ replays: 0, ...entry })));
    return true;
  }

  /** A shadow and a catch-up expect marked rows. */
  async #reportOtherReader(entries: readonly NewEntry[]): Promise<void> {
    const { postgres, settings } = this.services;
    const marked = entries.findLast(({ wasMarked }) => wasMarked);
    if (!marked || settings.SHADOW || (await loadSite(postgres.db)).phase !== 'live') return;

    const detail = words('row {0} was marked before we read it; it is applied all the same', marked.mailboxId);
    await saveAlertChanges(postgres.db, new AlertChanges().raise('OTHER_READER', '', detail));
  }
}
