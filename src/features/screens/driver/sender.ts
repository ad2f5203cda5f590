/** Publishes the commands that are due, to the screens that are online. */

import type { ScreenServices } from '../index.js';
import { payloadOf } from '../rules/screen.js';
import type { Broker } from '../stores/broker.js';
import { putBack, screensWithDueCommands, takeDueCommands } from '../stores/commands.js';
import { changeScreens, markStale } from '../stores/register.js';
import type { Roster } from './roster.js';

/** So that a mass reconnection does not keep the lock, or the process, to itself. */
const BATCH_SIZE = 500;

export class Sender {
  readonly #waiting = new Set<string>();

  /** Since when each screen has been sent commands and confirmed none. */
  readonly #unansweredSince = new Map<string, number>();

  constructor(
    private readonly services: ScreenServices,
    private readonly broker: Broker,
    private readonly roster: Roster,
  ) {}

  add(deviceNos: Iterable<string>): void {
    for (const deviceNo of deviceNos) if (this.roster.isReachable(deviceNo)) this.#waiting.add(deviceNo);
  }

  /** Finds notices, resends, and whatever an earlier run failed to send. */
  async addDue(): Promise<void> {
    this.add(await screensWithDueCommands(this.services.postgres.db));
  }

  /** For screens that have confirmed one, or have had no chance to. */
  excuse(deviceNos: Iterable<string>): void {
    for (const deviceNo of deviceNos) this.#unansweredSince.delete(deviceNo);
  }

  /** On a busy view each show is superseded before it can fail, so a screen that never confirms one is found this way. */
  async markSilent(): Promise<void> {
    const { postgres, settings } = this.services;
    const limit = performance.now() - settings.SCREEN_ACK_MS * (settings.SCREEN_ATTEMPTS + 1);
    const silent = [...this.#unansweredSince].filter(([, since]) => since < limit).map(([deviceNo]) => deviceNo);
    const online = silent.filter((deviceNo) => this.roster.isOnline(deviceNo));
    if (online.length === 0) return this.excuse(silent);

    // An ack may be stored while this waits for its turn.
    await changeScreens(postgres, (tx) =>
      markStale(
        tx,
        online.filter((deviceNo) => this.#unansweredSince.has(deviceNo)),
      ),
    );
    this.excuse(silent);
  }

  /** True when more are waiting. */
  async runOnce(): Promise<boolean> {
    const { postgres, brokerFailures } = this.services;
    const deviceNos = [...this.#waiting].slice(0, BATCH_SIZE);
    if (deviceNos.length === 0) return false;

    for (const deviceNo of deviceNos) this.#waiting.delete(deviceNo);
    const commands = await changeScreens(postgres, (tx) => takeDueCommands(tx, deviceNos));

    for (const { deviceNo } of commands) {
      if (!this.#unansweredSince.has(deviceNo)) this.#unansweredSince.set(deviceNo, performance.now());
    }
    const unsent = await this.broker.send(
      commands.map((each) => ({ ...each, payload: payloadOf(each, each.bodyJson) })),
    );

    // What the broker did not take is no fault of the screen's. The note lapses by itself.
    if (unsent.size > 0) {
      brokerFailures.note('commands', [...unsent.values()][0]);
      this.excuse([...unsent.keys()].map(({ deviceNo }) => deviceNo));
      await changeScreens(postgres, (tx) =>
        putBack(
          tx,
          [...unsent.keys()].map(({ commandId }) => commandId),
        ),
      );
    }
    return this.#waiting.size > 0;
  }
}
