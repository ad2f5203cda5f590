/** One message's effect on one flight, and how a message that runs late takes its true place. */
import { isDeepStrictEqual } from 'node:util';
import { type Flop, type Instruction, identityOfFfid, type ScheduleRecord, type Tags } from '../sis/instructions.js';
import { NO_CONTENT } from '../sis/tags.js';
import { isRepeatOf, isReuseOf, scheduledDayOf, type Tombstone } from './archive.js';
import {
  type Changes,
  changesBetween,
  type FlightState,
  isLive,
  patched,
  patchedInTurn,
  replaced,
  undo,
} from './flight.js';
import { bySeq } from './message.js';
import { fittedTo, type Profile } from './profile.js';

/** What one message says about one flight. A snapshot that lacks the flight has no instruction for it. */
export interface Step {
  seq: number;
  fromSnapshot: boolean;
  instructions: readonly Instruction[];
  /** A snapshot lacks the flight, but its removals were held. */
  spares?: boolean;
}

/** A step that has run. `changes` undoes it. */
export interface TakenStep extends Step {
  changes: Changes | null;
  /** This and `spared` are not stored, so they are set only on a step that has run in this group. */
  skipCode?: StepSkipCode;
  /** It would have removed the flight, but for the hold. */
  spared?: boolean;
}

interface StepContext {
  tombstone: Tombstone | undefined;
  provisionalFlights: boolean;
  profile: Profile;
  /** The step that is being placed is a replay, and not a late row. */
  isReplay: boolean;
}

export type StepSkipCode = 'UNKNOWN_FLIGHT' | 'FLIGHT_REMOVED' | 'UNSUPPORTED' | 'SUPERSEDED' | 'VALUE_CHANGED';

type State = FlightState | undefined;

function afterRecord(state: State, record: ScheduleRecord, step: Step, { tombstone, profile }: StepContext): State {
  const archived = !state && tombstone && !isReuseOf(tombstone, record) ? tombstone : undefined;

  // Snapshots go on listing a flight that has flown, which must not bring it back. A removed one does come back.
  if (step.fromSnapshot && archived?.removedReason === null && isRepeatOf(archived, record, profile)) return undefined;

  const content = replaced(state?.content ?? archived?.outlasting ?? {}, record, profile.tags);
  const operatingDay = state?.operatingDay ?? archived?.operatingDay ?? scheduledDayOf(content);
  return { content, operatingDay, provisional: false, removedReason: null };
}

function provisionalFlight(flop: Flop, { provisionalFlights }: StepContext): State {
  const identity = provisionalFlights && flop.kind === 'patch' ? identityOfFfid(flop.flid, flop.ffid) : undefined;
  if (!identity) return undefined;

  return { content: { ...NO_CONTENT, ...identity }, operatingDay: null, provisional: true, removedReason: null };
}

function afterFlop(stored: State, flop: Flop, context: StepContext): FlightState | StepSkipCode {
  if (flop.kind === 'unsupported') return 'UNSUPPORTED';
  if (stored && !isLive(stored)) return 'FLIGHT_REMOVED';
  if (!stored && context.tombstone) return 'FLIGHT_REMOVED';

  const state = stored ?? provisionalFlight(flop, context);
  if (!state) return 'UNKNOWN_FLIGHT';

  const { content, operatingDay, provisional } = state;

  return flop.kind === 'remove'
    ? { content, operatingDay, provisional, removedReason: 'FDEL' }
    : { content: patched(content, flop.tags, context.profile.tags), operatingDay, provisional, removedReason: null };
}

function afterPatches(state: State, patches: readonly Tags[], { profile }: StepContext): State {
  if (!state || patches.length === 0) return state;

  return { ...state, content: patchedInTurn(state.content, patches, profile.tags) };
}

interface Stepped {
  state: State;
  /** Set when none of the step's instructions could be followed. */
  skipCode: StepSkipCode | undefined;
}

function follow(before: State, step: Step, context: StepContext): Stepped {
  if (step.instructions.length === 0) {
    const removes = before && isLive(before) && !step.spares;
    return { state: removes ? { ...before, removedReason: 'ABSENT' } : before, skipCode: undefined };
  }

  let state = before;
  const skipCodes: StepSkipCode[] = [];

  // Patches of a live flight are never skipped. They are gathered, so that its lists are not rebuilt for each.
  const patches: Tags[] = [];

  for (const instruction of step.instructions) {
    if (instruction.kind === 'patch' && isLive(state)) {
      patches.push(instruction.tags);
      continue;
    }
    if (instruction.kind !== 'unsupported') state = afterPatches(state, patches.splice(0), context);

    const result =
      instruction.kind === 'record'
        ? afterRecord(state, instruction, step, context)
        : afterFlop(state, instruction, context);

    if (typeof result === 'string') skipCodes.push(result);
    else state = result;
  }
  state = afterPatches(state, patches, context);

  return { state, skipCode: skipCodes.length === step.instructions.length ? skipCodes[0] : undefined };
}

/** Whether the step is a correction of a value that the flight no longer has. Its first `FLOP` decides for all. */
function isOutdatedCorrection(state: State, step: Step | TakenStep, { isReplay }: StepContext): boolean {
  const [first] = step.instructions;
  if (first?.kind !== 'patch' || !first.ifStill || !isLive(state)) return false;

  // A replay may come hours later, and under another profile. It must not undo a correction that has applied.
  if (isReplay && 'changes' in step && step.changes) return false;

  return Object.entries(first.ifStill).some(([name, seen]) => !isDeepStrictEqual(state?.content[name] ?? null, seen));
}

/** A step that reaches a flight also takes from it what the present profile no longer lets in. */
function take(before: State, step: Step, context: StepContext): Stepped {
  const { profile } = context;
  if (isOutdatedCorrection(before, step, context)) return { state: before, skipCode: 'VALUE_CHANGED' };
  if (profile.number === 0) return follow(before, step, context);

  const fitted = (state: State): State => state && { ...state, content: fittedTo(profile, state.content) };
  const start = fitted(before);
  const { state, skipCode } = follow(start, step, context);

  // It is fitted again, since a step that runs behind a late one may have been read with an earlier profile.
  return { state: state === start ? before : fitted(state), skipCode };
}

export interface Placed extends Stepped {
  /** The step itself, then each later one as it ran again. */
  taken: [TakenStep, ...TakenStep[]];
}

/** The flight as it was before these steps. */
export function rewind(current: State, later: readonly TakenStep[]): State {
  return later.reduceRight((state: State, { changes }) => undo(state, changes), current);
}

function takenFrom(before: State, step: Step, { state, skipCode }: Stepped, { profile }: StepContext): TakenStep {
  const { seq, fromSnapshot, instructions, spares } = step;
  const spared = spares && isLive(before);

  // Most steps are one FLOP on a known flight, which without a profile changes no tag but its own.
  const [first, second] = instructions;
  const named = before && !second && first?.kind === 'patch' && profile.number === 0 ? first.tags : profile.everyTag;

  return { seq, fromSnapshot, instructions, spares, spared, skipCode, changes: changesBetween(before, state, named) };
}

/**
 * Takes a step at its place in id order. `later` holds the steps with higher ids that have already run, usually none.
 * They are undone first and taken again afterwards, so the result is what an orderly arrival would have given. A
 * replayed step's own first run is among them, and is only undone.
 */
export function placeStep(current: State, step: Step, later: readonly TakenStep[], context: StepContext): Placed {
  const rewound = rewind(current, later);
  const own = take(rewound, step, context);
  const taken: Placed['taken'] = [takenFrom(rewound, step, own, context)];

  let { state } = own;
  for (const again of later.filter(({ seq }) => seq > step.seq)) {
    const next = take(state, again, context);
    taken.push(takenFrom(state, again, next, context));
    state = next.state;
  }

  // Whatever the order, an operating day never changes once set, and a flight that exists goes on existing.
  if (state && current?.operatingDay && later.length > 0) state = { ...state, operatingDay: current.operatingDay };
  return { state: state ?? current, skipCode: own.skipCode, taken };
}

/** A snapshot, once it has been decided whether its removals are held. */
export interface AppliedSnapshot {
  seq: number;
  /** By flight. It may leave out the flights that the group does not concern. */
  records: ReadonlyMap<string, ScheduleRecord>;
  /** Null if it removes every flight that it lacks. */
  removesOnly: ReadonlySet<string> | null;
}

export function snapshotStep({ seq, records, removesOnly }: AppliedSnapshot, flid: string): Step {
  const record = records.get(flid);
  const spares = !record && removesOnly !== null && !removesOnly.has(flid);

  return { seq, fromSnapshot: true, instructions: record ? [record] : [], spares };
}

/** A flight's steps in id order. The trail lacks the snapshots that did not change it, so they are added here. */
export function withSnapshots(
  flid: string,
  trail: readonly TakenStep[],
  snapshots: readonly AppliedSnapshot[],
): TakenStep[] {
  const steps = new Map(trail.map((step) => [step.seq, step]));

  for (const snapshot of snapshots) {
    steps.set(snapshot.seq, { ...snapshotStep(snapshot, flid), changes: steps.get(snapshot.seq)?.changes ?? null });
  }
  return [...steps.values()].sort(bySeq);
}
