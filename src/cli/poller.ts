/** The poller role: everything that one process at a time must do. Standbys wait for the lease. */

import type { Leadership } from '../features/feature.js';
import { PlaceCheck } from '../features/going-live/place-check.js';
import { Poll } from '../intake/poll.js';
import { SWEEP_PAUSE_MS, Sweep } from '../intake/sweep.js';
import { AsOf } from '../operations/as-of.js';
import { forgetRemovedVersions } from '../operations/rebuild.js';
import { startNextReplays } from '../operations/replays.js';
import { Scaler } from '../operations/scaler.js';
import { Follower, type Output } from '../outputs/shared/follower.js';
import { dropSettledFailures, recoverJobs } from '../queues/lost-jobs.js';
import { dailyRequestOf } from '../requests/daily.js';
import { RequestSender } from '../requests/sender.js';
import { Loop, type Stoppable, together } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { Heroku } from '../stores/heroku.js';
import { keepCursors } from '../stores/postgres/change-log.js';
import { repairSequences } from '../stores/postgres/health.js';
import { LEASE_MS, Lease } from '../stores/postgres/leases.js';
import type { Side } from './wiring.js';

type Needs = Pick<Services, 'log' | 'postgres' | 'signals'>;

type StartLoop = (what: string, intervalMs: number | (() => number), step: () => Promise<boolean | void>) => Loop;

/** A commit wakes the outputs that are first in line, and each output wakes those behind it. Timers cover lost signals. */
function startOutputs(services: Needs, outputs: readonly Output[], asLeader: StartLoop): Loop[] {
  const wakeThoseBehind = (name: string | undefined): void => {
    for (const { behind, loop } of running) if (behind === name) loop.wake();
  };

  const running = outputs.map((output) => {
    const { name, behind } = output;
    const follower = new Follower(services, output, () => wakeThoseBehind(name));

    return { behind, loop: asLeader(`the output ${name}`, behind ? 5000 : 1000, () => follower.runOnce()) };
  });

  services.signals.listen('commit', () => wakeThoseBehind(undefined));
  return running.map(({ loop }) => loop);
}

async function recoverSequences({ postgres, log }: Needs): Promise<void> {
  const sequences = await repairSequences(postgres.db);

  if (sequences.length > 0) log.warn({ sequences }, 'moved sequences on that were behind their tables');
}

export function startPoller(services: Side, heroku: Heroku | undefined): Stoppable {
  const { postgres, topics, queues, installed, settings, log } = services;
  const lease = new Lease(postgres.reserve.db, 'poller');
  const poll = new Poll(services, (jobs) => queues.add(jobs));
  const sweep = new Sweep(services, poll);
  const requestSender = new RequestSender(services);
  const asOf = new AsOf(services, sweep);
  const dailyRequest =
    !settings.SHADOW && settings.SCHEDULE_SYNC_AT && dailyRequestOf(services, settings.SCHEDULE_SYNC_AT);
  const scaler = heroku && new Scaler(services, heroku);

  const place = new PlaceCheck(services, sweep, () => wakeAll());

  const leader: Leadership = {
    mayPublish: () => lease.held && place.duties.mayPublish,
    isLeaderIn: (tx) => lease.isHeldIn(tx),
  };
  const featureDuties = installed.features.flatMap((feature) => feature.lead?.(leader) ?? []);
  const { outputs } = installed;
  const outputNames = outputs.map(({ name }) => name);
  const promptOutputs = outputs.filter(({ everyMs }) => !everyMs);
  const pollPauseMs = (): number => poll.pauseMs();
  const requestPauseMs = (): number => requestSender.pauseMs();

  const placePauseMs = (): number => place.pauseMs();

  const asLeader: StartLoop = (what, intervalMs, step) =>
    new Loop(what, log, intervalMs, async () => lease.held && step());

  const asReader: StartLoop = (what, intervalMs, step) =>
    asLeader(what, intervalMs, async () => place.duties.mayRead && step());
  const asPublisher: StartLoop = (what, intervalMs, step) =>
    asLeader(what, intervalMs, async () => place.duties.mayPublish && step());

  const sendRequests = async (): Promise<boolean | void> => place.duties.mayAsk && requestSender.runOnce();

  const wakeAll = (): void => {
    poll.forget();
    for (const duty of featureDuties) duty.restart();
    for (const loop of duties) loop.wake();
  };

  const duties: Loop[] = [
    asLeader('the check of our place, and of the projection', placePauseMs, () => place.runOnce()),
    asReader('the poll', pollPauseMs, () => poll.runOnce()),
    asReader('the search for late rows, and as of', 1000, () => asOf.runOnce()),
    asReader('the sweep of the mailbox', SWEEP_PAUSE_MS, () => sweep.older()),

    ...startOutputs(services, promptOutputs, asPublisher),
    asLeader("the check of the outputs' cursors", 60_000, () => keepCursors(postgres.db, outputNames)),
    asLeader('the creation of topics', 60_000, () => topics.createMissing()),

    asPublisher('the pruning of the projection', settings.PRUNE_INTERVAL_MS, () => forgetRemovedVersions(services)),
    asLeader('the recovery of jobs', 3000, () => recoverJobs(services, queues)),
    asLeader('the removal of settled jobs', 5000, () => dropSettledFailures(services, queues)),
    asLeader('the recovery of sequences', 5000, () => recoverSequences(services)),

    ...(settings.SHADOW ? [] : [asLeader('the sending of requests', requestPauseMs, sendRequests)]),
    asLeader('the start of replays', 1000, () => startNextReplays(services, queues)),
    ...(dailyRequest ? [asLeader('the daily request for the schedule', 1000, dailyRequest)] : []),
    ...(scaler ? [asLeader('the scaling of workers', 1000, () => scaler.runOnce())] : []),
  ];

  const leadership = new Loop('the renewal of the lease', log, LEASE_MS / 6, async () => {
    const wasLeader = lease.held;
    if (!wasLeader) place.restart();
    if (!postgres.isServing || !(await lease.renew()) || wasLeader) return;

    log.info('this poller leads');
    scaler?.forget();
    wakeAll();
  });

  return {
    async stop(): Promise<void> {
      await together([...duties, ...featureDuties]).stop();
      await leadership.stop();
      await lease.release();
    },
  };
}
