/** What an operator can ask for, over HTTP or on the command line. Each action is recorded with its effect. */

import type { Queues } from '../queues/queues.js';
import type { MessageState } from '../rules/message.js';
import { refuseInShadow } from '../rules/refusal.js';
import { SCHEDULE_REQUEST } from '../rules/request.js';
import type { Services } from '../runtime/services.js';
import { type Actor, recordAction } from '../stores/postgres/actions.js';
import { cancelAttempts } from '../stores/postgres/attempts.js';
import type { Db } from '../stores/postgres/connection.js';
import type { MessageJob } from '../stores/postgres/ledger.js';
import { type MessageFilter, seqsMatching } from '../stores/postgres/message-search.js';
import { askForReplay, dismissMessages, nextReplays, reopenMessages } from '../stores/postgres/messages.js';
import { addRequest, findRequest, type NewRequest, type RequestRow } from '../stores/postgres/requests.js';
import { verbatim, type Words, words } from '../texts/words.js';

const PAGE_SIZE = 500;

export type Remedy = 'replay' | 'dismiss';

/** What a remedy for many acts on. Dismissed messages are replayed only if the filter asks for them, and pending ones are left alone. */
export function filterFor(remedy: Remedy, filter: MessageFilter): MessageFilter {
  const states: MessageState[] = remedy === 'replay' ? ['dead', 'skipped'] : ['dead'];

  return {
    ...filter,
    dismissed: filter.dismissed ?? false,
    states: remedy === 'dismiss' && filter.dismissed ? [] : states,
  };
}

export type OperatorServices = Pick<Services, 'settings' | 'log' | 'postgres'> & { queues: Queues };

export class Operator {
  constructor(
    private readonly services: OperatorServices,
    private readonly actor: Actor,
  ) {}

  /** Replays a dead or skipped message, or dismisses a dead or pending one. False if it was in no such state. */
  async remedy(remedy: Remedy, seq: number): Promise<boolean> {
    if (remedy === 'replay') {
      const reopened = await this.#recorded(remedy, (tx) =>
        reopenMessages(tx, [seq], 'fresh', this.services.settings.MAILBOX_ENCODING),
      );
      await this.#orLeaveToRecovery(replaceJobs(this.services.queues, reopened));
      return reopened.length > 0;
    }

    const [dismissed] = await this.#recorded(remedy, (tx) => dismissMessages(tx, [seq], ['dead', 'pending']));
    if (dismissed?.state === 'pending') await cancelAttempts(this.services.postgres.db, [seq]);
    if (dismissed?.state === 'dead') await this.#orLeaveToRecovery(this.services.queues.remove([dismissed]));

    return dismissed !== undefined;
  }

  /** Replays a message under the job that it has. The caller then retries that job. */
  async reopenForRetry(seq: number): Promise<void> {
    await this.#recorded('replay', (tx) => reopenMessages(tx, [seq], 'same', this.services.settings.MAILBOX_ENCODING));
  }

  async remedyAll(remedy: Remedy, filter: MessageFilter, onProgress?: (done: number) => void): Promise<number> {
    const { db } = this.services.postgres;
    let done = 0;

    for (let after = filter.after ?? 0; ; ) {
      const seqs = await seqsMatching(db, { ...filterFor(remedy, filter), after }, PAGE_SIZE);
      if (seqs.length === 0) return done;

      const jobs = await this.#recorded(remedy, (tx) =>
        remedy === 'replay' ? askForReplay(tx, seqs) : dismissMessages(tx, seqs, ['dead']),
      );
      if (remedy === 'dismiss') await this.#orLeaveToRecovery(this.services.queues.remove(jobs));

      done += jobs.length;
      after = Math.max(...seqs);
      onProgress?.(done);
    }
  }

  requestSchedule(): Promise<RequestRow[]> {
    return this.#request([SCHEDULE_REQUEST], words('schedule'));
  }

  requestReference(categories: readonly string[]): Promise<RequestRow[]> {
    const codes = [...new Set(categories)];

    return this.#request(
      codes.map((subtype) => ({ type: 'RQRD', subtype })),
      verbatim(codes.join(', ')),
    );
  }

  #request(requests: readonly NewRequest[], what: Words): Promise<RequestRow[]> {
    refuseInShadow(this.services.settings);

    return this.services.postgres.transaction(async (tx) => {
      const added: (RequestRow | undefined)[] = [];
      for (const request of requests) added.push(await findRequest(tx, await addRequest(tx, request)));

      await recordAction(tx, this.actor, 'request', what);
      return added.filter((row) => row !== undefined);
    });
  }

  #recorded<Changed extends MessageJob>(remedy: Remedy, change: (tx: Db) => Promise<Changed[]>): Promise<Changed[]> {
    return this.services.postgres.transaction(async (tx) => {
      const changed = await change(tx);
      const ids = changed.map(({ mailboxId }) => mailboxId).join(', ');
      const what = changed.length > 1 ? words('{0} messages: {1}', changed.length, ids) : words('message {0}', ids);

      if (changed.length > 0) await recordAction(tx, this.actor, remedy, what);
      return changed;
    });
  }

  async #orLeaveToRecovery(updatingJobs: Promise<void>): Promise<void> {
    await updatingJobs.catch((error: unknown) => {
      this.services.log.warn({ error }, 'the jobs of these messages are left to recovery');
    });
  }
}

/** A bulk replay runs a little at a time, so that new messages are neither kept out nor kept waiting. */
const AT_ONCE = { count: 500, bytes: 2 * 1024 * 1024 };

/** Each replay has a job of its own, which takes the place of the last. */
async function replaceJobs(queues: Queues, reopened: readonly MessageJob[]): Promise<void> {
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
