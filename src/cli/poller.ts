/** The poller role: everything that one process at a time must do. Standbys wait for the lease. */

import { Poll } from '../intake/poll.js';
import { Sweep } from '../intake/sweep.js';
import { AsOf } from '../operations/as-of.js';
import type { Projector } from '../operations/rebuild.js';
import { startNextReplays } from '../operations/replays.js';
import { Scaler } from '../operations/scaler.js';
import { relayOf } from '../outputs/msg.js';
import { WriteBack } from '../outputs/write-back.js';
import { recoverJobs, recoverProjection, recoverSequences } from '../queues/lost-jobs.js';
import type { Queues } from '../queues/queues.js';
import { dailyRequestOf } from '../requests/daily.js';
import { RequestSender } from '../requests/sender.js';
import { Loop, type Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { LEASE_MS, Lease } from '../stores/postgres/leases.js';

export function startPoller(services: Services, queues: Queues, projector: Projector): Stoppable {
  const { postgres, topics, commitSignal, settings, log } = services;
  const lease = new Lease(postgres.db, 'poller');
  const intake = new Poll(services, queues);
  const sweep = new Sweep(services, intake);
  const writeBack = new WriteBack(services);
  const requestSender = new RequestSender(services);
  const asOf = new AsOf(services, sweep, projector);
  const dailyRequest = settings.SCHEDULE_SYNC_AT && dailyRequestOf(services, settings.SCHEDULE_SYNC_AT);
  const scaler = services.heroku && new Scaler(services, services.heroku);

  const asLeader = (what: string, intervalMs: number | (() => number), step: () => Promise<boolean | void>): Loop =>
    new Loop(what, log, intervalMs, async () => lease.held && step());

  const afterCommit = [
    asLeader('the write-back', 1000, () => writeBack.runOnce()),
    asLeader('the relay to Kafka', 1000, relayOf(services)),
  ];
  commitSignal.listen(() => afterCommit.forEach((loop) => loop.wake()));

  const duties = [
    ...afterCommit,
    asLeader(
      'the poll',
      () => intake.pauseMs(),
      () => intake.poll(),
    ),
    asLeader('the search for late rows, and as of', 1000, () => asOf.runOnce()),
    asLeader('the sweep of the mailbox', 2000, () => sweep.older()),
    asLeader('the recovery of the projection', 1000, () => recoverProjection(services, projector)),
    asLeader('the recovery of jobs', 2000, () => recoverJobs(services, queues)),
    asLeader('the sending of requests', 250, () => requestSender.runOnce()),
    asLeader('the creation of topics', 60_000, () => topics.createMissing()),
    asLeader('the start of replays', 1000, () => startNextReplays(services, queues)),
    asLeader('the recovery of sequences', 5000, () => recoverSequences(services)),
    ...(dailyRequest ? [asLeader('the daily request for the schedule', 1000, dailyRequest)] : []),
    ...(scaler ? [asLeader('the scaling of workers', 1000, () => scaler.runOnce())] : []),
  ];

  const leadership = new Loop('the renewal of the lease', log, LEASE_MS / 6, async () => {
    const wasLeader = lease.held;
    if (!(await lease.renew()) || wasLeader) return;

    log.info('this poller leads');
    scaler?.forget();
    for (const loop of duties) loop.wake();
  });

  return {
    async stop(): Promise<void> {
      await Promise.all(duties.map((loop) => loop.stop()));
      await leadership.stop();
      await lease.release();
    },
  };
}
