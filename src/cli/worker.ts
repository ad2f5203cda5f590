/** The worker role: message jobs and repeatable jobs. */

import { type Job, UnrecoverableError } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Projector } from '../operations/rebuild.js';
import { publishChanged } from '../outputs/schd.js';
import { ArchiveRun } from '../processors/archive.js';
import { MessageProcessor } from '../processors/message/processor.js';
import { WaitingJobs } from '../processors/message/waiting-jobs.js';
import { prune } from '../processors/prune.js';
import { timeOutRequests } from '../processors/request-timeouts.js';
import { Consumer } from '../queues/consumer.js';
import { recoverRepeatable } from '../queues/lost-jobs.js';
import type { Queues, RepeatableName } from '../queues/queues.js';
import { MAX_GROUP_SIZE } from '../rules/lanes.js';
import { reasonOf } from '../rules/outcome.js';
import { FailureLog, Loop, type Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { describe } from '../stores/failure.js';
import { recordAction } from '../stores/postgres/actions.js';
import { withLease } from '../stores/postgres/leases.js';
import type { MessageJob } from '../stores/postgres/ledger.js';
import { reopenMessages } from '../stores/postgres/messages.js';

/** Two groups' worth, so that the next one gathers while this one commits. */
const CONCURRENCY = 2 * MAX_GROUP_SIZE;

/** Bull Board shows the latest jobs. The ledger has them all. */
const KEPT_JOBS = { removeOnComplete: { count: 1000 }, removeOnFail: { count: 10_000 } };
const KEPT_RUNS = { removeOnComplete: { count: 20 }, removeOnFail: { count: 20 } };

function messageJobs(services: Services, projector: Projector): (job: Job<MessageJob>) => Promise<unknown> {
  const { postgres, log } = services;
  const waitingJobs = new WaitingJobs(new MessageProcessor(services, projector), log);

  return async ({ data: ticket, attemptsMade }) => {
    // Nothing of ours retries a job, so one that has failed before was retried in Bull Board: that is a replay.
    if (attemptsMade > 0) {
      const replaying = postgres.transaction(async (tx) => {
        const reopened = await reopenMessages(tx, [ticket.seq], 'same', services.settings.MAILBOX_ENCODING);
        if (reopened.length > 0) await recordAction(tx, 'Bull Board', 'replay', `message ${ticket.mailboxId}`);
      });
      await replaying.catch((error: unknown) => Promise.reject(new Error(`not replayed: ${describe(error)}`)));
    }

    const { state, code = null, detail = null } = await waitingJobs.outcomeOf(ticket);
    const reason = reasonOf(state, code, detail);
    if (state === 'dead') throw new UnrecoverableError(reason ?? state);

    return reason ? `${state}: ${reason}` : state;
  };
}

type Task = (mayGoOn: () => boolean) => Promise<unknown>;

function repeatableJobs(
  services: Services,
  queues: Queues,
  projector: Projector,
  stopping: AbortSignal,
): (job: Job) => Promise<unknown> {
  const { postgres, history, settings, log } = services;

  const tasks: Record<RepeatableName, Task> = {
    schd: () => publishChanged(services),
    'request-timeouts': () => timeOutRequests(services),
    archive: async (mayGoOn) => {
      const report = history && (await new ArchiveRun(services, history, projector, { mayGoOn }).run());
      if (report?.finished) log.info(report, 'archive run');
      return report;
    },
    prune: async (mayGoOn) => ({
      ...(await prune(services, projector, mayGoOn)),
      jobs: await queues.dropCompleted(settings.MESSAGE_RETENTION_MS),
    }),
  };
  const failureLogs = new Map(Object.keys(tasks).map((name) => [name, new FailureLog(log, `the ${name} job`)]));

  return async ({ name }) => {
    const task = tasks[name as RepeatableName];
    try {
      const result = await withLease(postgres.db, name, (lease) => task(() => lease.held && !stopping.aborted));
      if (result !== undefined) failureLogs.get(name)?.succeeded();
      return result ?? 'another run is under way';
    } catch (error) {
      failureLogs.get(name)?.failed(error);
      throw new Error(describe(error));
    }
  };
}

export function startWorker(services: Services, queues: Queues, projector: Projector, redis: Redis): Stoppable {
  const stopping = new AbortController();

  const messages = new Consumer(
    {
      queue: queues.messages,
      options: { concurrency: CONCURRENCY, ...KEPT_JOBS },
      process: messageJobs(services, projector),
    },
    queues,
    redis,
    services.log,
  );
  const repeatable = new Consumer(
    {
      queue: queues.repeatable,
      options: { concurrency: 8, ...KEPT_RUNS },
      process: repeatableJobs(services, queues, projector, stopping.signal),
    },
    queues,
    redis,
    services.log,
  );

  const recovery = new Loop('the recovery of repeatable jobs', services.log, 2000, () =>
    recoverRepeatable(services, queues),
  );

  return {
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.all([messages.stop(), repeatable.stop(), recovery.stop()]);
    },
  };
}
