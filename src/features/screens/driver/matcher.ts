/** Makes the screens match their views: it issues commands, queues them, and follows up those that get no ack. */
import { PROJECTION } from '../../../outputs/projection.js';
import { FailureLog, shared } from '../../../runtime/loop.js';
import { Outage } from '../../../stores/failure.js';
import { epochOf } from '../../../stores/postgres/change-log.js';
import { type Db, pagesOf } from '../../../stores/postgres/connection.js';
import type { ScreenServices } from '../index.js';
import type { Via } from '../rules/protocol.js';
import { followUp, issueCommands, reopenNotices } from '../stores/commands.js';
import { changeScreens, markStale } from '../stores/register.js';
import { words } from '../texts.js';
import type { KnownScreens } from './known-screens.js';
import type { Link } from './link.js';

/** Operators, screens and flights all wake us. The timer is for acks that do not come, the clock, and lost signals. */
const CHECK_MS = { awaitingAcks: 1000, idle: 3000, unused: 10_000 };

const HEARTBEAT_MS = 3000;

interface Driver {
  isLeaderIn(tx: Db): Promise<boolean>;
  wake(): void;
}

export class Matcher {
  /** It only writes commands to PostgreSQL, so whoever waits for it does not wait for a transport. */
  readonly issueShows: () => Promise<void> = shared(() => this.#issueShows());

  readonly #cameOnline = new Set<string>();
  readonly #checkFailures: FailureLog;
  #checkedAt = -Infinity;
  #heartbeatDueAt = 0;
  /** Every screen has been issued all that had reached the mailbox by then. */
  #asOf: number | null = null;

  constructor(
    private readonly services: ScreenServices,
    private readonly screens: KnownScreens,
    private readonly links: ReadonlyMap<Via, Link>,
    private readonly driver: Driver,
  ) {
    this.#checkFailures = new FailureLog(services.log, 'the check of screens');
  }

  /** How long until the next check. */
  restMs(): number {
    if (this.screens.isUnused) return Math.max(0, this.#checkedAt + CHECK_MS.unused - performance.now());

    const ackMs = this.services.settings.SCREEN_ACK_MS;
    const sentAt = Math.max(...[...this.links.values()].map(({ sentAt }) => sentAt));
    const awaitsAcks = performance.now() < sentAt + ackMs + CHECK_MS.awaitingAcks;
    const everyMs = awaitsAcks ? Math.min(CHECK_MS.awaitingAcks, ackMs) : CHECK_MS.idle;

    return Math.max(0, Math.min(this.#checkedAt + everyMs, this.#heartbeatDueAt) - performance.now());
  }

  checkSoon(): void {
    this.#checkedAt = -Infinity;
    this.driver.wake();
  }

  noteOnline(deviceNos: readonly string[]): void {
    for (const deviceNo of deviceNos) this.#cameOnline.add(deviceNo);
    if (deviceNos.length > 0) this.checkSoon();
  }

  async runOnce(): Promise<void> {
    if (this.restMs() > 0) return;

    const isHeartbeatDue = !this.screens.isUnused && performance.now() >= this.#heartbeatDueAt;
    if (isHeartbeatDue) this.#heartbeatDueAt = performance.now() + HEARTBEAT_MS;

    // After a failed check the heartbeat goes out all the same, and tells the screens that their flights are ageing.
    await this.#check().catch((error: unknown) => this.#checkFailures.failed(error));
    if (!isHeartbeatDue) return;

    const asOf = this.#asOf;
    for (const link of this.links.values()) link.queueHeartbeat(() => this.services.liveFlights.heartbeatOf(asOf));
  }

  async #check(): Promise<void> {
    const { postgres, settings } = this.services;
    this.#checkedAt = performance.now();

    const returned = await this.#resendToReturned();
    const { due, dueNotices, overdue, stale } = await this.screens.refresh();

    // A screen that came online before or during this check is about to get a new show, so its old one is not sent.
    // Its notice is, because the new show may have to wait for Redis.
    const hasNotReturned = (deviceNo: string): boolean => !returned.has(deviceNo) && !this.#cameOnline.has(deviceNo);
    this.#queue([...due.filter(hasNotReturned), ...dueNotices]);

    // A link sends at once, so these are queued only after the follow-up has made them due again.
    if (overdue.length > 0) {
      const stayedOnline = overdue.filter((deviceNo) => this.screens.isOnline(deviceNo) && hasNotReturned(deviceNo));

      await changeScreens(postgres, (tx) => followUp(tx, overdue, stayedOnline, settings));
      this.#queue(overdue.filter(hasNotReturned));
    }
    await this.#markUnconfirmedStale();
    this.screens.showAgain(stale.filter((deviceNo) => this.#isHeard(deviceNo)));

    await this.issueShows();
    this.#checkFailures.succeeded();
  }

  /** A screen that comes online may have restarted, and lost its flights and its notice. */
  async #resendToReturned(): Promise<Set<string>> {
    const deviceNos = [...this.#cameOnline];
    if (deviceNos.length === 0) return new Set();

    await changeScreens(this.services.postgres, (tx) => reopenNotices(tx, deviceNos));
    this.screens.showAgain(deviceNos);

    for (const deviceNo of deviceNos) {
      this.#cameOnline.delete(deviceNo);
      this.screens.stopAwaiting(deviceNo);
    }
    return new Set(deviceNos);
  }

  /** On a busy view each show is superseded before it can fail, so a screen that never confirms one is found this way. */
  async #markUnconfirmedStale(): Promise<void> {
    const { postgres, settings } = this.services;
    const lateScreens = (): string[] =>
      this.screens.awaitedFor(settings.SCREEN_ACK_MS * (settings.SCREEN_ATTEMPTS + 1));
    const late = lateScreens();
    if (late.length === 0) return;

    // This is asked again under the lock, since an ack may be stored while we wait for it.
    await changeScreens(postgres, (tx) =>
      markStale(
        tx,
        lateScreens().filter((deviceNo) => this.#isHeard(deviceNo)),
      ),
    );
    for (const deviceNo of late) this.screens.stopAwaiting(deviceNo);
  }

  async #issueShows(): Promise<void> {
    const { postgres, liveFlights, screenStates } = this.services;
    if (this.screens.isUnused) return;

    await Promise.all([liveFlights.refreshLookups(), liveFlights.refresh()]);
    const { epoch, asOf } = liveFlights;

    for (const page of pagesOf(this.screens.missingShows())) {
      const contents = new Map(page.map(({ screen, show }) => [screen.deviceNo, show.content]));

      await changeScreens(postgres, async (tx) => {
        // Neither a former leader nor a former Redis primary may put older flights under a higher sequence.
        const areLatest = (await this.driver.isLeaderIn(tx)) && (await epochOf(tx, PROJECTION)) === epoch;
        if (!areLatest) throw new Outage('redis', words('these flights may not be the latest'));

        await issueCommands(tx, screenStates, 'show', contents);
      });

      for (const { screen, show } of page) screen.issued = show.visible;
      this.#queue(contents.keys());
    }
    this.#asOf = asOf;
  }

  /** Whether its ack would reach us. */
  #isHeard(deviceNo: string): boolean {
    return this.screens.isOnline(deviceNo) && this.#linkOf(deviceNo)?.isOpen === true;
  }

  #linkOf(deviceNo: string): Link | undefined {
    return this.links.get(this.screens.viaOf(deviceNo));
  }

  #queue(deviceNos: Iterable<string>): void {
    for (const deviceNo of deviceNos) if (this.screens.isReachable(deviceNo)) this.#linkOf(deviceNo)?.queue(deviceNo);
  }
}
