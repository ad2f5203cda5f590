/** The streams of flights. The changes are fetched once, and each view's events are made once. */
import type { Response } from 'express';
import type { Heartbeat } from '../../board-client/index.js';
import { type EventStream, eventOf } from '../../http/event-streams.js';
import { onceOver } from '../../http/limits.js';
import { joinJson } from '../../http/routes/flights.js';
import { Loop, type Stoppable } from '../../runtime/loop.js';
import type { DisplayServices } from './index.js';
import type { LiveChange, LiveFlight } from './live-flights.js';
import { chooseRows, type ViewFilter } from './rules/choice.js';

/** A signal brings changes sooner. This brings those of the clock and of names, and *as of*. */
const REFRESH_MS = 1000;

/** With no stream there is nothing to do, and the first one wakes the loop. */
const UNWATCHED_MS = 60_000;

/** Which flights a caller reads, and in which form. Callers with the same `key` share the work. */
export interface Selection {
  key: string;
  view: ViewFilter;
  form: 'rowJson' | 'documentJson';
  hasHighlights: boolean;
}

/** The events of one round of changes, each made when the first view needs it. */
class Events {
  readonly #made = new Map<string | Buffer, Buffer>();

  /** What takes a flight from `shown` to `wanted`, if they differ. */
  between(flid: string, shown: Buffer | undefined, wanted: Buffer | undefined): Buffer | undefined {
    if (wanted ? shown?.equals(wanted) : !shown) return undefined;

    const key = wanted ?? flid;
    const event =
      this.#made.get(key) ??
      (wanted ? eventOf('upsert', `{"flight":${wanted.toString()}}`) : eventOf('delete', JSON.stringify({ flid })));

    this.#made.set(key, event);
    return event;
  }
}

/** What the streams of a view with a limit or with highlights have been sent. */
interface Chosen {
  byFlid: Map<string, LiveFlight>;
  highlights: Buffer[];
}

/** The streams of one selection. */
class StreamGroup {
  readonly streams = new Set<EventStream>();
  #chosen: Chosen | undefined;
  /** Not kept alive for its own sake: only while some stream is still sending it. */
  #snapshot: WeakRef<Buffer> | undefined;

  constructor(
    private readonly selection: Selection,
    private readonly allFlights: () => readonly LiveFlight[],
  ) {
    if (selection.hasHighlights || selection.view.limit < Infinity) this.#chosen = this.#choose();
  }

  opening(): Buffer[] {
    const { view, form } = this.selection;
    const items = (): Buffer[] => chooseRows(this.allFlights(), view).flights.map((flight) => flight[form]);
    const snapshot = this.#snapshot?.deref() ?? joinJson('event: snapshot\ndata: {"flights":[', items(), ']}\n\n');

    this.#snapshot = new WeakRef(snapshot);
    return [snapshot, ...(this.#chosen?.highlights ?? [])];
  }

  announce(changes: readonly LiveChange[], made: Events): void {
    const events = this.#chosen ? this.#chooseAgain(this.#chosen, changes, made) : this.#eventsOfEach(changes, made);
    if (events.length === 0) return;

    const bytes = events.length === 1 && events[0] ? events[0] : Buffer.concat(events);
    this.#snapshot = undefined;
    for (const stream of this.streams) stream.send(bytes, events);
  }

  /** With no limit, no flight's place depends on another's, so the others need not be looked at. */
  #eventsOfEach(changes: readonly LiveChange[], made: Events): Buffer[] {
    const { view, form } = this.selection;
    const itemOf = (flight: LiveFlight | undefined): Buffer | undefined =>
      flight && view.includes(flight) ? flight[form] : undefined;

    const events: Buffer[] = [];
    for (const { flid, before, after } of changes) {
      const event = made.between(flid, itemOf(before), itemOf(after));
      if (event) events.push(event);
    }
    return events;
  }

  #chooseAgain(before: Chosen, changes: readonly LiveChange[], made: Events): Buffer[] {
    const { view, form } = this.selection;
    if (!changes.some((change) => view.isAffectedBy(change, before.byFlid.has(change.flid)))) return [];

    const after = this.#choose();
    const flids = [...new Set([...before.byFlid.keys(), ...after.byFlid.keys()])];
    this.#chosen = after;

    return [
      ...flids.flatMap(
        (flid) => made.between(flid, before.byFlid.get(flid)?.[form], after.byFlid.get(flid)?.[form]) ?? [],
      ),
      ...after.highlights.filter((event) => !before.highlights[0]?.equals(event)),
    ];
  }

  #choose(): Chosen {
    const { flights, highlights } = chooseRows(this.allFlights(), this.selection.view);

    return {
      byFlid: new Map(flights.map((flight) => [flight.flid, flight])),
      highlights: this.selection.hasHighlights ? [eventOf('highlights', JSON.stringify(highlights))] : [],
    };
  }
}

export class Streams implements Stoppable {
  readonly #groups = new Map<string, StreamGroup>();
  readonly #following: Loop;

  constructor(private readonly services: DisplayServices) {
    const { liveFlights, signals, log } = services;
    const restMs = (): number => (this.#groups.size > 0 ? REFRESH_MS : UNWATCHED_MS);
    this.#following = new Loop('the following of changes for streams', log, restMs, () => this.#refresh());

    signals.listen('shown', () => this.#following.wake());
    liveFlights.onChange((changes) => {
      const made = new Events();
      for (const group of this.#groups.values()) group.announce(changes, made);
    });
  }

  /** The flights must have been refreshed since the request came. */
  open(selection: Selection, response: Response): void {
    const { liveFlights, eventStreams } = this.services;
    const heartbeat = (): Heartbeat => liveFlights.heartbeatOf(liveFlights.asOf);

    const group = this.#groups.get(selection.key) ?? new StreamGroup(selection, () => liveFlights.all());
    const stream = eventStreams.open(response, group.opening(), heartbeat);

    if (this.#groups.size === 0) this.#following.wake();
    this.#groups.set(selection.key, group);
    group.streams.add(stream);

    onceOver(response, () => {
      group.streams.delete(stream);
      if (group.streams.size === 0) this.#groups.delete(selection.key);
    });
  }

  stop(): Promise<void> {
    return this.#following.stop();
  }

  async #refresh(): Promise<void> {
    if (this.#groups.size === 0) return;

    // Loading new names can be slow, and a change of a flight must not wait for that.
    void this.services.liveFlights.refreshLookups();
    await this.services.liveFlights.refresh();
  }
}
