import { setTimeout as sleep, setImmediate as yieldToOthers } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import type { Logger } from 'pino';
import type { Outcome } from '../../rules/message.js';
import { FailureLog } from '../../runtime/loop.js';
import type { MessageJob } from '../../stores/postgres/ledger.js';
import type { MessageProcessor } from './processor.js';

const OUTAGE_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 100;

/** A group that takes longer than this is left to go on, and the other lanes get a group beside it. */
const SLOW_GROUP_MS = 2000;

interface WaitingJob {
  job: MessageJob;
  outcome: Promise<Outcome>;
  resolve: (outcome: Outcome) => void;
}

/** A worker's active jobs wait here for their outcomes, so that their messages can share transactions. */
export class WaitingJobs {
  readonly #bySeq = new Map<number, WaitingJob>();
  readonly #failures: FailureLog;
  readonly #groups = new Set<Promise<boolean>>();
  #isRunning = false;

  constructor(
    private readonly processor: MessageProcessor,
    private readonly groupsAtOnce: number,
    log: Logger,
  ) {
    this.#failures = new FailureLog(log, 'the processing of messages');
  }

  /** It never rejects: through an outage, the job only waits. */
  outcomeOf(job: MessageJob): Promise<Outcome> {
    const known = this.#bySeq.get(job.seq);
    if (known) return known.outcome;

    let resolve: WaitingJob['resolve'] = () => {};
    const outcome = new Promise<Outcome>((resolver) => (resolve = resolver));
    this.#bySeq.set(job.seq, { job, outcome, resolve });

    if (!this.#isRunning) void this.#runWhileJobsWait();
    return outcome;
  }

  async #runWhileJobsWait(): Promise<void> {
    this.#isRunning = true;

    for (let emptyTries = 0; this.#bySeq.size > 0; ) {
      // When other workers held every lane, a random pause keeps two of them from blocking each other again.
      await (emptyTries === 0
        ? yieldToOthers()
        : sleep(Math.random() * Math.min(LONGEST_PAUSE_MS, 2 ** (emptyTries + 2))));
      if (this.#groups.size >= this.groupsAtOnce) await Promise.race(this.#groups);

      const group: Promise<boolean> = this.#runGroup().finally(() => this.#groups.delete(group));
      this.#groups.add(group);

      const madeProgress = await pTimeout(group, { milliseconds: SLOW_GROUP_MS, fallback: () => true });
      emptyTries = madeProgress ? 0 : emptyTries + 1;
    }
    this.#isRunning = false;
  }

  /** True if any message ended. */
  async #runGroup(): Promise<boolean> {
    try {
      const outcomes = await this.processor.advance([...this.#bySeq.values()].map(({ job }) => job));
      this.#failures.succeeded();

      for (const [seq, outcome] of outcomes) {
        this.#bySeq.get(seq)?.resolve(outcome);
        this.#bySeq.delete(seq);
      }
      return outcomes.size > 0;
    } catch (error) {
      this.#failures.failed(error);
      await sleep(OUTAGE_PAUSE_MS);
      return false;
    }
  }
}
