/**
 * One caller's server-sent events. Its bytes are shared with other callers and it is never buffered far, which is why
 * no library's session does this.
 */
import type { Response } from 'express';
import { onceOver, startReading } from '../../http/limits.js';

/** While a write is unfinished, this much may wait behind it, for this long. */
const MAX_WAITING_BYTES = 512 * 1024;
const MAX_WAIT_MS = 30_000;

/** `no-transform` keeps a proxy from compressing, and the last keeps nginx from buffering. */
const HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  'cache-control': 'no-cache, no-transform',
  connection: 'close',
  'x-accel-buffering': 'no',
};

/** JSON has no line break, so it is always one line of data. */
export const eventOf = (name: string, json: string): Buffer => Buffer.from(`event: ${name}\ndata: ${json}\n\n`);

/** Events that go out in one write. */
export class Batch {
  readonly bytes: Buffer;

  constructor(readonly events: readonly Buffer[]) {
    this.bytes = events.length === 1 && events[0] ? events[0] : Buffer.concat(events);
  }
}

interface Backlog {
  writing: Buffer;
  stopReading(): void;
  since: number;
  /** Single events and not batches, since every view shares those. */
  waiting: Buffer[];
  waitingBytes: number;
}

export class EventStream {
  #backlog: Backlog | undefined;

  constructor(private readonly response: Response) {
    // The connection's end marks the stream's. Chunks would be framed again for each caller, at twice the cost.
    response.removeHeader('transfer-encoding');
    response.writeHead(200, HEADERS);
    onceOver(response, () => this.#takeBacklog());
  }

  send({ bytes, events }: Batch): void {
    const backlog = this.#backlog;
    if (!backlog) return this.#write(bytes);

    backlog.waitingBytes += bytes.length;
    if (backlog.waitingBytes > MAX_WAITING_BYTES || performance.now() - backlog.since > MAX_WAIT_MS) this.#disconnect();
    else backlog.waiting.push(...events);
  }

  end(): void {
    if (this.#backlog) this.#disconnect();
    else this.response.end();
  }

  #write(bytes: Buffer): void {
    const { response } = this;
    if (response.writableEnded || response.req.socket.destroyed) return;

    // Uncorking hands the bytes to the system at once, so what is left afterwards is what the caller has no room for.
    response.cork();
    response.write(bytes, () => this.#backlog?.writing === bytes && this.#catchUp());
    response.uncork();
    if (response.writableLength === 0) return;

    const stopReading = startReading(bytes, response);
    this.#backlog = { writing: bytes, stopReading, since: performance.now(), waiting: [], waitingBytes: 0 };
  }

  #catchUp(): void {
    const waiting = this.#takeBacklog();

    if (waiting.length > 0) this.#write(Buffer.concat(waiting));
  }

  #takeBacklog(): Buffer[] {
    const backlog = this.#backlog;
    this.#backlog = undefined;
    backlog?.stopReading();

    return backlog?.waiting ?? [];
  }

  #disconnect(): void {
    this.response.req.socket.destroy();
  }
}
