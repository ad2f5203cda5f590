/** Messages about single flights → new versions, their events and the trail. */
import type { Instruction } from '../sis/instructions.js';
import type { Body } from '../sis/message.js';
import type { FlightChange } from './board.js';
import type { Effects, World } from './effects.js';
import { upsertEvents } from './events.js';
import { type Arrival, appliedIf, BEHIND_SNAPSHOT, type Outcome, skipped } from './outcome.js';
import { isVisible, Pass, reportUnreadable, type Verdict } from './pass.js';
import type { Step } from './step.js';

const VERDICTS: Record<Verdict, (flid: string) => string> = {
  UNKNOWN_FLIGHT: (flid) => `flight ${flid} was not known at this point`,
  FLIGHT_REMOVED: (flid) => `flight ${flid} had been removed or archived`,
  UNSUPPORTED: (flid) => `the change to flight ${flid} has no tag that we know`,
  SUPERSEDED: (flid) => `flight ${flid} has been archived since`,
};

export function instructionsByFlight(body: Body): Map<string, Instruction[]> {
  const all = body.is === 'changes' ? body.instructions : body.is === 'snapshot' ? body.records : [];
  const byFlight = new Map<string, Instruction[]>();

  for (const instruction of all) {
    if (!byFlight.get(instruction.flid)?.push(instruction)) byFlight.set(instruction.flid, [instruction]);
  }
  return byFlight;
}

const stepOf = ({ seq }: Arrival, instructions: Instruction[]): Step => ({ seq, fromSnapshot: false, instructions });

function outcomeOf(
  seq: number,
  changes: readonly FlightChange[],
  refused: [flid: string, verdict: Verdict] | undefined,
  { lastSnapshotSeq }: World,
): Outcome {
  if (seq < lastSnapshotSeq) return changes.some(isVisible) ? appliedIf(true) : BEHIND_SNAPSHOT;
  if (!refused || changes.length > 0) return appliedIf(changes.length > 0);

  const [flid, verdict] = refused;
  return skipped(verdict, VERDICTS[verdict](flid));
}

export function applyChanges(arrival: Arrival, world: World, effects: Effects): Outcome {
  const byFlight = instructionsByFlight(arrival.body);
  const pass = new Pass(arrival, world, effects);

  for (const [flid, instructions] of byFlight) pass.step(flid, stepOf(arrival, instructions));
  const changes = pass.publish();
  for (const event of upsertEvents(arrival, changes, byFlight, world.board)) effects.events.push(event);

  const [refused] = pass.verdicts.size === byFlight.size ? pass.verdicts : [];
  return outcomeOf(arrival.seq, changes, refused, world);
}

/** Two or more messages for one flight, in order, each with steps after it that have run already. */
export interface LateMessages {
  flid: string;
  first: Arrival;
  others: Arrival[];
}

/** By the first of each set. */
export function lateByFlight(arrivals: readonly Arrival[], { board, laterSteps }: World): Map<Arrival, LateMessages> {
  const byFlight = new Map<string, LateMessages>();

  for (const arrival of laterSteps.size > 0 ? arrivals : []) {
    const [flid, another] = arrival.body.is === 'changes' ? instructionsByFlight(arrival.body).keys() : [];
    if (flid === undefined || another !== undefined) continue;

    const isLate = arrival.seq <= (laterSteps.get(flid)?.at(-1)?.seq ?? 0);
    if (!isLate || arrival.seq <= (board.tombstone(flid)?.seq ?? 0)) continue;

    if (!byFlight.get(flid)?.others.push(arrival)) byFlight.set(flid, { flid, first: arrival, others: [] });
  }
  return new Map([...byFlight.values()].filter(({ others }) => others.length > 0).map((late) => [late.first, late]));
}

/**
 * The others join the steps that run again behind the first, so the flight's history is gone through once for them
 * all. The net change is one version, in the name of the last of them that changed anything.
 */
export function applyLateTogether({ flid, first, others }: LateMessages, world: World, effects: Effects): void {
  const instructionsOf = ({ body }: Arrival): Instruction[] => instructionsByFlight(body).get(flid) ?? [];
  const later = new Map(world.laterSteps.get(flid)?.map((step) => [step.seq, step]));

  for (const other of others) {
    const { seq } = other;
    if (!later.has(seq)) later.set(seq, { ...stepOf(other, instructionsOf(other)), changes: null });
  }
  world.laterSteps.set(
    flid,
    [...later.values()].sort((a, b) => a.seq - b.seq),
  );

  const pass = new Pass(first, world, effects);
  const taken = new Map(pass.step(flid, stepOf(first, instructionsOf(first))).map((step) => [step.seq, step]));
  const cause = others.findLast(({ seq }) => taken.get(seq)?.changes) ?? first;
  const changes = pass.publish(cause);
  effects.events.push(...upsertEvents(cause, changes, instructionsByFlight(cause.body), world.board));

  for (const other of others.filter(({ seq }) => seq > world.lastSnapshotSeq)) {
    reportUnreadable(other, flid, instructionsOf(other), world.board.flight(flid), effects.causes);
  }
  for (const { seq } of [first, ...others]) {
    const { refusal, changes: own } = taken.get(seq) ?? {};
    effects.outcomes.set(seq, outcomeOf(seq, own ? changes : [], refusal && [flid, refusal], world));
  }
}
