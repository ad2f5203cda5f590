/** The repeatable jobs, and the worker that runs them. */
import type { Job } from 'bullmq';
import { outputsOf } from '../outputs/index.js';
import { Follower } from '../outputs/shared/follower.js';
import { ArchiveRun } from '../processors/archive.js';
import { prune } from '../processors/prune.js';
import { timeOutRequests } from '../processors/request-timeouts.js';
import { expireNotices, resendCommands } from '../features/screens/jobs.js';
import { FailureLog, type Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { describe } from '../stores/failure.js';
import { withLease } from '../stores/postgres/leases.js';
import { Consumer } from './consumer.js';
import type { Queues } from './queues.js';

const OPTIONS = { concurrency: 8, removeOnComplete: { count: 20 }, removeOnFail: { count: 20 } };

export interface RepeatableJob {
  name: string;
  everyMs: number;
  /** Bull Board shows what it returns. */
  run(mayGoOn: () => boolean, queues: Queues): Promise<object>;
}

function outputJobs(services: Services): RepeatableJob[] {
  return outputsOf(services).flatMap((output) => {
    const { name, everyMs } = output;
    const follower = new Follower(services, output);

    return everyMs ? { name, everyMs, run: (mayGoOn) => follower.catchUp(mayGoOn).then(() => ({})) } : [];
  });
}

function screenJobs(services: Services): RepeatableJob[] {
  const everyMs = Math.min(1000, services.settings.SCREEN_ACK_MS);

  return [
    { name: 'screen-resends', everyMs, run: () => resendCommands(services) },
    { name: 'screen-expiry', everyMs: 5000, run: () => expireNotices(services) },
  ];
}

export function repeatableJobsOf(services: Services): RepeatableJob[] {
  const { history, settings, log } = services;

  const jobs: RepeatableJob[] = [
    ...outputJobs(services),
    ...(services.broker ? screenJobs(services) : []),
    { name: 'request-timeouts', everyMs: 2000, run: () => timeOutRequests(services) },
    {
      name: 'prune',
      everyMs: settings.PRUNE_INTERVAL_MS,
      run: async (mayGoOn, queues) => ({
        jobs: await queues.dropCompleted(settings.MESSAGE_RETENTION_MS),
        ...(await prune(services, mayGoOn)),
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

export function startRepeatableJobs(services: Services, queues: Queues, jobs: readonly RepeatableJob[]): Stoppable {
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
