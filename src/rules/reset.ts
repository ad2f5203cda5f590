/** Whether unmarked rows with ids that we have met before mean that the mailbox was reset. */

/** The mailbox's newest rows are this many. The slow sweep looks at them twice a minute. */
export const NEWEST_ROWS = 1000;

/** People edit a row or two. More rows than this with other text are no accident. */
const FEW_ROWS = 20;

export interface Reuse {
  /** The ledger has these ids, with other text. */
  rewritten: number[];
  /** These are so old that the ledger has pruned them. */
  forgotten: number[];
}

/** False while the mailbox's newest rows agree with the ledger. `lastId` is that of its last row that the poll has passed. */
export function suggestsReset({ rewritten, forgotten }: Reuse, lastId: number): boolean {
  if (forgotten.includes(lastId)) return true;

  return rewritten.length > FEW_ROWS || rewritten.some((id) => id > lastId - NEWEST_ROWS);
}

/** After a reset, the ids catch up with ours in the end, and then agree. So only a lone old row ends the suspicion. */
export function isLoneOldRow({ rewritten, forgotten }: Reuse): boolean {
  return rewritten.length === 0 && forgotten.length === 1;
}
