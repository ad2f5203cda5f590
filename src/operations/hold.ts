/** An operator's decision on the removals that a snapshot has held. */

import { loadLaterSteps } from '../processors/message/later-messages.js';
import { readAgain } from '../processors/message/read.js';
import { commitOf, saveChanges } from '../processors/message/save.js';
import { AlertChanges } from '../rules/alert-changes.js';
import { confirmRemovals } from '../rules/apply-snapshot.js';
import { Effects } from '../rules/effects.js';
import { isHeldAs } from '../features/going-live/rules/transitions.js';
import type { Hold } from '../rules/hold.js';
import type { Commit } from '../rules/log-items.js';
import { advance } from '../rules/request.js';
import { WorkingFlights } from '../rules/working-flights.js';
import type { Services } from '../runtime/services.js';
import { recordAction } from '../stores/postgres/actions.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import { appendToLog } from '../stores/postgres/change-log.js';
import { type Db } from '../stores/postgres/connection.js';
import { liveFlids } from '../stores/postgres/flights.js';
import { takeBarrierLockBetweenGroups } from '../stores/postgres/locks.js';
import { lockOpenRequests, saveRequest } from '../stores/postgres/requests.js';
import { loadSite } from '../stores/postgres/site.js';
import { endHold, loadHold } from '../stores/postgres/snapshots.js';
import { loadTombstones } from '../stores/postgres/tombstones.js';
import { loadLedgerMarks } from '../stores/postgres/trail.js';
import { words } from '../texts/words.js';
import { changePhase } from '../features/going-live/phase.js';

export const HOLD_DECISIONS = ['confirm', 'discard'] as const;

export type HoldDecision = (typeof HOLD_DECISIONS)[number];

export class SwapCannotBeDiscarded extends Error {
  constructor() {
    super(
      words('a held swap can only be confirmed. To give it up, pause, stop the service and start the legacy system'),
    );
  }
}

async function removeHeld({ settings, zone, flightCache }: Services, tx: Db, hold: Hold, now: number): Promise<Commit> {
  const marks = await loadLedgerMarks(tx);
  const flights = await flightCache.loadWithCodeshares(tx, await liveFlids(tx));
  const working = new WorkingFlights(flights, await loadTombstones(tx, [...hold.flids]), zone, marks.versionFloor);
  const effects = new Effects();

  for await (const snapshot of readAgain(tx, [hold.seq])) {
    const { steps } = await loadLaterSteps(tx, [snapshot], { ...marks, isBarrier: true });
    const group = { ...marks, now, working, laterSteps: steps, provisionalFlights: settings.PROVISIONAL_FLIGHTS };

    confirmRemovals(snapshot, hold, group, effects);
  }
  await saveChanges(tx, working, effects);
  return commitOf(working, effects);
}

/** The hold's request is withdrawn: its answer would start a new hold, and the next would remove the kept flights. */
async function withdrawRequests(tx: Db, { sinceSeq }: Hold): Promise<void> {
  for (const request of await lockOpenRequests(tx)) {
    const isAboutHold = request.type === 'RQFD' && (request.sending?.afterSeq ?? sinceSeq) >= sinceSeq;
    if (isAboutHold) await saveRequest(tx, advance(request, { is: 'superseded' }));
  }
}

/** The hold that an operator has looked at: a snapshot's or the swap's. With neither, a decision is about whichever is open. */
export interface SeenHold {
  seq?: number;
  swap?: string;
}

async function decideSwap(tx: Db, actor: string, decision: HoldDecision, holdId?: string): Promise<number | undefined> {
  if (decision === 'discard') throw new SwapCannotBeDiscarded();

  const { before } = await changePhase(tx, { is: 'confirm', holdId });
  if (!isHeldAs(before, holdId)) return undefined;

  const lacks = before.swapLacks ?? [];
  await recordAction(tx, actor, decision, words('the swap, without {0} flights: {1}', lacks.length, lacks.join(', ')));
  return lacks.length;
}

/**
 * Ends the hold, as a barrier, and returns how many flights were held. It does nothing if the hold is no longer the one
 * that was seen: a newer one may lack flights that the operator has not looked at.
 */
export async function decideHold(
  services: Services,
  tx: Db,
  { actor, decision, seen }: { actor: string; decision: HoldDecision; seen: SeenHold },
): Promise<number | undefined> {
  const isAboutSwap = seen.swap !== undefined || (seen.seq === undefined && (await loadSite(tx)).swapLacks !== null);
  if (isAboutSwap) return decideSwap(tx, actor, decision, seen.swap);

  const now = Math.round(await takeBarrierLockBetweenGroups(tx));
  const hold = await loadHold(tx);
  if (!hold || (seen.seq ?? hold.seq) !== hold.seq) return undefined;

  const removed = decision === 'confirm' ? hold.flids : new Set<string>();
  const commit = removed.size > 0 && (await removeHeld(services, tx, hold, now));
  if (decision === 'discard') await withdrawRequests(tx, hold);

  await endHold(tx, hold.seq, removed);
  await saveAlertChanges(tx, new AlertChanges().clear('SNAPSHOT_HELD', ''));
  const flids = [...hold.flids];
  await recordAction(
    tx,
    actor,
    decision,
    words('the removal of {0} held flights: {1}', flids.length, flids.join(', ')),
  );
  if (commit) await appendToLog(tx, commit, hold.seq);

  return hold.flids.size;
}
