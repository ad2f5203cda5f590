import type { Services } from '../runtime/services.js';
import type { MailboxMoment } from '../stores/mailbox.js';
import { oldestPending } from '../stores/postgres/ledger.js';
import { loadMailboxCursor } from '../stores/postgres/mailbox-cursor.js';

type Needs = Pick<Services, 'mailbox' | 'postgres'>;

/** The mailbox's clock, and the `seq` of its last row, read or not. */
export async function mailboxEnd({ mailbox, postgres }: Needs): Promise<MailboxMoment & { lastSeq: number }> {
  const { base } = await loadMailboxCursor(postgres.db);
  const moment = await mailbox.moment();

  return { ...moment, lastSeq: base + moment.lastId };
}

/** Whether every row up to this one has been read and has ended. */
export async function hasFinishedThrough({ mailbox, postgres }: Needs, seq: number): Promise<boolean> {
  const { base, head } = await loadMailboxCursor(postgres.db);
  const unread = base + head < seq ? await mailbox.idsAbove(head) : undefined;
  if (unread && base + unread.first <= seq) return false;

  const [oldest] = await oldestPending(postgres.db, 1);
  return !oldest || oldest.seq > seq;
}
