import type { Job, Queue, WorkerOptions } from 'bullmq';
import type { Logger } from 'pino';
import { Loop, type Stoppable } from '../runtime/loop.js';
import { scaled } from '../timers.js';
import { JobRunner } from './job-runner.js';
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
