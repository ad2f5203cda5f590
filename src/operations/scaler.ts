/** Sets the number of worker dynos from the backlog. It runs in the leading poller. */

import { z } from 'zod';
import { AlertChanges } from '../rules/effects.js';
import { nextWorkerCount, type WorkerCount } from '../rules/scaling.js';
import { backlogOf } from '../rules/status.js';
import type { Services } from '../runtime/services.js';
import { wordsOf } from '../stores/failure.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import { excerpt, WordedError, words } from '../texts/words.js';
import { readPipeline } from './status.js';

/** An alert clears only after a call has worked, so this is less than the 30 s that alerts may take to clear. */
const LONGEST_BACKOFF_MS = 20_000;

const REREAD_MS = 5 * 60_000;

/** With fewer calls than this left, we leave the rest to people and deployments. */
const SPARE_CALLS = 100;
const PAUSE_TO_SPARE_CALLS_MS = 60_000;

const HEROKU_TIMEOUT_MS = 8000;

const formationSchema = z.object({ quantity: z.int() });
const refusalSchema = z.object({ message: z.string() });

class HerokuRefusal extends WordedError {
  /** Trying again will not help, as with a wrong token or a kind of dyno that does not scale. */
  readonly isLasting: boolean;

  constructor(status: number, body: unknown) {
    super(words('Heroku answered {0}: {1}', status, excerpt(refusalSchema.safeParse(body).data?.message ?? '', 300)));

    this.isLasting = status < 500 && status !== 429;
  }
}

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
    const body: unknown = await response.json().catch(() => undefined);
    if (!response.ok) throw new HerokuRefusal(response.status, body);

    return {
      workers: formationSchema.parse(body).quantity,
      callsLeft: Number(response.headers.get('ratelimit-remaining') ?? Infinity),
    };
  }
}

export class Scaler {
  /** Unknown at first, and after another poller has led. */
  #formation: WorkerCount | undefined;
  #readAt = 0;
  #failures = 0;
  #failingSince = 0;
  #quietUntil = 0;

  constructor(
    private readonly services: Pick<Services, 'settings' | 'log' | 'mailbox' | 'postgres'>,
    private readonly heroku: Heroku,
  ) {}

  forget(): void {
    this.#formation = undefined;
  }

  async runOnce(): Promise<void> {
    if (performance.now() < this.#quietUntil) return;

    const { db } = this.services.postgres;
    const mayHaveAlert = this.#formation === undefined || this.#failures > 0;

    try {
      await this.#scale();
    } catch (error) {
      if (this.#noteFailure(error))
        await saveAlertChanges(db, new AlertChanges().raise('SCALING_FAILS', '', wordsOf(error)));
      throw error;
    }
    if (mayHaveAlert) await saveAlertChanges(db, new AlertChanges().clearAll('SCALING_FAILS'));
  }

  /** Backs off. True if the failure calls for an alert. */
  #noteFailure(error: unknown): boolean {
    const now = performance.now();
    if (this.#failures === 0) this.#failingSince = now;

    // A call that failed may have taken effect. The time since which workers are spare stays, so the next try is the same.
    this.#readAt = -Infinity;
    this.#quietUntil = now + Math.min(LONGEST_BACKOFF_MS, 1000 * 2 ** this.#failures);
    this.#failures += 1;

    const isLasting = error instanceof HerokuRefusal && error.isLasting;
    return isLasting || now - this.#failingSince >= this.services.settings.ALERT_AFTER_MS;
  }

  async #scale(): Promise<void> {
    const { settings, log } = this.services;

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
    const { workers, callsLeft } = await this.heroku.call(request);
    if (callsLeft < SPARE_CALLS) this.#quietUntil = performance.now() + PAUSE_TO_SPARE_CALLS_MS;

    return workers;
  }
}
