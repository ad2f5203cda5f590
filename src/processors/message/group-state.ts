/** Loads the state that a group of messages concerns. */

import { mayApply } from '../../rules/apply.js';
import { instructionsByFlight } from '../../rules/apply-flights.js';
import { isAnswer } from '../../rules/apply-replies.js';
import type { GroupState } from '../../rules/effects.js';
import { flightLane } from '../../rules/lanes.js';
import { bySeq, type Message } from '../../rules/message.js';
import type { Profile } from '../../rules/profile.js';
import { WorkingFlights } from '../../rules/working-flights.js';
import type { Services } from '../../runtime/services.js';
import { masterNamedBy } from '../../sis/instructions.js';
import type { Db } from '../../stores/postgres/connection.js';
import { type FlightHead, loadHeads } from '../../stores/postgres/flight-cache.js';
import { liveFlids } from '../../stores/postgres/flights.js';
import { lockFreeLanes } from '../../stores/postgres/locks.js';
import { lockOpenRequests } from '../../stores/postgres/requests.js';
import { loadHold } from '../../stores/postgres/snapshots.js';
import { loadTombstones } from '../../stores/postgres/tombstones.js';
import type { LedgerBounds } from '../../stores/postgres/trail.js';
import { isSnapshot, loadCategories, loadLaterSteps, namedFlights } from './later-messages.js';

function withoutFlights(messages: readonly Message[], flids: ReadonlySet<string>): readonly Message[] {
  if (flids.size === 0) return messages;

  return messages.filter(({ body }) => ![...instructionsByFlight(body).keys()].some((flid) => flids.has(flid)));
}

/** For each codeshare among the flights: every flight that is, was or may become its master. */
function possibleMasters(
  heads: readonly FlightHead[],
  messages: readonly Message[],
  laterSteps: GroupState['laterSteps'],
): { flid: string; master: string }[] {
  const named = namedFlights(messages);
  const pairs = heads.filter(({ flid }) => named.has(flid)).map(({ flid, maid }): [string, unknown] => [flid, maid]);

  for (const { body } of messages) {
    for (const [flid, instructions] of instructionsByFlight(body)) {
      for (const instruction of instructions) pairs.push([flid, masterNamedBy(instruction)]);
    }
  }
  for (const [flid, steps] of laterSteps) {
    for (const instruction of steps.flatMap((step) => step.instructions))
      pairs.push([flid, masterNamedBy(instruction)]);
    for (const step of steps) pairs.push([flid, step.changes?.MAID?.[0]]);
  }
  return pairs.flatMap(([flid, master]) => (typeof master === 'string' ? { flid, master } : []));
}

/** A codeshare changes only under its master's lock. Returns the codeshares whose masters another worker has. */
async function lockMasters(tx: Db, masters: readonly { flid: string; master: string }[]): Promise<string[]> {
  const lanes = masters.map(({ master }) => flightLane(master));
  const locked = await lockFreeLanes(tx, lanes);

  return masters.filter(({ master }) => !locked.has(flightLane(master))).map(({ flid }) => flid);
}

export interface LoadedGroup {
  /** The messages that can run now. */
  messages: readonly Message[];
  state: GroupState;
}

/** The caller holds the messages' lanes, or the barrier lock alone. */
export async function loadGroupState(
  { settings, zone, flightCache }: Pick<Services, 'settings' | 'zone' | 'flightCache'>,
  tx: Db,
  candidates: readonly Message[],
  { isBarrier, bounds, now, profile }: { isBarrier: boolean; bounds: LedgerBounds; now: number; profile: Profile },
): Promise<LoadedGroup> {
  const hasReplies = candidates.some((message) => isAnswer(message) || message.body.is === 'error');
  const requests = hasReplies ? await lockOpenRequests(tx) : [];

  // Nothing is loaded for a message that is sure to be refused.
  const effective = candidates.filter((message) => mayApply(message, { ...bounds, requests }));
  const { steps, postponed } = await loadLaterSteps(tx, effective, { ...bounds, isBarrier, profile });
  const runnable = withoutFlights(effective, postponed);
  const concerned = new Set([...namedFlights(runnable).keys(), ...steps.keys()]);
  const ownHeads = concerned.size > 0 ? await loadHeads(tx, [...concerned]) : [];
  const masters = possibleMasters(ownHeads, runnable, steps);
  const blocked = isBarrier ? [] : await lockMasters(tx, masters);

  // A snapshot also concerns the live flights that it lacks. Masters are read only now that they are locked.
  const hasSnapshot = effective.some(isSnapshot);
  const others = hasSnapshot ? await liveFlids(tx) : masters.map(({ master }) => master);
  const heads = others.length > 0 ? await loadHeads(tx, [...new Set([...concerned, ...others])]) : ownHeads;

  const archived = ownHeads.filter(({ isTombstone }) => isTombstone).map(({ flid }) => flid);
  const working = new WorkingFlights(
    await flightCache.load(tx, heads),
    await loadTombstones(tx, archived),
    zone,
    bounds.versionFloor,
  );

  const invalid = candidates.filter(({ body }) => body.is === 'invalid');
  const state: GroupState = {
    ...bounds,
    now,
    profile,
    provisionalFlights: settings.PROVISIONAL_FLIGHTS,
    holdPercent: settings.SNAPSHOT_HOLD_PERCENT,
    hold: hasSnapshot ? await loadHold(tx) : undefined,
    working,
    laterSteps: steps,
    categories: await loadCategories(tx, [...effective, ...invalid].sort(bySeq), profile),
    requests,
  };
  return {
    messages: withoutFlights(candidates, new Set([...postponed, ...blocked])),
    state,
  };
}
