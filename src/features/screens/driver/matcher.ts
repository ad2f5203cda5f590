/** Makes the screens match their views: it issues commands, sends them, and follows up those that get no ack. */
import { PROJECTION } from '../../../outputs/projection.js';
import { FailureLog, shared } from '../../../runtime/loop.js';
import { Outage } from '../../../stores/failure.js';
import { epochOf } from '../../../stores/postgres/change-log.js';
import { type Db, pagesOf } from '../../../stores/postgres/connection.js';
import type { ScreenServices } from '../index.js';
import type { Transport } from '../rules/protocol.js';
import { followUp, issueCommands, putBack, reopenNotices, takeDueCommands } from '../stores/commands.js';
import { changeScreens, markStale } from '../stores/register.js';
import { words } from '../texts.js';
import type { KnownScreens } from './known-screens.js';

/** Operators, screens and flights all wake us. The timer is for acks that do not come, the clock, and lost signals. */
const CHECK_MS = { awaitingAcks: 1000, idle: 3000 };

/** So that a mass reconnection does not keep the lock, or the process, to itself. */
const SCREENS_PER_SEND = 500;

interface Driver {
  isLeaderIn(tx: Db): Promise<boolean>;
  isListening(): boolean;
  wake(): void;
}

export class Matcher {
  /** It only writes commands to PostgreSQL, so whoever waits for it does not wait for the broker. */
  readonly issueShows: () => Promise<void> = shared(() => this.#issueShows());

  readonly #cameOnline = new Set<string>();
  readonly #toSend = new Set<string>();
  /** Since when each screen has been sent commands and confirmed none. */
  readonly #unconfirmedSince = new Map<string, number>();
  readonly #checkFailures: FailureLog;
  #checkedAt = -Infinity;
  #sentAt = -Infinity;

  constructor(
    private readonly services: ScreenServices,
    private readonly transport: Transport,
    private readonly screens: KnownScreens,
    private readonly driver: Driver,
  ) {
    this.#checkFailures = new FailureLog(services.log, 'the check of screens');
  }

  /** How long until the next check. */
  restMs(): number {
    const ackMs = this.services.settings.SCREEN_ACK_MS;
    const awaitsAcks = performance.now() < this.#sentAt + ackMs + CHECK_MS.awaitingAcks;
    const everyMs = awaitsAcks ? Math.min(CHECK_MS.awaitingAcks, ackMs) : CHECK_MS.idle;

    return Math.max(0, this.#checkedAt + everyMs - performance.now());
  }

  checkSoon(): void {
    this.#checkedAt = -Infinity;
    this.driver.wake();
  }

  noteOnline(deviceNos: readonly string[]): void {
    for (const deviceNo of deviceNos) this.#cameOnline.add(deviceNo);
    if (deviceNos.length > 0) this.checkSoon();
  }

  noteConfirmed(deviceNo: string): void {
    this.#unconfirmedSince.delete(deviceNo);
  }

  /** True when more commands are waiting. */
  async runOnce(): Promise<boolean> {
    // A check that fails must not stop the sending. A notice goes out even while Redis has no flights.
    if (this.restMs() === 0) await this.#check().catch((error: unknown) => this.#checkFailures.failed(error));

    // While we cannot hear acks, commands wait and use no attempts.
    if (!this.driver.isListening()) return false;

    await this.#send();
    return this.#toSend.size > 0;
  }

  async #check(): Promise<void> {
    const { postgres, settings } = this.services;
    const isOnline = (deviceNo: string): boolean => this.screens.isOnline(deviceNo);
    this.#checkedAt = performance.now();

    await this.#resendToReturned();
    const { due, overdue, stale } = await this.screens.refresh();
    this.#queue([...due, ...overdue]);

    if (overdue.length > 0) {
      await changeScreens(postgres, (tx) => followUp(tx, overdue, overdue.filter(isOnline), settings));
    }
    if (this.driver.isListening()) {
      await this.#markUnconfirmedStale();
      this.screens.showAgain(stale.filter(isOnline));
    }
    await this.issueShows();
    this.#checkFailures.succeeded();
  }

  /** A screen that comes online may have restarted, and lost its flights and its notice. */
  async #resendToReturned(): Promise<void> {
    const deviceNos = [...this.#cameOnline];
    if (deviceNos.length === 0) return;

    await changeScreens(this.services.postgres, (tx) => reopenNotices(tx, deviceNos));
    this.screens.showAgain(deviceNos);

    for (const deviceNo of deviceNos) {
      this.#cameOnline.delete(deviceNo);
      this.#unconfirmedSince.delete(deviceNo);
    }
  }

  /** On a busy view each show is superseded before it can fail, so a screen that never confirms one is found this way. */
  async #markUnconfirmedStale(): Promise<void> {
    const { postgres, settings } = this.services;
    const limit = performance.now() - settings.SCREEN_ACK_MS * (settings.SCREEN_ATTEMPTS + 1);
    const late = [...this.#unconfirmedSince].filter(([, since]) => since < limit).map(([deviceNo]) => deviceNo);
    if (late.length === 0) return;

    // This is asked under the lock, since an ack may be stored while we wait for it.
    const isStale = (deviceNo: string): boolean =>
      this.#unconfirmedSince.has(deviceNo) && this.screens.isOnline(deviceNo);

    await changeScreens(postgres, (tx) => markStale(tx, late.filter(isStale)));
    for (const deviceNo of late) this.#unconfirmedSince.delete(deviceNo);
  }

  async #issueShows(): Promise<void> {
    const { postgres, liveFlights, screenStates } = this.services;
    await Promise.all([liveFlights.refreshNames(), liveFlights.refresh()]);
    const { epoch } = liveFlights;

    for (const page of pagesOf(this.screens.missingShows())) {
      const contents = new Map(page.map(({ screen, content }) => [screen.deviceNo, content]));

      await changeScreens(postgres, async (tx) => {
        // Neither a former leader nor a former Redis primary may put older flights under a higher sequence.
        const areLatest = (await this.driver.isLeaderIn(tx)) && (await epochOf(tx, PROJECTION)) === epoch;
        if (!areLatest) throw new Outage('redis', words('these flights may not be the latest'));

        await issueCommands(tx, screenStates, 'show', contents);
      });

      for (const { screen, content } of page) screen.issued = content;
      this.#queue(contents.keys());
      this.driver.wake();
    }
  }

  #queue(deviceNos: Iterable<string>): void {
    for (const deviceNo of deviceNos) if (this.screens.isReachable(deviceNo)) this.#toSend.add(deviceNo);
  }

  /** If it fails, the commands are still due or get no ack, so a later check finds them. */
  async #send(): Promise<void> {
    const { postgres } = this.services;
    const deviceNos = [...this.#toSend].slice(0, SCREENS_PER_SEND);
    if (deviceNos.length === 0) return;

    for (const deviceNo of deviceNos) this.#toSend.delete(deviceNo);
    const commands = await changeScreens(postgres, (tx) => takeDueCommands(tx, deviceNos));
    this.#sentAt = performance.now();

    for (const { deviceNo } of commands) {
      if (!this.#unconfirmedSince.has(deviceNo)) this.#unconfirmedSince.set(deviceNo, this.#sentAt);
    }

    // What the broker did not take is no fault of the screen's.
    const unsent = await this.transport.send(commands);
    for (const { deviceNo } of unsent) this.#unconfirmedSince.delete(deviceNo);
    if (unsent.length > 0) await changeScreens(postgres, (tx) => putBack(tx, unsent));
  }
}
