/**
 * The archive job. For each page of finished flights: claim, write to the history, and delete what was confirmed and has
 * not changed since. The claim lets a later run withdraw the document of a flight that changed instead.
 */

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type HistoryEntry, historyEntryOf, isFinished, lastVersionOf } from '../rules/archive.js';
import { AlertChanges } from '../rules/effects.js';
import { type Flight, isLive, masterOf } from '../rules/flight.js';
import { flightLane } from '../rules/lanes.js';
import { type Commit, deleteEvent, eventOf, NO_BODY, ownOrigin } from '../rules/log-items.js';
import { WorkingFlights } from '../rules/working-flights.js';
import type { Services } from '../runtime/services.js';
import { AirportZone } from '../sis/zone.js';
import type { History } from '../stores/history.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import * as store from '../stores/postgres/archive.js';
import { appendToLog } from '../stores/postgres/change-log.js';
import { type Db, databaseNow } from '../stores/postgres/connection.js';
import { loadWorking, mastersOf } from '../stores/postgres/flights.js';
import { busyLanes } from '../stores/postgres/ledger.js';
import { lockFreeLanes, takeBarrierLock } from '../stores/postgres/locks.js';
import { loadProfile } from '../stores/postgres/profiles.js';
import { hasSignsOfReset, reuseSubjects } from '../stores/postgres/reused-ids.js';
import { loadSite } from '../stores/postgres/site.js';
import { replaceWithTombstones } from '../stores/postgres/tombstones.js';
import { words } from '../texts/words.js';
import { hasFinishedThrough, mailboxEnd } from './progress.js';

type Needs = Pick<Services, 'settings' | 'log' | 'zone' | 'mailbox' | 'postgres' | 'signals'>;

const PAGE_SIZE = 250;
const DELETE_TRIES = 4;

/** How long a page waits for the messages that are under way, before it counts them as a backlog. */
const BACKLOG_AFTER_MS = 3000;

export interface ArchiveReport {
  finished: number;
  archived: number;
  failed: number;
  /** The run stopped early, because messages were waiting, and one of them might concern a finished flight. */
  heldByBacklog: boolean;
}

export interface ArchiveOptions {
  dryRun?: boolean;
  mayGoOn: () => boolean;
  onPage?: (report: ArchiveReport, flights: readonly HistoryEntry[]) => void;
}

/** A flight that was live leaves the displays as it is archived. */
function removalOf(live: readonly Flight[], now: number, zone: AirportZone): Commit {
  const origin = ownOrigin(zone.localOfInstant(now));
  const flights = live.map((flight) => ({ key: flight.flid, version: lastVersionOf(flight), body: NO_BODY }));
  const drafts = flights.map(({ key, version }) => deleteEvent(origin, key, version, 'ARCHIVED'));

  return { flights, events: drafts.map((draft) => eventOf(draft, randomUUID())), messages: [] };
}

export class ArchiveRun {
  readonly #report: ArchiveReport = { finished: 0, archived: 0, failed: 0, heldByBacklog: false };

  constructor(
    private readonly services: Needs,
    private readonly history: History,
    private readonly options: ArchiveOptions,
  ) {}

  async run(): Promise<ArchiveReport> {
    const { postgres, settings } = this.services;
    const { dryRun, mayGoOn } = this.options;
    if (!dryRun) await this.history.ensureIndex();

    for (let after = ''; mayGoOn() && !this.#report.heldByBacklog; ) {
      const flids = await store.unchangedFlids(postgres.db, settings.ARCHIVE_AFTER_MS, after, PAGE_SIZE);
      const last = flids.at(-1);
      if (last === undefined) break;

      // Later pages will reach the other codeshares.
      const passedCodeshares = (await this.#archive(flids)).filter((flid) => flid <= last);
      if (passedCodeshares.length > 0) await this.#archive(passedCodeshares);
      after = last;
    }

    if (!dryRun) await this.#withdrawStale();
    return this.#report;
  }

  /** Returns the codeshares that have just lost their masters, since those are finished now too. */
  async #archive(flids: readonly string[]): Promise<string[]> {
    const { postgres, zone } = this.services;
    const now = await databaseNow(postgres.db);
    const [finished, working] = await this.#finishedAmong(postgres.db, flids, now);
    if (finished.length === 0) return [];

    const past = finished.map((flight) => historyEntryOf(flight, working, zone.isoOfInstant(now)));
    const confirmed = !this.options.dryRun && (await this.#isCaughtUp()) ? await this.#write(past) : [];
    const gone = confirmed.length > 0 && (await this.#isCaughtUp()) ? await this.#deleteWhenFree(confirmed) : [];

    this.#report.finished += past.length;
    this.#report.archived += gone.length;
    this.options.onPage?.(this.#report, past);

    return gone.flatMap(({ document }) => document.codeshares.map((codeshare) => codeshare.FLID));
  }

  async #finishedAmong(db: Db, flids: readonly string[], now: number): Promise<[Flight[], WorkingFlights]> {
    const { settings, zone } = this.services;
    const working = await loadWorking(db, flids, zone);
    const flights = flids.flatMap((flid) => working.get(flid) ?? []);
    const masters = flights.flatMap((flight) => masterOf(flight) ?? []);
    const places = await store.placesOfMasters(db, masters);

    const finished = flights.filter((flight) =>
      isFinished(flight, places.get(masterOf(flight) ?? '') ?? 'none', now, settings.ARCHIVE_AFTER_MS, zone),
    );
    return [finished, working];
  }

  async #isCaughtUp(): Promise<boolean> {
    const { lastSeq } = await mailboxEnd(this.services);
    const deadline = performance.now() + BACKLOG_AFTER_MS;

    // Rows that wait for `resume` after a reset of the mailbox are a backlog too. So is a catch-up, until its swap.
    const { db } = this.services.postgres;
    this.#report.heldByBacklog ||= hasSignsOfReset(await reuseSubjects(db)) || (await loadSite(db)).phase !== 'live';

    while (!this.#report.heldByBacklog && !(await hasFinishedThrough(this.services, lastSeq))) {
      this.#report.heldByBacklog = performance.now() > deadline;
      await sleep(25);
    }
    return !this.#report.heldByBacklog;
  }

  async #write(past: readonly HistoryEntry[]): Promise<HistoryEntry[]> {
    const { postgres, log } = this.services;
    const tries = await store.claimDocuments(postgres.db, past);
    const claimed = past.filter(({ id }) => tries.has(id));
    if (claimed.length === 0) return [];

    const failures = await this.history.write(claimed);
    const alerts = new AlertChanges();

    for (const { id, document } of claimed) {
      const failure = failures.get(id);
      if (failure === undefined) continue;

      this.#report.failed += 1;
      log.warn({ FLID: document.FLID, reason: failure }, 'the history refused a flight');
      if ((tries.get(id) ?? 0) > 1)
        alerts.raise('ARCHIVE_FAILING', document.FLID, words('flight {0}: {1}', document.FLID, failure));
    }
    await saveAlertChanges(postgres.db, alerts);

    return claimed.filter(({ id }) => !failures.has(id));
  }

  /** Locks the lanes of these flights and their masters. Returns those whose lanes were free and have no messages. */
  async #lockIdle(tx: Db, flids: readonly string[]): Promise<string[]> {
    const masters = await mastersOf(tx, flids);
    const lanesOf = (flid: string): string[] => [flid, masters.get(flid) ?? flid].map(flightLane);
    const locked = await lockFreeLanes(tx, flids.flatMap(lanesOf));
    const busy = await busyLanes(tx, [...locked]);

    return flids.filter((flid) => lanesOf(flid).every((lane) => locked.has(lane) && !busy.has(lane)));
  }

  /** Several flights share each lock, so another flight's message may hold it for a moment. Hence the retries. */
  async #deleteWhenFree(confirmed: readonly HistoryEntry[]): Promise<HistoryEntry[]> {
    const gone = await this.#delete(confirmed);

    for (let tries = 1; tries < DELETE_TRIES && gone.length < confirmed.length; tries += 1) {
      await sleep(20 * tries);
      gone.push(...(await this.#delete(confirmed.filter((past) => !gone.includes(past)))));
    }
    return gone;
  }

  async #delete(confirmed: readonly HistoryEntry[]): Promise<HistoryEntry[]> {
    const { postgres, zone } = this.services;
    const written = new Map(confirmed.map((past) => [past.document.FLID, past]));

    const gone = await postgres.transaction(async (tx) => {
      const now = await takeBarrierLock(tx, false);
      const [finished] = await this.#finishedAmong(tx, await this.#lockIdle(tx, [...written.keys()]), now);
      const flights = finished.filter(({ flid, version }) => written.get(flid)?.version === version);
      const documents = flights.flatMap(({ flid }) => written.get(flid) ?? []);

      const live = flights.filter(isLive);
      const alerts = new AlertChanges();
      for (const { flid } of flights) alerts.clear('ARCHIVE_FAILING', flid).clear('UNREADABLE_VALUE', flid);

      await replaceWithTombstones(tx, flights, (await loadProfile(tx)).tags);
      await store.dropClaims(tx, documents);
      await saveAlertChanges(tx, alerts);
      if (live.length > 0) await appendToLog(tx, removalOf(live, now, zone), null);
      return documents;
    });

    this.services.signals.send('commit');
    return gone;
  }

  /** Takes back the documents of flights that changed between their write and their deletion. */
  async #withdrawStale(): Promise<void> {
    const { db } = this.services.postgres;
    const stale = await store.staleClaims(db, 4 * PAGE_SIZE);
    if (stale.length === 0) return;

    const failures = await this.history.withdraw(stale);
    const withdrawn = stale.filter(({ id }) => !failures.has(id));
    const alerts = new AlertChanges();
    for (const { flid } of withdrawn) alerts.clear('ARCHIVE_FAILING', flid);

    await saveAlertChanges(db, alerts);
    await store.dropClaims(db, withdrawn);
  }
}
