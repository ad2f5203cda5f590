/** The end of a catch-up: our flights take the place of whatever the displays had. */

import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Sweep } from '../../intake/sweep.js';
import { PROJECTION } from '../../outputs/projection.js';
import { hasFinishedThrough, mailboxEnd } from '../../processors/progress.js';
import { AlertChanges } from '../../rules/alert-changes.js';
import { deleteEvent, eventOf, ownOrigin } from '../../rules/events.js';
import { lacksTooMany } from '../../rules/hold.js';
import { NO_BODY } from '../../rules/log-items.js';
import { SCHEDULE_REQUEST } from '../../rules/request.js';
import { USUAL_CATEGORIES } from '../../sis/categories.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import { appendToLog, undeliveredEvents } from '../../stores/postgres/change-log.js';
import { type Db, databaseNow, pagesOf } from '../../stores/postgres/connection.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import { loadMailboxCursor } from '../../stores/postgres/mailbox-cursor.js';
import { addRequest } from '../../stores/postgres/requests.js';
import * as store from '../../stores/postgres/site.js';
import type { Words } from '../../texts/words.js';
import { scaled } from '../../timers.js';
import type { GoingLiveServices } from './index.js';
import { changePhase, SWAP } from './phase.js';
import { ReaderWatch } from './reader-watch.js';
import { flidsOf, hasForeignEntries, type OldHash, upcomingFlidsOf } from './rules/old-hash.js';
import { asksAodb, mustHold, next, type OtherReader } from './rules/transitions.js';
import { dropEventsOf, seqsWithEvents } from './stores/catch-up-log.js';
import { words } from './texts.js';

/** The mailbox never stops growing, so a catch-up is over once it has reached where the mailbox ended this recently. */
const RECENTLY_MS = scaled(5000);

const WORKERS_PAUSE_MS = 200;

/** Another reader counts as stopped once it has marked nothing for this long. */
const QUIET_MS = scaled(10_000);

const STILL_MARKING = words('going live waits until nobody else has marked a row for {0} s', QUIET_MS / 1000);

/** Why the swap would leave the boards empty or short. */
interface Shortage {
  lacks: string[];
  why: Words;
}

async function shortageOf(services: GoingLiveServices, site: store.Site, hash: OldHash): Promise<Shortage | undefined> {
  const { postgres, settings, zone } = services;
  if (settings.SHADOW) return undefined;

  const upcoming = upcomingFlidsOf(hash, await databaseNow(postgres.db), zone);
  const { live, unknown: lacks } = await store.liveAndUnknownAmong(postgres.db, upcoming);
  const total = live.length + lacks.length;

  // A site that only replaces its own flights has done without a snapshot before.
  const needsSnapshot = site.publishedBefore === null || hasForeignEntries(hash);
  if (needsSnapshot && !(await store.hasSnapshot(postgres.db))) {
    return { lacks, why: words('the mailbox has no snapshot') };
  }
  if (!lacksTooMany(lacks.length, total, settings.SNAPSHOT_HOLD_PERCENT)) return undefined;

  return { lacks, why: words('we lack {0} of the {1} flights in Redis', lacks.length, total) };
}

function alertsFor(phase: store.Site['phase'], shortage: Shortage | undefined): AlertChanges {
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

/** A shadow asks for nothing, and nor does a first start on a mailbox that nobody has served. */
async function mayAskAodb({ mailbox, settings }: GoingLiveServices, site: store.Site): Promise<boolean> {
  return !settings.SHADOW && (site.publishedBefore !== null || mailbox.isServed());
}

async function requestEverything(tx: Db): Promise<void> {
  await addRequest(tx, SCHEDULE_REQUEST);
  for (const subtype of USUAL_CATEGORIES) await addRequest(tx, { type: 'RQRD', subtype });

  await recordAction(tx, words('catch-up'), 'request', words('the schedule and all reference lists'));
}

/**
 * While we waited, the other reader may have handled rows that we had read before it marked them. It has announced
 * those, so we do not.
 */
async function dropAnnouncedEvents({ mailbox, postgres }: GoingLiveServices): Promise<void> {
  const { base } = await loadMailboxCursor(postgres.db);

  for (const seqs of pagesOf(await seqsWithEvents(postgres.db, PROJECTION, base))) {
    const markedIds = await mailbox.markedAmong(seqs.map((seq) => seq - base));
    const markedSeqs = markedIds.map((id) => base + id);

    await dropEventsOf(postgres.db, PROJECTION, markedSeqs);
  }
}

async function logSwap(tx: Db, site: store.Site, shown: readonly string[], localTime: string): Promise<void> {
  const { versionFloor, publishedBefore } = site;

  // The events of unmarked rows are still to go out, so displays will hold those flights too.
  const waiting = await undeliveredEvents(tx, PROJECTION);
  const announced = new Set(waiting.map(({ key, version }) => `${key} ${version}`));
  const held = new Set([...shown, ...(publishedBefore ?? []), ...waiting.map(({ key }) => key)]);

  if (versionFloor > 0) {
    for (const flid of await store.recentlyRemovedFlids(tx, (await loadMailboxCursor(tx)).asOf)) held.add(flid);
    await store.raiseVersions(tx, versionFloor, held);
  }

  const origin = ownOrigin(localTime);
  const events = (await store.departuresAmong(tx, held, versionFloor))
    .filter(({ flid, version }) => !announced.has(`${flid} ${version}`))
    .map(({ flid, version, reason }) => eventOf(deleteEvent(origin, flid, version, reason), randomUUID()));

  // These are for `schd`. Redis gets the flights from the rebuild, and version 0 overwrites nothing there.
  const flights = (await store.publishedFlids(tx)).map((key) => ({ key, version: 0, body: NO_BODY }));

  await store.updateSite(tx, { versionFloor: 0, publishedBefore: null });
  await recordAction(
    tx,
    words('catch-up'),
    'swap',
    words('{0} flights, and {1} deleted', flights.length, events.length),
  );
  await appendToLog(tx, { flights, events, messages: [] }, null);
}

/** Sees one catch-up through to its swap. */
export class Swap {
  #goal: { lastSeq: number; setAt: number } | undefined;
  #watch: ReaderWatch | undefined;

  constructor(
    private readonly services: GoingLiveServices,
    private readonly sweep: Sweep,
  ) {}

  /** How soon another attempt may succeed. */
  get dueInMs(): number {
    if (this.#goal) return WORKERS_PAUSE_MS;
    const leftMs = QUIET_MS - (this.#watch?.ageMs ?? QUIET_MS);

    return leftMs > 0 ? Math.ceil(leftMs) : Infinity;
  }

  /** True if it has swapped. The caller then rebuilds the projection. */
  async attempt(site: store.Site): Promise<boolean> {
    const { mailbox, postgres, projection, settings, zone } = this.services;

    // The watch runs while the workers catch up.
    const watch = (this.#watch ??= await ReaderWatch.begin(mailbox));
    if (!(await this.#hasCaughtUp())) return false;

    const hash = await projection.peekAll();
    const shortage = await shortageOf(this.services, site, hash);
    const lacks = shortage?.lacks ?? null;

    // A hold may last for hours, and stays whatever other readers do. So it leaves the mailbox alone.
    const staysHeld = site.phase === 'held' && mustHold(site, lacks);
    const otherReader = staysHeld ? 'unknown' : await this.#otherReader(watch, hash);
    const signs = { is: 'caught up', otherReader, lacks } as const;

    const expected = next(site, { ...signs, isPaused: false });
    const isSame = expected.phase === site.phase && isDeepStrictEqual(expected.swapLacks, site.swapLacks);
    if (isSame && otherReader !== 'active') return false;

    if (expected.phase === 'live' && !settings.SHADOW) await dropAnnouncedEvents(this.services);

    const mayAsk = await mayAskAodb(this.services, site);
    const commit = async (tx: Db): Promise<boolean> => {
      const now = await takeBarrierLock(tx, true);

      // A pause locks the site too, so the legacy system may be started as soon as that has returned.
      await store.lockSite(tx);
      const { isPaused } = await loadMailboxCursor(tx);
      const { before, after } = await changePhase(tx, { ...signs, isPaused });
      const isSwapping = before.phase !== 'live' && after.phase === 'live';

      await saveAlertChanges(tx, alertsFor(after.phase, shortage));
      if (mayAsk && asksAodb(before.phase, after.phase)) await requestEverything(tx);
      if (isSwapping) await logSwap(tx, before, flidsOf(hash), zone.localOfInstant(now));
      return isSwapping;
    };
    return postgres.transaction(commit, { limitMs: settings.MESSAGE_TIME_LIMIT_MS });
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
  async #otherReader(watch: ReaderWatch, hash: OldHash): Promise<OtherReader> {
    const { mailbox, settings } = this.services;
    if (settings.SHADOW || !hasForeignEntries(hash)) return 'absent';

    const hasWatchedEnough = watch.ageMs >= QUIET_MS;
    if ((await watch.look()).markedId === undefined) return hasWatchedEnough ? 'absent' : 'unknown';

    this.#watch = await ReaderWatch.begin(mailbox);
    return 'active';
  }
}
