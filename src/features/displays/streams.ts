/** All of a web process's streams. The changes are fetched once, and each view's events are made once. */
import type { Response } from 'express';
import { HttpError } from '../../http/errors.js';
import { busy, onceOver } from '../../http/limits.js';
import { Loop, type Stoppable } from '../../runtime/loop.js';
import { Batch, EventStream, eventOf } from './event-stream.js';
import type { DisplayServices } from './index.js';
import { listOf, type Selection } from './listings.js';
import type { LiveChange } from './live-flights.js';
import type { Readers } from './readers.js';
import { words } from './texts.js';

/** Below the limit on connections, so that other calls still get in. */
const MAX_STREAMS = 7000;

const HEARTBEAT_MS = 3000;

/** A signal brings changes sooner. This brings those of the clock and of names, and *as of*. */
const REFRESH_MS = 1000;

/** With no stream there is nothing to do, and the first one wakes the loops. */
const UNWATCHED_MS = 60_000;

/** The streams of one selection. */
interface Audience {
  selection: Selection;
  streams: Set<EventStream>;
  /** Not kept alive for its own sake: only while some stream is still sending it. */
  snapshot?: WeakRef<Buffer>;
}

/** A change's events, each made when the first view needs it. */
type Events = Partial<Record<Selection['form'] | 'delete', Buffer>>;

function eventFor(
  { includes, form }: Selection,
  { flid, before, after }: LiveChange,
  made: Events,
): Buffer | undefined {
  const shown = before && includes(before) ? before[form] : undefined;

  if (!after || !includes(after)) return shown && (made.delete ??= eventOf('delete', JSON.stringify({ flid })));
  if (shown?.equals(after[form])) return undefined;

  return (made[form] ??= eventOf('upsert', `{"flight":${after[form].toString()}}`));
}

export class Streams implements Stoppable {
  readonly #audiences = new Map<string, Audience>();
  readonly #loops: Loop[];
  #count = 0;
  #isStopping = false;

  constructor(
    private readonly services: DisplayServices,
    private readonly readers: Readers,
  ) {
    const { liveFlights, signals, log } = services;
    const whileWatched = (what: string, step: () => Promise<void>): Loop =>
      new Loop(
        what,
        log,
        () => (this.#count > 0 ? REFRESH_MS : UNWATCHED_MS),
        async () => this.#count > 0 && step(),
      );

    const following = whileWatched('the following of changes for streams', () => liveFlights.refresh());
    this.#loops = [following, whileWatched("the check of the boards' names", () => liveFlights.refreshNames())];

    liveFlights.onChange((changes) => this.#announce(changes));
    signals.listen('shown', () => following.wake());
  }

  /** The flights must have been refreshed since the request came. */
  open(selection: Selection, response: Response): void {
    if (this.#isStopping) throw new HttpError('BUSY', words('this process is stopping'));
    if (this.#count >= MAX_STREAMS) throw busy(words('streams'));

    const stream = new EventStream(response, this.readers);
    if (response.req.method === 'HEAD') return stream.end();

    const audience = this.#audiences.get(selection.key) ?? { selection, streams: new Set<EventStream>() };
    this.#audiences.set(selection.key, audience);
    audience.streams.add(stream);
    this.#count += 1;
    if (this.#count === 1) for (const loop of this.#loops) loop.wake();

    stream.send(new Batch([this.#snapshotFor(audience)]));
    stream.send(this.#heartbeat());
    const beating = setInterval(() => stream.send(this.#heartbeat()), HEARTBEAT_MS);

    onceOver(response, () => {
      clearInterval(beating);
      this.#count -= 1;
      audience.streams.delete(stream);
      if (audience.streams.size === 0) this.#audiences.delete(selection.key);
    });
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    for (const { streams } of this.#audiences.values()) for (const stream of streams) stream.end();

    await Promise.all(this.#loops.map((loop) => loop.stop()));
  }

  #snapshotFor(audience: Audience): Buffer {
    const snapshot =
      audience.snapshot?.deref() ??
      listOf(this.services.liveFlights.all(), audience.selection, 'event: snapshot\ndata: {"flights":[', ']}\n\n');

    audience.snapshot = new WeakRef(snapshot);
    return snapshot;
  }

  /** The age is given too, since a display's own clock may be wrong. */
  #heartbeat(): Batch {
    const { liveFlights, zone } = this.services;
    const { asOf, now } = liveFlights;
    const age = asOf === null ? { asOf, ageMs: null } : { asOf: zone.isoOfInstant(asOf), ageMs: Math.abs(now - asOf) };

    return new Batch([eventOf('heartbeat', JSON.stringify(age))]);
  }

  #announce(changes: readonly LiveChange[]): void {
    const each = changes.map((change): [LiveChange, Events] => [change, {}]);

    for (const audience of this.#audiences.values()) {
      const events: Buffer[] = [];
      for (const [change, made] of each) {
        const event = eventFor(audience.selection, change, made);
        if (event) events.push(event);
      }
      if (events.length === 0) continue;

      const batch = new Batch(events);
      audience.snapshot = undefined;
      for (const stream of audience.streams) stream.send(batch);
    }
  }
}
