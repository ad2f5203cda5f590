/** The worker of the `messages` queue. */
import { type Job, UnrecoverableError } from 'bullmq';
import { MessageProcessor } from '../processors/message/processor.js';
import { WaitingJobs } from '../processors/message/waiting-jobs.js';
import { MAX_GROUP_SIZE } from '../rules/lanes.js';
import { reasonOf } from '../rules/message.js';
import type { Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { describe } from '../stores/failure.js';
import { recordAction } from '../stores/postgres/actions.js';
import type { MessageJob } from '../stores/postgres/ledger.js';
import { reopenMessages } from '../stores/postgres/messages.js';
import { verbatim, words } from '../texts/words.js';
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

async function replay({ postgres, settings }: Needs, { seq, mailboxId }: MessageJob): Promise<void> {
  const replaying = postgres.transaction(async (tx) => {
    const reopened = await reopenMessages(tx, [seq], 'same', settings.MAILBOX_ENCODING);
    if (reopened.length > 0) await recordAction(tx, verbatim('Bull Board'), 'replay', words('message {0}', mailboxId));
  });

  await replaying.catch((error: unknown) => Promise.reject(new Error(`not replayed: ${describe(error)}`)));
}

export function startMessageJobs(services: Needs, queues: Queues): Stoppable {
  const waitingJobs = new WaitingJobs(new MessageProcessor(services), services.log);

  const process = async ({ id = '', data, attemptsMade }: Job<MessageJob>): Promise<string> => {
    // Nothing of ours retries a job, so one that has failed before was retried in Bull Board: that is a replay.
    if (attemptsMade > 0) await Promise.all([replay(services, data), queues.forgetFailures(id)]);

    const { state, code = null, detail } = await waitingJobs.outcomeOf(data);
    const reason = reasonOf(state, code, detail?.english ?? null);
    if (state === 'dead') throw new UnrecoverableError(reason ?? state);

    return reason ? `${state}: ${reason}` : state;
  };

  return new Consumer({ queue: queues.messages, options: OPTIONS, process }, queues, services.log);
}
