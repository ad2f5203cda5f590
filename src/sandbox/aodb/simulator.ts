/** Connects the simulated AODB to a mailbox: it delivers the day's messages, and answers our requests. */

import { outlineOf } from '../../sis/outline.js';
import type { AirportZone } from '../../sis/zone.js';
import type { Mailbox } from '../../stores/mailbox.js';
import { lastRequestId, requestsAfter } from '../../stores/mailbox-requests.js';
import { SANDBOX_DATABASE } from '../databases.js';
import { Aodb, type AodbOptions } from './aodb.js';

export const MANNERS = ['promptly', 'late', 'wrongly', 'error', 'never'] as const;

export type Manner = (typeof MANNERS)[number];

const BATCH_MESSAGES = 500;
const BATCH_LENGTH = 1_000_000;

export async function isSandboxMailbox(mailbox: Mailbox): Promise<boolean> {
  const statement = 'SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?';

  return (await mailbox.select(statement, SANDBOX_DATABASE)).length > 0;
}

interface SimulatorOptions {
  days: number;
  manner: Manner;
  lateByMs: number;
  /** With the airport's zone it keeps to the clock, day after day. The AODB must come from `aodbOfToday`. */
  clock?: AirportZone;
}

/** By the clock, the messages of this much of the past come first. */
const LEAD_IN_MS = 6 * 3_600_000;

/** One whose flights are on the boards at any hour. It begins with yesterday, whose last flights fly today. */
export function aodbOfToday(zone: AirportZone, options: Omit<AodbOptions, 'day'>): Aodb {
  const day = zone.localOfInstant(Date.now() - 86_400_000).slice(0, 10);
  const aodb = new Aodb({ ...options, day, hasNightFlights: true });

  for (const _ of aodb.until(zone.localOfInstant(Date.now() - LEAD_IN_MS)));
  return aodb;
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
    this.#today = (options.clock ? [aodb.schedule('DNLD')] : aodb.nextDay())[Symbol.iterator]();
    this.#daysLeft = options.clock ? Infinity : options.days;
  }

  get isOver(): boolean {
    return this.#daysLeft === 0 && this.#outgoing.length === 0;
  }

  /** Leaves the requests that are in the mailbox already unanswered. */
  async ignoreEarlierRequests(): Promise<void> {
    this.#lastRequestId = await lastRequestId(this.mailbox);
  }

  /** False if the clock held it back. */
  async play(count: number): Promise<boolean> {
    const { clock } = this.options;
    let isHeldBack = false;

    while (this.#outgoing.length < Math.min(count, BATCH_MESSAGES) && this.#daysLeft > 0 && !isHeldBack) {
      let next = this.#today.next();

      if (next.done && clock) {
        this.#today = this.aodb.until(clock.localOfInstant(Date.now()));
        next = this.#today.next();
        isHeldBack = next.done === true;
      }
      if (!next.done) this.#outgoing.push(next.value);
      else if (!clock && --this.#daysLeft > 0) this.#today = this.aodb.nextDay()[Symbol.iterator]();
    }
    await this.#flush();
    return !isHeldBack;
  }

  /** A step for a loop that sends `rate` messages a second, or all that it can at 0. The step says if it is behind. */
  paced(rate: number): () => Promise<boolean> {
    const [startedAt, sentBefore] = [performance.now(), this.sent];

    return async () => {
      const due = rate === 0 ? Infinity : sentBefore + ((performance.now() - startedAt) / 1000) * rate;
      const hasMore = await this.play(Math.floor(due - this.sent));

      await this.#answer();
      return hasMore && !this.isOver && this.sent + 1 <= due;
    };
  }

  async #answer(): Promise<void> {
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

  /** A statement must fit the server's packet limit, so long messages go in smaller batches. */
  async #flush(): Promise<void> {
    while (this.#outgoing.length > 0) {
      const batch: string[] = [];
      let length = 0;
      for (const xml of this.#outgoing) {
        batch.push(xml);
        length += xml.length;
        if (length >= BATCH_LENGTH) break;
      }

      await this.mailbox.deliver(batch);
      this.#outgoing.splice(0, batch.length);
      this.sent += batch.length;
    }
  }
}
