/** Flight messages and snapshots → new versions, their events and the trail. */
import type { Instruction, ScheduleRecord } from '../sis/instructions.js';
import type { Body } from '../sis/message.js';
import type { CauseChanges } from './alerts.js';
import type { FlightChange } from './board.js';
import type { Effects, World } from './effects.js';
import { deleteEvents, scheduleEvent, upsertEvents } from './events.js';
import { changesBetween, type FlightState, isLive } from './flight.js';
import { type Arrival, appliedIf, type Outcome, skipped } from './outcome.js';
import { type Placed, placeStep, type Refusal, type Step, type TakenStep } from './step.js';

type Verdict = Refusal | 'SUPERSEDED';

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

function reportUnreadable(
  { mailboxId, body }: Arrival,
  flid: string,
  instructions: readonly Instruction[],
  state: FlightState | undefined,
  causes: CauseChanges,
): void {
  const record = instructions.findLast((instruction) => instruction.kind === 'record');
  const unreadable = Object.values(record?.unreadable ?? {});

  if (record && state && unreadable.length > 0) {
    causes.raise('UNREADABLE_VALUE', flid, `flight ${flid}, message ${mailboxId}: ${unreadable.join('; ')}`);
  } else if (body.is !== 'snapshot' && (record || (state && !isLive(state)))) {
    causes.clear('UNREADABLE_VALUE', flid);
  }
}

/** One message at work: it steps each flight that it concerns, then publishes them together. */
class Pass {
  readonly verdicts = new Map<string, Verdict>();
  readonly #states = new Map<string, FlightState>();

  constructor(
    private readonly arrival: Arrival,
    private readonly world: World,
    private readonly effects: Effects,
  ) {}

  /** Returns the step, and the later ones that ran again. */
  step(flid: string, instructions: readonly Instruction[]): TakenStep[] {
    const { board, laterSteps, provisionalFlights } = this.world;
    const { seq, body } = this.arrival;
    const [current, tombstone] = [board.flight(flid), board.tombstone(flid)];

    if (tombstone && seq <= tombstone.seq) {
      this.verdicts.set(flid, current || instructions[0]?.kind === 'record' ? 'SUPERSEDED' : 'FLIGHT_REMOVED');
      return [];
    }

    const step: Step = { seq, fromSnapshot: body.is === 'snapshot', instructions };
    const later = laterSteps.get(flid)?.filter((taken) => taken.seq >= seq) ?? [];
    const placed = placeStep(current, step, later, { tombstone, provisionalFlights });
    const netChanges = later.length > 0 ? changesBetween(current, placed.state) : placed.taken[0].changes;

    if (placed.refusal) this.verdicts.set(flid, placed.refusal);
    if (placed.state && netChanges) this.#states.set(flid, placed.state);
    if (later.length > 0) laterSteps.set(flid, placed.taken.slice(1));

    this.#recordTrail(flid, placed, netChanges ? ((current ?? tombstone)?.version ?? 0) + 1 : null);
    this.#report(flid, instructions, current, placed);

    return placed.taken;
  }

  publish(cause: Arrival = this.arrival): FlightChange[] {
    const changes = this.world.board.advance(this.#states, this.world.now);
    for (const event of deleteEvents(cause, changes)) this.effects.events.push(event);

    return changes;
  }

  #recordTrail(flid: string, { taken }: Placed, version: number | null): void {
    for (const { seq, changes, fromSnapshot } of taken) {
      // A snapshot concerns every flight, so the trail keeps only those that it changed.
      if (changes || !fromSnapshot) this.effects.trail.set(`${seq} ${flid}`, { seq, flid, changes, version });
      if (changes && seq !== this.arrival.seq) this.effects.revived.add(seq);
    }
  }

  #report(flid: string, instructions: readonly Instruction[], before: FlightState | undefined, placed: Placed): void {
    const { causes, remarks } = this.effects;
    const { mailboxId, body } = this.arrival;
    const { state, refusal } = placed;
    reportUnreadable(this.arrival, flid, instructions, state, causes);

    if (!state && refusal === 'UNKNOWN_FLIGHT') {
      causes.raise('UNKNOWN_FLIGHT', flid, `flight ${flid}, message ${mailboxId}`);
      if (this.world.provisionalFlights) remarks.push({ mailboxId, flid, text: 'provisional flight skipped' });
    } else if (state && !before && body.is !== 'snapshot') {
      causes.clear('UNKNOWN_FLIGHT', flid);
    }

    if (state?.provisional && !before) remarks.push({ mailboxId, flid, text: 'provisional flight created' });
    if (before?.provisional && !state?.provisional)
      remarks.push({ mailboxId, flid, text: 'provisional flight confirmed' });
  }
}

export function applyChanges(arrival: Arrival, world: World, effects: Effects): Outcome {
  const byFlight = instructionsByFlight(arrival.body);
  const pass = new Pass(arrival, world, effects);

  for (const [flid, instructions] of byFlight) pass.step(flid, instructions);
  const changes = pass.publish();
  for (const event of upsertEvents(arrival, changes, byFlight, world.board)) effects.events.push(event);

  const [first] = pass.verdicts;
  if (first && changes.length === 0 && pass.verdicts.size === byFlight.size) {
    const [flid, verdict] = first;
    return skipped(verdict, VERDICTS[verdict](flid));
  }
  return appliedIf(changes.length > 0);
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
    if (!later.has(seq))
      later.set(seq, { seq, changes: null, instructions: instructionsOf(other), fromSnapshot: false });
  }
  world.laterSteps.set(
    flid,
    [...later.values()].sort((a, b) => a.seq - b.seq),
  );

  const pass = new Pass(first, world, effects);
  const taken = new Map(pass.step(flid, instructionsOf(first)).map((step) => [step.seq, step]));
  const cause = others.findLast(({ seq }) => taken.get(seq)?.changes) ?? first;
  const changes = pass.publish(cause);
  effects.events.push(...upsertEvents(cause, changes, instructionsByFlight(cause.body), world.board));

  for (const other of others)
    reportUnreadable(other, flid, instructionsOf(other), world.board.flight(flid), effects.causes);
  for (const { seq } of [first, ...others]) {
    const { refusal, changes: own = null } = taken.get(seq) ?? {};
    effects.outcomes.set(
      seq,
      refusal ? skipped(refusal, VERDICTS[refusal](flid)) : appliedIf(changes.length > 0 && own !== null),
    );
  }
}

export function applySnapshot(arrival: Arrival, records: ScheduleRecord[], world: World, effects: Effects): Outcome {
  const { seq, mailboxId } = arrival;
  const { causes } = effects;

  if (records.length === 0) {
    causes.raise('EMPTY_SNAPSHOT', '', `message ${mailboxId}`);
    return skipped('EMPTY_SNAPSHOT', 'the snapshot has no flights, and would have removed them all');
  }
  causes.clearAll('SNAPSHOT_INCOMPLETE', 'SNAPSHOT_DUPLICATE_FLID', 'SNAPSHOT_INVALID', 'EMPTY_SNAPSHOT');
  causes.clearAll('MASS_REMOVAL', 'UNREADABLE_VALUE', 'UNKNOWN_FLIGHT');

  const stored = world.board.flights();
  const byFlight = instructionsByFlight(arrival.body);
  const pass = new Pass(arrival, world, effects);

  for (const [flid, instructions] of byFlight) pass.step(flid, instructions);
  for (const { flid } of stored) if (!byFlight.has(flid)) pass.step(flid, []);
  const changes = pass.publish();

  const created = changes.filter(({ before, after }) => !isLive(before) && isLive(after)).length;
  const removed = changes.filter(({ before, after }) => isLive(before) && !isLive(after)).length;
  const live = stored.filter(isLive).length;
  if (removed > live / 2)
    causes.raise('MASS_REMOVAL', '', `message ${mailboxId} removed ${removed} of ${live} flights`);

  effects.snapshots.push({
    seq,
    flights: records.length,
    created,
    removed,
    changed: changes.length - created - removed,
  });
  effects.events.push(scheduleEvent(arrival));
  world.lastSnapshotSeq = seq;

  return appliedIf(changes.length > 0);
}
