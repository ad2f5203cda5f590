/** An operator's decision on the removals that a snapshot has held. */

import { loadLaterSteps } from '../processors/message/later-messages.js';
import { readAgain } from '../processors/message/read.js';
import { commitOf, saveChanges } from '../processors/message/save.js';
import { confirmRemovals, type Hold } from '../rules/apply-snapshot.js';
import { AlertChanges, Effects } from '../rules/effects.js';
import type { Commit } from '../rules/log-items.js';
import { advance } from '../rules/request.js';
import { WorkingFlights } from '../rules/working-flights.js';
import type { Services } from '../runtime/services.js';
import { type Actor, recordAction } from '../stores/postgres/actions.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import { appendToLog } from '../stores/postgres/change-log.js';
import type { Db } from '../stores/postgres/connection.js';
import { loadHeads } from '../stores/postgres/flight-cache.js';
import { liveFlids } from '../stores/postgres/flights.js';
import { takeBarrierLockBetweenGroups } from '../stores/postgres/locks.js';
import { loadProfile } from '../stores/postgres/profiles.js';
import { lockOpenRequests, saveRequest } from '../stores/postgres/requests.js';
import { endHold, loadHold } from '../stores/postgres/snapshots.js';
import { loadTombstones } from '../stores/postgres/tombstones.js';
import { loadLedgerBounds } from '../stores/postgres/trail.js';
import { words } from '../texts/words.js';

type Needs = Pick<Services, 'settings' | 'zone' | 'flightCache'>;

export const HOLD_DECISIONS = ['confirm', 'discard'] as const;

export type HoldDecision = (typeof HOLD_DECISIONS)[number];

const RECORDED_AS = {
  confirm: 'the removal of {0} held flights: {1}',
  discard: '{0} held flights stay on the boards: {1}',
} as const;

async function removeHeld({ settings, zone, flightCache }: Needs, tx: Db, hold: Hold, now: number): Promise<Commit> {
  const [bounds, profile] = [await loadLedgerBounds(tx), await loadProfile(tx)];
  const flights = await flightCache.load(tx, await loadHeads(tx, await liveFlids(tx)));
  const working = new WorkingFlights(flights, await loadTombstones(tx, [...hold.flids]), zone, bounds.versionFloor);
  const effects = new Effects();

  for await (const snapshot of readAgain(tx, [hold.seq], profile)) {
    const { steps } = await loadLaterSteps(tx, [snapshot], { ...bounds, isBarrier: true, profile });
    const group = {
      ...bounds,
      now,
      profile,
      working,
      laterSteps: steps,
      provisionalFlights: settings.PROVISIONAL_FLIGHTS,
    };

    confirmRemovals(snapshot, hold, group, effects);
  }
  await saveChanges(tx, working, effects, profile);
  return commitOf(working, effects);
}

/** The hold's request is withdrawn: its answer would start a new hold, and the next would remove the kept flights. */
async function withdrawRequests(tx: Db, { sinceSeq }: Hold): Promise<void> {
  for (const request of await lockOpenRequests(tx)) {
    const isAboutHold = request.type === 'RQFD' && (request.sending?.afterSeq ?? sinceSeq) >= sinceSeq;
    if (isAboutHold) await saveRequest(tx, advance(request, { is: 'superseded' }));
  }
}

/**
 * Ends the hold, as a barrier, and returns how many flights were held. With `seq`, it does nothing unless that snapshot
 * is still the held one: a newer one may lack flights that the operator has not looked at.
 */
export async function decideHold(
  services: Needs,
  tx: Db,
  { actor, decision, seq }: { actor: Actor; decision: HoldDecision; seq: number | undefined },
): Promise<number | undefined> {
  const now = Math.round(await takeBarrierLockBetweenGroups(tx));
  const hold = await loadHold(tx);
  if (!hold || (seq ?? hold.seq) !== hold.seq) return undefined;

  const removed = decision === 'confirm' ? hold.flids : new Set<string>();
  const commit = removed.size > 0 && (await removeHeld(services, tx, hold, now));
  if (decision === 'discard') await withdrawRequests(tx, hold);

  await endHold(tx, hold.seq, removed);
  await saveAlertChanges(tx, new AlertChanges().clear('SNAPSHOT_HELD', ''));
  await recordAction(tx, actor, decision, words(RECORDED_AS[decision], hold.flids.size, [...hold.flids].join(', ')));
  if (commit) await appendToLog(tx, commit, hold.seq);

  return hold.flids.size;
}
