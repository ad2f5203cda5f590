/**
 * The leading poller's check of its place: at each start, after a pause, and whenever the flights in Redis are lost or
 * altered. It gathers the signs that `rules/transitions.ts` decides on, and tells the poller what it may do.
 */

import { isDeepStrictEqual } from 'node:util';
import type { Sweep } from '../../intake/sweep.js';
import { currentEpoch, rebuildProjection } from '../../operations/rebuild.js';
import { hasLostShownCommit } from '../../outputs/projection.js';
import { AlertChanges } from '../../rules/effects.js';
import { hasStarted, isCatchingUp } from '../../rules/phase.js';
import { Outage } from '../../stores/failure.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import type { Look } from '../../stores/postgres/look.js';
import { loadMailboxCursor, type MailboxCursor } from '../../stores/postgres/mailbox-cursor.js';
import { loadSite, type Site } from '../../stores/postgres/site.js';
import { scaled } from '../../timers.js';
import { disagreesWithLedger, fallBehind, hasUnfinishedMarks } from './catch-up.js';
import { FirstStart } from './first-start.js';
import type { InstalledServices } from './index.js';
import { hasForeignEntries } from './rules/old-hash.js';
import { catchUpFor, NO_PERMISSIONS, type Permissions, permissionsOf } from './rules/transitions.js';
import { Swap } from './swap.js';
import { words } from './texts.js';

/** The rest while all is well. Otherwise `isCalledFor` has the poller wake it every second. */
const PAUSE_MS = scaled(10_000);

/** *As of* moves at every look while all is well. If it is older than this, Redis may have lost our flights. */
const FRESH_MS = 3500;

/** How often every entry of the hash is compared with what we wrote. */
const AUDIT_MS = scaled(20_000);

const OTHER_MAILBOX = words(
  "the mailbox's rows are not those in the ledger, so nothing is read or published. Check MAILBOX_URL and DATABASE_URL, or see msgexchange resume",
);

const ALTERED = words('an entry was added, changed or deleted, so we build the hash afresh');

/** What Redis says about the flights that it shows. */
interface HashState {
  mustRebuild: boolean;
  isAltered: boolean;
  hasLostCommits: boolean;
}

export class PlaceCheck {
  permissions: Permissions = NO_PERMISSIONS;

  #firstStart: FirstStart | undefined;
  #swap: Swap | undefined;
  #logEnd = 0;
  #auditedAt = performance.now();

  constructor(
    private readonly services: InstalledServices,
    private readonly sweep: Sweep,
    private readonly onChange: () => void,
  ) {}

  /** For a poller that has just become the leader. */
  restart(): void {
    this.permissions = NO_PERMISSIONS;
    this.#firstStart = undefined;
    this.#swap = undefined;
  }

  isCalledFor({ phase, cursor, now, logEnd }: Look): boolean {
    const hasFallenBack = logEnd < this.#logEnd;
    const isCurrent = Math.abs(now - (cursor.asOf?.getTime() ?? 0)) < FRESH_MS;
    this.#logEnd = logEnd;

    return hasFallenBack || !isCurrent || phase !== 'live' || !this.#has(permissionsOf(phase, cursor.isPaused));
  }

  pauseMs(): number {
    return Math.min(PAUSE_MS, this.#swap?.dueInMs ?? Infinity);
  }

  /** True when the next step should follow at once. */
  async runOnce(): Promise<boolean> {
    const { postgres, projection, log } = this.services;
    const site = await loadSite(postgres.db);
    if (!hasStarted(site.phase)) {
      this.#firstStart ??= new FirstStart(this.services);
      return this.#firstStart.runOnce(site.phase);
    }

    const cursor = await loadMailboxCursor(postgres.db);
    const hash = await this.#lookAtHash(site);

    // Before the swap the hash is not ours to mend, so we only stop serving it.
    if (hash.isAltered && site.phase !== 'live') await projection.stopServing();

    // The mailbox's marks say nothing new while all is well, so they are looked at only when something has changed.
    if (!this.#has(permissionsOf(site.phase, cursor.isPaused)) || hash.mustRebuild || hash.hasLostCommits) {
      const hasFallenBehind = await this.#check(site, cursor, hash);
      if (hasFallenBehind) return true;
    }

    if (hash.mustRebuild && this.permissions.mayPublish) {
      if (hash.isAltered) await this.#reportOtherWriter();
      if (await rebuildProjection(this.services)) log.info('built the projection from PostgreSQL');
    }
    await this.#swapIfReady(site);
    return false;
  }

  #has(permissions: Permissions): boolean {
    return isDeepStrictEqual(permissions, this.permissions);
  }

  #assign(permissions: Permissions): void {
    if (this.#has(permissions)) return;

    this.permissions = permissions;
    this.onChange();
  }

  async #lookAtHash({ phase, versionFloor }: Site): Promise<HashState> {
    const { projection } = this.services;
    const isLost = phase === 'live' && (await currentEpoch(this.services)) === undefined;

    const mustAudit = isLost || performance.now() - this.#auditedAt > AUDIT_MS;
    const isAltered = mustAudit && (await projection.isAltered());
    if (mustAudit && !isAltered) this.#auditedAt = performance.now();

    // A loss no longer counts once our versions have jumped above all that Redis has shown.
    const hasLostCommits =
      (await hasLostShownCommit(this.services)) && (await projection.highestVersion()) >= versionFloor;

    return { mustRebuild: isLost || (phase === 'live' && isAltered), isAltered, hasLostCommits };
  }

  /** Assigns the poller its permissions. True if it has begun a catch-up. */
  async #check({ phase }: Site, cursor: MailboxCursor, hash: HashState): Promise<boolean> {
    const { projection, settings } = this.services;
    const { mustRebuild, isAltered, hasLostCommits } = hash;
    const { isPaused } = cursor;
    const isReading = this.permissions.mayRead && !isPaused;
    const { isComplete: knowsLastShown } = await projection.history();

    let permissions = permissionsOf(phase, isPaused);
    let isBehindMarks = false;
    let outage: Outage | undefined;
    try {
      if (!isReading && !(await this.#agreesWithLedger(cursor))) {
        this.#assign(NO_PERMISSIONS);
        return false;
      }
      if (phase === 'live' && !settings.SHADOW) {
        isBehindMarks = await hasUnfinishedMarks(this.services, cursor, knowsLastShown);
      }
    } catch (error) {
      if (!(error instanceof Outage) || error.server !== 'mailbox') throw error;

      // Without the mailbox, the flights that we have are the best there are. That is decided once, not every second.
      outage = error;
      permissions = { ...NO_PERMISSIONS, mayPublish: phase === 'live' };
      if (this.#has(permissions) && !mustRebuild && !hasLostCommits) return false;
    }

    const isForeign = !isReading && hasForeignEntries(await projection.peekAll());
    const signs = { phase, isPaused, isReading, isBehindMarks, isForeign, isAltered, hasLostCommits, knowsLastShown };
    if (catchUpFor(signs) === 'none') {
      this.#assign(permissions);
      return false;
    }
    if (outage) throw outage;

    this.#assign(NO_PERMISSIONS);
    this.#swap = undefined;

    // In a roll-back the legacy system may write, but then we are paused or it has marked rows. Other writers get an alert.
    if (isAltered && !isPaused && !isBehindMarks) await this.#reportOtherWriter();
    if (isForeign || isAltered) await projection.stopServing();
    await fallBehind(this.services, signs);
    return true;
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

  async #swapIfReady(site: Site): Promise<void> {
    const { projection, log } = this.services;
    if (!isCatchingUp(site.phase) || !this.permissions.mayRead) {
      this.#swap = undefined;
      return;
    }

    this.#swap ??= new Swap(this.services, this.sweep);
    if (!(await this.#swap.attempt(site))) return;

    // What others wrote before the swap must not be taken for an alteration of ours if the rebuild has to be repeated.
    if (await projection.isAltered()) await projection.stopServing();
    await rebuildProjection(this.services);

    log.info('caught up with the mailbox, and swapped our flights in');
    this.#assign(permissionsOf('live', false));
  }
}
