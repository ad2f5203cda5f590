/** Connects the simulated AODB to a mailbox: it delivers the day's messages, and answers our requests. */

import { outlineOf } from '../../sis/outline.js';
import type { Mailbox } from '../../stores/mailbox.js';
import { lastRequestId, requestsAfter } from '../../stores/mailbox-requests.js';
import { SANDBOX_DATABASE } from '../databases.js';
import type { Aodb } from './aodb.js';

export const MANNERS = ['promptly', 'late', 'wrongly', 'error', 'never'] as const;

export type Manner = (typeof MANNERS)[number];

const BATCH_MESSAGES = 500;
const BATCH_LENGTH = 1_000_000;

export async function isSandboxMailbox(mailbox: Mailbox): Promise<boolean> {
  const found = await mailbox.select(
    'SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?',
    SANDBOX_DATABASE,
  );

  return found.length > 0;
}

export async function deliverAll(mailbox: Mailbox, messages: Iterable<string>): Promise<void> {
  let batch: string[] = [];
  let length = 0;

  for (const xml of messages) {
    length += xml.length;
    if (batch.push(xml) < BATCH_MESSAGES && length < BATCH_LENGTH) continue;

    await mailbox.deliver(batch);
    batch = [];
    length = 0;
  }
  if (batch.length > 0) await mailbox.deliver(batch);
}

export interface SimulatorOptions {
  days: number;
  manner: Manner;
  lateByMs: number;
}

export class Simulator {
  sent = 0;
  #daysLeft: number;
  #today: Iterator<string>;
  #lastRequestId = 0;
  #promised: { dueAt: number; reply: () => string }[] = [];

  /** Taken from the day but not yet in the mailbox. After a failure it goes first, so nothing is lost or reordered. */
  #outgoing: string[] = [];

  constructor(
    private readonly aodb: Aodb,
    private readonly mailbox: Mailbox,
    private readonly options: SimulatorOptions,
  ) {
    this.#today = aodb.nextDay()[Symbol.iterator]();
    this.#daysLeft = options.days;
  }

  get isOver(): boolean {
    return this.#daysLeft === 0 && this.#outgoing.length === 0;
  }

  /** Leaves the requests that are in the mailbox already unanswered. */
  async ignoreEarlierRequests(): Promise<void> {
    this.#lastRequestId = await lastRequestId(this.mailbox);
  }

  async play(count: number): Promise<void> {
    while (this.#outgoing.length < Math.min(count, BATCH_MESSAGES) && this.#daysLeft > 0) {
      const next = this.#today.next();

      if (!next.done) this.#outgoing.push(next.value);
      else if (--this.#daysLeft > 0) this.#today = this.aodb.nextDay()[Symbol.iterator]();
    }
    await this.#flush();
  }

  async answer(): Promise<void> {
    const { manner, lateByMs } = this.options;

    for (const { id, xml } of await requestsAfter(this.mailbox, this.#lastRequestId)) {
      const reply = await this.#replyTo(xml ?? '');
      if (manner !== 'never') this.#promised.push({ dueAt: Date.now() + (manner === 'late' ? lateByMs : 0), reply });
      this.#lastRequestId = id;
    }

    const due = this.#promised.filter(({ dueAt }) => dueAt <= Date.now());
    this.#promised = this.#promised.slice(due.length);
    this.#outgoing.push(...due.map(({ reply }) => reply()));
    await this.#flush();
  }

  async #replyTo(request: string): Promise<() => string> {
    const { type, subtype } = await outlineOf(request);
    const seqn = /<SEQN>(\d+)</.exec(request)?.[1] ?? '';
    const { aodb } = this;

    if (this.options.manner === 'error') return () => aodb.error(seqn, type);
    if (this.options.manner === 'wrongly')
      return () => aodb.referenceList(subtype === 'COUL' ? 'TLST' : 'COUL', 'RESP');

    return type === 'RQFD' ? () => aodb.schedule('RESP') : () => aodb.referenceList(subtype, 'RESP');
  }

  async #flush(): Promise<void> {
    await deliverAll(this.mailbox, this.#outgoing);
    this.sent += this.#outgoing.length;
    this.#outgoing = [];
  }
}
