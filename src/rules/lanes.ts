/**
 * Which messages may run together, and what their failed attempts change. Messages in one lane run in id order, and
 * lanes are independent. A message with no lane is a barrier: everything earlier finishes first, and everything later
 * waits.
 */
import { kindOf } from '../sis/message.js';
import type { Outline } from '../sis/outline.js';
import { restored, type StoredWords, type Words, words } from '../texts/words.js';
import type { Lane, LedgerEntry } from './message.js';

/** For messages that can change nothing. */
const IDLE_LANE = 'none';

export const flightLane = (flid: string): string => `flight:${flid}`;
export const referenceLane = (category: string): string => `reference:${category}`;

export const isReferenceLane = (lane: Lane): boolean => lane?.startsWith(referenceLane('')) ?? false;

export function flightOfLane(lane: Lane): string | null {
  return lane?.startsWith(flightLane('')) ? lane.slice(flightLane('').length) : null;
}

export function laneOf({ type, subtype, flids }: Outline): Lane {
  const kind = kindOf(type, subtype);
  const [flid] = flids;

  switch (kind.is) {
    case 'snapshot':
    case 'error':
      return null;
    case 'reference':
      return referenceLane(kind.category.code);
    case 'unsupported':
      return IDLE_LANE;
    default:
      if (flids.size > 1) return null;
      return flid ? flightLane(flid) : IDLE_LANE;
  }
}

export const MAX_GROUP_SIZE = 500;
const SIZE_AFTER_FAILURE = 20;
const MAX_GROUP_BYTES = 4 * 1024 * 1024;

/** So few messages are done sooner in one transaction than shared out among workers. */
const FEW = 50;

export type PendingEntry = Pick<LedgerEntry, 'seq' | 'lane' | 'bytes'>;

export interface PlannedGroup {
  /** A barrier runs alone, with every lane stopped. */
  isBarrier: boolean;
  messages: PendingEntry[];
}

/**
 * What a worker should try next, given the oldest pending messages in order and the lanes of the jobs that it holds.
 * If its own lanes wait behind a barrier, it takes the messages before the barrier, whose jobs may have been lost.
 * It passes over `busyLanes`, so a slow message holds up no lane but its own.
 */
export function nextGroup(
  pending: readonly PendingEntry[],
  ownLanes: ReadonlySet<Lane>,
  busyLanes: ReadonlySet<Lane> = new Set(),
): PlannedGroup {
  const barrierAt = pending.findIndex((message) => message.lane === null);
  if (barrierAt === 0) return { isBarrier: true, messages: busyLanes.has(null) ? [] : pending.slice(0, 1) };

  const free = (barrierAt < 0 ? pending : pending.slice(0, barrierAt)).filter(({ lane }) => !busyLanes.has(lane));
  const own = free.filter((message) => ownLanes.has(message.lane));
  const chosen = own.length > 0 && free.length > FEW ? own : free;

  return { isBarrier: false, messages: chosen.slice(0, MAX_GROUP_SIZE) };
}

/**
 * The leading messages that may share a transaction. Each failed attempt, a crash included, shrinks the groups that
 * its messages may join, so after two failures the message that causes them runs alone.
 */
export function fitGroup(messages: readonly PendingEntry[], failures: ReadonlyMap<number, number>): PendingEntry[] {
  const group: PendingEntry[] = [];
  let limit = MAX_GROUP_SIZE;
  let bytes = 0;

  for (const message of messages) {
    const failed = failures.get(message.seq) ?? 0;
    if (failed > 0) limit = Math.min(limit, failed === 1 ? SIZE_AFTER_FAILURE : 1);

    bytes += message.bytes;
    if (group.length > 0 && (group.length >= limit || bytes > MAX_GROUP_BYTES)) break;
    group.push(message);
  }
  return group;
}

/** A message goes dead after this many failures while it was the only one in its group. */
const MAX_FAILURES_ALONE = 3;

/** The first time limit is the longest halved this many times. */
const DOUBLINGS = 5;

/**
 * The `timedOutMs` of an attempt that a lock, or a damaged row, held up. It splits the group so that the others can
 * pass, but earns no more time and is never fatal.
 */
export const BLOCKED = 0;

/** A group that a worker took up and did not commit. With no error, the worker died. */
interface FailedAttempt {
  seqs: number[];
  error: string | null;
  errorWords: StoredWords | null;
  timedOutMs: number | null;
}

export function countFailures(attempts: readonly FailedAttempt[]): Map<number, number> {
  const failures = new Map<number, number>();
  for (const seq of attempts.flatMap(({ seqs }) => seqs)) failures.set(seq, (failures.get(seq) ?? 0) + 1);

  return failures;
}

/** For a group whose messages have had these attempts: twice the last limit that any of them ran into. */
export function timeLimitAfter(attempts: readonly FailedAttempt[], longestMs: number): number {
  const doubled = attempts.map(({ timedOutMs }) => 2 * (timedOutMs ?? 0));

  return Math.min(longestMs, Math.max(Math.ceil(longestMs / 2 ** DOUBLINGS), ...doubled));
}

/** The attempts that make a message dead: none until it has failed often enough, or for long enough, by itself. */
export function fatalAttempts<Attempt extends FailedAttempt>(
  seq: number | undefined,
  attempts: readonly Attempt[],
  longestMs: number,
): Attempt[] {
  const alone = attempts.filter(({ seqs }) => seqs.length === 1 && seqs[0] === seq);
  const failures = alone.filter(({ timedOutMs }) => timedOutMs === null);
  if (failures.length >= MAX_FAILURES_ALONE) return failures;

  return alone.filter(({ timedOutMs }) => (timedOutMs ?? 0) >= longestMs);
}

export function fatalReason(fatal: readonly FailedAttempt[]): Words | undefined {
  const last = fatal.at(-1);
  if (!last) return undefined;
  if (last.timedOutMs) {
    return words('it timed out by itself after {0} s, while other work went through', last.timedOutMs / 1000);
  }

  const cause = restored(last.error, last.errorWords) ?? words('the worker died');
  return words('it failed {0} times by itself; the last time, {1}', fatal.length, cause);
}
