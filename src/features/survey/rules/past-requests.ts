/** The requests that `COUTMSGS` still holds, paired with the replies that followed them. */

import { isReply } from '../../../rules/apply-replies.js';
import type { Message } from '../../../rules/message.js';
import type { PastRequest } from '../../../rules/request.js';
import { hasDateRange } from '../../../sis/write.js';

/** A reply that comes later than this is not taken for the request's. */
const LONGEST_WAIT_MS = 3_600_000;

const NOTHING_YET = { count: 0, answered: 0, refused: 0, longestWaitMs: 0, mostRecords: 0 };

export interface RequestKind {
  routingId: string;
  /** The names of its tags, without their values. */
  tags: string;
  hasDateRange: boolean;
  count: number;
  answered: number;
  refused: number;
  longestWaitMs: number;
  mostRecords: number;
}

const tagsOf = (xml: string | null): string =>
  [...new Set([...(xml ?? '').matchAll(/<(\w+)/g)].map(([, name]) => name))].join(' ');

function recordCount({ body }: Message): number {
  if (body.is === 'snapshot') return body.records.size;

  return body.is === 'reference' ? body.records.length : 0;
}

export class PastRequests {
  readonly #kinds = new Map<string, RequestKind>();
  /** Newest first. */
  readonly #open: { kind: RequestKind; insertedAt: number }[] = [];

  /** `requests` are newest first. */
  constructor(requests: readonly PastRequest[]) {
    for (const { routingId, xml, insertedAt } of requests) {
      const shape = { routingId, tags: tagsOf(xml), hasDateRange: hasDateRange(xml) };
      const key = JSON.stringify(shape);
      const kind = this.#kinds.get(key) ?? { ...shape, ...NOTHING_YET };

      kind.count += 1;
      this.#kinds.set(key, kind);
      this.#open.push({ kind, insertedAt });
    }
  }

  /** An answer does not name its request, so it goes to the latest open one of its type. */
  add(message: Message): void {
    const { type, receivedAt, body } = message;
    if (receivedAt === null || !isReply(message)) return;

    const answeredType = type === 'SCHD' ? 'RQFD' : 'RQRD';
    const askedType = body.is === 'error' ? (body.type ?? '') : answeredType;
    const at = this.#open.findIndex(
      ({ kind, insertedAt }) => insertedAt <= receivedAt && kind.routingId.endsWith(askedType),
    );
    const request = this.#open[at];
    if (!request || receivedAt - request.insertedAt > LONGEST_WAIT_MS) return;

    const { kind, insertedAt } = request;
    this.#open.splice(at, 1);

    kind[body.is === 'error' ? 'refused' : 'answered'] += 1;
    kind.longestWaitMs = Math.max(kind.longestWaitMs, receivedAt - insertedAt);
    kind.mostRecords = Math.max(kind.mostRecords, recordCount(message));
  }

  kinds(): RequestKind[] {
    return [...this.#kinds.values()].sort((a, b) => b.count - a.count);
  }
}
