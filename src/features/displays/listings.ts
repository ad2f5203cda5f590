/** The bodies of `GET /flights` and `GET /all/flights`. Each is made once for each state of the flights. */

import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { BoardView } from '../../board-client/index.js';
import { busy } from '../../http/limits.js';
import type { LiveFlight, LiveFlights } from './live-flights.js';
import { testOf, type ViewTest } from './rules/view.js';
import { words } from './texts.js';

const OPENING = '{"is_success":true,"err_code":null,"err_msg":null,"body":[';

const MAX_WAITING = 5000;
const MAX_KEPT_BYTES = 32 * 1024 * 1024;

export interface Listing {
  bytes: Buffer;
  etag: string;
}

export class Listings {
  /** Different lists take turns, so that a crowd with a view each holds only two unsent ones at a time. */
  readonly #inTurn = pLimit(2);
  readonly #made = new LRUCache<string, Promise<Listing>>({ max: 10_000, maxSize: MAX_KEPT_BYTES });

  constructor(private readonly flights: LiveFlights) {
    flights.onChange(() => this.#made.clear());
  }

  of(selection: Selection, isZipped: boolean): Promise<Listing> {
    const key = `${isZipped} ${selection.key}`;
    const known = this.#made.get(key);
    if (known) return known;
    if (this.#inTurn.pendingCount >= MAX_WAITING) throw busy(words('different lists'));

    const making = this.#inTurn(() => this.#make(selection, isZipped));
    this.#made.set(key, making, { size: 1 });

    // The cache takes a new size only with a new value.
    return making.then((listing) => {
      if (this.#made.peek(key) === making)
        this.#made.set(key, Promise.resolve(listing), { size: listing.bytes.length });
      return listing;
    });
  }

  async #make(selection: Selection, isZipped: boolean): Promise<Listing> {
    await nextTurn();
    const plain = listOf(this.flights.all(), selection, OPENING, ']}');
    const etag = `W/"${createHash('sha1').update(plain).digest('base64url')}"`;

    // A small result is copied, since it would keep the whole of zlib's chunk alive.
    const chunkSize = Math.min(512 * 1024, plain.length + 64);
    return { etag, bytes: isZipped ? Buffer.from(await promisify(gzip)(plain, { level: 1, chunkSize })) : plain };
  }
}

/** Which flights a caller reads, and in which form. Callers with the same `key` share the work. */
export interface Selection {
  key: string;
  includes: ViewTest;
  form: 'rowJson' | 'documentJson';
}

export const ALL_DOCUMENTS: Selection = { key: 'all', includes: () => true, form: 'documentJson' };

export function rowsIn(view: BoardView, zone: string): Selection {
  return { key: JSON.stringify(view), includes: testOf(view, zone), form: 'rowJson' };
}

const COMMA: Buffer = Buffer.from(',');

/** The selected flights as the items of a JSON array, between two texts. */
export function listOf(flights: readonly LiveFlight[], selection: Selection, opening: string, closing: string): Buffer {
  const items = flights.filter(selection.includes).flatMap((flight) => [COMMA, flight[selection.form]]);

  return Buffer.concat([Buffer.from(opening), ...items.slice(1), Buffer.from(closing)]);
}
