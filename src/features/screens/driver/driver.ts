/** Drives the screens, in the poller that leads. One loop listens to them, and one makes them match their views. */
import { Loop, shared, together } from '../../../runtime/loop.js';
import type { LeaderDuty, Leadership } from '../../feature.js';
import type { ScreenServices } from '../index.js';
import type { Transport } from '../rules/protocol.js';
import { KnownScreens } from './known-screens.js';
import { Listener } from './listener.js';
import { Matcher } from './matcher.js';

const REST_MS = 1000;

/** It lasts only while this poller leads without a break. The next one starts empty, and sends every screen its view. */
interface Memory {
  screens: KnownScreens;
  listener: Listener;
  matcher: Matcher;
}

export class ScreenDriver implements LeaderDuty {
  readonly #listening: Loop;
  readonly #matching: Loop;
  readonly #whileLeading: () => Promise<Memory | undefined> = shared(() => this.#load());
  #memory: Memory | undefined;

  constructor(
    private readonly services: ScreenServices,
    private readonly transport: Transport,
    private readonly leadership: Leadership,
  ) {
    const { liveFlights, signals, log } = services;
    const listen = async (): Promise<boolean | void> => (await this.#whileLeading())?.listener.runOnce();
    const match = async (): Promise<boolean | void> => (await this.#whileLeading())?.matcher.runOnce();

    this.#listening = new Loop('the listening to screens', log, REST_MS, listen);
    this.#matching = new Loop('the matching of screens', log, () => this.#memory?.matcher.restMs() ?? REST_MS, match);

    liveFlights.onChange((changes) => this.#memory?.screens.views.note(changes));
    signals.listen('screens', () => this.#memory?.matcher.checkSoon());
  }

  /** The step of the output `screens`. Afterwards every screen has a command for the flights that Redis shows now. */
  async issueShows(): Promise<void> {
    await (await this.#whileLeading())?.matcher.issueShows();
  }

  restart(): void {
    this.#forget();
    this.#listening.wake();
    this.#matching.wake();
  }

  async stop(): Promise<void> {
    this.#forget();
    await together([this.#listening, this.#matching]).stop();

    // A step that had just begun may have connected again.
    this.#forget();
  }

  #forget(): void {
    this.#memory?.listener.close();
    this.#memory = undefined;
  }

  async #load(): Promise<Memory | undefined> {
    if (!this.leadership.mayPublish()) this.#forget();
    else this.#memory ??= this.#newMemory();

    if (this.#memory?.screens.isLoaded === false) await this.#memory.screens.refresh();
    return this.#memory;
  }

  #newMemory(): Memory {
    const { services, transport, leadership } = this;
    const screens = new KnownScreens(services);

    const matcher: Matcher = new Matcher(services, transport, screens, {
      isLeaderIn: async (tx) => this.#memory?.matcher === matcher && leadership.isLeaderIn(tx),
      isListening: () => listener.isOpen,
      wake: () => this.#matching.wake(),
    });
    const listener = new Listener(services, transport, screens, matcher, () => this.#listening.wake());

    return { screens, listener, matcher };
  }
}
