/** Messages about single flights → new versions, their events and the trail. */
import type { Instruction, ScheduleRecord } from '../sis/instructions.js';
import type { Body } from '../sis/message.js';
import { words } from '../texts/words.js';
import type { AlertChanges, Effects, GroupState } from './effects.js';
import { changesBetween, type FlightState, isLive } from './flight.js';
import { deleteEvents, upsertEvents } from './log-items.js';
import { appliedIf, BEHIND_SNAPSHOT, bySeq, type Message, type Outcome, skipped } from './message.js';
import { type Placed, placeStep, rewind, type Step, type StepSkipCode, type TakenStep } from './step.js';
import type { FlightChange } from './working-flights.js';

export type FlightContext = Pick<
  GroupState,
  'now' | 'provisionalFlights' | 'profile' | 'working' | 'laterSteps' | 'lastSnapshotSeq'
>;

const SKIP_REASONS = {
  UNKNOWN_FLIGHT: 'flight {0} was not known at this point',
  FLIGHT_REMOVED: 'flight {0} had been removed or archived',
  UNSUPPORTED: 'the change to flight {0} has no tag that we know',
  SUPERSEDED: 'flight {0} has been archived since',
  VALUE_CHANGED: 'another message changed this value of flight {0} first',
} as const;

/** False if the flight was removed both before and after the change, so that no display could tell. */
export const isVisible = ({ before, after }: FlightChange): boolean => isLive(before) || isLive(after);

const isRecord = (instruction: Instruction): instruction is ScheduleRecord => instruction.kind === 'record';

/** The alert stands while the flight's latest record has an unreadable value. A snapshot has cleared them all first. */
function reportUnreadable(
  { seq, mailboxId, body }: Message,
  flid: string,
  taken: readonly TakenStep[],
  state: FlightState | undefined,
  alerts: AlertChanges,
): void {
  const latest = taken.findLast(({ instructions }) => instructions.some(isRecord));
  const record = latest?.seq === seq ? latest.instructions.findLast(isRecord) : undefined;
  const unreadable = Object.values(record?.unreadable ?? {});

  if (record && state && unreadable.length > 0) {
    alerts.raise('UNREADABLE_VALUE', flid, words('flight {0}, message {1}: {2}', flid, mailboxId, unreadable));
  } else if (body.is !== 'snapshot' && (record || (state && !isLive(state)))) {
    alerts.clear('UNREADABLE_VALUE', flid);
  }
}

/** One message at work: `step` it through each flight that it concerns, then `makeVersions` for them all. */
export class MessageRun {
  /** By flight: why the message could not be followed for it. */
  readonly skipCodes = new Map<string, StepSkipCode>();
  readonly #states = new Map<string, FlightState>();

  constructor(
    private readonly message: Message,
    private readonly group: FlightContext,
    private readonly effects: Effects,
  ) {}

  /** The flight as this message would have found it in id order. */
  stateBefore(flid: string): FlightState | undefined {
    return rewind(this.group.working.get(flid), this.#laterSteps(flid));
  }

  /** Returns the step, and the later ones that ran again. */
  step(flid: string, step: Step): TakenStep[] {
    const { working, laterSteps, provisionalFlights, profile, lastSnapshotSeq } = this.group;
    const { seq, instructions } = step;
    const [current, tombstone] = [working.get(flid), working.tombstone(flid)];

    // The steps that followed this one went with the flight when it was archived, so they cannot run again.
    if (tombstone && seq <= tombstone.seq) {
      this.skipCodes.set(flid, current || instructions[0]?.kind === 'record' ? 'SUPERSEDED' : 'FLIGHT_REMOVED');
      return [];
    }

    const later = this.#laterSteps(flid);
    const { isReplay } = this.message;
    const placed = placeStep(current, step, later, { tombstone, provisionalFlights, profile, isReplay });
    const netChanges =
      later.length > 0 ? changesBetween(current, placed.state, profile.everyTag) : placed.taken[0].changes;

    if (placed.skipCode) this.skipCodes.set(flid, placed.skipCode);
    if (placed.state && netChanges) this.#states.set(flid, placed.state);
    if (later.length > 0) laterSteps.set(flid, placed.taken.slice(1));

    this.#recordTrail(flid, placed, later, netChanges ? working.nextVersion(flid) : null);

    // A later snapshot would have cleared whatever this message raised.
    if (seq >= lastSnapshotSeq) this.#report(flid, current, placed);

    return placed.taken;
  }

  /** Gives each changed flight its new version, and drafts a `delete` for each that leaves the displays. */
  makeVersions(origin: Message = this.message): FlightChange[] {
    const changes = this.group.working.advance(this.#states, this.group.now);
    for (const event of deleteEvents(origin, changes)) this.effects.events.push(event);

    return changes;
  }

  #laterSteps(flid: string): TakenStep[] {
    return this.group.laterSteps.get(flid)?.filter(({ seq }) => seq >= this.message.seq) ?? [];
  }

  #recordTrail(flid: string, { taken }: Placed, earlierRuns: readonly TakenStep[], version: number | null): void {
    const hadChanged = new Set(earlierRuns.filter(({ changes }) => changes).map(({ seq }) => seq));

    for (const { seq, changes, fromSnapshot, skipCode, spared = false } of taken) {
      // A snapshot concerns every flight, so the trail keeps only those that it changed or spared.
      const isKept = !fromSnapshot || changes || spared || hadChanged.has(seq);

      if (isKept)
        this.effects.trail.set(`${seq} ${flid}`, { seq, flid, changes, version: spared ? null : version, spared });
      if (changes && seq !== this.message.seq && !hadChanged.has(seq)) this.effects.nowApplied.add(seq);
      if (skipCode === 'VALUE_CHANGED' && hadChanged.has(seq))
        this.effects.nowSkipped.set(seq, skipped(skipCode, words(SKIP_REASONS[skipCode], flid)));
    }
  }

  #report(flid: string, before: FlightState | undefined, placed: Placed): void {
    const { alerts, logLines } = this.effects;
    const { mailboxId, body } = this.message;
    const { state, skipCode } = placed;
    reportUnreadable(this.message, flid, placed.taken, state, alerts);

    if (!state && skipCode === 'UNKNOWN_FLIGHT') {
      alerts.raise('UNKNOWN_FLIGHT', flid, words('flight {0}, message {1}', flid, mailboxId));
      if (this.group.provisionalFlights) logLines.push({ mailboxId, flid, text: 'provisional flight skipped' });
    } else if (state && !before && body.is !== 'snapshot') {
      alerts.clear('UNKNOWN_FLIGHT', flid);
    }

    if (state?.provisional && !before) logLines.push({ mailboxId, flid, text: 'provisional flight created' });
    if (before?.provisional && !state?.provisional)
      logLines.push({ mailboxId, flid, text: 'provisional flight confirmed' });
  }
}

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
  const changes = run.makeVersions();
  for (const event of upsertEvents(message, changes, byFlight, group.working)) effects.events.push(event);

  const [firstSkip] = run.skipCodes;
  const isWhollySkipped = run.skipCodes.size === byFlight.size;

  return outcomeOf(message.seq, changes, isWhollySkipped ? firstSkip : undefined, group);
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
  const steps = run.step(flid, stepOf(first, instructionsOf(first)));
  const taken = new Map(steps.map((step) => [step.seq, step]));
  const origin = others.findLast(({ seq }) => taken.get(seq)?.changes) ?? first;
  const changes = run.makeVersions(origin);
  effects.events.push(...upsertEvents(origin, changes, instructionsByFlight(origin.body), group.working));

  for (const other of others.filter(({ seq }) => seq > group.lastSnapshotSeq)) {
    reportUnreadable(other, flid, steps, group.working.get(flid), effects.alerts);
  }
  for (const { seq } of [first, ...others]) {
    const { skipCode, changes: own } = taken.get(seq) ?? {};
    effects.outcomes.set(seq, outcomeOf(seq, own ? changes : [], skipCode && [flid, skipCode], group));
  }
}
