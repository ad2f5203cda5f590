/** The two BullMQ queues. Every call has a deadline, since BullMQ's own would wait for Redis for ever. */
import { type Job, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { flightOfLane } from '../rules/lanes.js';
import { Outage } from '../stores/failure.js';
import type { MessageJob } from '../stores/postgres/ledger.js';
import { onRedis } from '../stores/redis.js';
import { words } from '../texts/words.js';

const TIMEOUT_MS = 5000;

export const MESSAGES = 'messages';
export const REPEATABLE = 'repeatable';

/** BullMQ ignores an id that it still keeps, so each replay has its own. */
const jobIdOf = (seq: number, replays: number): string => (replays === 0 ? `m-${seq}` : `m-${seq}-replay-${replays}`);

export class Queues {
  readonly prefix: string;
  #messages: Queue<MessageJob> | undefined;
  #repeatable: Queue | undefined;

  constructor(
    readonly redis: Redis,
    namespace: string,
  ) {
    this.prefix = `${namespace}bull`;
  }

  get messages(): Queue<MessageJob> {
    return (this.#messages ??= this.#open(MESSAGES));
  }

  get repeatable(): Queue {
    return (this.#repeatable ??= this.#open(REPEATABLE));
  }

  /** Opening a queue writes to Redis. So it waits for the first use, and a process that may not run leaves no trace. */
  #open<Data>(name: string): Queue<Data> {
    const options = { connection: this.redis, prefix: this.prefix, streams: { events: { maxLen: 100 } } };

    return new Queue<Data>(name, options).on('error', () => {});
  }

  get isAway(): boolean {
    return this.redis.status === 'reconnecting' || this.redis.status === 'close';
  }

  /** Nothing is sent while Redis is known to be away, so that commands do not pile up. */
  async call<T>(command: () => Promise<T>): Promise<T> {
    if (this.isAway) throw new Outage('redis', words('cannot connect'));

    return onRedis(command(), TIMEOUT_MS);
  }

  async add(entries: readonly MessageJob[]): Promise<void> {
    const jobs = entries.map(({ seq, mailboxId, type, subtype, lane, replays }) => ({
      name: type || 'unreadable',
      data: { mailboxId, FLID: flightOfLane(lane), type, subtype, seq, lane, replays },
      opts: { jobId: jobIdOf(seq, replays) },
    }));

    if (jobs.length > 0) await this.call(() => this.messages.addBulk(jobs));
  }

  /** Removes these jobs, except those that are running. */
  async remove(jobs: readonly Pick<MessageJob, 'seq' | 'replays'>[]): Promise<void> {
    await this.call(() => Promise.all(jobs.map(({ seq, replays }) => this.messages.remove(jobIdOf(seq, replays)))));
  }

  /** Bull Board shows a job that has a stack trace as failed, whatever became of it since. */
  async forgetFailures(jobId: string): Promise<void> {
    await this.call(() => this.redis.hdel(this.messages.toKey(jobId), 'stacktrace'));
  }

  failedJobCount(): Promise<number> {
    return this.call(() => this.messages.getFailedCount());
  }

  async failedJobs(): Promise<MessageJob[]> {
    const jobs: (Job<MessageJob> | undefined)[] = await this.call(() => this.messages.getFailed());

    return jobs.flatMap((job) => job?.data ?? []);
  }

  unfinishedJobs(): Promise<number> {
    return this.call(() => this.messages.getJobCountByTypes('waiting', 'active'));
  }

  /**
   * Returns the names of the repeatable jobs that were missing. Those that are `overdue` are set up afresh too, which
   * runs them at once, unless a run is already waiting.
   */
  async restoreRepeatable(
    jobs: readonly { name: string; everyMs: number }[],
    overdue: ReadonlySet<string>,
  ): Promise<string[]> {
    const queue = this.repeatable;
    const [schedulers, waiting] = await this.call(() =>
      Promise.all([queue.getJobSchedulers(), queue.getWaitingCount()]),
    );
    const sound = new Set<string>();

    for (const { key, every } of schedulers) {
      const isWanted = jobs.some(({ name, everyMs }) => name === key && everyMs === Number(every));

      if (isWanted && (waiting > 0 || !overdue.has(key))) sound.add(key);
      else await this.call(() => queue.removeJobScheduler(key));
    }
    for (const { name, everyMs: every } of jobs) {
      if (!sound.has(name)) await this.call(() => queue.upsertJobScheduler(name, { every }, { name }));
    }
    return jobs.map(({ name }) => name).filter((name) => !schedulers.some(({ key }) => key === name));
  }

  async dropCompleted(olderThanMs: number): Promise<number> {
    return (await this.call(() => this.messages.clean(olderThanMs, 1000, 'completed'))).length;
  }
}
