/** Keeps one transport connected, and sends on it. Each has a loop of its own, so a slow one holds up no other. */
import type { Heartbeat } from '../../../board-client/index.js';
import { pagesOf } from '../../../stores/postgres/connection.js';
import type { ScreenServices } from '../index.js';
import type { Hear, Subscription, Transport } from '../rules/protocol.js';
import { putBack, takeDueCommands } from '../stores/commands.js';
import { changeScreens } from '../stores/register.js';
import type { KnownScreens } from './known-screens.js';

/** So that a mass reconnection does not keep the lock, or the process, to itself. */
const SCREENS_PER_SEND = 500;

interface Driver {
  hear: Hear;
  /** These screens may have restarted while we could not hear them. */
  noteOnline(deviceNos: readonly string[]): void;
  /** From now on, acks are awaited. */
  onSent(): void;
  wake(): void;
}

export class Link {
  /** When it last sent a command. */
  sentAt = -Infinity;

  readonly #toSend = new Set<string>();
  #heartbeat: (() => Heartbeat) | undefined;
  #subscription: Subscription | undefined;
  #isClosed = false;

  constructor(
    private readonly services: ScreenServices,
    private readonly transport: Transport,
    private readonly screens: KnownScreens,
    private readonly driver: Driver,
  ) {}

  get isOpen(): boolean {
    return this.#subscription?.isOpen() === true;
  }

  close(): void {
    this.#isClosed = true;
    this.#subscription?.close();
  }

  queue(deviceNo: string): void {
    this.#toSend.add(deviceNo);
    this.driver.wake();
  }

  /** It goes out behind the commands that are queued, so that it does not vouch for flights that have not been sent. */
  queueHeartbeat(heartbeat: () => Heartbeat): void {
    this.#heartbeat = heartbeat;
    this.driver.wake();
  }

  /** True when more commands are waiting. While we cannot hear acks, commands wait and use no attempts. */
  async runOnce(): Promise<boolean> {
    if (!this.isOpen && !this.#isClosed) await this.#connect();
    if (!this.isOpen) return false;

    const heartbeat = this.#heartbeat;
    let isAllSent = true;
    this.#heartbeat = undefined;

    for (const page of pagesOf([...this.#toSend], SCREENS_PER_SEND)) {
      if (this.isOpen && !(await this.#send(page))) isAllSent = false;
    }
    if (heartbeat && isAllSent && this.isOpen)
      await this.transport.announce(heartbeat(), this.screens.reachableVia(this.transport.via));

    return this.#toSend.size > 0;
  }

  async #connect(): Promise<void> {
    const { transport, screens, driver } = this;
    screens.noteGap(transport.via);
    this.#subscription = await transport.listen(driver.hear);

    if (this.#isClosed) this.close();
    else driver.noteOnline(screens.reachableVia(transport.via));
  }

  /** False unless all went out. Those that did not are still due or get no ack, so a later check finds them. */
  async #send(deviceNos: readonly string[]): Promise<boolean> {
    const { postgres } = this.services;
    for (const deviceNo of deviceNos) this.#toSend.delete(deviceNo);

    const commands = await changeScreens(postgres, (tx) => takeDueCommands(tx, deviceNos));
    this.sentAt = performance.now();
    this.driver.onSent();

    for (const { deviceNo } of commands) this.screens.awaitConfirmation(deviceNo);

    // What the transport did not take is no fault of the screen's.
    const unsent = await this.transport.send(commands);
    for (const { deviceNo } of unsent) this.screens.stopAwaiting(deviceNo);
    if (unsent.length > 0) await changeScreens(postgres, (tx) => putBack(tx, unsent));

    return unsent.length === 0;
  }
}
