import type { Response } from 'express';
import { onceOver } from './limits.js';
import type { Body } from './listing.js';

const MAX_HELD_BYTES = 96 * 1024 * 1024;

/**
 * The callers who are still reading a list. Readers of one list share its bytes, but each slow reader can keep another
 * list alive. Past a limit, the readers of the oldest are disconnected, so that slow readers never keep others out.
 */
export class Readers {
  readonly #byBody = new Map<Body, Set<Response>>();
  #heldBytes = 0;

  add(body: Body, response: Response): void {
    const readers = this.#byBody.get(body) ?? this.#hold(body);

    readers.add(response);
    onceOver(response, () => {
      readers.delete(response);
      if (readers.size === 0 && this.#byBody.get(body) === readers) this.#forget(body);
    });
  }

  #hold(body: Body): Set<Response> {
    for (const [oldest, readers] of this.#byBody) {
      if (this.#heldBytes + body.plain.length <= MAX_HELD_BYTES) break;

      this.#forget(oldest);
      for (const response of readers) response.req.socket.destroy();
    }

    const readers = new Set<Response>();
    this.#byBody.set(body, readers);
    this.#heldBytes += body.plain.length;
    return readers;
  }

  #forget(body: Body): void {
    this.#byBody.delete(body);
    this.#heldBytes -= body.plain.length;
  }
}
