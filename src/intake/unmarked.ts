/** What it means that a row which the poll has passed is still unmarked. */
import { type Reuse, suggestsReset } from '../rules/reset.js';
import type { Services } from '../runtime/services.js';
import type { RowMark } from '../stores/mailbox.js';
import { knownRows, type MailboxCursor } from '../stores/postgres/mailbox-cursor.js';
import { loadSite } from '../stores/postgres/site.js';
import { SPAN } from './poll.js';

const PAGE_ROWS = 5000;

export interface Findings {
  late: number[];
  /** Rows whose ids belong to other messages, lowest first. */
  reused: number[];
  /** Whether those rows suggest that the mailbox was reset. */
  isReset: boolean;
  /** The `seq` of each known row that we believe we wrote back. */
  unmarked: number[];
}

export const horizonOf = ({ horizon, head, prunedSeq, base }: MailboxCursor): number =>
  Math.max(horizon ?? head, prunedSeq - base);

/** For rows that have no mark. */
export async function findingsOf(services: Services, cursor: MailboxCursor, rows: RowMark[]): Promise<Findings> {
  const { mailbox, postgres, settings } = services;
  const ids = rows.map(({ mailboxId }) => mailboxId);
  const known = await knownRows(postgres.db, cursor, ids);
  const findings: Findings = { late: [], reused: [], isReset: false, unmarked: [] };
  const reuse: Reuse = { rewritten: [], forgotten: [] };

  // A shadow marks nothing, so it expects the rows that it has finished or pruned to be unmarked.
  for (const { mailboxId, digest } of rows) {
    const entry = known.get(mailboxId);

    if (!entry && mailboxId > horizonOf(cursor)) findings.late.push(mailboxId);
    else if (entry && entry.digest !== digest) reuse.rewritten.push(mailboxId);
    else if (settings.SHADOW) continue;
    else if (!entry) reuse.forgotten.push(mailboxId);
    else if (entry.isWrittenBack) findings.unmarked.push(entry.seq);
  }
  if (reuse.rewritten.length + reuse.forgotten.length === 0) return findings;

  const { lastId } = await mailbox.moment();
  findings.isReset = suggestsReset(reuse, lastId);

  // After a takeover, what a shadow has read and pruned is read again, skipped and marked. But if the mailbox may have
  // been reset, those ids may now be new messages'.
  const mayBeReset = findings.isReset || lastId < cursor.head;
  const lastShadowId = mayBeReset ? 0 : (await loadSite(postgres.db)).lastShadowSeq - cursor.base;
  findings.late.push(...reuse.forgotten.filter((id) => id <= lastShadowId));
  findings.reused = [...reuse.rewritten, ...reuse.forgotten.filter((id) => id > lastShadowId)].sort((a, b) => a - b);
  return findings;
}

/** Looks at the next stretch of rows above `afterId`, up to `lastId`. `through` is the last id that it covers. */
export async function inspect(
  services: Services,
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
