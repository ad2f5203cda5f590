/** What a flight was at each step of its timeline, worked out by undoing the later steps. */
import { scheduledDayOf } from '../../../rules/archive.js';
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

export const NO_END = Number.MAX_SAFE_INTEGER;

/** The AODB may use an `FLID` again. These are the messages and the versions of one of the flights that have had it. */
export interface Span {
  firstSeq: number;
  /** The first message of the next flight, or `NO_END`. */
  endSeq: number;
  firstVersion: number;
  lastVersion: number;
}

/** A step that created a flight. */
export interface Creation {
  seq: number;
  version: number;
  changes: Changes;
  /** The trail has earlier changes under this `FLID`, so a flight was archived in between. */
  isAgain: boolean;
}

/** A provisional flight has no operating day. */
function dayOf({ changes: { operatingDay, SODT } }: Creation): unknown {
  return operatingDay?.[1] ?? scheduledDayOf({ SODT: SODT?.[1] as string });
}

/**
 * Where the last flight of a trail begins, if another came before it. A flight that comes back from the history keeps
 * its operating day, and so its timeline. `creations` are oldest first.
 */
export function startOfLastFlight(creations: readonly Creation[]): Creation | undefined {
  const days = creations.map(dayOf);

  return creations.findLast(({ isAgain }, at) => isAgain && days[at] !== days[at - 1]);
}
