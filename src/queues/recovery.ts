/**
 * Puts back whatever Redis has lost, from the ledger. It runs on a process timer, since a flush takes repeatable jobs
 * too.
 */
import type { Projector } from '../processors/projector.js';
import type { Services } from '../processors/services.js';
import { countPending, deadTickets, pendingTickets } from '../stores/postgres/ledger.js';
import { MAX_PENDING } from './intake.js';
import { type Queues, repeatableIntervals } from './queues.js';

/** Until then, whoever started the work is probably still at it. */
const GRACE_MS = 1500;

export async function recoverProjection({ projection, log }: Services, projector: Projector): Promise<boolean> {
  if (!(await projection.status())?.epoch && (await projector.rebuild()))
    log.info('built the projection from PostgreSQL');

  return (await projector.catchUp(GRACE_MS)) > 0;
}

export async function recoverJobs({ postgres, settings, log }: Services, queues: Queues): Promise<void> {
  const restored = await queues.restoreRepeatable(repeatableIntervals(settings));
  if (restored.length > 0) {
    log.info({ jobs: restored }, 'set up repeatable jobs');

    // Whatever took those also took the dead letters' failed jobs. A new job for one only fails again, with its reason.
    await queues.add(await deadTickets(postgres.db, MAX_PENDING));
  }

  // A job outlives its message's wait, so fewer jobs than waiting messages means that some are lost.
  const jobs = await queues.unfinishedJobs();
  if ((await countPending(postgres.db, GRACE_MS)) <= jobs) return;

  const tickets = await pendingTickets(postgres.db, MAX_PENDING);
  await queues.remove(tickets);
  await queues.add(tickets);
  log.info({ messages: tickets.length }, 'added the jobs of pending messages again');
}
