/**
 * What a flight was at a past time. Archiving leaves no step in the trail: if the flight comes back, or its `FLID` is
 * used again, the next step creates it anew. So a trail has one part for each time that the `FLID` was stored, and only
 * the part of the time in question may be used.
 */
import type { Tombstone } from '../../../rules/archive.js';
import { type Changes, type Flight, type FlightState, isLive, undo } from '../../../rules/flight.js';
import { NO_CONTENT } from '../../../sis/tags.js';
import { MOVES_KEPT_MS, type Move, movesIn } from '../../displays/rules/places.js';

/** One step of the trail. A late message counts as late: `at` is when its changes took effect. */
export interface TimedChanges {
  changes: Changes;
  at: number;
}

export interface TrailPart {
  /** In the order of their messages. */
  done: TimedChanges[];
  toCome: TimedChanges[];
  /** When the `FLID` was next stored anew, or Infinity. The flight was archived before that. */
  nextCreatedAt: number;
}

const creates = ({ changes }: TimedChanges): boolean => 'FLID' in changes;

/** `trail` is in the order of its messages. */
export function partAt(trail: readonly TimedChanges[], at: number): TrailPart {
  const lastDone = trail.findLastIndex((step) => step.at <= at);
  const first = trail.findLastIndex((step, index) => index <= lastDone && creates(step));
  const next = trail.find((step, index) => index > lastDone && creates(step));
  const steps = trail.slice(Math.max(first, 0), next && trail.indexOf(next));

  // A late record takes over the creation of a flight that existed already.
  const isDone = (step: TimedChanges): boolean => step.at <= at || creates(step);

  return {
    done: steps.filter(isDone),
    toCome: steps.filter((step) => !isDone(step)),
    nextCreatedAt: next?.at ?? Infinity,
  };
}

const BLANK: FlightState = { content: NO_CONTENT, operatingDay: null, provisional: false, removedReason: null };

/**
 * A field's value then is what the last change until then made it, or else what the first change afterwards found, or
 * else what it is in `last`, the state in which this part ends. Without `last`, the part must reach back to the flight's
 * creation, and the answer is undefined if it does not.
 */
function stateIn({ done, toCome }: TrailPart, last: FlightState = BLANK): FlightState | undefined {
  const back: Changes = {};

  for (const { changes } of toCome) {
    for (const [name, [from]] of Object.entries(changes)) back[name] ??= [from, null];
  }
  for (const { changes } of done) {
    for (const [name, [, to]] of Object.entries(changes)) back[name] = [to, null];
  }
  return undo(last, back);
}

/** What is known of one `FLID`. */
export interface Traces {
  flid: string;
  part: TrailPart;
  /** The flight as that part of its trail left it, if it is still stored or the history has it. */
  last: Flight | undefined;
  /** These two are looked up only if there is no last state. */
  tombstone: Pick<Tombstone, 'version' | 'removedReason'> | undefined;
  archivedAt: number[];
}

/** Its version is today's. It is `unknown` if it may have been live, and its first messages have been pruned. */
export function flightAt(
  { flid, part, last, tombstone, archivedAt }: Traces,
  at: number,
): Flight | 'not live' | 'unknown' {
  const { done, toCome, nextCreatedAt } = part;
  const updatedAt = done.at(-1)?.at ?? 0;
  const endedAt = archivedAt.filter((time) => time >= updatedAt && time <= nextCreatedAt);
  if (endedAt.some((time) => time <= at)) return 'not live';

  const state = stateIn(part, last);
  const version = (last ?? tombstone)?.version ?? 0;
  if (state) return isLive(state) ? { ...state, flid, version, updatedAt } : 'not live';

  if (toCome.length > 0 || endedAt.length > 0) return 'unknown';

  // Nothing ended it after that time. So it had been removed by then, or was yet to be created.
  return tombstone?.removedReason || nextCreatedAt < Infinity ? 'not live' : 'unknown';
}

/** The moves that the boards knew of then. */
export function movesUntil({ done }: TrailPart, at: number): Move[] {
  return done.filter((step) => step.at > at - MOVES_KEPT_MS).flatMap((step) => movesIn(step.changes, step.at));
}
