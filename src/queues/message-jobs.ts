/** The worker of the `messages` queue. */
import { type Job, UnrecoverableError } from 'bullmq';
import { MessageProcessor } from '../processors/message/processor.js';
import { WaitingJobs } from '../processors/message/waiting-jobs.js';
import { groupsAtOnce } from '../rules/connections.js';
import { MAX_GROUP_SIZE } from '../rules/lanes.js';
import { reasonOf } from '../rules/message.js';
import type { Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import type { MessageJob } from '../stores/postgres/ledger.js';
import { Consumer } from './consumer.js';
import type { Queues } from './queues.js';

type Needs = Pick<
  Services,
  'settings' | 'log' | 'zone' | 'postgres' | 'postgresFailures' | 'flightCache' | 'profileCache' | 'signals'
>;

const OPTIONS = {
  // Two groups' worth, so that the next one gathers while this one commits.
  concurrency: 2 * MAX_GROUP_SIZE,
  // Bull Board shows the latest jobs. The ledger has them all.
  removeOnComplete: { count: 1000 },
  removeOnFail: { count: 10_000 },
};

export function startMessageJobs(services: Needs, queues: Queues): Stoppable {
  const groups = groupsAtOnce(services.settings.DATABASE_POOL_SIZE);
  const waitingJobs = new WaitingJobs(new MessageProcessor(services), groups, services.log);

  const process = async ({ id = '', data, attemptsMade }: Job<MessageJob>): Promise<string> => {
    // A job that has failed before was retried in Bull Board.
    if (attemptsMade > 0) await queues.forgetFailures(id);

    const { state, code = null, detail } = await waitingJobs.outcomeOf(data);
    const reason = reasonOf(state, code, detail?.english ?? null);
    if (state === 'dead') throw new UnrecoverableError(reason ?? state);

    return reason ? `${state}: ${reason}` : state;
  };

  return new Consumer({ queue: queues.messages, options: OPTIONS, process }, queues, services.log);
}
