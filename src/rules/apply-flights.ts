/** Messages about single flights → new versions, their events and the trail. */

import type { Instruction } from '../sis/instructions.js';
import type { Body } from '../sis/message.js';
import type { Effects, GroupState } from './effects.js';
import { upsertEvents } from './events.js';
import { bySeq, type Message } from './message.js';
import { isVisible, MessageRun, reportUnreadable } from './message-run.js';
import { appliedIf, BEHIND_SNAPSHOT, type Outcome, skipped } from './outcome.js';
import type { Step, StepSkipCode } from './step.js';
import { words } from './texts.js';
import type { FlightChange } from './working-flights.js';

const SKIP_REASONS = {
  UNKNOWN_FLIGHT: 'flight {0} was not known at this point',
  FLIGHT_REMOVED: 'flight {0} had been removed or archived',
  UNSUPPORTED: 'the change to flight {0} has no tag that we know',
  SUPERSEDED: 'flight {0} has been archived since',
} as const;

const NO_INSTRUCTIONS: ReadonlyMap<string, Instruction[]> = new Map();

/** Empty unless the message is about single flights. */
export const instructionsByFlight = (body: Body): ReadonlyMap<string, Instruction[]> =>
  body.is === 'changes' ? body.byFlight : NO_INSTRUCTIONS;

const stepOf = ({ seq }: Message, instructions: Instruction[]): Step => ({ seq, fromSnapshot: false, instructions });

/** `skip` is given when the message could be followed for none of its flights. */
function outcomeOf(
  seq: number,
  changes: readonly FlightChange[],
  skip: [flid: string, code: StepSkipCode] | undefined,
  { lastSnapshotSeq }: GroupState,
): Outcome {
  if (seq < lastSnapshotSeq) return changes.some(isVisible) ? appliedIf(true) : BEHIND_SNAPSHOT;
  if (!skip || changes.length > 0) return appliedIf(changes.length > 0);

  const [flid, code] = skip;
  return skipped(code, words(SKIP_REASONS[code], flid));
}

export function applyChanges(message: Message, group: GroupState, effects: Effects): Outcome {
  const byFlight = instructionsByFlight(message.body);
  const run = new MessageRun(message, group, effects);

  for (const [flid, instructions] of byFlight) run.step(flid, stepOf(message, instructions));
  const changes = run.publish();
  for (const event of upsertEvents(message, changes, byFlight, group.working)) effects.events.push(event);

  const [skip] = run.skipCodes.size === byFlight.size ? run.skipCodes : [];
  return outcomeOf(message.seq, changes, skip, group);
}

/** Two or more messages for one flight, in order, each with steps after it that have run already. */
interface LateMessages {
  flid: string;
  first: Message;
  others: Message[];
}

/** Finds the flights that have several late messages, and keys each such set by its first message. */
export function lateByFlight(messages: readonly Message[], group: GroupState): Map<Message, LateMessages> {
  const { working, laterSteps } = group;
  if (laterSteps.size === 0) return new Map();

  const byFlight = new Map<string, LateMessages>();

  for (const message of messages) {
    const [flid, another] = instructionsByFlight(message.body).keys();
    if (flid === undefined || another !== undefined) continue;

    const isLate = message.seq <= (laterSteps.get(flid)?.at(-1)?.seq ?? 0);
    if (!isLate || message.seq <= (working.tombstone(flid)?.seq ?? 0)) continue;

    const late = byFlight.get(flid);
    if (late) late.others.push(message);
    else byFlight.set(flid, { flid, first: message, others: [] });
  }

  const several = [...byFlight.values()].filter(({ others }) => others.length > 0);
  return new Map(several.map((late) => [late.first, late]));
}

/**
 * Several late messages of one flight share one undoing and redoing of its later steps.
 * The net change is one version, in the name of the last of them that changed anything.
 */
export function applyLateTogether({ flid, first, others }: LateMessages, group: GroupState, effects: Effects): void {
  const instructionsOf = ({ body }: Message): Instruction[] => instructionsByFlight(body).get(flid) ?? [];
  const later = new Map(group.laterSteps.get(flid)?.map((step) => [step.seq, step]));

  // The others join the later steps, so that placing the first one runs them too, each at its own place.
  for (const other of others) {
    const { seq } = other;
    if (!later.has(seq)) later.set(seq, { ...stepOf(other, instructionsOf(other)), changes: null });
  }
  group.laterSteps.set(flid, [...later.values()].sort(bySeq));

  const run = new MessageRun(first, group, effects);
  const taken = new Map(run.step(flid, stepOf(first, instructionsOf(first))).map((step) => [step.seq, step]));
  const origin = others.findLast(({ seq }) => taken.get(seq)?.changes) ?? first;
  const changes = run.publish(origin);
  effects.events.push(...upsertEvents(origin, changes, instructionsByFlight(origin.body), group.working));

  for (const other of others.filter(({ seq }) => seq > group.lastSnapshotSeq)) {
    reportUnreadable(other, flid, instructionsOf(other), group.working.get(flid), effects.alerts);
  }
  for (const { seq } of [first, ...others]) {
    const { skipCode, changes: own } = taken.get(seq) ?? {};
    effects.outcomes.set(seq, outcomeOf(seq, own ? changes : [], skipCode && [flid, skipCode], group));
  }
}
