/** What earlier attempts mean for a message: how long it may take, and when it is given up. */

import { restored, type StoredWords, type Words } from '../texts/words.js';
import { words } from './texts.js';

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
