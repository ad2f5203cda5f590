/** One message at work: it steps each flight that it concerns, then publishes them together. */
import type { Instruction } from '../sis/instructions.js';
import type { CauseChanges } from './alerts.js';
import type { FlightChange } from './board.js';
import type { Effects, World } from './effects.js';
import { deleteEvents } from './events.js';
import { changesBetween, type FlightState, isLive } from './flight.js';
import type { Arrival } from './outcome.js';
import { type Placed, placeStep, type Refusal, rewind, type Step, type TakenStep } from './step.js';

export type Verdict = Refusal | 'SUPERSEDED';

export type FlightWorld = Pick<World, 'now' | 'provisionalFlights' | 'board' | 'laterSteps' | 'lastSnapshotSeq'>;

/** False for a change to a flight that is removed, and was before. */
export const isVisible = ({ before, after }: FlightChange): boolean => isLive(before) || isLive(after);

export function reportUnreadable(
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

export class Pass {
  readonly verdicts = new Map<string, Verdict>();
  readonly #states = new Map<string, FlightState>();

  constructor(
    private readonly arrival: Arrival,
    private readonly world: FlightWorld,
    private readonly effects: Effects,
  ) {}

  /** The flight as this message would have found it in id order. */
  stateBefore(flid: string): FlightState | undefined {
    return rewind(this.world.board.flight(flid), this.#laterSteps(flid));
  }

  /** Returns the step, and the later ones that ran again. */
  step(flid: string, step: Step): TakenStep[] {
    const { board, laterSteps, provisionalFlights, lastSnapshotSeq } = this.world;
    const { seq, instructions } = step;
    const [current, tombstone] = [board.flight(flid), board.tombstone(flid)];

    if (tombstone && seq <= tombstone.seq) {
      this.verdicts.set(flid, current || instructions[0]?.kind === 'record' ? 'SUPERSEDED' : 'FLIGHT_REMOVED');
      return [];
    }

    const later = this.#laterSteps(flid);
    const placed = placeStep(current, step, later, { tombstone, provisionalFlights });
    const netChanges = later.length > 0 ? changesBetween(current, placed.state) : placed.taken[0].changes;

    if (placed.refusal) this.verdicts.set(flid, placed.refusal);
    if (placed.state && netChanges) this.#states.set(flid, placed.state);
    if (later.length > 0) laterSteps.set(flid, placed.taken.slice(1));

    this.#recordTrail(flid, placed, later, netChanges ? ((current ?? tombstone)?.version ?? 0) + 1 : null);

    // A later snapshot would have cleared whatever this message raised.
    if (seq >= lastSnapshotSeq) this.#report(flid, instructions, current, placed);

    return placed.taken;
  }

  publish(cause: Arrival = this.arrival): FlightChange[] {
    const changes = this.world.board.advance(this.#states, this.world.now);
    for (const event of deleteEvents(cause, changes)) this.effects.events.push(event);

    return changes;
  }

  #laterSteps(flid: string): TakenStep[] {
    return this.world.laterSteps.get(flid)?.filter(({ seq }) => seq >= this.arrival.seq) ?? [];
  }

  #recordTrail(flid: string, { taken }: Placed, earlierRuns: readonly TakenStep[], version: number | null): void {
    const hadChanged = new Set(earlierRuns.filter(({ changes }) => changes).map(({ seq }) => seq));

    for (const { seq, changes, fromSnapshot, spared = false } of taken) {
      // A snapshot concerns every flight, so the trail keeps only those that it changed or spared.
      const isKept = !fromSnapshot || changes || spared || hadChanged.has(seq);

      if (isKept)
        this.effects.trail.set(`${seq} ${flid}`, { seq, flid, changes, version: spared ? null : version, spared });
      if (changes && seq !== this.arrival.seq && !hadChanged.has(seq)) this.effects.revived.add(seq);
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
