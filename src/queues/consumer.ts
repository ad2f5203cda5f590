import { randomUUID } from 'node:crypto';
import { type Job, type Queue, Worker, type WorkerOptions } from 'bullmq';
import type { Logger } from 'pino';
import { Loop, type Stoppable } from '../runtime/loop.js';
import { scaled } from '../timers.js';
import type { Queues } from './queues.js';

const WATCH_INTERVAL_MS = scaled(7000);

/** A job that runs twice does no harm, so locks are short and a dead worker's jobs come back within seconds. */
const STALLS: Partial<WorkerOptions> = {
  lockDuration: scaled(8000),
  stalledInterval: scaled(3000),
  maxStalledCount: 1_000_000,
  runRetryDelay: 1000,
};

export interface Consumption<Data> {
  queue: Queue<Data>;
  options: Partial<WorkerOptions>;
  process: (job: Job<Data>) => Promise<unknown>;
}

/** A BullMQ worker, replaced if it sits idle while jobs wait, as one can after a reconnection. */
export class Consumer<Data> implements Stoppable {
  readonly #watch: Loop;
  #worker: JobRunner<Data>;
  #idleLooks = 0;

  constructor(
    private readonly consumption: Consumption<Data>,
    private readonly queues: Queues,
    private readonly log: Logger,
  ) {
    this.#worker = this.#start();
    this.#watch = new Loop(`the watch on the ${consumption.queue.name} worker`, log, WATCH_INTERVAL_MS, () =>
      this.#look(),
    );
  }

  async stop(): Promise<void> {
    await Promise.all([this.#watch.stop(), this.#worker.stop(!this.queues.isAway)]);
  }

  #start(): JobRunner<Data> {
    const { queue, options, process } = this.consumption;
    const all = { ...STALLS, ...options, connection: this.queues.redis, prefix: this.queues.prefix };

    return new JobRunner(queue.name, process, all, this.log).on('active', () => (this.#idleLooks = 0));
  }

  async #look(): Promise<void> {
    const { queue } = this.consumption;
    const isStuck = this.#worker.isIdle && (await this.queues.call(() => queue.getWaitingCount())) > 0;

    this.#idleLooks = isStuck ? this.#idleLooks + 1 : 0;
    if (this.#idleLooks < 3) return;

    this.log.warn({ queue: queue.name }, 'the worker is idle while jobs wait, so it is replaced');
    this.#idleLooks = 0;
    this.#worker.stop(false).catch(() => {});
    this.#worker = this.#start();
  }
}

const MOST_FETCHES_AT_ONCE = 256;
const FULL_PAUSE_MS = 1000;

/**
 * A BullMQ worker that fetches jobs side by side. BullMQ's own loop fetches one for each round trip, and starts none
 * until it has all that it may hold: with Redis 20 ms away, their locks expire first.
 */
class JobRunner<Data> extends Worker<Data> {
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
