/** The poller role: everything that one process at a time must do. Standbys wait for the lease. */

import { Poll } from '../intake/poll.js';
import { SWEEP_PAUSE_MS, Sweep } from '../intake/sweep.js';
import { AsOf } from '../operations/as-of.js';
import { PlaceCheck } from '../features/going-live/place-check.js';
import { forgetRemovedVersions } from '../operations/rebuild.js';
import { startNextReplays } from '../operations/replays.js';
import { Scaler } from '../operations/scaler.js';
import { outputsOf } from '../outputs/index.js';
import { PROJECTION } from '../outputs/projection.js';
import type { Output } from '../outputs/shared/follower.js';
import { Follower } from '../outputs/shared/follower.js';
import { dropSettledFailures, recoverJobs } from '../queues/lost-jobs.js';
import type { Queues } from '../queues/queues.js';
import { dailyRequestOf } from '../requests/daily.js';
import { RequestSender } from '../requests/sender.js';
import { Loop, type Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { ScreenDriver } from '../features/screens/driver/driver.js';
import type { Fence } from '../features/screens/driver/shows.js';
import { epochOf, keepCursors } from '../stores/postgres/change-log.js';
import { repairSequences } from '../stores/postgres/health.js';
import { LEASE_MS, Lease } from '../stores/postgres/leases.js';

type StartLoop = (what: string, intervalMs: number | (() => number), step: () => Promise<boolean | void>) => Loop;

/** A commit wakes the outputs that are first in line, and each output wakes those behind it. Timers cover lost signals. */
function startOutputs(services: Services, outputs: readonly Output[], asLeader: StartLoop): Loop[] {
  const wakeThoseBehind = (name: string | undefined): void => {
    for (const { behind, loop } of running) if (behind === name) loop.wake();
  };

  const running = outputs.map((output) => {
    const { name, behind } = output;
    const follower = new Follower(services, output, () => wakeThoseBehind(name));

    return { behind, loop: asLeader(`the output ${name}`, behind ? 5000 : 1000, () => follower.runOnce()) };
  });

  services.commitSignal.listen(() => wakeThoseBehind(undefined));
  return running.map(({ loop }) => loop);
}

function startScreens(services: Services, lease: Lease, isActive: () => boolean): ScreenDriver | undefined {
  const { broker, liveFlights } = services;

  // Neither a former leader nor a former Redis primary may put older flights under a higher sequence.
  const fence: Fence = async (tx) =>
    (await lease.isHeldIn(tx)) && (await epochOf(tx, PROJECTION)) === liveFlights.build;

  return broker && new ScreenDriver(services, broker, { isActive, fence });
}

async function recoverSequences({ postgres, log }: Services): Promise<void> {
  const sequences = await repairSequences(postgres.db);

  if (sequences.length > 0) log.warn({ sequences }, 'moved sequences on that were behind their tables');
}

export function startPoller(services: Services, queues: Queues): Stoppable {
  const { postgres, topics, settings, log } = services;
  const lease = new Lease(postgres.reserve.db, 'poller');
  const poll = new Poll(services, (jobs) => queues.add(jobs));
  const sweep = new Sweep(services, poll);
  const requestSender = new RequestSender(services);
  const asOf = new AsOf(services, sweep);
  const dailyRequest =
    !settings.SHADOW && settings.SCHEDULE_SYNC_AT && dailyRequestOf(services, settings.SCHEDULE_SYNC_AT);
  const scaler = services.heroku && new Scaler(services, services.heroku);

  const place = new PlaceCheck(services, sweep, () => wakeAll());

  const screens = startScreens(services, lease, () => lease.held && place.duties.mayPublish);
  const outputs = outputsOf(services, screens);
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
    screens?.restart();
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
      await Promise.all([...duties, screens].map(async (duty) => duty?.stop()));
      await leadership.stop();
      await lease.release();
    },
  };
}
