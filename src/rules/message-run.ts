/** One message at work: it steps each flight that it concerns, then publishes them together. */

import type { Instruction } from '../sis/instructions.js';
import type { AlertChanges } from './alert-changes.js';
import type { Effects, GroupState } from './effects.js';
import { deleteEvents } from './events.js';
import { changesBetween, type FlightState, isLive } from './flight.js';
import type { Message } from './message.js';
import { type Placed, placeStep, rewind, type Step, type StepSkipCode, type TakenStep } from './step.js';
import { words } from './texts.js';
import type { FlightChange } from './working-flights.js';

export type FlightContext = Pick<
  GroupState,
  'now' | 'provisionalFlights' | 'working' | 'laterSteps' | 'lastSnapshotSeq'
>;

/** False if the flight was removed both before and after the change, so that no display could tell. */
export const isVisible = ({ before, after }: FlightChange): boolean => isLive(before) || isLive(after);

/** The alert stands while the flight's latest record has an unreadable value. A snapshot has cleared them all first. */
export function reportUnreadable(
  { mailboxId, body }: Message,
  flid: string,
  instructions: readonly Instruction[],
  state: FlightState | undefined,
  alerts: AlertChanges,
): void {
  const record = instructions.findLast((instruction) => instruction.kind === 'record');
  const unreadable = Object.values(record?.unreadable ?? {});

  if (record && state && unreadable.length > 0) {
    alerts.raise('UNREADABLE_VALUE', flid, words('flight {0}, message {1}: {2}', flid, mailboxId, unreadable));
  } else if (body.is !== 'snapshot' && (record || (state && !isLive(state)))) {
    alerts.clear('UNREADABLE_VALUE', flid);
  }
}

/** One message at work: `step` it through each flight that it concerns, then `publish` them together. */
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
    const { working, laterSteps, provisionalFlights, lastSnapshotSeq } = this.group;
    const { seq, instructions } = step;
    const [current, tombstone] = [working.get(flid), working.tombstone(flid)];

    // The steps that followed this one went with the flight when it was archived, so they cannot run again.
    if (tombstone && seq <= tombstone.seq) {
      this.skipCodes.set(flid, current || instructions[0]?.kind === 'record' ? 'SUPERSEDED' : 'FLIGHT_REMOVED');
      return [];
    }

    const later = this.#laterSteps(flid);
    const placed = placeStep(current, step, later, { tombstone, provisionalFlights });
    const netChanges = later.length > 0 ? changesBetween(current, placed.state) : placed.taken[0].changes;

    if (placed.skipCode) this.skipCodes.set(flid, placed.skipCode);
    if (placed.state && netChanges) this.#states.set(flid, placed.state);
    if (later.length > 0) laterSteps.set(flid, placed.taken.slice(1));

    this.#recordTrail(flid, placed, later, netChanges ? working.nextVersion(flid) : null);

    // A later snapshot would have cleared whatever this message raised.
    if (seq >= lastSnapshotSeq) this.#report(flid, instructions, current, placed);

    return placed.taken;
  }

  /** Gives each changed flight its new version, and announces those that leave the displays. */
  publish(origin: Message = this.message): FlightChange[] {
    const changes = this.group.working.advance(this.#states, this.group.now);
    for (const event of deleteEvents(origin, changes)) this.effects.events.push(event);

    return changes;
  }

  #laterSteps(flid: string): TakenStep[] {
    return this.group.laterSteps.get(flid)?.filter(({ seq }) => seq >= this.message.seq) ?? [];
  }

  #recordTrail(flid: string, { taken }: Placed, earlierRuns: readonly TakenStep[], version: number | null): void {
    const hadChanged = new Set(earlierRuns.filter(({ changes }) => changes).map(({ seq }) => seq));

    for (const { seq, changes, fromSnapshot, spared = false } of taken) {
      // A snapshot concerns every flight, so the trail keeps only those that it changed or spared.
      const isKept = !fromSnapshot || changes || spared || hadChanged.has(seq);

      if (isKept)
        this.effects.trail.set(`${seq} ${flid}`, { seq, flid, changes, version: spared ? null : version, spared });
      if (changes && seq !== this.message.seq && !hadChanged.has(seq)) this.effects.revived.add(seq);
    }
  }

  #report(flid: string, instructions: readonly Instruction[], before: FlightState | undefined, placed: Placed): void {
    const { alerts, logLines } = this.effects;
    const { mailboxId, body } = this.message;
    const { state, skipCode } = placed;
    reportUnreadable(this.message, flid, instructions, state, alerts);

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
