/** Where a first start begins in a mailbox that another system has served. */

import { readRow } from '../../intake/entries.js';
import { SPAN } from '../../stores/postgres/look.js';
import type { GoingLiveServices } from './index.js';

/** Looks back through the mailbox for the last snapshot, a stretch at a time. */
export class FirstPlaceSearch {
  #below = Number.MAX_SAFE_INTEGER;

  constructor(private readonly services: GoingLiveServices) {}

  /** The id to start from, or undefined while the search goes on. With no snapshot, it is just after the last marked row. */
  async next(): Promise<number | undefined> {
    const { mailbox } = this.services;
    const [last] = await mailbox.idsBelow(this.#below, 1);
    if (last === undefined) return (await mailbox.lastProcessedBelow(Number.MAX_SAFE_INTEGER)) + 1;

    const range = { first: last - SPAN, last };
    for (const id of await mailbox.likelySnapshotsIn(range)) if (await this.#applies(id)) return id;

    this.#below = range.first;
    return undefined;
  }

  async #applies(id: number): Promise<boolean> {
    const { mailbox, settings } = this.services;
    const [row] = await mailbox.readIds([id]);
    if (!row) return false;

    const { subtype, body } = await readRow(mailbox, row, settings.MAX_MESSAGE_BYTES);
    return subtype === 'DNLD' && body.is === 'snapshot' && body.records.size > 0;
  }
}
