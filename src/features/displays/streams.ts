/** All of a web process's streams. The changes are fetched once, and each view's events are made once. */
import type { Response } from 'express';
import { busy, HttpError } from '../../http/errors.js';
import { onceOver, startReading } from '../../http/limits.js';
import { joinJson } from '../../http/routes/flights.js';
import { Loop, type Stoppable } from '../../runtime/loop.js';
import type { DisplayServices } from './index.js';
import type { LiveChange, LiveFlights } from './live-flights.js';
import type { ViewTest } from './rules/view.js';
import { words } from './texts.js';

/** Below the limit on connections, so that other calls still get in. */
const MAX_STREAMS = 7000;

const HEARTBEAT_MS = 3000;

/** A signal brings changes sooner. This brings those of the clock and of names, and *as of*. */
const REFRESH_MS = 1000;

/** With no stream there is nothing to do, and the first one wakes the loop. */
const UNWATCHED_MS = 60_000;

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
const eventOf = (name: string, json: string): Buffer => Buffer.from(`event: ${name}\ndata: ${json}\n\n`);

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
class EventStream {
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

/** Which flights a caller reads, and in which form. Callers with the same `key` share the work. */
export interface Selection {
  key: string;
  includes: ViewTest;
  form: 'rowJson' | 'documentJson';
}

export function itemsIn({ includes, form }: Selection, liveFlights: LiveFlights): Buffer[] {
  const selected = liveFlights.all().filter(includes);

  return selected.map((flight) => flight[form]);
}

/** The streams of one selection. */
interface StreamGroup {
  selection: Selection;
  streams: Set<EventStream>;
  /** Not kept alive for its own sake: only while some stream is still sending it. */
  snapshot?: WeakRef<Buffer>;
}

/** A change's events, each made when the first view needs it. */
type Events = Partial<Record<Selection['form'] | 'delete', Buffer>>;

function eventFor({ includes, form }: Selection, change: LiveChange, made: Events): Buffer | undefined {
  const { flid, before, after } = change;
  const shown = before && includes(before) ? before[form] : undefined;
  const wanted = after && includes(after) ? after[form] : undefined;

  if (shown && !wanted) return (made.delete ??= eventOf('delete', JSON.stringify({ flid })));
  if (!wanted || shown?.equals(wanted)) return undefined;

  return (made[form] ??= eventOf('upsert', `{"flight":${wanted.toString()}}`));
}

export class Streams implements Stoppable {
  readonly #groups = new Map<string, StreamGroup>();
  readonly #following: Loop;
  #count = 0;
  #isStopping = false;

  constructor(private readonly services: DisplayServices) {
    const { liveFlights, signals, log } = services;
    const restMs = (): number => (this.#count > 0 ? REFRESH_MS : UNWATCHED_MS);
    this.#following = new Loop('the following of changes for streams', log, restMs, () => this.#refresh());

    liveFlights.onChange((changes) => this.#announce(changes));
    signals.listen('shown', () => this.#following.wake());
  }

  /** The flights must have been refreshed since the request came. */
  open(selection: Selection, response: Response): void {
    if (this.#isStopping) throw new HttpError('BUSY', words('this process is stopping'));
    if (this.#count >= MAX_STREAMS) throw busy(words('streams'));

    const stream = new EventStream(response);
    if (response.req.method === 'HEAD') return stream.end();

    const group = this.#groups.get(selection.key) ?? { selection, streams: new Set<EventStream>() };
    this.#groups.set(selection.key, group);
    group.streams.add(stream);
    this.#count += 1;
    if (this.#count === 1) this.#following.wake();

    stream.send(this.#snapshotFor(group));
    stream.send(this.#heartbeat());
    const beating = setInterval(() => stream.send(this.#heartbeat()), HEARTBEAT_MS);

    onceOver(response, () => {
      clearInterval(beating);
      this.#count -= 1;
      group.streams.delete(stream);
      if (group.streams.size === 0) this.#groups.delete(selection.key);
    });
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    for (const { streams } of this.#groups.values()) for (const stream of streams) stream.end();

    await this.#following.stop();
  }

  async #refresh(): Promise<void> {
    if (this.#count === 0) return;

    // Loading new names can be slow, and a change of a flight must not wait for that.
    void this.services.liveFlights.refreshNames();
    await this.services.liveFlights.refresh();
  }

  #snapshotFor(group: StreamGroup): Buffer {
    const snapshot =
      group.snapshot?.deref() ??
      joinJson('event: snapshot\ndata: {"flights":[', itemsIn(group.selection, this.services.liveFlights), ']}\n\n');

    group.snapshot = new WeakRef(snapshot);
    return snapshot;
  }

  /** The age is given too, since a display's own clock may be wrong. */
  #heartbeat(): Buffer {
    const { liveFlights, zone } = this.services;
    const { asOf, now } = liveFlights;
    const age = asOf === null ? { asOf, ageMs: null } : { asOf: zone.isoOfInstant(asOf), ageMs: Math.abs(now - asOf) };

    return eventOf('heartbeat', JSON.stringify(age));
  }

  #announce(changes: readonly LiveChange[]): void {
    const each = changes.map((change): [LiveChange, Events] => [change, {}]);

    for (const group of this.#groups.values()) {
      const events: Buffer[] = [];
      for (const [change, made] of each) {
        const event = eventFor(group.selection, change, made);
        if (event) events.push(event);
      }
      if (events.length === 0) continue;

      const bytes = events.length === 1 && events[0] ? events[0] : Buffer.concat(events);
      group.snapshot = undefined;
      for (const stream of group.streams) stream.send(bytes, events);
    }
  }
}
