import { randomUUID } from 'node:crypto';
import { type Job, Worker, type WorkerOptions } from 'bullmq';
import type { Logger } from 'pino';
import { Loop } from '../runtime/loop.js';

const MOST_FETCHES_AT_ONCE = 256;
const FULL_PAUSE_MS = 1000;

/**
 * A BullMQ worker that fetches jobs side by side. BullMQ's own loop fetches one for each round trip, and starts none
 * until it has all that it may hold: with Redis 20 ms away, their locks expire first.
 */
export class JobRunner<Data> extends Worker<Data> {
  readonly #running = new Set<Promise<void>>();
  readonly #fetching: Loop;
  /** How many fetches in a row have each found all the jobs that they asked for. */
  #fullFetches = 0;
  #isFull = false;

  constructor(name: string, process: (job: Job<Data>) => Promise<unknown>, options: WorkerOptions, log: Logger) {
    super(name, process, { ...options, autorun: false });

    // Its errors are lost locks and lost connections, by the thousand. The probes report the outage behind them.
    this.on('error', (error) => log.debug({ error }, 'BullMQ reported an error'));
    this.lockManager.start();
    void this.startStalledCheckTimer();

    this.#fetching = new Loop(`the fetching of ${name} jobs`, log, FULL_PAUSE_MS, () => this.#fetch());
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** Closing ends the wait for the next job, so the loop is not waited for. */
  async stop(waitsForJobs: boolean): Promise<void> {
    void this.#fetching.stop();
    await this.pause(true);

    while (waitsForJobs && !this.isIdle) await Promise.all(this.#running);
    await this.close(true);
  }

  /** From the third fetch in a row that finds jobs, it asks for twice as many each time. A lone job costs no spare calls. */
  async #fetch(): Promise<boolean> {
    const wanted = Math.min(MOST_FETCHES_AT_ONCE, 2 ** Math.max(0, this.#fullFetches - 1));
    const count = Math.min(wanted, this.concurrency - this.#running.size);
    this.#isFull = count <= 0;
    if (this.#isFull) return false;

    const fetchOne = async (): Promise<boolean> =>
      this.#start(await this.getNextJob(randomUUID(), { block: count === 1 }));
    const results = await Promise.all(Array.from({ length: count }, fetchOne));

    this.#fullFetches = results.every(Boolean) ? this.#fullFetches + 1 : 0;
    return true;
  }

  #start(job: Job<Data> | undefined): boolean {
    if (!job) return false;

    const running: Promise<void> = this.#runFrom(job).finally(() => {
      this.#running.delete(running);
      if (this.#isFull) this.#fetching.wake();
    });
    this.#running.add(running);
    return true;
  }

  /** Finishing a job fetches the next in the same round trip. One that cannot be finished comes back as stalled. */
  async #runFrom(first: Job<Data>): Promise<void> {
    for (let job: Job<Data> | void = first; job; ) job = await this.processJob(job, job.token ?? '').catch(() => {});
  }
}
