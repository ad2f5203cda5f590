/**
 * The transport for screens that speak HTTP. They are connected to web processes, and the leading poller drives them,
 * so two channels of Redis carry commands one way and reports the other.
 */

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Heartbeat } from '../../../board-client/index.js';
import { shared } from '../../../runtime/loop.js';
import { groupBy } from '../../../sis/group-by.js';
import type { ScreenServices } from '../index.js';
import type { Command, Hear, Outgoing, ReportKind, Subscription, Transport } from '../rules/protocol.js';

export const RELAY_SIGNALS = { toScreens: 'screen-commands', fromScreens: 'screen-reports' };

/** Every web process gets each of these, and picks out its own screens. */
export type ToScreens =
  | { bodyJson: string; commands: (Command & { deviceNo: string })[] }
  | { heartbeat: Heartbeat; deviceNos: readonly string[] };

interface RelayedReport {
  deviceNo: string;
  kind: ReportKind;
  json: string;
}

/** Someone else may publish on our channel, and that must not end the process. */
function hearerOf<Message>({ log }: ScreenServices, hear: (message: Message) => void): (text: string) => void {
  return (text) => {
    try {
      hear(JSON.parse(text) as Message);
    } catch (error) {
      log.warn({ error }, 'a message about screens on a channel of Redis could not be read');
    }
  };
}

/** The poller's end. */
export class RelayTransport implements Transport {
  readonly via = 'http';

  constructor(private readonly services: ScreenServices) {}

  /** A channel cannot be made to wait. What does not fit in the queue is dropped. */
  listen(hear: Hear): Promise<Subscription> {
    const hearAll = (reports: RelayedReport[]): void => {
      for (const { deviceNo, kind, json } of reports) {
        void hear({ deviceNo, kind, payload: Buffer.from(json), isRetained: false, via: this.via });
      }
    };
    return this.services.signals.subscribe(RELAY_SIGNALS.fromScreens, hearerOf(this.services, hearAll));
  }

  async send(commands: readonly Outgoing[]): Promise<Outgoing[]> {
    const sending = [...groupBy(commands, ({ bodyJson }) => bodyJson)].map(([bodyJson, alike]) =>
      this.#publish({ bodyJson, commands: alike.map(({ bodyJson: _, ...command }) => command) }).then(
        () => [],
        () => alike,
      ),
    );
    return (await Promise.all(sending)).flat();
  }

  announce(heartbeat: Heartbeat, deviceNos: readonly string[]): Promise<void> {
    return this.#publish({ heartbeat, deviceNos });
  }

  #publish(message: ToScreens): Promise<void> {
    return this.services.signals.publish(RELAY_SIGNALS.toScreens, JSON.stringify(message));
  }
}

/** A web process's end. */
export class RelayClient {
  readonly #flush = shared(() => this.#publishWaiting());
  #waiting: RelayedReport[] = [];

  constructor(private readonly services: ScreenServices) {}

  listen(hear: (message: ToScreens) => void): Promise<Subscription> {
    return this.services.signals.subscribe(RELAY_SIGNALS.toScreens, hearerOf(this.services, hear));
  }

  /** Reports that come while others are on their way go together. If no poller leads, they are lost. */
  report(deviceNo: string, kind: ReportKind, payload: unknown): Promise<void> {
    this.#waiting.push({ deviceNo, kind, json: JSON.stringify(payload) });
    return this.#flush();
  }

  async #publishWaiting(): Promise<void> {
    await nextTurn();

    const reports = this.#waiting;
    this.#waiting = [];

    await this.services.signals.publish(RELAY_SIGNALS.fromScreens, JSON.stringify(reports));
  }
}
