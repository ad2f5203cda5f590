/**
 * The leading poller's check of its place: at each start, after a pause, and whenever the flights in Redis are lost or
 * altered. It gathers the signs that `rules/going-live.ts` decides on, and tells the poller what it may do.
 */

import { isDeepStrictEqual } from 'node:util';
import type { Sweep } from '../../intake/sweep.js';
import { currentEpoch, rebuildProjection } from '../../operations/rebuild.js';
import { hasLostShownCommit } from '../../outputs/projection.js';
import { AlertChanges } from '../../rules/alert-changes.js';
import { hasStarted, isCatchingUp } from '../../rules/phase.js';
import { Outage } from '../../stores/failure.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import type { Look } from '../../stores/postgres/look.js';
import { loadMailboxCursor, type MailboxCursor } from '../../stores/postgres/mailbox-cursor.js';
import { loadSite, type Site } from '../../stores/postgres/site.js';
import { scaled } from '../../timers.js';
import { beginAt, disagreesWithLedger, fallBehind, hasMarkedPastHead, hasMarkedUnshown } from './catch-up.js';
import { FirstPlaceSearch } from './first-place.js';
import type { GoingLiveServices } from './index.js';
import { hasForeignEntries } from './rules/old-hash.js';
import { catchUpFor, type Duties, dutiesOf, NO_DUTIES, needsTakeover } from './rules/transitions.js';
import { Swap } from './swap.js';
import { words } from './texts.js';

/** The poller's look wakes it sooner, unless all is well. */
const PAUSE_MS = scaled(10_000);

/** As of moves at every look while Redis holds our flights, and PostgreSQL agrees with it. */
const FRESH_MS = 3500;

/** How often every entry of the hash is held against what we wrote. */
const AUDIT_MS = scaled(20_000);

const OTHER_MAILBOX = words(
  "the mailbox's rows are not those in the ledger, so nothing is read or published. Check MAILBOX_URL and DATABASE_URL, or see msgexchange resume",
);

const ALTERED = words('an entry was added, changed or deleted, so we build the hash afresh');

/** What Redis says about the flights that it shows. */
interface HashState {
  isWhole: boolean;
  isAltered: boolean;
  hasLostCommits: boolean;
}

export class PlaceCheck {
  duties: Duties = NO_DUTIES;

  #search: FirstPlaceSearch | undefined;
  #swap: Swap | undefined;
  #logEnd = 0;
  #auditedAt = performance.now();

  constructor(
    private readonly services: GoingLiveServices,
    private readonly sweep: Sweep,
    private readonly onChange: () => void,
  ) {}

  /** For a poller that has just become the leader. */
  restart(): void {
    this.duties = NO_DUTIES;
    this.#search = this.#swap = undefined;
  }

  isCalledFor({ phase, cursor, now, logEnd }: Look): boolean {
    const hasFallenBack = logEnd < this.#logEnd;
    const isCurrent = Math.abs(now - (cursor.asOf?.getTime() ?? 0)) < FRESH_MS;
    this.#logEnd = logEnd;

    return (
      hasFallenBack ||
      !isCurrent ||
      phase !== 'live' ||
      !isDeepStrictEqual(this.duties, dutiesOf(phase, cursor.isPaused))
    );
  }

  pauseMs(): number {
    return Math.min(PAUSE_MS, this.#swap?.dueInMs ?? Infinity);
  }

  /** True when the next step should follow at once. */
  async runOnce(): Promise<boolean> {
    const { postgres, projection } = this.services;
    const site = await loadSite(postgres.db);
    if (!hasStarted(site.phase)) return this.#chooseFirstPlace(site);

    const cursor = await loadMailboxCursor(postgres.db);
    const hash = await this.#lookAtHash(site);
    const isLive = site.phase === 'live';
    const mustRebuild = isLive && (!hash.isWhole || hash.isAltered);

    // Before the swap the hash is not ours to mend, so we only stop serving it.
    if (hash.isAltered && !isLive) await projection.stopServing();

    // The mailbox's marks say nothing new while all is well, so they are looked at only when something has changed.
    const hasDuties = isDeepStrictEqual(this.duties, dutiesOf(site.phase, cursor.isPaused));
    if (!hasDuties || mustRebuild || hash.hasLostCommits) {
      const hasFallenBehind = await this.#check(site, cursor, hash);
      if (hasFallenBehind) return true;
    }

    if (mustRebuild && this.duties.mayPublish) await this.#rebuild(hash);
    await this.#swapIfReady(site);
    return false;
  }

  #assign(duties: Duties): void {
    const hasChanged = !isDeepStrictEqual(duties, this.duties);

    this.duties = duties;
    if (hasChanged) this.onChange();
  }

  async #chooseFirstPlace({ phase }: Site): Promise<boolean> {
    const { mailbox, settings } = this.services;
    const isServed = this.#search !== undefined || (await mailbox.isServed());
    if (needsTakeover(phase, { isServed, isShadow: settings.SHADOW })) return false;

    if (isServed) this.#search ??= new FirstPlaceSearch(this.services);
    const startId = this.#search ? await this.#search.next() : 0;

    if (startId !== undefined) await beginAt(this.services, startId, isServed);
    return true;
  }

  async #lookAtHash({ phase, versionFloor }: Site): Promise<HashState> {
    const { projection } = this.services;
    const isWhole = (await currentEpoch(this.services)) !== undefined;

    const mustAudit = (phase === 'live' && !isWhole) || performance.now() - this.#auditedAt > AUDIT_MS;
    const isAltered = mustAudit && (await projection.isAltered());
    if (mustAudit && !isAltered) this.#auditedAt = performance.now();

    // A loss no longer counts once our versions have jumped above all that Redis has shown.
    const hasLostCommits =
      (await hasLostShownCommit(this.services)) && (await projection.highestVersion()) >= versionFloor;

    return { isWhole, isAltered, hasLostCommits };
  }

  /** Assigns the poller its duties. True if it has begun a catch-up. */
  async #check({ phase }: Site, cursor: MailboxCursor, { isAltered, hasLostCommits }: HashState): Promise<boolean> {
    const { projection, settings } = this.services;
    const { isPaused } = cursor;
    const isReading = this.duties.mayRead && !isPaused;

    const isForeign = !isReading && hasForeignEntries(await projection.peekAll());
    const { isComplete: knowsLastShown } = await projection.history();
    const signs = { phase, isPaused, isReading, isForeign, isAltered, hasLostCommits, knowsLastShown };

    let isBehindMarks = false;
    try {
      if (!isReading && !(await this.#agreesWithLedger(cursor))) {
        this.#assign(NO_DUTIES);
        return false;
      }
      if (phase === 'live' && !settings.SHADOW) isBehindMarks = await this.#isBehindMarks(cursor, knowsLastShown);
    } catch (error) {
      const isMailboxAway = error instanceof Outage && error.server === 'mailbox';
      if (!isMailboxAway || catchUpFor({ ...signs, isBehindMarks }) !== 'none') throw error;

      // Without the mailbox, the flights that we have are the best there are.
      this.#assign({ ...NO_DUTIES, mayPublish: phase === 'live' });
      return false;
    }

    const step = catchUpFor({ ...signs, isBehindMarks });
    if (step === 'none') {
      this.#assign(dutiesOf(phase, isPaused));
      return false;
    }

    this.#assign(NO_DUTIES);
    this.#swap = undefined;

    // With no pause and no marks to show for it, it was no roll-back that let another system write.
    if (isAltered && !isPaused && !isBehindMarks) await this.#reportOtherWriter();
    if (isForeign || isAltered) await projection.stopServing();
    await fallBehind(this.services, step === 'catch up with higher versions');
    return true;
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

  #reportOtherWriter(): Promise<void> {
    return saveAlertChanges(this.services.postgres.db, new AlertChanges().raise('OTHER_WRITER', '', ALTERED));
  }

  async #rebuild({ isAltered }: HashState): Promise<void> {
    if (isAltered) await this.#reportOtherWriter();
    if (await rebuildProjection(this.services)) this.services.log.info('built the projection from PostgreSQL');
  }

  async #swapIfReady(site: Site): Promise<void> {
    const { projection, log } = this.services;
    if (!isCatchingUp(site.phase) || !this.duties.mayRead) {
      this.#swap = undefined;
      return;
    }

    this.#swap ??= new Swap(this.services, this.sweep);
    if (!(await this.#swap.attempt(site))) return;

    // What others wrote before the swap must not be taken for an alteration of ours if the rebuild has to be repeated.
    if (await projection.isAltered()) await projection.stopServing();
    await rebuildProjection(this.services);

    log.info('caught up with the mailbox, and swapped our flights in');
    this.#assign(dutiesOf('live', false));
  }
}
