/**
 * Drives the screens, in the poller that leads. One loop stores what they report, one makes them match their views, and
 * one for each transport sends.
 */
import { Loop, shared, together } from '../../../runtime/loop.js';
import type { LeaderDuty, Leadership } from '../../feature.js';
import type { ScreenServices } from '../index.js';
import type { Transport, Via } from '../rules/protocol.js';
import { KnownScreens } from './known-screens.js';
import { Link } from './link.js';
import { Listener } from './listener.js';
import { Matcher } from './matcher.js';

const REST_MS = 1000;

/** It lasts only while this poller leads without a break. The next one starts empty, and sends every screen its view. */
interface Memory {
  screens: KnownScreens;
  listener: Listener;
  matcher: Matcher;
  links: Map<Via, Link>;
}

export class ScreenDriver implements LeaderDuty {
  readonly #listening: Loop;
  readonly #matching: Loop;
  readonly #sending = new Map<Via, Loop>();
  readonly #whileLeading: () => Promise<Memory | undefined> = shared(() => this.#load());
  #memory: Memory | undefined;

  constructor(
    private readonly services: ScreenServices,
    private readonly transports: readonly Transport[],
    private readonly leadership: Leadership,
  ) {
    const { liveFlights, signals, log } = services;
    const listen = async (): Promise<boolean | void> => (await this.#whileLeading())?.listener.runOnce();
    const match = async (): Promise<void> => (await this.#whileLeading())?.matcher.runOnce();

    this.#listening = new Loop('the listening to screens', log, REST_MS, listen);
    this.#matching = new Loop('the matching of screens', log, () => this.#memory?.matcher.restMs() ?? REST_MS, match);

    for (const { via } of transports) {
      const send = async (): Promise<boolean | void> => (await this.#whileLeading())?.links.get(via)?.runOnce();
      this.#sending.set(via, new Loop(`the link to screens over ${via}`, log, REST_MS, send));
    }

    liveFlights.onChange((changes) => this.#memory?.screens.noteChanges(changes));
    signals.listen('screens', () => this.#memory?.matcher.checkSoon());
  }

  get #loops(): Loop[] {
    return [this.#listening, this.#matching, ...this.#sending.values()];
  }

  /** The step of the output `screens`. Afterwards every screen has a command for the flights that Redis shows now. */
  async issueShows(): Promise<void> {
    await (await this.#whileLeading())?.matcher.issueShows();
  }

  restart(): void {
    this.#forget();
    for (const loop of this.#loops) loop.wake();
  }

  async stop(): Promise<void> {
    this.#forget();
    await together(this.#loops).stop();

    // A step that had just begun may have connected again.
    this.#forget();
  }

  #forget(): void {
    for (const link of this.#memory?.links.values() ?? []) link.close();
    this.#memory = undefined;
  }

  async #load(): Promise<Memory | undefined> {
    if (!this.leadership.mayPublish()) this.#forget();
    else this.#memory ??= this.#newMemory();

    if (this.#memory?.screens.isLoaded === false) await this.#memory.screens.refresh();
    return this.#memory;
  }

  #newMemory(): Memory {
    const { services, leadership } = this;
    const screens = new KnownScreens(services);
    const links = new Map<Via, Link>();

    const matcher: Matcher = new Matcher(services, screens, links, {
      isLeaderIn: async (tx) => this.#memory?.matcher === matcher && leadership.isLeaderIn(tx),
      wake: () => this.#matching.wake(),
    });
    const listener = new Listener(services, screens, matcher, () => this.#listening.wake());

    for (const transport of this.transports) {
      const link = new Link(services, transport, screens, {
        hear: (report) => listener.hear(report),
        noteOnline: (deviceNos) => matcher.noteOnline(deviceNos),
        onSent: () => this.#matching.wake(),
        wake: () => this.#sending.get(transport.via)?.wake(),
      });
      links.set(transport.via, link);
    }
    return { screens, listener, matcher, links };
  }
}
