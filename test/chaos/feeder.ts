import { setTimeout as sleep } from 'node:timers/promises';
import type { Dice } from '../../src/sandbox/aodb/dice.js';
import { eventually } from '../support/eventually.js';
import type { Site } from '../support/site.js';

const TICK_MS = 80;

/** A late row appears only when this many rows after it have been processed. */
const LATE_BY_ROWS = 300;

/** Plays the adapter. Message n gets the id n, so it can repeat an uncertain insert, and can commit a row late. */
export class Feeder {
  readonly lateIds: Set<number>;
  /** The highest id in the mailbox. */
  lastId = 0;
  /** No row above this id has begun to be inserted. */
  takenId = 0;
  /** By id: a time by which the row had certainly been committed. */
  readonly insertedAt = new Map<number, number>();

  #allowed = 0;
  #isAbandoned = false;
  readonly #finished: Promise<void>;

  constructor(
    private readonly site: Site,
    private readonly messages: string[],
    dice: Dice,
  ) {
    this.lateIds = new Set(
      messages.flatMap((xml, at) => (at > 1 && xml.includes('<TYPE>FLOP') && dice.chance(1.5) ? at + 1 : [])),
    );
    this.#finished = this.#run();
  }

  /** Lets it go on to this share of the day: quickly at first, then at a trickle. */
  allow(share: number) {
    this.#allowed = Math.round(share * this.messages.length);
  }

  finish() {
    this.allow(1);
    return this.#finished;
  }

  abandon() {
    this.#isAbandoned = true;
    return this.#finished;
  }

  async #run() {
    const held: number[] = [];

    while (!this.#isAbandoned && (this.takenId < this.messages.length || held.length > 0)) {
      const [firstUnprocessed = Infinity] = await this.site.mailbox.unprocessed().catch(() => [0]);
      const processed =
        this.takenId === this.messages.length ? firstUnprocessed : Math.min(firstUnprocessed, this.takenId);
      const ids = held.splice(0, held.filter((id) => id + LATE_BY_ROWS < processed).length);

      for (let count = Math.ceil((this.#allowed - this.takenId) / 50); count > 0; count -= 1) {
        this.takenId += 1;
        (this.lateIds.has(this.takenId) ? held : ids).push(this.takenId);
      }

      if (ids.length > 0) await this.#insert(ids);
      await sleep(TICK_MS);
    }
  }

  async #insert(ids: number[]) {
    const rows = ids.map((id) => [id, this.messages[id - 1], { toSqlString: () => 'NOW()' }]);

    await eventually(
      () =>
        this.site.mailbox.query(
          'INSERT IGNORE INTO CMINMSGS (CMINMSGS_ID, CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED) VALUES ?',
          rows,
        ),
      120_000,
    );
    for (const id of ids) this.insertedAt.set(id, Date.now() + 1);
    this.lastId = Math.max(this.lastId, ...ids);
  }
}
