/** Sets the number of worker dynos from the backlog. It runs in the leading poller. */

import { nextWorkerCount, type WorkerCount } from '../rules/scaling.js';
import { backlogOf } from '../rules/status.js';
import type { Services } from '../runtime/services.js';
import type { FormationReply, Heroku } from '../stores/heroku.js';
import { readPipeline } from './status.js';

const LONGEST_PAUSE_MS = 60_000;
const REREAD_MS = 5 * 60_000;

/** With fewer calls than this left, we leave the rest to people and deployments. */
const SPARE_CALLS = 100;

export class Scaler {
  /** Unknown at first, after a failed call, and after another poller has led. */
  #formation: WorkerCount | undefined;
  #readAt = 0;
  #failures = 0;
  #quietUntil = 0;

  constructor(
    private readonly services: Pick<Services, 'settings' | 'log' | 'mailbox' | 'postgres'>,
    private readonly heroku: Heroku,
  ) {}

  forget(): void {
    this.#formation = undefined;
  }

  async runOnce(): Promise<void> {
    const { settings, log } = this.services;
    if (performance.now() < this.#quietUntil) return;

    const formation = await this.#current();
    const backlog = await readPipeline(this.services, []).then(
      ({ status }) => backlogOf(status),
      () => undefined,
    );
    const next = nextWorkerCount(formation, backlog, performance.now(), settings);

    if (next.workers !== formation.workers) {
      await this.#call(this.heroku.scale(next.workers));
      log.info({ backlog, from: formation.workers, to: next.workers }, 'scaled the workers');
    }
    this.#formation = next;
    this.#failures = 0;
  }

  /** Someone may have scaled by hand, so what we know is read again now and then. */
  async #current(): Promise<WorkerCount> {
    if (this.#formation && performance.now() < this.#readAt + REREAD_MS) return this.#formation;

    const workers = await this.#call(this.heroku.read());
    this.#readAt = performance.now();
    return { workers, spareSince: this.#formation?.spareSince ?? null };
  }

  async #call(call: Promise<FormationReply>): Promise<number> {
    try {
      const { workers, callsLeft } = await call;
      if (callsLeft < SPARE_CALLS) this.#quietUntil = performance.now() + LONGEST_PAUSE_MS;
      return workers;
    } catch (error) {
      this.forget();
      this.#quietUntil = performance.now() + Math.min(LONGEST_PAUSE_MS, 1000 * 2 ** this.#failures++);
      throw error;
    }
  }
}
