/** The body of `GET /all/flights`. Redis is asked on every call, but only for the documents that have changed. */
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { within } from '../stores/failure.js';
import type { Edition, Projection } from '../stores/projection.js';
import { shared } from './limits.js';

/** A caller waits no longer than this. The fetch goes on, so a large list from a distant Redis still arrives. */
const PATIENCE_MS = 2700;

const OPENING: Buffer = Buffer.from('{"is_success":true,"err_code":null,"err_msg":null,"body":[');
const CLOSING: Buffer = Buffer.from(']}');

interface Entry {
  flid: string;
  scheduledAt: number;
  /** The document, after a comma. */
  bytes: Buffer;
}

/**
 * A document's own time comes before its codeshares', and quotes inside values are escaped, so this finds the right
 * one.
 */
const scheduledAtOf = (document: string): number => Date.parse(/"scheduledAt":"([^"]+)"/.exec(document)?.[1] ?? '');

export class Body {
  readonly plain: Buffer;
  #zipped: Promise<Buffer> | undefined;

  constructor(
    readonly edition: Edition,
    entries: Iterable<Entry>,
  ) {
    const sorted = [...entries].sort((a, b) => a.scheduledAt - b.scheduledAt || (a.flid < b.flid ? -1 : 1));

    this.plain = Buffer.concat([
      OPENING,
      ...sorted.map(({ bytes }, at) => (at === 0 ? bytes.subarray(1) : bytes)),
      CLOSING,
    ]);
  }

  zipped(): Promise<Buffer> {
    this.#zipped ??= promisify(gzip)(this.plain, { level: 1, chunkSize: 512 * 1024 });
    return this.#zipped;
  }
}

export interface Current {
  body: Body;
  asOf: number | null;
}

export class Listing {
  readonly #entries = new Map<string, Entry>();
  readonly #refresh: () => Promise<Current> = shared(() => this.#fetch());
  #body: Body | undefined;

  constructor(private readonly projection: Projection) {}

  current(): Promise<Current> {
    return within('redis', PATIENCE_MS, this.#refresh());
  }

  async #fetch(): Promise<Current> {
    const asked = this.#body?.edition;
    const { edition, documents, asOf } = await this.projection.since(asked);
    if (this.#body && asked?.build === edition.build && asked.revision === edition.revision) {
      return { body: this.#body, asOf };
    }

    if (edition.build !== asked?.build) this.#entries.clear();
    for (const [flid, document] of documents) {
      if (document)
        this.#entries.set(flid, { flid, scheduledAt: scheduledAtOf(document), bytes: Buffer.from(`,${document}`) });
      else this.#entries.delete(flid);
    }

    this.#body = new Body(edition, this.#entries.values());
    return { body: this.#body, asOf };
  }
}
