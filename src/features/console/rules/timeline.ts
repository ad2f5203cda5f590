/** What a flight was at each step of its timeline, worked out by undoing the later steps. */
import { type Changes, type FlightState, isLive, isPublished, masterOf, undo } from '../../../rules/flight.js';
import { textOf } from '../../../sis/tags.js';

/** A flight as it is now, and its latest steps, newest first. */
export interface Past<Step = { seq: number; changes: Changes | null }> {
  now: FlightState | undefined;
  steps: readonly Step[];
  /** False if it has earlier steps than these. */
  isWhole: boolean;
}

/** Undefined if the flight did not exist then, or if we cannot tell. */
function stateAfter({ now, steps, isWhole }: Past, seq: number): FlightState | undefined {
  if (!isWhole && seq < (steps.at(-1)?.seq ?? 0)) return undefined;

  return steps.filter((step) => step.seq > seq).reduce((state, { changes }) => undo(state, changes), now);
}

/** The `FLID` under which a flight was published after that message: its own, its master's, or none. */
export function publishedUnder(own: Past, master: Past | undefined, seq: number): string | undefined {
  const state = stateAfter(own, seq);
  const named = masterOf(state);
  if (!isLive(state)) return undefined;
  if (named === undefined) return textOf(state?.content, 'FLID');

  return master && master.now?.content.FLID === named && isPublished(stateAfter(master, seq)) ? named : undefined;
}
