/** How guessing is slowed. */
import { LRUCache } from 'lru-cache';

const FREE_FAILURES = 5;
const FIRST_WAIT_MS = 15_000;
const LONGEST_WAIT_MS = 15 * 60_000;

/** An account's failures are forgotten this long after the last. */
export const FAILURES_COUNT_FOR_MS = 24 * 3_600_000;

/** How long an account must still wait, after this many failures in a row. Each further one doubles the wait. */
export function waitAfter(failures: number, sinceLastMs: number): number {
  if (failures < FREE_FAILURES) return 0;

  const waitMs = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** (failures - FREE_FAILURES));
  return Math.max(0, waitMs - sinceLastMs);
}

/** The guesses of the last minute, by where they came from. One that is noted twice counts once. */
export class RecentGuesses {
  readonly #bySource = new LRUCache<string, Set<string>>({ max: 10_000, ttl: 60_000 });

  constructor(private readonly most: number) {}

  left(source: string): number {
    return this.most - (this.#bySource.get(source)?.size ?? 0);
  }

  /** Zero unless the source has used up its guesses. */
  waitMs(source: string): number {
    return this.left(source) > 0 ? 0 : Math.max(1, this.#bySource.getRemainingTTL(source));
  }

  /** True if it is a new one. */
  note(source: string, guess: string): boolean {
    const known = this.#bySource.get(source);
    if (known?.has(guess) || this.left(source) <= 0) return false;

    if (known) known.add(guess);
    else this.#bySource.set(source, new Set([guess]));
    return true;
  }
}
