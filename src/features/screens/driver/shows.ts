/** Issues a `show` to each screen whose content has changed, or that may not have it. */

import { Outage } from '../../../stores/failure.js';
import { type Db, pagesOf } from '../../../stores/postgres/connection.js';
import { shared } from '../../../stores/shared-runs.js';
import type { ScreenServices } from '../index.js';
import { type Content } from '../rules/screen.js';
import { issueCommands } from '../stores/commands.js';
import { changeScreens } from '../stores/register.js';
import { words } from '../texts.js';
import { claimSequence } from './sequence.js';
import type { ScreenViews } from './views.js';

/** Whether this process may issue commands from the flights that it has. It is asked under the screens' lock. */
export type Fence = (tx: Db) => Promise<boolean>;

export class Shows {
  /** Afterwards every screen has a command for the flights as Redis showed them at the call. */
  readonly issue: () => Promise<void> = shared(() => this.#issue());

  readonly #wanted = new Set<string>();

  constructor(
    private readonly services: ScreenServices,
    private readonly views: ScreenViews,
    private readonly fence: Fence,
    private readonly onIssued: (deviceNos: string[]) => void,
  ) {}

  /** For screens that are to be sent their content, changed or not. */
  want(deviceNos: Iterable<string>): void {
    for (const deviceNo of deviceNos) this.#wanted.add(deviceNo);
  }

  async #issue(): Promise<void> {
    const { liveFlights } = this.services;
    await Promise.all([liveFlights.refreshNames(), liveFlights.refresh()]);
    this.want(this.views.update());

    for (const page of pagesOf([...this.#wanted])) {
      const contents = new Map<string, Content>();

      for (const deviceNo of page) {
        const content = this.views.contentOf(deviceNo);
        if (content) contents.set(deviceNo, content);
        this.#wanted.delete(deviceNo);
      }
      await this.#store(contents).catch((error: unknown) => {
        this.want(page);
        throw error;
      });
      this.onIssued(page);
    }
  }

  async #store(contents: ReadonlyMap<string, Content>): Promise<void> {
    if (contents.size === 0) return;

    await changeScreens(this.services.postgres, async (tx) => {
      if (!(await this.fence(tx))) throw new Outage('redis', words('these flights may not be the latest'));

      await issueCommands(tx, { type: 'show', sequence: await claimSequence(this.services, tx), contents });
    });
  }
}
