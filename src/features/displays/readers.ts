import type { Response } from 'express';
import { onceOver } from '../../http/limits.js';

const MAX_HELD_BYTES = 96 * 1024 * 1024;

/**
 * The callers who are still reading a list. Readers of one list share its bytes, but each slow reader can keep another
 * list alive. Past a limit, the readers of the oldest are disconnected, so that slow readers never keep others out.
 */
export class Readers {
  readonly #byList = new Map<Buffer, Set<Response>>();
  #heldBytes = 0;

  /** For a list that is the whole answer. */
  addUntilOver(list: Buffer, response: Response): void {
    this.add(list, response);
    onceOver(response, () => this.remove(list, response));
  }

  add(list: Buffer, response: Response): void {
    (this.#byList.get(list) ?? this.#hold(list)).add(response);
  }

  remove(list: Buffer, response: Response): void {
    const readers = this.#byList.get(list);

    if (readers?.delete(response) && readers.size === 0) this.#forget(list);
  }

  #hold(list: Buffer): Set<Response> {
    for (const [oldest, readers] of this.#byList) {
      if (this.#heldBytes + list.length <= MAX_HELD_BYTES) break;

      this.#forget(oldest);
      for (const response of readers) response.req.socket.destroy();
    }

    const readers = new Set<Response>();
    this.#byList.set(list, readers);
    this.#heldBytes += list.length;
    return readers;
  }

  #forget(list: Buffer): void {
    this.#byList.delete(list);
    this.#heldBytes -= list.length;
  }
}
