/** A bulk replay runs a little at a time, so that new messages are neither kept out nor kept waiting. */

import type { Queues } from '../queues/queues.js';
import type { Services } from '../runtime/services.js';
import type { MessageJob } from '../stores/postgres/ledger.js';
import { nextReplays, reopenMessages } from '../stores/postgres/messages.js';

const AT_ONCE = { count: 500, bytes: 2 * 1024 * 1024 };

/** Each replay has a job of its own, which takes the place of the last. */
export async function replaceJobs(queues: Queues, reopened: readonly MessageJob[]): Promise<void> {
  await queues.add(reopened);
  await queues.remove(reopened.map(({ seq, replays }) => ({ seq, replays: replays - 1 })));
}

export async function startNextReplays(
  { postgres, settings }: Pick<Services, 'settings' | 'postgres'>,
  queues: Queues,
): Promise<void> {
  const seqs = await nextReplays(postgres.db, AT_ONCE);

  if (seqs.length > 0)
    await replaceJobs(queues, await reopenMessages(postgres.db, seqs, 'fresh', settings.MAILBOX_ENCODING));
}
