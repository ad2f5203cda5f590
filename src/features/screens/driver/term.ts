/** All that one poller knows of the screens while it leads. The next starts afresh, and sends every screen its view. */

import type { Db } from '../../../stores/postgres/connection.js';
import type { ScreenServices } from '../index.js';
import type { Report, ReportKind } from '../rules/reports.js';
import type { Broker, Listener } from '../stores/broker.js';
import { reopenNotices, saveAcks, screensToRetry } from '../stores/commands.js';
import { changeScreens, saveErrors } from '../stores/register.js';
import { Inbox } from './inbox.js';
import { Roster } from './roster.js';
import { Sender } from './sender.js';
import { type Fence, Shows } from './shows.js';
import { ScreenViews } from './views.js';

/** A stale screen is tried with a new show this often, in units of `SCREEN_ACK_MS`. */
const RETRY_AFTER_ACKS = 12;

/** The steps that one of a term's steps can give work to. */
export type Step = 'store' | 'issue' | 'send';

const ofKind = <Kind extends ReportKind>(reports: readonly Report[], kind: Kind): Report<Kind>[] =>
  reports.filter((report) => report.kind === kind) as Report<Kind>[];

const latestOf = (reports: readonly Report[]): Map<string, string> =>
  new Map(reports.map(({ deviceNo, json }) => [deviceNo, json]));

export class Term {
  readonly views: ScreenViews;
  readonly shows: Shows;

  readonly #roster: Roster;
  readonly #sender: Sender;
  readonly #inbox = new Inbox();
  #listener: Listener | undefined;
  #isOver = false;

  constructor(
    private readonly services: ScreenServices,
    private readonly broker: Broker,
    fence: Fence,
    private readonly wake: (step: Step) => void,
  ) {
    this.#roster = new Roster(services);
    this.#sender = new Sender(services, broker, this.#roster);
    this.views = new ScreenViews(services.liveFlights, services.zone.name);
    const whileInTerm: Fence = async (tx) => !this.#isOver && fence(tx);

    this.shows = new Shows(services, this.views, whileInTerm, (deviceNos) => {
      this.#sender.add(deviceNos);
      wake('send');
    });
  }

  end(): void {
    this.#isOver = true;
    this.#listener?.close();
  }

  /** Takes up what operators and the repeatable job have done. */
  async readChanges(): Promise<void> {
    const assigned = await this.#roster.refresh();

    if (assigned) {
      this.views.setScreens(this.#roster.screens.values());
      this.shows.want(assigned);
      this.wake('issue');
    }
    await this.#sender.addDue();
    this.wake('send');
  }

  /** A screen may have restarted while we could not hear it, so each new connection sends all that are online their views. */
  async keepListening(): Promise<void> {
    const { brokerFailures } = this.services;
    if (this.#listener?.isOpen) return;

    try {
      this.#listener = await this.broker.listen((report) => {
        this.wake('store');
        return this.#inbox.add(report);
      });
    } catch (error) {
      brokerFailures.note('reports', error);
      throw error;
    }
    brokerFailures.clear('reports');

    if (this.#isOver) this.end();
    else await this.#welcome(this.#roster.noteGap());
  }

  /** While we cannot hear acks, commands wait and use no attempts. True when more are waiting. */
  async send(): Promise<boolean> {
    return this.#listener?.isOpen === true && this.#sender.runOnce();
  }

  /** True when more reports are waiting. */
  async storeReports(): Promise<boolean> {
    await this.#inbox.take((reports) => this.#store(reports));
    await this.services.screenStates.save({}, this.#inbox.takeCounts());

    return !this.#inbox.isEmpty;
  }

  async lookAfterStale(): Promise<void> {
    const { postgres, settings } = this.services;
    await this.#roster.mendRedis();
    if (!this.#listener?.isOpen) return;

    await this.#sender.markSilent();
    const stale = await screensToRetry(postgres.db, RETRY_AFTER_ACKS * settings.SCREEN_ACK_MS);
    this.shows.want(stale.filter((deviceNo) => this.#roster.isOnline(deviceNo)));
  }

  async #welcome(deviceNos: readonly string[]): Promise<void> {
    if (deviceNos.length === 0) return;

    this.#sender.excuse(deviceNos);
    await changeScreens(this.services.postgres, (tx) => reopenNotices(tx, deviceNos)).finally(() => {
      this.shows.want(deviceNos);
      this.wake('issue');
    });
  }

  async #store(all: readonly Report[]): Promise<void> {
    const { postgres, screenStates } = this.services;
    const { taken, cameOnline } = await this.#roster.noteStatuses(ofKind(all, 'status'));
    await this.#welcome(cameOnline);

    // Of what the broker had retained, only a status can still mean something.
    const known = all.filter(({ deviceNo }) => this.#roster.has(deviceNo));
    const reports = known.filter(({ isRetained }) => !isRetained);
    const [acks, errors] = [ofKind(reports, 'ack'), ofKind(reports, 'error')];

    if (errors.length > 0) await changeScreens(postgres, (tx) => saveErrors(tx, errors));
    const strays = acks.length > 0 ? await changeScreens(postgres, (tx) => this.#storeAcks(tx, acks)) : new Set();

    this.#inbox.count('unknown_screen', all.length - known.length);
    for (const report of known) this.#inbox.count(strays.has(report) ? 'unknown_command' : report.kind);

    // A batch is not stored twice for the sake of Redis. Presence is mended later, and the rest comes again.
    const latest = { status: latestOf(taken), data: latestOf(ofKind(reports, 'data')) };
    await Promise.allSettled([this.#roster.save(), screenStates.save(latest)]);
  }

  /** Returns those that answer no command of their screen. */
  async #storeAcks(tx: Db, acks: readonly Report<'ack'>[]): Promise<Set<Report>> {
    const answered = await saveAcks(tx, acks);
    const strays = new Set(
      acks.filter(({ deviceNo, value }) => answered.get(value.commandId.toLowerCase()) !== deviceNo),
    );

    for (const { deviceNo, value } of acks.filter((ack) => !strays.has(ack))) {
      this.#roster.noteAck(deviceNo);
      if (value.status === 'success') this.#sender.excuse([deviceNo]);
    }
    return strays;
  }
}
