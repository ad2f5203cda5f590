/** What an operator can ask for, over HTTP or on the command line. Each action is recorded with its effect. */
import type { Services } from '../processors/services.js';
import { topicOf } from '../rules/request.js';
import { recordAction } from '../stores/postgres/actions.js';
import type { Ticket } from '../stores/postgres/ledger.js';
import { dismissMessages, type MessageFilter, reopenMessages, seqsMatching } from '../stores/postgres/messages.js';
import { addRequest, findRequest, type NewRequest, type RequestRow } from '../stores/postgres/requests.js';
import type { Queues } from './queues.js';

const PAGE_SIZE = 500;

export type Remedy = 'replay' | 'dismiss';

export class Operator {
  constructor(
    private readonly services: Services,
    private readonly queues: Queues,
    private readonly name: string,
  ) {}

  /** Replays dead and skipped messages, or dismisses dead ones. Returns how many it could do that to. */
  async remedy(remedy: Remedy, seqs: readonly number[]): Promise<number> {
    const tickets = await this.services.postgres.transaction(async (tx) => {
      const found = await (remedy === 'replay' ? reopenMessages(tx, seqs, 'fresh') : dismissMessages(tx, seqs));
      const ids = found.map(({ mailboxId }) => mailboxId).join(', ');

      if (found.length > 0)
        await recordAction(
          tx,
          this.name,
          remedy,
          `${found.length > 1 ? `${found.length} messages:` : 'message'} ${ids}`,
        );
      return found;
    });

    await this.#updateJobs(remedy, tickets).catch((error: unknown) => {
      this.services.log.warn({ error }, 'the jobs of these messages are left to recovery');
    });
    return tickets.length;
  }

  /** Dismissed messages are left alone unless the filter asks for them. */
  async remedyAll(remedy: Remedy, filter: MessageFilter, onProgress?: (done: number) => void): Promise<number> {
    const { db } = this.services.postgres;
    let done = 0;

    for (let after = 0; ; ) {
      const seqs = await seqsMatching(
        db,
        { dismissed: false, ...filter },
        remedy === 'replay' ? ['dead', 'skipped'] : ['dead'],
        after,
        PAGE_SIZE,
      );
      if (seqs.length === 0) return done;

      done += await this.remedy(remedy, seqs);
      after = Math.max(...seqs);
      onProgress?.(done);
    }
  }

  requestSchedule(): Promise<RequestRow[]> {
    return this.#request([{ type: 'RQFD', subtype: 'NONE' }]);
  }

  requestReference(categories: readonly string[]): Promise<RequestRow[]> {
    return this.#request([...new Set(categories)].map((subtype) => ({ type: 'RQRD', subtype })));
  }

  #request(requests: readonly NewRequest[]): Promise<RequestRow[]> {
    return this.services.postgres.transaction(async (tx) => {
      const added: (RequestRow | undefined)[] = [];
      for (const request of requests) added.push(await findRequest(tx, await addRequest(tx, request)));

      await recordAction(tx, this.name, 'request', requests.map(topicOf).join(', '));
      return added.filter((row) => row !== undefined);
    });
  }

  async #updateJobs(remedy: Remedy, tickets: readonly Ticket[]): Promise<void> {
    if (remedy === 'dismiss') return this.queues.remove(tickets);

    await this.queues.add(tickets);
    await this.queues.remove(tickets.map(({ seq, replays }) => ({ seq, replays: replays - 1 })));
  }
}
