/** The screens that are connected to this web process. */
import type { Response } from 'express';
import type { Heartbeat } from '../../../board-client/index.js';
import { type EventStream, eventOf } from '../../../http/event-streams.js';
import { onceOver } from '../../../http/limits.js';
import { Loop, type Stoppable, shared } from '../../../runtime/loop.js';
import type { ScreenServices } from '../index.js';
import { payloadOf, type Subscription } from '../rules/protocol.js';
import type { RelayClient, ToScreens } from '../stores/relay.js';

const CHECK_MS = { connected: 1000, none: 60_000 };

/** The poller has missed two heartbeats. */
const POLLER_SILENT_MS = 7000;

const NO_HEARTBEAT: Heartbeat = { asOf: null, ageMs: null };

export class ScreenConnections implements Stoppable {
  /** By `deviceNo`. Two browsers may have one name. */
  readonly #streams = new Map<string, Set<EventStream>>();
  /** Those that have yet to get a heartbeat with an *as of*, each with its `deviceNo`. They get it as soon as we can. */
  readonly #unconfirmed = new Map<EventStream, string>();
  readonly #listen = shared(() => this.#subscribe());
  readonly #checking: Loop;
  #subscription: Subscription | undefined;

  /** The screens to which the poller sends. Any other may be missing commands, so its flights are not vouched for. */
  #driven = new Set<string>();
  #heartbeat = NO_HEARTBEAT;
  #heardAt = performance.now();

  constructor(
    private readonly services: ScreenServices,
    private readonly relay: RelayClient,
  ) {
    const restMs = (): number => (this.#streams.size > 0 ? CHECK_MS.connected : CHECK_MS.none);
    this.#checking = new Loop('the check of connected screens', services.log, restMs, () => this.#check());
  }

  /** The end of the stream is the screen's will. */
  async open(deviceNo: string, session: string, response: Response): Promise<void> {
    await this.#listen();

    const stream = this.services.eventStreams.open(response, [], () => this.#heartbeatFor(deviceNo));
    if (response.req.method === 'HEAD') return;

    const streams = this.#streams.get(deviceNo) ?? new Set<EventStream>();
    if (this.#streams.size === 0) this.#checking.wake();
    this.#streams.set(deviceNo, streams.add(stream));
    this.#unconfirmed.set(stream, deviceNo);

    onceOver(response, () => {
      streams.delete(stream);
      this.#unconfirmed.delete(stream);
      if (streams.size === 0) this.#streams.delete(deviceNo);

      // Without its will, a screen goes offline by its silence.
      this.relay.report(deviceNo, 'status', { online: false, session }).catch(() => {});
    });
  }

  stop(): Promise<void> {
    return this.#checking.stop();
  }

  /** Commands may have been lost while we did not listen. So the screens connect again, and are sent everything. */
  async #subscribe(): Promise<void> {
    if (this.#subscription?.isOpen()) return;

    for (const streams of this.#streams.values()) for (const stream of streams) stream.end();
    this.#heartbeat = NO_HEARTBEAT;
    this.#subscription = await this.relay.listen((message) => this.#take(message));
  }

  async #check(): Promise<void> {
    const { screenStates, liveFlights } = this.services;
    if (this.#streams.size === 0) return;
    await this.#listen();

    // After a failover we may be on a former primary, which passes no report on to the poller. As a replica it refuses
    // a write. Otherwise no poller speaks on it, and its flights fall behind. Either finding makes us connect again.
    await screenStates.tryWriting();
    if (performance.now() - this.#heardAt > POLLER_SILENT_MS) await liveFlights.refresh();
  }

  #take(message: ToScreens): void {
    if ('heartbeat' in message) {
      this.#driven = new Set(message.deviceNos);
      this.#heartbeat = message.heartbeat;
      this.#heardAt = performance.now();
      for (const [stream, deviceNo] of this.#unconfirmed) this.#confirm(stream, deviceNo);
      return;
    }

    for (const { deviceNo, ...command } of message.commands) {
      this.#driven.add(deviceNo);

      for (const stream of this.#streams.get(deviceNo) ?? []) {
        stream.send(eventOf('command', payloadOf(command, message.bodyJson)));
        if (this.#unconfirmed.has(stream)) this.#confirm(stream, deviceNo);
      }
    }
  }

  #confirm(stream: EventStream, deviceNo: string): void {
    const heartbeat = this.#heartbeatFor(deviceNo);
    if (heartbeat.asOf === null) return;

    stream.send(eventOf('heartbeat', JSON.stringify(heartbeat)));
    this.#unconfirmed.delete(stream);
  }

  #heartbeatFor(deviceNo: string): Heartbeat {
    const { asOf, ageMs } = this.#heartbeat;
    if (ageMs === null || !this.#driven.has(deviceNo)) return NO_HEARTBEAT;

    return { asOf, ageMs: Math.round(ageMs + performance.now() - this.#heardAt) };
  }
}
