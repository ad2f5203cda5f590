/** Mailbox rows → ledger entries. */

import { messageOf } from '../processors/message/read.js';
import { isReply } from '../rules/apply-replies.js';
import { laneOf } from '../rules/lanes.js';
import type { LedgerEntry } from '../rules/message.js';
import type { Services } from '../runtime/services.js';
import { decodeLoosely } from '../sis/encoding.js';
import { identityOfFfid } from '../sis/instructions.js';
import type { SisMessage } from '../sis/message.js';
import { type Outline, outlineOf, withFlightsPastFault } from '../sis/outline.js';
import type { TagTable } from '../sis/tag-table.js';
import { textOf } from '../sis/tags.js';
import { hasDateRange, routingIdOf } from '../sis/write.js';
import type { Mailbox, MailboxRow } from '../stores/mailbox.js';
import { latestRequests } from '../stores/mailbox-requests.js';
import type { MailboxCursor, NewEntry } from '../stores/postgres/mailbox-cursor.js';

type Needs = Pick<Services, 'settings' | 'mailbox'>;

const BATCH_BYTES = 8 * 1024 * 1024;

/**
 * Who asked for a reply that someone else has marked, or that a shadow reads. It is null for any other row: the worker
 * matches such a reply with our open requests.
 */
async function askerOf(
  { mailbox, settings }: Needs,
  { type, subtype }: Outline,
  row: MailboxRow,
): Promise<LedgerEntry['askedBy']> {
  if (!isReply({ type, subtype }) || (row.markedAt === null && !settings.SHADOW)) return null;
  if (settings.SHADOW) return 'other';

  // Only a schedule can be asked for in part, so only then does it matter who asked.
  if (type !== 'SCHD') return 'us';

  const answeredAt = row.receivedAt ?? row.markedAt ?? row.readAt;
  const requests = await latestRequests(mailbox, { between: [answeredAt - settings.REQUEST_TIMEOUT_MS, answeredAt] });
  const latest = requests.find(({ routingId }) => routingId === routingIdOf('RQFD'));

  return latest && !hasDateRange(latest.xml) ? 'us' : 'other';
}

/** As many of the rows, from the first, as fit into one batch. */
export async function entriesFor(
  services: Needs,
  cursor: MailboxCursor,
  rows: readonly MailboxRow[],
): Promise<NewEntry[]> {
  const { mailbox, settings } = services;
  const entries: NewEntry[] = [];
  let batchBytes = 0;

  for (const row of rows) {
    if (batchBytes > BATCH_BYTES) break;

    const { mailboxId, digest, bytes, encoding, receivedAt, markedAt, readAt } = row;
    const truncated = bytes > settings.MAX_MESSAGE_BYTES;
    const raw = row.raw ?? (await mailbox.rawOf(row, truncated));
    const xml = decodeLoosely(raw, encoding);
    const outline = withFlightsPastFault(await outlineOf(xml), xml);
    const { type, subtype, flids, flnos, ffids } = outline;
    const numbers = [...flnos, ...ffids.map((ffid) => textOf(identityOfFfid('', ffid), 'FLNO') ?? '')].filter(Boolean);
    const lane = laneOf(outline);

    // Before a reset was noticed, we may have marked the row ourselves. Then it still counts as new.
    const wasMarked = markedAt !== null && mailboxId > cursor.rereadThrough;

    batchBytes += raw.length;
    entries.push({
      seq: cursor.base + mailboxId,
      mailboxId,
      digest,
      bytes,
      raw,
      encoding,
      truncated,
      type,
      subtype,
      lane,
      flightNumber: (lane && numbers[0]) || null,
      mentions: lane ? undefined : [...new Set([...flids, ...numbers])],
      receivedAt,
      // The mailbox's times are whole seconds, so a wait of less than one cannot be told from none.
      waitedMs: Math.max(0, readAt - (receivedAt ?? readAt) - 1000),
      markedAt,
      wasMarked,
      askedBy: await askerOf(services, outline, row),
    });
  }
  return entries;
}

/** Reads a row as a worker would, without the ledger. */
export async function readRow(
  mailbox: Mailbox,
  row: MailboxRow,
  maxBytes: number,
  tags: TagTable,
): Promise<SisMessage> {
  const { bytes, encoding } = row;
  const truncated = bytes > maxBytes;
  const raw = row.raw ?? (await mailbox.rawOf(row, truncated));

  return messageOf({ type: '', subtype: '', raw, encoding, bytes, truncated }, tags);
}
