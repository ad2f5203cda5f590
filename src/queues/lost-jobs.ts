/** Puts back the jobs that Redis has lost. This runs on a process timer, since a flush takes repeatable jobs too. */

import { MAX_PENDING } from '../intake/poll.js';
import { isOverdue } from '../rules/status.js';
import type { Services } from '../runtime/services.js';
import { leaseStates } from '../stores/postgres/leases.js';
import { countDeadLetters, countPending, deadJobs, pendingJobs } from '../stores/postgres/ledger.js';
import { JOB_GRACE_MS } from '../stores/postgres/look.js';
import { type Queues } from './queues.js';
import type { RepeatableJob } from './repeatable-jobs.js';

type Needs = Pick<Services, 'log' | 'postgres'>;

/**
 * A worker does this, because BullMQ times a repeatable job by the clock of whoever set it up. What is overdue is
 * judged by PostgreSQL's clock, so neither a clock that went back nor a failed run costs more than a few seconds.
 */
export async function recoverRepeatable(
  { postgres, log }: Needs,
  queues: Queues,
  jobs: readonly RepeatableJob[],
): Promise<void> {
  const leases = await leaseStates(postgres.db);
  const overdue = jobs.filter(({ name, everyMs }) => isOverdue(leases.get(name), everyMs)).map(({ name }) => name);

  const restored = await queues.restoreRepeatable(jobs, new Set(overdue));
  if (restored.length === 0) return;
  log.info({ jobs: restored }, 'set up repeatable jobs');

  // Redis was emptied, so the dead letters' failed jobs are gone too. A new job for one fails again, with its reason.
  await queues.add(await deadJobs(postgres.db, MAX_PENDING));
}

export async function recoverJobs({ postgres, log }: Needs, queues: Queues): Promise<void> {
  // A job outlives its message's wait, so fewer jobs than waiting messages means that some are lost.
  const jobs = await queues.unfinishedJobs();
  if ((await countPending(postgres.db, JOB_GRACE_MS)) <= jobs) return;

  const pending = await pendingJobs(postgres.db, MAX_PENDING);
  await queues.remove(pending);
  await queues.add(pending);
  log.info({ messages: pending.length }, 'added the jobs of pending messages again');
}

/** A dismissal or a replay leaves its old failed job behind if Redis is away at that moment. */
export async function dropSettledFailures({ postgres }: Needs, queues: Queues): Promise<void> {
  const count = await queues.failedJobCount();
  if (count === 0 || count <= (await countDeadLetters(postgres.db))) return;

  // The jobs are read first: a message is dead in the ledger before its job fails.
  const failed = await queues.failedJobs();
  const dead = new Set(
    (await deadJobs(postgres.db, Number.MAX_SAFE_INTEGER)).map(({ seq, replays }) => `${seq} ${replays}`),
  );

  await queues.remove(failed.filter(({ seq, replays }) => !dead.has(`${seq} ${replays}`)));
}
