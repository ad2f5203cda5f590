import { LRUCache } from 'lru-cache';

const MAX_GUESSES = 10;
const WINDOW_MS = 60_000;

/**
 * Wrong secrets, by the address that they came from. The same one again is no new guess, so a display with an old
 * token does not lock out its neighbours behind the same proxy.
 */
export class Guesses {
  readonly #byAddress = new LRUCache<string, Set<string>>({ max: 10_000, ttl: WINDOW_MS });

  /** Zero unless the address has used up its guesses. */
  secondsToWait(address: string): number {
    const isBarred = (this.#byAddress.get(address)?.size ?? 0) >= MAX_GUESSES;

    return isBarred ? Math.max(1, Math.ceil(this.#byAddress.getRemainingTTL(address) / 1000)) : 0;
  }

  noteWrong(address: string, digest: Buffer): void {
    const known = this.#byAddress.get(address);

    if (known) known.add(digest.toString('base64'));
    else this.#byAddress.set(address, new Set([digest.toString('base64')]));
  }
}
