/** Ways to run work one run at a time. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { describe } from '../stores/failure.js';

const RETRY_MS = 1000;

const TICK_MS = 500;

/**
 * Waking costs an idle process more than the work that follows. So a rest of half a second or more ends on the last
 * tick before it is due, and the loops wake together.
 */
export function restUntilTick(restMs: number, now: number): number {
  return restMs < TICK_MS ? restMs : restMs - ((now + restMs) % TICK_MS);
}

export interface Stoppable {
  stop(): Promise<void>;
}

export function together(parts: readonly Stoppable[]): Stoppable {
  return {
    async stop(): Promise<void> {
      await Promise.all(parts.map((part) => part.stop()));
    },
  };
}

/** Says once that something fails, and once that it works again. */
export class FailureLog {
  #last: string | undefined;

  constructor(
    private readonly log: Logger,
    private readonly what: string,
  ) {}

  failed(error: unknown): void {
    const reason = describe(error);
    if (reason !== this.#last) this.log.warn({ error }, `${this.what} failed, and will be tried again`);
    this.#last = reason;
  }

  succeeded(): void {
    if (this.#last !== undefined) this.log.info(`${this.what} works again`);
    this.#last = undefined;
  }
}

/**
 * Runs a step again and again, one run at a time: at once while it returns true, else after the interval or a wake-up.
 */
export class Loop implements Stoppable {
  readonly #finished: Promise<void>;
  #stopping = false;
  #woken = false;
  #rouse: (() => void) | undefined;

  constructor(
    what: string,
    log: Logger,
    private readonly intervalMs: number | (() => number),
    private readonly step: () => Promise<boolean | void>,
  ) {
    this.#finished = this.#run(new FailureLog(log, what));
  }

  wake(): void {
    this.#woken = true;
    this.#rouse?.();
  }

  stop(): Promise<void> {
    this.#stopping = true;
    this.wake();
    return this.#finished;
  }

  async #run(failures: FailureLog): Promise<void> {
    while (!this.#stopping) {
      this.#woken = false;
      try {
        const hasMore = await this.step();
        failures.succeeded();
        if (!hasMore && !this.#woken) await this.#rest();
      } catch (error) {
        failures.failed(error);
        await sleep(RETRY_MS);
      }
    }
  }

  #rest(): Promise<void> {
    return new Promise((resolve) => {
      const restMs = typeof this.intervalMs === 'number' ? this.intervalMs : this.intervalMs();
      const timer = setTimeout(resolve, Math.ceil(restUntilTick(restMs, performance.now())));
      this.#rouse = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

/**
 * Callers share runs of the work. One that comes during a run waits for the next, so nobody gets an answer from before
 * they asked.
 */
export function shared<T>(work: () => Promise<T>): () => Promise<T> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;

  const start = (): Promise<T> => {
    next = undefined;
    return work();
  };

  return () => {
    if (!next) current = next = current.then(start, start);
    return next;
  };
}

/** Items that come during a run go together into the next, so any number of callers take one connection. */
export function batched<Item>(work: (items: Item[]) => Promise<void>): (item: Item) => Promise<void> {
  const waiting: Item[] = [];
  const run = shared(() => work(waiting.splice(0)));

  return (item) => {
    waiting.push(item);
    return run();
  };
}
