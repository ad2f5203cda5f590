/** The end of a catch-up: our flights take the place of whatever the displays had. */

import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Sweep } from '../../intake/sweep.js';
import { PROJECTION } from '../../outputs/projection.js';
import { hasFinishedThrough, mailboxEnd } from '../../processors/progress.js';
import { lacksTooMany } from '../../rules/apply-snapshot.js';
import { AlertChanges } from '../../rules/effects.js';
import { deleteEvent, eventOf, NO_BODY, ownOrigin } from '../../rules/log-items.js';
import { SCHEDULE_REQUEST } from '../../rules/request.js';
import { USUAL_CATEGORIES } from '../../sis/categories.js';
import { type Actor, ownActor, recordAction } from '../../stores/postgres/actions.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import { appendToLog, undeliveredEvents } from '../../stores/postgres/change-log.js';
import { type Db, databaseNow, pagesOf } from '../../stores/postgres/connection.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import { loadMailboxCursor } from '../../stores/postgres/mailbox-cursor.js';
import { addRequest } from '../../stores/postgres/requests.js';
import type { Site } from '../../stores/postgres/site.js';
import type { Words } from '../../texts/words.js';
import { scaled } from '../../timers.js';
import { changePhase, SWAP } from './catch-up.js';
import type { GoingLiveServices } from './index.js';
import { ReaderWatch } from './reader-watch.js';
import { flidsOf, hasForeignEntries, upcomingFlidsOf } from './rules/old-hash.js';
import { asksAodb, type GoingLiveEvent, next, type OtherReader } from './rules/transitions.js';
import * as store from './stores/site.js';
import { words } from './texts.js';

/** The mailbox never stops growing, so a catch-up is over once it has reached where the mailbox ended this recently. */
const RECENTLY_MS = scaled(5000);

const WORKERS_PAUSE_MS = 200;

/** Another reader counts as stopped once it has marked nothing for this long. */
const QUIET_MS = scaled(10_000);

/** A swap may wait for hours. Meanwhile the hash is read again only this often, or after a new snapshot. */
const REREAD_MS = scaled(10_000);

const actorOf = ({ log }: GoingLiveServices): Actor => ownActor(log, words('catch-up'));

const STILL_MARKING = words('going live waits until nobody else has marked a row for {0} s', QUIET_MS / 1000);

/** What the swap would replace. */
interface OldBoards {
  flids: string[];
  isForeign: boolean;
  /** Set if the swap would leave the boards empty or short. */
  shortage?: { lacks: string[]; why: Words };
  /** Our last snapshot when they were read, and the time. */
  snapshotSeq: number | null;
  readAt: number;
}

async function readOldBoards(services: GoingLiveServices, site: Site): Promise<OldBoards> {
  const { postgres, projection, settings, zone } = services;
  const hash = await projection.peekAll();
  const snapshotSeq = await store.lastSnapshotSeq(postgres.db);
  const boards = { flids: flidsOf(hash), isForeign: hasForeignEntries(hash), snapshotSeq, readAt: performance.now() };
  if (settings.SHADOW) return boards;

  const upcoming = upcomingFlidsOf(hash, await databaseNow(postgres.db), zone);
  const { live, unknown: lacks } = await store.liveAndUnknownAmong(postgres.db, upcoming);
  const total = live.length + lacks.length;

  // A site that only replaces its own flights has done without a snapshot before.
  if (snapshotSeq === null && (site.publishedBefore === null || boards.isForeign)) {
    return { ...boards, shortage: { lacks, why: words('the mailbox has no snapshot') } };
  }
  if (!lacksTooMany(lacks.length, total, settings.SNAPSHOT_HOLD_PERCENT)) return boards;

  const why = words('we lack {0} of the {1} flights in Redis', lacks.length, total);
  return { ...boards, shortage: { lacks, why } };
}

function alertsFor(phase: Site['phase'], { shortage }: OldBoards): AlertChanges {
  const alerts = new AlertChanges();

  if (phase === 'waiting') alerts.raise('OTHER_READER', SWAP, STILL_MARKING);
  if (phase === 'held' && shortage) {
    const detail = words(
      'nothing is published yet, because {0}. A whole schedule settles it. To decide yourself, run: msgexchange held',
      shortage.why,
    );
    alerts.raise('SNAPSHOT_HELD', SWAP, detail);
  }
  return alerts;
}

async function requestEverything(tx: Db, actor: Actor): Promise<void> {
  await addRequest(tx, SCHEDULE_REQUEST);
  for (const subtype of USUAL_CATEGORIES) await addRequest(tx, { type: 'RQRD', subtype });

  await recordAction(tx, actor, 'request', words('the schedule and all reference lists'));
}

/**
 * While we waited, the other reader may have handled rows that we had read before it marked them. It has announced
 * those, so we do not.
 */
async function dropAnnouncedEvents({ mailbox, postgres }: GoingLiveServices): Promise<void> {
  const { base } = await loadMailboxCursor(postgres.db);

  for (const seqs of pagesOf(await store.seqsWithEvents(postgres.db, base))) {
    const markedIds = await mailbox.markedAmong(seqs.map((seq) => seq - base));
    const markedSeqs = markedIds.map((id) => base + id);

    await store.dropEventsOf(postgres.db, markedSeqs);
  }
}

async function logSwap(tx: Db, actor: Actor, site: Site, shown: readonly string[], localTime: string): Promise<void> {
  const { versionFloor, publishedBefore } = site;

  // The events of unmarked rows are still to go out, so displays will hold those flights too.
  const waiting = await undeliveredEvents(tx, PROJECTION);
  const announced = new Set(waiting.map(({ key, version }) => `${key} ${version}`));
  const onDisplays = new Set([...shown, ...(publishedBefore ?? []), ...waiting.map(({ key }) => key)]);

  if (versionFloor > 0) {
    for (const flid of await store.recentlyRemovedFlids(tx, (await loadMailboxCursor(tx)).asOf)) onDisplays.add(flid);
    await store.raiseVersions(tx, versionFloor, onDisplays);
  }

  const origin = ownOrigin(localTime);
  const events = (await store.deletionsAmong(tx, onDisplays, versionFloor))
    .filter(({ flid, version }) => !announced.has(`${flid} ${version}`))
    .map(({ flid, version, reason }) => eventOf(deleteEvent(origin, flid, version, reason), randomUUID()));

  // These are for `schd`. Redis gets the flights from the rebuild, and version 0 overwrites nothing there.
  const flights = (await store.publishedFlids(tx)).map((key) => ({ key, version: 0, body: NO_BODY }));

  await store.updateSite(tx, { versionFloor: 0, publishedBefore: null });
  await recordAction(tx, actor, 'swap', words('{0} flights, and {1} deleted', flights.length, events.length));
  await appendToLog(tx, { flights, events, messages: [] }, null);
}

/** Sees one catch-up through to its swap. */
export class Swap {
  /** Where the mailbox ended when we last looked, until the workers have come that far. */
  #goal: { lastSeq: number; setAt: number } | undefined;
  #watch: ReaderWatch | undefined;
  #boards: OldBoards | undefined;

  constructor(
    private readonly services: GoingLiveServices,
    private readonly sweep: Sweep,
  ) {}

  get #watchLeftMs(): number {
    return this.#watch ? Math.ceil(QUIET_MS - this.#watch.ageMs) : 0;
  }

  /** How soon another attempt may succeed. */
  get dueInMs(): number {
    if (this.#goal) return WORKERS_PAUSE_MS;

    return this.#watchLeftMs > 0 ? this.#watchLeftMs : Infinity;
  }

  /** True if it has swapped. The caller then rebuilds the projection. */
  async attempt(site: Site): Promise<boolean> {
    const { mailbox, postgres, settings, zone } = this.services;
    const isHeld = site.phase === 'held';

    // The watch runs while the workers catch up. A shadow takes the boards from nobody, so it needs none.
    if (!settings.SHADOW) this.#watch ??= await ReaderWatch.begin(mailbox);

    const recent = await this.#recentBoards();
    if (isHeld && recent?.shortage) return false;
    if (!(await this.#hasCaughtUp())) return false;

    // An earlier reading serves only while the swap must wait anyway. The swap itself always follows a fresh one.
    const hasWatchedEnough = this.#watchLeftMs <= 0;
    const boards = recent?.isForeign && !hasWatchedEnough ? recent : await readOldBoards(this.services, site);
    this.#boards = boards;

    // A hold stays whatever other readers do, so it leaves the mailbox alone.
    const otherReader = isHeld && boards.shortage ? 'unknown' : await this.#otherReader(boards, hasWatchedEnough);
    const lacks = boards.shortage?.lacks ?? null;
    const event: GoingLiveEvent = { is: 'caught up', isPaused: false, otherReader, lacks };

    const expected = next(site, event);
    const isSame = expected.phase === site.phase && isDeepStrictEqual(expected.swapLacks, site.swapLacks);
    if (isSame && otherReader !== 'active') return false;

    if (expected.phase === 'live' && !settings.SHADOW) await dropAnnouncedEvents(this.services);

    // A shadow asks the AODB for nothing, and nor does a first start on a mailbox that nobody has served.
    const mayAsk = !settings.SHADOW && (site.publishedBefore !== null || (await mailbox.isServed()));

    const commit = async (tx: Db): Promise<boolean> => {
      const now = await takeBarrierLock(tx, true);
      const { before, after } = await changePhase(tx, event);
      const isSwapping = before.phase !== 'live' && after.phase === 'live';

      await saveAlertChanges(tx, alertsFor(after.phase, boards));
      if (mayAsk && asksAodb(before.phase, after.phase)) await requestEverything(tx, actorOf(this.services));
      if (isSwapping) await logSwap(tx, actorOf(this.services), before, boards.flids, zone.localOfInstant(now));
      return isSwapping;
    };
    return postgres.transaction(commit, { limitMs: settings.MESSAGE_TIME_LIMIT_MS });
  }

  async #recentBoards(): Promise<OldBoards | undefined> {
    const boards = this.#boards;
    if (!boards || performance.now() - boards.readAt > REREAD_MS) return undefined;

    return boards.snapshotSeq === (await store.lastSnapshotSeq(this.services.postgres.db)) ? boards : undefined;
  }

  async #hasCaughtUp(): Promise<boolean> {
    const { db } = this.services.postgres;
    const { lastSeq, lastId } = await mailboxEnd(this.services);
    const goal = (this.#goal ??= { lastSeq, setAt: performance.now() });
    if (!(await hasFinishedThrough(this.services, goal.lastSeq))) return false;

    // Rows that committed late may have been shown before, so the swap must have them too.
    await this.sweep.recent(await loadMailboxCursor(db), lastId, await databaseNow(db));
    if (!(await hasFinishedThrough(this.services, goal.lastSeq))) return false;

    const isRecent = goal.lastSeq === lastSeq || performance.now() - goal.setAt < RECENTLY_MS;
    this.#goal = isRecent ? undefined : { lastSeq, setAt: performance.now() };
    return isRecent;
  }

  /** Only a system that writes the hash matters here: the swap would take the boards from it. */
  async #otherReader({ isForeign }: OldBoards, hasWatchedEnough: boolean): Promise<OtherReader> {
    if (!this.#watch || !isForeign) return 'absent';
    if ((await this.#watch.look()).markedId === undefined) return hasWatchedEnough ? 'absent' : 'unknown';

    this.#watch = await ReaderWatch.begin(this.services.mailbox);
    return 'active';
  }
}
