/** Stores what the screens report, whichever transport brought it. */
import type { ScreenServices } from '../index.js';
import type { RawReport, Report, ReportKind } from '../rules/protocol.js';
import { saveAcks } from '../stores/commands.js';
import { changeScreens, saveErrors } from '../stores/register.js';
import { Inbox } from './inbox.js';
import type { KnownScreens } from './known-screens.js';
import type { Matcher } from './matcher.js';

const ofKind = <Kind extends ReportKind>(reports: readonly Report[], kind: Kind): Report<Kind>[] =>
  reports.filter((report) => report.kind === kind) as Report<Kind>[];

const latestOf = (reports: readonly Report[]): Map<string, string> =>
  new Map(reports.map(({ deviceNo, json }) => [deviceNo, json]));

export class Listener {
  readonly #inbox = new Inbox();

  constructor(
    private readonly services: ScreenServices,
    private readonly screens: KnownScreens,
    private readonly matcher: Matcher,
    private readonly wake: () => void,
  ) {}

  hear(report: RawReport): Promise<void> | undefined {
    this.wake();
    return this.#inbox.add(report);
  }

  /** True when more reports are waiting. */
  async runOnce(): Promise<boolean> {
    await this.#inbox.take((reports) => this.#store(reports));
    await Promise.allSettled([this.services.screenStates.count(this.#inbox.takeCounts()), this.screens.mendRedis()]);

    return !this.#inbox.isEmpty;
  }

  async #store(heard: readonly Report[]): Promise<void> {
    const { postgres, screenStates } = this.services;
    const all = heard.filter((report) => !this.screens.isNameInUse(report));
    const { taken, cameOnline } = await this.screens.noteStatuses(ofKind(all, 'status'));
    this.matcher.noteOnline(cameOnline);

    // Of what the broker had retained, only a status can still mean something.
    const known = all.filter(({ deviceNo }) => this.screens.has(deviceNo));
    const reports = known.filter(({ isRetained }) => !isRetained);
    const errors = ofKind(reports, 'error');

    if (errors.length > 0) await changeScreens(postgres, (tx) => saveErrors(tx, errors));
    const strays = await this.#storeAcks(ofKind(reports, 'ack'));

    this.#inbox.count('name_in_use', heard.length - all.length);
    this.#inbox.count('unknown_screen', all.length - known.length);
    for (const report of known) this.#inbox.count(strays.has(report) ? 'unknown_command' : report.kind);

    // If Redis fails, the batch still counts as stored: `mendRedis` restores who is online, and screens report again.
    await Promise.allSettled([
      this.screens.save(known.map(({ deviceNo }) => deviceNo)),
      screenStates.save('status', latestOf(taken)),
      screenStates.save('data', latestOf(ofKind(reports, 'data'))),
    ]);
  }

  /** Returns those that answer no command of their screen. */
  async #storeAcks(acks: readonly Report<'ack'>[]): Promise<Set<Report>> {
    const strays = new Set<Report>(acks);
    if (acks.length === 0) return strays;

    return changeScreens(this.services.postgres, async (tx) => {
      for (const ack of await saveAcks(tx, acks)) {
        strays.delete(ack);
        this.screens.noteAck(ack.deviceNo);
        if (ack.value.status === 'success') this.screens.stopAwaiting(ack.deviceNo);
      }
      return strays;
    });
  }
}
