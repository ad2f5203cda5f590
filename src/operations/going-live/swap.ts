/** The end of a catch-up: our flights take the place of whatever the displays had. */
import { randomUUID } from 'node:crypto';
import { PROJECTION } from '../../outputs/projection.js';
import { AlertChanges } from '../../rules/alerts.js';
import { deleteEvent, eventOf, ownOrigin } from '../../rules/events.js';
import { lacksTooMany } from '../../rules/hold.js';
import { NO_BODY } from '../../rules/log-items.js';
import { SCHEDULE_REQUEST } from '../../rules/request.js';
import type { Services } from '../../runtime/services.js';
import { CATEGORIES } from '../../sis/categories.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import { appendToLog, undeliveredEvents } from '../../stores/postgres/change-log.js';
import type { Db } from '../../stores/postgres/connection.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import { addRequest } from '../../stores/postgres/requests.js';
import * as store from '../../stores/postgres/site.js';

const NOT_CATCHING_UP: Partial<store.Site> = {
  isCatchingUp: false,
  versionFloor: 0,
  publishedBefore: [],
  swapRequestId: null,
  swapLacks: null,
  isSwapConfirmed: false,
};

/** Another system's hash may have keys that cannot be one of our `FLID`s. */
const couldBeFlid = (key: string): boolean => key.length <= 32 && !key.includes('\0');

/** Returns the id of the request for the schedule. */
async function requestEverything(tx: Db): Promise<number> {
  const swapRequestId = await addRequest(tx, SCHEDULE_REQUEST);
  for (const { code } of CATEGORIES) await addRequest(tx, { type: 'RQRD', subtype: code });

  await store.updateSite(tx, { swapRequestId });
  await recordAction(tx, 'catch-up', 'request', 'the schedule and all reference lists');
  return swapRequestId;
}

/** Raises the alert, and returns true, if the swap would leave the boards empty or short. */
async function holdIfShort({ postgres, settings }: Services, site: store.Site, foreign: string[]): Promise<boolean> {
  const { db } = postgres;
  const { hasSnapshot, isAnswered } = await store.snapshotsSeen(db, site.swapRequestId);
  if (settings.SHADOW || site.isSwapConfirmed || isAnswered) return false;

  const swapLacks = await store.notLiveAmong(db, foreign);
  const isBlind = !hasSnapshot && (!site.hasPublished || foreign.length > 0);
  if (!isBlind && !lacksTooMany(swapLacks.length, foreign.length, settings.SNAPSHOT_HOLD_PERCENT)) return false;

  const why = isBlind
    ? 'the mailbox has no snapshot'
    : `we lack ${swapLacks.length} of the ${foreign.length} flights in Redis`;
  const detail = `nothing is published yet, because ${why}. The AODB's answer settles it, or: msgexchange held confirm`;

  await store.updateSite(db, { swapLacks });
  await saveAlertChanges(db, new AlertChanges().raise('SNAPSHOT_HELD', 'swap', detail));
  return true;
}

async function commitSwap({ zone }: Services, tx: Db, shown: readonly string[]): Promise<void> {
  const now = await takeBarrierLock(tx, true);
  const { isCatchingUp, versionFloor, publishedBefore } = await store.loadSite(tx);
  if (!isCatchingUp) return;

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
  await recordAction(tx, 'catch-up', 'swap', `${flights.length} flights, and ${events.length} deleted`);
  await appendToLog(tx, { flights, events, messages: [] }, null);
}

/** For a site that has caught up. False if the swap is held. The caller then rebuilds the projection. */
export async function swapUnlessShort(services: Services, site: store.Site): Promise<boolean> {
  const { postgres, projection, settings } = services;
  const mustAsk = site.swapRequestId === null && !settings.SHADOW;
  const swapRequestId = mustAsk ? await postgres.transaction(requestEverything) : site.swapRequestId;

  const census = await projection.census();
  const foreign = census.foreign.filter(couldBeFlid);
  if (await holdIfShort(services, { ...site, swapRequestId }, foreign)) return false;

  const shown = [...census.ours, ...foreign];
  await postgres.transaction((tx) => commitSwap(services, tx, shown), { limitMs: settings.MESSAGE_TIME_LIMIT_MS });
  return true;
}
