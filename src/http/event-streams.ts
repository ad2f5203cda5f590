/** A web process's open streams of server-sent events, of whatever kind. */
import type { Response } from 'express';
import { words } from '../texts/words.js';
import { busy, HttpError } from './errors.js';
import { onceOver, startReading } from './limits.js';

/** Below the limit on connections, so that other calls still get in. */
const MAX_STREAMS = 7000;

const HEARTBEAT_MS = 3000;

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

interface Backlog {
  writing: Buffer;
  stopReading(): void;
  since: number;
  /** Single events, which all views share. Joined ones would keep a copy alive for each view. */
  waiting: Buffer[];
  waitingBytes: number;
}

/**
 * One caller's server-sent events. Its bytes are shared with other callers and it is never buffered far, which is why
 * no library's session does this.
 */
export class EventStream {
  #backlog: Backlog | undefined;

  constructor(private readonly response: Response) {
    // The connection's end marks the stream's. Chunks would be framed again for each caller, at twice the cost.
    response.removeHeader('transfer-encoding');
    response.writeHead(200, HEADERS);
    onceOver(response, () => this.#takeBacklog());
  }

  /** If `bytes` holds several events, `events` has them singly. */
  send(bytes: Buffer, events: readonly Buffer[] = [bytes]): void {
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

    // Uncorking hands the bytes to the system at once, so what is left afterwards is what the caller has not taken.
    response.cork();
    response.write(bytes, () => {
      if (this.#backlog?.writing === bytes) this.#writeBacklog();
    });
    response.uncork();
    if (response.writableLength === 0) return;

    const stopReading = startReading(bytes, response);
    this.#backlog = { writing: bytes, stopReading, since: performance.now(), waiting: [], waitingBytes: 0 };
  }

  #writeBacklog(): void {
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

export class EventStreams {
  readonly #open = new Set<EventStream>();
  #isStopping = false;

  /** The stream gets `opening`, and then a heartbeat at once and every few seconds. */
  open(response: Response, opening: readonly Buffer[], heartbeat: () => object): EventStream {
    if (this.#isStopping) throw new HttpError('BUSY', words('this process is stopping'));
    if (this.#open.size >= MAX_STREAMS) throw busy(words('streams'));

    const stream = new EventStream(response);
    if (response.req.method === 'HEAD') stream.end();

    const beat = (): void => stream.send(eventOf('heartbeat', JSON.stringify(heartbeat())));
    for (const event of opening) stream.send(event);
    beat();

    const beating = setInterval(beat, HEARTBEAT_MS);
    this.#open.add(stream);

    onceOver(response, () => {
      clearInterval(beating);
      this.#open.delete(stream);
    });
    return stream;
  }

  /** They would never end by themselves. */
  endAll(): void {
    this.#isStopping = true;
    for (const stream of this.#open) stream.end();
  }
}
