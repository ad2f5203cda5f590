/**
 * Keeps *as of*: the latest time by which everything that had reached the mailbox is shown in Redis. It only moves on
 * proof, so it stands still whatever stops the flow, this loop included.
 */
import { recentRangeOf, type Sweep } from '../intake/sweep.js';
import type { Services } from '../runtime/services.js';
import type { Look } from '../stores/postgres/look.js';
import { saveAsOf } from '../stores/postgres/mailbox-cursor.js';
import { hasSignsOfReset } from '../stores/postgres/reused-ids.js';

type Needs = Pick<Services, 'mailbox' | 'postgres' | 'projection'>;

/** In a long stall, every other checkpoint is dropped each time that there are this many. */
const MAX_CHECKPOINTS = 1000;

/** At this time, by PostgreSQL's clock, the mailbox had no row after this one. */
interface Checkpoint {
  at: number;
  lastSeq: number;
}

export class AsOf {
  #checkpoints: Checkpoint[] = [];
  #generation: number | undefined;

  constructor(
    private readonly services: Needs,
    private readonly sweep: Sweep,
    private readonly lookAgain: () => Promise<Look>,
    /** Redis no longer holds the flights that we built there. */
    private readonly onHashLost: () => void,
  ) {}

  /** The search for late rows is part of the proof: only a search that began after a checkpoint covers it. */
  async runOnce(look: Look): Promise<void> {
    const { cursor, now } = look;
    const moment = await this.services.mailbox.moment(look.recentIds ? recentRangeOf(cursor) : undefined);

    // After a reset, the same ids stand for other rows.
    if (cursor.generation !== this.#generation) this.#checkpoints = [];
    this.#generation = cursor.generation;
    if (!moment.isReadOnly) this.#add({ at: now, lastSeq: cursor.base + moment.lastId });

    const recordedThrough = cursor.base + cursor.head;
    if (!this.sweep.mustSearch(look, moment)) return this.#advance(recordedThrough, look);

    // The search may record rows, or find signs of a reset, that the first look knows nothing of.
    const isAllRecorded = await this.sweep.recent(cursor, moment.lastId, now);
    if (isAllRecorded) await this.#advance(recordedThrough, await this.lookAgain());
  }

  #add(checkpoint: Checkpoint): void {
    if (this.#checkpoints.length >= MAX_CHECKPOINTS) this.#checkpoints = this.#checkpoints.filter((_, at) => at % 2);

    this.#checkpoints.push(checkpoint);
  }

  async #advance(recordedThrough: number, look: Look): Promise<void> {
    const { postgres, projection } = this.services;
    const firstUnshown = look.firstUnshownSeq ?? Infinity;
    const proven = this.#checkpoints.findLast(({ lastSeq }) => lastSeq <= recordedThrough && lastSeq < firstUnshown);
    if (look.cursor.generation !== this.#generation) return;
    if (!look.epoch || !proven || hasSignsOfReset(look.reuseSubjects)) return;

    // Redis takes it only under the epoch that the look saw, so it is never written into another rebuild's hash.
    const now = look.now + Math.round(performance.now() - look.askedAt);
    if (!(await projection.setAsOf(look.epoch, proven.at, now))) return this.onHashLost();

    this.#checkpoints.splice(0, this.#checkpoints.indexOf(proven) + 1);
    await saveAsOf(postgres.db, proven.at);
  }
}
