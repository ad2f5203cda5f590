/** The repeatable jobs, and the worker that runs them. */
import type { Job } from 'bullmq';
import { Follower, type Output } from '../outputs/follower.js';
import { ArchiveRun } from '../processors/archive.js';
import { prune } from '../processors/prune.js';
import { timeOutRequests } from '../processors/request-timeouts.js';
import { FailureLog, type Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { describe } from '../stores/failure.js';
import { withLease } from '../stores/postgres/leases.js';
import type { PruneRule } from '../stores/postgres/pruning.js';
import { scaled } from '../timers.js';
import { Consumer } from './consumer.js';
import type { Queues } from './queues.js';

type Needs = Pick<Services, 'settings' | 'log' | 'zone' | 'mailbox' | 'postgres' | 'signals' | 'history'>;

const OPTIONS = {
  concurrency: 8,
  stalledInterval: scaled(8000),
  removeOnComplete: { count: 20 },
  removeOnFail: { count: 20 },
};

export interface RepeatableJob {
  name: string;
  everyMs: number;
  /** Bull Board shows what it returns. */
  run(mayGoOn: () => boolean, queues: Queues): Promise<object>;
}

/** An output that sends at an interval is a job too. */
function outputJobs(services: Needs, outputs: readonly Output[]): RepeatableJob[] {
  const jobs: RepeatableJob[] = [];

  for (const output of outputs) {
    const { name, everyMs } = output;
    const follower = new Follower(services, output);
    if (everyMs) jobs.push({ name, everyMs, run: (mayGoOn) => follower.deliverAll(mayGoOn).then(() => ({})) });
  }
  return jobs;
}

export function repeatableJobsOf(
  services: Needs,
  outputs: readonly Output[],
  prunes: readonly PruneRule[],
): RepeatableJob[] {
  const { history, settings, log } = services;

  // A timeout is noticed late by at most a twelfth of its length.
  const timeoutCheckMs = Math.round(Math.max(2000, Math.min(scaled(10_000), settings.REQUEST_TIMEOUT_MS / 12)));

  const jobs: RepeatableJob[] = [
    ...outputJobs(services, outputs),
    { name: 'request-timeouts', everyMs: timeoutCheckMs, run: () => timeOutRequests(services) },
    {
      name: 'prune',
      everyMs: settings.PRUNE_INTERVAL_MS,
      run: async (mayGoOn, queues) => ({
        jobs: await queues.dropCompleted(settings.MESSAGE_RETENTION_MS),
        ...(await prune(services, prunes, mayGoOn)),
      }),
    },
  ];
  if (!history) return jobs;

  const archive: RepeatableJob['run'] = async (mayGoOn) => {
    const report = await new ArchiveRun(services, history, { mayGoOn }).run();
    if (report.finished) log.info(report, 'archive run');
    return report;
  };
  return [...jobs, { name: 'archive', everyMs: settings.ARCHIVE_INTERVAL_MS, run: archive }];
}

export function startRepeatableJobs(services: Needs, queues: Queues, jobs: readonly RepeatableJob[]): Stoppable {
  const { postgres, log } = services;
  const byName = new Map(jobs.map((job) => [job.name, { job, failures: new FailureLog(log, `the ${job.name} job`) }]));
  let isStopping = false;

  const process = async ({ name }: Job): Promise<object | string> => {
    const { job, failures } = byName.get(name) ?? {};
    if (!job) return 'this worker has no such job';

    try {
      const result = await withLease(postgres.db, name, (lease) => job.run(() => lease.held && !isStopping, queues));
      if (result) failures?.succeeded();
      return result ?? 'another run is under way';
    } catch (error) {
      failures?.failed(error);
      throw new Error(describe(error));
    }
  };
  const consumer = new Consumer({ queue: queues.repeatable, options: OPTIONS, process }, queues, log);

  return {
    stop(): Promise<void> {
      isStopping = true;
      return consumer.stop();
    },
  };
}
