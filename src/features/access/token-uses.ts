/** When each stored token was last used in this process, and the reads that are open with it. */
import type { Response } from 'express';
import { onceOver } from '../../http/limits.js';
import type { Db } from '../../stores/postgres/connection.js';
import { scaled } from '../../timers.js';
import { saveTokenUses } from './stores/tokens.js';

/** A token's row is written no more often than this, however busy it is. */
const SAVE_EVERY_MS = scaled(20_000);

/** The times are by `performance.now()`. */
interface Use {
  address: string;
  usedAt: number;
  savedAt: number;
  reads: Set<Response>;
}

export class TokenUses {
  readonly #byDigest = new Map<string, Use>();

  note(digest: string, address: string, response: Response): void {
    const use = this.#byDigest.get(digest) ?? { address, usedAt: 0, savedAt: -Infinity, reads: new Set() };
    this.#byDigest.set(digest, Object.assign(use, { address, usedAt: performance.now() }));

    // A post that is under way is left to finish, or its caller could not tell whether it was taken.
    if (response.req.method !== 'GET') return;

    use.reads.add(response);
    onceOver(response, () => use.reads.delete(response));
  }

  /** Ends the streams of the tokens that have been removed. */
  endRemoved(isKnown: (digest: string) => boolean): void {
    for (const [digest, { reads }] of this.#byDigest) {
      if (isKnown(digest)) continue;

      for (const response of reads) response.req.socket.destroy();
      this.#byDigest.delete(digest);
    }
  }

  /** A token with an open stream is in use now, however long ago that was opened. */
  async save(db: Db, shortestPauseMs = SAVE_EVERY_MS): Promise<void> {
    const now = performance.now();
    for (const use of this.#byDigest.values()) if (use.reads.size > 0) use.usedAt = now;

    const due = [...this.#byDigest].filter(
      ([, { usedAt, savedAt }]) => usedAt > savedAt && now - savedAt >= shortestPauseMs,
    );
    if (due.length === 0) return;

    await saveTokenUses(
      db,
      due.map(([digest, { address, usedAt }]) => ({ digest, address, agoMs: now - usedAt })),
    );
    for (const [, use] of due) use.savedAt = now;
  }
}
