/** Gathers the state that a group of messages concerns. */

import { mayApply } from '../../rules/apply.js';
import { isAnswer } from '../../rules/apply-replies.js';
import type { GroupState } from '../../rules/effects.js';
import { flightLane } from '../../rules/lanes.js';
import type { Message } from '../../rules/message.js';
import { WorkingFlights } from '../../rules/working-flights.js';
import type { Services } from '../../runtime/services.js';
import { masterNamedBy } from '../../sis/instructions.js';
import type { Db } from '../../stores/postgres/connection.js';
import { allFlids, mastersOf } from '../../stores/postgres/flights.js';
import { lockFreeLanes } from '../../stores/postgres/locks.js';
import { lockOpenRequests } from '../../stores/postgres/requests.js';
import { loadHold } from '../../stores/postgres/snapshots.js';
import { loadTombstones } from '../../stores/postgres/tombstones.js';
import { loadLedgerMarks } from '../../stores/postgres/trail.js';
import { isSnapshot, loadCategories, loadLaterSteps, namedFlights } from './later-messages.js';

function withoutFlights(messages: readonly Message[], flids: ReadonlySet<string>): Message[] {
  return messages.filter(({ body }) => body.is !== 'changes' || !body.instructions.some(({ flid }) => flids.has(flid)));
}

/** For each named flight: itself, and every flight that is, was or may become its master. */
async function reachOf(
  tx: Db,
  messages: readonly Message[],
  later: GroupState['laterSteps'],
): Promise<Map<string, Set<string>>> {
  const reach = new Map([...namedFlights(messages).keys()].map((flid) => [flid, new Set([flid])]));
  const add = (flid: string, master: unknown): void => {
    if (typeof master === 'string') reach.get(flid)?.add(master);
  };

  for (const { body } of messages) {
    if (body.is === 'changes') for (const each of body.instructions) add(each.flid, masterNamedBy(each));
  }
  for (const [flid, steps] of later) {
    for (const each of steps.flatMap((step) => step.instructions)) add(flid, masterNamedBy(each));
    for (const step of steps) add(flid, step.changes?.MAID?.[0]);
  }
  if (reach.size > 0) for (const [flid, master] of await mastersOf(tx, reach.keys())) add(flid, master);

  return reach;
}

/** A codeshare changes only under its master's lock. Returns those for which another worker has it. */
async function lockMasters(tx: Db, reach: Map<string, Set<string>>): Promise<Set<string>> {
  const mastersFor = (flid: string): string[] =>
    [...(reach.get(flid) ?? [])].filter((each) => each !== flid).map(flightLane);
  const locked = await lockFreeLanes(tx, [...reach.keys()].flatMap(mastersFor));

  return new Set([...reach.keys()].filter((flid) => !mastersFor(flid).every((lane) => locked.has(lane))));
}

export interface Gathered {
  /** The messages that can run now. */
  messages: readonly Message[];
  group: GroupState;
}

/** The caller holds the messages' lanes, or the barrier lock alone. */
export async function loadGroupState(
  { settings, zone, flightCache }: Services,
  tx: Db,
  candidates: readonly Message[],
  { isBarrier, now }: { isBarrier: boolean; now: number },
): Promise<Gathered> {
  const marks = await loadLedgerMarks(tx);
  const hasReplies = candidates.some((message) => isAnswer(message) || message.body.is === 'error');
  const requests = hasReplies ? await lockOpenRequests(tx) : [];

  // Nothing is loaded for a message that is sure to be refused.
  const effective = candidates.filter((message) => mayApply(message, { ...marks, requests }));
  const { steps, postponed } = await loadLaterSteps(tx, effective, { ...marks, isBarrier });
  const reach = await reachOf(tx, withoutFlights(effective, postponed), steps);
  const blocked = isBarrier ? [] : await lockMasters(tx, reach);

  const hasSnapshot = effective.some(isSnapshot);
  const flids = hasSnapshot ? await allFlids(tx) : new Set([...reach.values()].flatMap((each) => [...each]));
  const working = new WorkingFlights(
    await flightCache.loadFamilies(tx, flids),
    await loadTombstones(tx, [...new Set([...reach.keys(), ...steps.keys()])]),
    zone,
  );

  const group: GroupState = {
    ...marks,
    now,
    provisionalFlights: settings.PROVISIONAL_FLIGHTS,
    holdPercent: settings.SNAPSHOT_HOLD_PERCENT,
    hold: hasSnapshot ? await loadHold(tx) : undefined,
    working,
    laterSteps: steps,
    categories: await loadCategories(tx, effective),
    requests,
  };
  return { messages: withoutFlights(candidates, new Set([...postponed, ...blocked])), group };
}
