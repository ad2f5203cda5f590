/**
 * Puts back whatever Redis has lost, from the ledger. It runs on a process timer, since a flush takes repeatable jobs
 * too.
 */

import { MAX_PENDING } from '../intake/poll.js';
import type { Projector } from '../operations/rebuild.js';
import { isOverdue } from '../rules/status.js';
import type { Services } from '../runtime/services.js';
import { repairSequences } from '../stores/postgres/health.js';
import { leaseStates } from '../stores/postgres/leases.js';
import { countPending, deadJobs, pendingJobs } from '../stores/postgres/ledger.js';
import { type Queues, repeatableIntervals } from './queues.js';

/** Until then, whoever started the work is probably still at it. */
const GRACE_MS = 1500;

export async function recoverProjection({ log }: Services, projector: Projector): Promise<boolean> {
  if (!(await projector.soundEpoch()) && (await projector.rebuild())) log.info('built the projection from PostgreSQL');

  return (await projector.catchUp(GRACE_MS)) > 0;
}

export async function recoverSequences({ postgres, log }: Services): Promise<void> {
  const mended = await repairSequences(postgres.db);

  if (mended.length > 0) log.warn({ sequences: mended }, 'moved sequences on that were behind their tables');
}

/**
 * A worker does this, because BullMQ times a repeatable job by the clock of whoever set it up. What is overdue is
 * judged by PostgreSQL's clock, so neither a clock that went back nor a failed run costs more than a few seconds.
 */
export async function recoverRepeatable({ postgres, settings, log }: Services, queues: Queues): Promise<void> {
  const intervals = repeatableIntervals(settings);
  const leases = await leaseStates(postgres.db);
  const overdue = [...intervals].filter(([name, every]) => isOverdue(leases.get(name), every)).map(([name]) => name);

  const restored = await queues.restoreRepeatable(intervals, new Set(overdue));
  if (restored.length === 0) return;
  log.info({ jobs: restored }, 'set up repeatable jobs');

  // Whatever took those also took the dead letters' failed jobs. A new job for one only fails again, with its reason.
  await queues.add(await deadJobs(postgres.db, MAX_PENDING));
}

export async function recoverJobs({ postgres, log }: Services, queues: Queues): Promise<void> {
  // A job outlives its message's wait, so fewer jobs than waiting messages means that some are lost.
  const jobs = await queues.unfinishedJobs();
  if ((await countPending(postgres.db, GRACE_MS)) <= jobs) return;

  const tickets = await pendingJobs(postgres.db, MAX_PENDING);
  await queues.remove(tickets);
  await queues.add(tickets);
  log.info({ messages: tickets.length }, 'added the jobs of pending messages again');
}
