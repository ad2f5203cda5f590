/**
 * The leading poller's check of its place: at each start, after a pause, and whenever Redis has lost the flights. It
 * decides between going on and catching up, and sees a catch-up through to its swap.
 */

import { FirstPlaceSearch } from '../../intake/first-place.js';
import type { Sweep } from '../../intake/sweep.js';
import { hasLostShownCommit } from '../../outputs/projection.js';
import { hasFinishedThrough, mailboxEnd } from '../../processors/progress.js';
import { AlertChanges } from '../../rules/alert-changes.js';
import { catchUpFor } from '../../rules/catch-up.js';
import type { Services } from '../../runtime/services.js';
import { Outage } from '../../stores/failure.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { loadMailboxCursor, type MailboxCursor, saveStartId } from '../../stores/postgres/mailbox-cursor.js';
import { loadSite, type Site, updateSite } from '../../stores/postgres/site.js';
import { words } from '../../texts/words.js';
import { currentEpoch, rebuildProjection } from '../rebuild.js';
import { beginCatchUp, disagreesWithLedger, hasMarkedPastHead, hasMarkedUnshown, versionFloorFor } from './catch-up.js';
import { NO_REQUEST, swapUnlessShort } from './swap.js';

const PAUSE_MS = 2000;
const CATCH_UP_PAUSE_MS = 200;

/** The mailbox never stops growing, so a catch-up is over once it has reached where the mailbox ended this recently. */
const RECENTLY_MS = 5000;

const OTHER_MAILBOX = words(
  "the mailbox's rows are not those in the ledger, so nothing is read or published. Check MAILBOX_URL and DATABASE_URL, or see msgexchange resume",
);

export class PlaceCheck {
  /** Whether rows may be read, and requests sent. */
  mayRead = false;
  /** Whether the outputs may run. */
  mayPublish = false;

  #isCatchingUp = false;
  #goal: { lastSeq: number; setAt: number } | undefined;
  #search: FirstPlaceSearch | undefined;

  constructor(
    private readonly services: Services,
    private readonly sweep: Sweep,
    private readonly onChange: () => void,
  ) {}

  /** For a poller that has just become the leader. */
  restart(): void {
    this.mayRead = this.mayPublish = false;
    this.#goal = this.#search = undefined;
  }

  pauseMs(): number {
    return this.#isCatchingUp ? CATCH_UP_PAUSE_MS : PAUSE_MS;
  }

  async runOnce(): Promise<boolean> {
    const { postgres, log } = this.services;
    const cursor = await loadMailboxCursor(postgres.db);
    if (cursor.startId === null) return this.#chooseFirstPlace();

    // The mailbox's marks say nothing new while all is well, so they are looked at only when something may have changed.
    const isWhole = (await currentEpoch(this.services)) !== undefined;
    const isNotReading = !this.mayRead || cursor.isPaused;
    const hasLostCommits = await hasLostShownCommit(this.services);
    if (isWhole && !isNotReading && !hasLostCommits) return false;

    const verdict = await this.#check(cursor, isNotReading, hasLostCommits);
    const site = await loadSite(postgres.db);
    this.#isCatchingUp = site.isCatchingUp;

    const maySwap = site.isCatchingUp && verdict === 'checked' && !cursor.isPaused;
    this.#allow(verdict === 'checked' && !cursor.isPaused, verdict !== 'other mailbox' && !site.isCatchingUp);

    const hasSwapped = maySwap && (await this.#swapWhenCaughtUp(site));
    const mustRebuild = hasSwapped || (this.mayPublish && !isWhole);
    if (mustRebuild && (await rebuildProjection(this.services))) log.info('built the projection from PostgreSQL');

    if (hasSwapped) {
      log.info('caught up with the mailbox, and swapped our flights in');
      this.#isCatchingUp = false;
      this.#allow(true, true);
    }
    return false;
  }

  #allow(mayRead: boolean, mayPublish: boolean): void {
    const hasChanged = mayRead !== this.mayRead || mayPublish !== this.mayPublish;

    Object.assign(this, { mayRead, mayPublish });
    if (hasChanged) this.onChange();
  }

  /** True, so that the next step follows at once. */
  async #chooseFirstPlace(): Promise<boolean> {
    const { mailbox, postgres, projection, log } = this.services;
    const isServed = this.#search !== undefined || (await mailbox.hasMarkedAbove(-1));

    if (isServed) this.#search ??= new FirstPlaceSearch(this.services);
    const startId = this.#search ? await this.#search.next() : 0;
    if (startId === undefined) return true;

    // Versions in Redis mean that another database has published here.
    const { ours, foreign, highestVersion } = await projection.census();
    const versionFloor = highestVersion > 0 ? await versionFloorFor(this.services) : 0;
    const mustSwap = isServed || ours.length + foreign.length > 0 || versionFloor > 0;

    await postgres.transaction(async (tx) => {
      await saveStartId(tx, startId);
      if (mustSwap) await beginCatchUp(tx, versionFloor);
      if (!isServed) await updateSite(tx, mustSwap ? { swapRequestId: NO_REQUEST } : { hasPublished: true });
    });
    if (isServed) log.info({ mailboxId: startId }, 'another system has served this mailbox; catching up from this row');
    return true;
  }

  /** Begins a catch-up if one is needed. */
  async #check(
    cursor: MailboxCursor,
    isNotReading: boolean,
    hasLostCommits: boolean,
  ): Promise<'checked' | 'other mailbox' | 'no mailbox'> {
    const { postgres, projection, settings, log } = this.services;
    const site = await loadSite(postgres.db);
    if (site.isCatchingUp && !isNotReading && !(hasLostCommits && site.versionFloor === 0)) return 'checked';

    const { foreign, highestVersion } = await projection.census();
    const isOverwritten = isNotReading && foreign.length > 0;
    if (isOverwritten) await projection.disown();

    try {
      if (isNotReading && !(await this.#agreesWithLedger(cursor))) return 'other mailbox';

      const { isComplete: knowsLastShown } = await projection.history();
      const isBehindMarks =
        !settings.SHADOW && !site.isCatchingUp && (await this.#isBehindMarks(cursor, knowsLastShown));

      const step = catchUpFor({
        isCatchingUp: site.isCatchingUp,
        isBehindMarks,
        isOverwritten,
        hasLostCommits: hasLostCommits && highestVersion >= site.versionFloor,
        knowsLastShown,
      });
      if (step === 'none') return 'checked';

      const mustJump = step === 'catch up with higher versions';
      const versionFloor = mustJump ? (await versionFloorFor(this.services)) + 1 : 0;
      await postgres.transaction((tx) => beginCatchUp(tx, versionFloor), { limitMs: settings.MESSAGE_TIME_LIMIT_MS });
      log.warn({ versionsJump: mustJump }, 'the database is behind the mailbox or the displays; catching up');

      this.#goal = undefined;
      return 'checked';
    } catch (error) {
      // Without the mailbox, the flights that we have are the best there are, unless something says otherwise.
      const mayGoOn = error instanceof Outage && error.server === 'mailbox' && !hasLostCommits && !isOverwritten;
      if (!mayGoOn) throw error;
      return 'no mailbox';
    }
  }

  async #isBehindMarks(cursor: MailboxCursor, knowsLastShown: boolean): Promise<boolean> {
    if (await hasMarkedPastHead(this.services, cursor)) return true;

    return !knowsLastShown && hasMarkedUnshown(this.services, cursor);
  }

  async #agreesWithLedger(cursor: MailboxCursor): Promise<boolean> {
    const disagrees = await disagreesWithLedger(this.services, cursor);
    const alerts = new AlertChanges();

    if (disagrees) alerts.raise('MAILBOX_ID_REUSED', 'ledger', OTHER_MAILBOX);
    else alerts.clear('MAILBOX_ID_REUSED', 'ledger');

    await saveAlertChanges(this.services.postgres.db, alerts);
    return !disagrees;
  }

  async #swapWhenCaughtUp(site: Site): Promise<boolean> {
    const { postgres } = this.services;
    const { lastSeq, lastId } = await mailboxEnd(this.services);
    const goal = (this.#goal ??= { lastSeq, setAt: performance.now() });
    if (!(await hasFinishedThrough(this.services, goal.lastSeq))) return false;

    // Rows that committed late may have been shown before, so the swap must have them too.
    await this.sweep.recent(await loadMailboxCursor(postgres.db), lastId, await databaseNow(postgres.db));
    if (!(await hasFinishedThrough(this.services, goal.lastSeq))) return false;

    this.#goal = undefined;
    const isRecent = goal.lastSeq === lastSeq || performance.now() - goal.setAt < RECENTLY_MS;
    return isRecent && swapUnlessShort(this.services, site);
  }
}
