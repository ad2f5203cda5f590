import { setTimeout as sleep, setImmediate as yieldToOthers } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import type { Logger } from 'pino';
import type { MessageProcessor } from '../processors/message.js';
import type { Ending, Ticket } from '../stores/postgres/ledger.js';
import { Trouble } from './loop.js';

const OUTAGE_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 100;

/** A turn that takes longer than this is left to go on, and the other lanes get a turn beside it. */
const SLOW_TURN_MS = 2000;
const MAX_TURNS = 4;

interface Waiter {
  ticket: Ticket;
  ending: Promise<Ending>;
  end: (ending: Ending) => void;
}

/** Where a worker's active jobs wait together. They share transactions, and no outage fails them. */
export class Desk {
  readonly #waiters = new Map<number, Waiter>();
  readonly #trouble: Trouble;
  readonly #turns = new Set<Promise<boolean>>();
  #isServing = false;

  constructor(
    private readonly processor: MessageProcessor,
    log: Logger,
  ) {
    this.#trouble = new Trouble(log, 'the processing of messages');
  }

  endingOf(ticket: Ticket): Promise<Ending> {
    const known = this.#waiters.get(ticket.seq);
    if (known) return known.ending;

    let end: Waiter['end'] = () => {};
    const ending = new Promise<Ending>((resolve) => (end = resolve));
    this.#waiters.set(ticket.seq, { ticket, ending, end });

    if (!this.#isServing) void this.#serve();
    return ending;
  }

  async #serve(): Promise<void> {
    this.#isServing = true;

    for (let idleTurns = 0; this.#waiters.size > 0; ) {
      // After a turn in which other workers held everything, a random pause keeps two from blocking each other again.
      await (idleTurns === 0
        ? yieldToOthers()
        : sleep(Math.random() * Math.min(LONGEST_PAUSE_MS, 2 ** (idleTurns + 2))));
      if (this.#turns.size >= MAX_TURNS) await Promise.race(this.#turns);

      const turn: Promise<boolean> = this.#turn().finally(() => this.#turns.delete(turn));
      this.#turns.add(turn);

      const hasEnded = await pTimeout(turn, { milliseconds: SLOW_TURN_MS, fallback: () => true });
      idleTurns = hasEnded ? 0 : idleTurns + 1;
    }
    this.#isServing = false;
  }

  async #turn(): Promise<boolean> {
    try {
      const endings = await this.processor.advance([...this.#waiters.values()].map(({ ticket }) => ticket));
      this.#trouble.over();

      for (const ending of endings) {
        this.#waiters.get(ending.seq)?.end(ending);
        this.#waiters.delete(ending.seq);
      }
      return endings.length > 0;
    } catch (error) {
      this.#trouble.note(error);
      await sleep(OUTAGE_PAUSE_MS);
      return false;
    }
  }
}
