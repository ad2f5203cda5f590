/** The end of a catch-up: our flights take the place of whatever the displays had. */

import { randomUUID } from 'node:crypto';
import { PROJECTION } from '../../outputs/projection.js';
import { AlertChanges } from '../../rules/alert-changes.js';
import { deleteEvent, eventOf, ownOrigin } from '../../rules/events.js';
import { lacksTooMany } from '../../rules/hold.js';
import { NO_BODY } from '../../rules/log-items.js';
import { SCHEDULE_REQUEST } from '../../rules/request.js';
import type { Services } from '../../runtime/services.js';
import { USUAL_CATEGORIES } from '../../sis/categories.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import { appendToLog, undeliveredEvents } from '../../stores/postgres/change-log.js';
import type { Db } from '../../stores/postgres/connection.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import { loadMailboxCursor } from '../../stores/postgres/mailbox-cursor.js';
import { addRequest } from '../../stores/postgres/requests.js';
import * as store from '../../stores/postgres/site.js';
import { words } from '../../texts/words.js';

/** In place of a request's id, where the swap is to ask for nothing. */
export const NO_REQUEST = 0;

const NOT_ASKED: Partial<store.Site> = { swapRequestId: null, swapLacks: null, isSwapConfirmed: false };
const NOT_CATCHING_UP: Partial<store.Site> = {
  ...NOT_ASKED,
  isCatchingUp: false,
  versionFloor: 0,
  publishedBefore: [],
};

/** A swap that is put off asks and waits afresh, since its answer or its confirmation would be out of date by then. */
export async function putSwapOff(tx: Db): Promise<void> {
  await store.updateSite(tx, NOT_ASKED);
  await saveAlertChanges(tx, new AlertChanges().clear('SNAPSHOT_HELD', 'swap'));
}

/** Another system's hash may have keys that cannot be one of our `FLID`s. */
const couldBeFlid = (key: string): boolean => key.length <= 32 && !key.includes('\0');

/** Returns the id of the request for the schedule. */
async function requestEverything(tx: Db): Promise<number> {
  const swapRequestId = await addRequest(tx, SCHEDULE_REQUEST);
  for (const subtype of USUAL_CATEGORIES) await addRequest(tx, { type: 'RQRD', subtype });

  await store.updateSite(tx, { swapRequestId });
  await recordAction(tx, 'catch-up', 'request', words('the schedule and all reference lists'));
  return swapRequestId;
}

/** Raises the alert, and returns true, if the swap would leave the boards empty or short. */
async function holdIfShort(
  { postgres, settings }: Services,
  site: store.Site,
  shown: string[],
  isForeign: boolean,
): Promise<boolean> {
  const { db } = postgres;
  const { hasSnapshot, isAnswered } = await store.snapshotsSeen(db, site.swapRequestId);
  if (settings.SHADOW || site.isSwapConfirmed || isAnswered) return false;

  const swapLacks = await store.notLiveAmong(db, shown);
  const isBlind = !hasSnapshot && (!site.hasPublished || isForeign);
  if (!isBlind && !lacksTooMany(swapLacks.length, shown.length, settings.SNAPSHOT_HOLD_PERCENT)) return false;

  const why = isBlind
    ? words('the mailbox has no snapshot')
    : words('we lack {0} of the {1} flights in Redis', swapLacks.length, shown.length);
  const detail = words(
    'nothing is published yet, because {0}. An answer to a request for the schedule settles it, or: msgexchange held confirm',
    why,
  );

  await store.updateSite(db, { swapLacks });
  await saveAlertChanges(db, new AlertChanges().raise('SNAPSHOT_HELD', 'swap', detail));
  return true;
}

async function commitSwap({ zone }: Services, tx: Db, shown: readonly string[]): Promise<boolean> {
  const now = await takeBarrierLock(tx, true);
  const { isCatchingUp, versionFloor, publishedBefore } = await store.lockSite(tx);

  // A pause locks the same row, so the legacy system may be started as soon as that has returned.
  if (!isCatchingUp || (await loadMailboxCursor(tx)).isPaused) return false;

  if (versionFloor > 0) await store.raiseVersions(tx, versionFloor);

  // The events of unmarked rows are still to go out, so displays will hold those flights too.
  const waiting = await undeliveredEvents(tx, PROJECTION);
  const announced = new Set(waiting.map(({ key, version }) => `${key} ${version}`));
  const held = new Set([...shown, ...publishedBefore, ...waiting.map(({ key }) => key)]);

  const origin = ownOrigin(zone.localOfInstant(now));
  const events = (await store.departuresAmong(tx, held, versionFloor))
    .filter(({ flid, version }) => !announced.has(`${flid} ${version}`))
    .map(({ flid, version, reason }) => eventOf(deleteEvent(origin, flid, version, reason), randomUUID()));

  // These are for `schd`. Redis gets the flights from the rebuild, and version 0 overwrites nothing there.
  const flights = (await store.publishedFlids(tx)).map((key) => ({ key, version: 0, body: NO_BODY }));

  await store.updateSite(tx, { ...NOT_CATCHING_UP, hasPublished: true });
  await saveAlertChanges(tx, new AlertChanges().clear('SNAPSHOT_HELD', 'swap'));
  await recordAction(tx, 'catch-up', 'swap', words('{0} flights, and {1} deleted', flights.length, events.length));
  await appendToLog(tx, { flights, events, messages: [] }, null);
  return true;
}

/** For a site that has caught up. False if the swap is held or paused. The caller then rebuilds the projection. */
export async function swapUnlessShort(services: Services, site: store.Site): Promise<boolean> {
  const { postgres, projection, settings } = services;
  const mustAsk = site.swapRequestId === null && !settings.SHADOW;
  const swapRequestId = mustAsk ? await postgres.transaction(requestEverything) : site.swapRequestId;

  const census = await projection.census();
  const foreign = census.foreign.filter(couldBeFlid);
  const shown = [...census.ours, ...foreign];
  if (await holdIfShort(services, { ...site, swapRequestId }, shown, foreign.length > 0)) return false;

  return postgres.transaction((tx) => commitSwap(services, tx, shown), { limitMs: settings.MESSAGE_TIME_LIMIT_MS });
}
