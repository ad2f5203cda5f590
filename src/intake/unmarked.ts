/** What it means that a row which the poll has passed is still unmarked. */
import { type Reuse, suggestsReset } from '../rules/reset.js';
import type { Services } from '../runtime/services.js';
import type { RowIdentity } from '../stores/mailbox.js';
import { SPAN } from '../stores/postgres/look.js';
import { knownRows, loadMailboxCursor, type MailboxCursor } from '../stores/postgres/mailbox-cursor.js';
import { loadSite } from '../stores/postgres/site.js';

type Needs = Pick<Services, 'settings' | 'mailbox' | 'postgres'>;

const PAGE_ROWS = 5000;

/** How many of the mailbox's last rows are held against the ledger, to tell a reset from an old row without its mark. */
export const LAST_ROWS = 20;

interface Sorted extends Reuse {
  late: number[];
  /** The `seq` of each known row that we believe we wrote back. */
  unmarked: number[];
}

export interface Findings extends Sorted {
  /** The rewritten and the forgotten rows together, lowest first. */
  reused: number[];
  /** Whether the mailbox may have been reset. It is false if no row is reused. */
  isReset: boolean;
}

export const horizonOf = ({ horizon, head, prunedSeq, base }: MailboxCursor): number =>
  Math.max(horizon ?? head, prunedSeq - base);

async function sort({ postgres, settings }: Needs, cursor: MailboxCursor, rows: RowIdentity[]): Promise<Sorted> {
  const ids = rows.map(({ mailboxId }) => mailboxId);
  const known = await knownRows(postgres.db, cursor, ids);
  const sorted: Sorted = { late: [], unmarked: [], rewritten: [], forgotten: [] };

  // A row may be unknown because it was pruned since the cursor was read. It must not pass for a late one.
  const { prunedSeq } = known.size < ids.length ? await loadMailboxCursor(postgres.db) : cursor;
  const horizon = horizonOf({ ...cursor, prunedSeq });

  // A shadow marks nothing, so it expects the rows that it has finished or pruned to be unmarked.
  for (const { mailboxId, digest } of rows) {
    const entry = known.get(mailboxId);

    if (!entry && mailboxId > horizon) sorted.late.push(mailboxId);
    else if (entry && entry.digest !== digest) sorted.rewritten.push(mailboxId);
    else if (settings.SHADOW) continue;
    else if (!entry) sorted.forgotten.push(mailboxId);
    else if (entry.isWrittenBack) sorted.unmarked.push(entry.seq);
  }
  return sorted;
}

/** For rows that have no mark. */
export async function findingsOf(services: Needs, cursor: MailboxCursor, rows: RowIdentity[]): Promise<Findings> {
  const { mailbox, postgres } = services;
  const sorted = await sort(services, cursor, rows);
  if (sorted.rewritten.length + sorted.forgotten.length === 0) return { ...sorted, reused: [], isReset: false };

  const last = await mailbox.stretchBelow(cursor.head + 1, LAST_ROWS);
  const [lastId = 0] = last.ids;
  const isReset = suggestsReset(sorted, lastId) || suggestsReset(await sort(services, cursor, last.unmarked), lastId);

  // After a takeover, what a shadow has read and pruned is read again, skipped and marked. But after a reset, those ids
  // are new messages'.
  const lastShadowId = isReset ? 0 : (await loadSite(postgres.db)).lastShadowSeq - cursor.base;
  const late = [...sorted.late, ...sorted.forgotten.filter((id) => id <= lastShadowId)];
  const forgotten = sorted.forgotten.filter((id) => id > lastShadowId);

  return { ...sorted, late, forgotten, reused: [...sorted.rewritten, ...forgotten].sort((a, b) => a - b), isReset };
}

/** Looks at the next stretch of rows above `afterId`, up to `lastId`. `through` is the last id that it covers. */
export async function inspect(
  services: Needs,
  cursor: MailboxCursor,
  afterId: number,
  lastId: number,
): Promise<Findings & { through: number }> {
  const { mailbox } = services;
  const first = (await mailbox.idsAbove(afterId))?.first ?? Infinity;
  const last = Math.min(lastId, first + 2 * SPAN);
  const rows = first <= last ? await mailbox.unprocessedIn({ first, last }, PAGE_ROWS) : [];

  return { ...(await findingsOf(services, cursor, rows)), through: rows[PAGE_ROWS - 1]?.mailboxId ?? last };
}
