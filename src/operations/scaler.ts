/** Sets the number of worker dynos from the backlog. It runs in the leading poller. */

import { z } from 'zod';
import { nextWorkerCount, type WorkerCount } from '../rules/scaling.js';
import { backlogOf } from '../rules/status.js';
import type { Services } from '../runtime/services.js';
import { readPipeline } from './status.js';

const LONGEST_PAUSE_MS = 60_000;
const REREAD_MS = 5 * 60_000;

/** With fewer calls than this left, we leave the rest to people and deployments. */
const SPARE_CALLS = 100;

const HEROKU_TIMEOUT_MS = 8000;

const formationSchema = z.object({ quantity: z.int() });

/** The `worker` formation of a Heroku app. */
export class Heroku {
  readonly #url: string;

  constructor(
    apiUrl: string,
    app: string,
    private readonly token: string,
  ) {
    this.#url = `${apiUrl.replace(/\/$/, '')}/apps/${encodeURIComponent(app)}/formation/worker`;
  }

  /** `callsLeft` is the account's allowance. It regains some 75 calls a minute. */
  async call(request: RequestInit): Promise<{ workers: number; callsLeft: number }> {
    const headers = {
      accept: 'application/vnd.heroku+json; version=3',
      authorization: `Bearer ${this.token}`,
      'content-type': 'application/json',
    };
    const response = await fetch(this.#url, {
      ...request,
      headers,
      redirect: 'error',
      signal: AbortSignal.timeout(HEROKU_TIMEOUT_MS),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`Heroku answered ${response.status}`);

    return {
      workers: formationSchema.parse(JSON.parse(text)).quantity,
      callsLeft: Number(response.headers.get('ratelimit-remaining') ?? Infinity),
    };
  }
}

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
      await this.#call({ method: 'PATCH', body: JSON.stringify({ quantity: next.workers }) });
      log.info({ backlog, from: formation.workers, to: next.workers }, 'scaled the workers');
    }
    this.#formation = next;
    this.#failures = 0;
  }

  /** Someone may have scaled by hand, so what we know is read again now and then. */
  async #current(): Promise<WorkerCount> {
    if (this.#formation && performance.now() < this.#readAt + REREAD_MS) return this.#formation;

    const workers = await this.#call({ method: 'GET' });
    this.#readAt = performance.now();
    return { workers, spareSince: this.#formation?.spareSince ?? null };
  }

  async #call(request: RequestInit): Promise<number> {
    try {
      const { workers, callsLeft } = await this.heroku.call(request);
      if (callsLeft < SPARE_CALLS) this.#quietUntil = performance.now() + LONGEST_PAUSE_MS;
      return workers;
    } catch (error) {
      this.forget();
      this.#quietUntil = performance.now() + Math.min(LONGEST_PAUSE_MS, 1000 * 2 ** this.#failures++);
      throw error;
    }
  }
}
