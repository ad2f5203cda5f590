/**
 * Keeps *as of*: the latest time by which everything that had reached the mailbox is shown in Redis. It only moves on
 * proof, so it stands still whatever stops the flow, this loop included.
 */

import type { Sweep } from '../intake/sweep.js';
import { PROJECTION } from '../outputs/projection.js';
import type { Services } from '../runtime/services.js';
import { firstUndeliveredSeq } from '../stores/postgres/change-log.js';
import { databaseNow } from '../stores/postgres/connection.js';
import { loadMailboxCursor, saveAsOf } from '../stores/postgres/mailbox-cursor.js';
import { isResetSuspected } from '../stores/postgres/reused-ids.js';
import { currentEpoch } from './rebuild.js';

type Needs = Pick<Services, 'zone' | 'mailbox' | 'postgres' | 'projection' | 'signals'>;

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
  ) {}

  /** The search for late rows is part of the proof: only a search that began after a checkpoint covers it. */
  async runOnce(): Promise<void> {
    const { mailbox, postgres } = this.services;
    const at = await databaseNow(postgres.db);
    const askedAt = performance.now();
    const { lastId, isReadOnly } = await mailbox.moment();
    const cursor = await loadMailboxCursor(postgres.db);

    // After a reset, the same ids stand for other rows.
    if (cursor.generation !== this.#generation) this.#checkpoints = [];
    this.#generation = cursor.generation;
    if (!isReadOnly) this.#add({ at, lastSeq: cursor.base + lastId });

    const isAllRecorded = await this.sweep.recent(cursor, lastId, at);
    if (isAllRecorded && !(await isResetSuspected(postgres.db))) {
      await this.#advance(cursor.base + cursor.head, () => at + Math.round(performance.now() - askedAt));
    }
  }

  #add(checkpoint: Checkpoint): void {
    if (this.#checkpoints.length >= MAX_CHECKPOINTS) this.#checkpoints = this.#checkpoints.filter((_, at) => at % 2);

    this.#checkpoints.push(checkpoint);
  }

  async #advance(recordedThrough: number, now: () => number): Promise<void> {
    const { postgres, projection } = this.services;

    // The cursor is read before the epoch, so a rebuild in between is either noticed or includes these entries.
    const firstUnshown = (await firstUndeliveredSeq(postgres.db, PROJECTION)) ?? Infinity;
    const epoch = await currentEpoch(this.services);
    const proven = this.#checkpoints.findLast(({ lastSeq }) => lastSeq <= recordedThrough && lastSeq < firstUnshown);
    if (!epoch || !proven || !(await projection.setAsOf(epoch, proven.at, now()))) return;

    this.#checkpoints.splice(0, this.#checkpoints.indexOf(proven) + 1);
    await saveAsOf(postgres.db, proven.at);
  }
}
