/** Ledger entries → messages that are ready for the rules. */
import type { LedgerEntry, Message } from '../../rules/message.js';
import { decodeStrictly } from '../../sis/encoding.js';
import type { ScheduleRecord } from '../../sis/instructions.js';
import { Invalid } from '../../sis/invalid.js';
import { invalidMessage, readMessage, recordsIn, type SisMessage } from '../../sis/message.js';
import { type Db, pagesOf } from '../../stores/postgres/connection.js';
import { entriesOf } from '../../stores/postgres/ledger.js';
import { type Words, words } from '../../texts/words.js';

const PAGE_SIZE = 200;

type StoredText = Pick<LedgerEntry, 'type' | 'subtype' | 'raw' | 'encoding' | 'bytes' | 'truncated'>;

export async function messageOf({ type, subtype, raw, encoding, bytes, truncated }: StoredText): Promise<SisMessage> {
  const xml = truncated ? undefined : decodeStrictly(raw, encoding);
  if (xml !== undefined) return readMessage(xml);

  const fault = truncated
    ? new Invalid('TOO_LARGE', words('the message has {0} bytes, more than MAX_MESSAGE_BYTES', bytes))
    : new Invalid(
        'BAD_ENCODING',
        words('the bytes are not {0}; MAILBOX_ENCODING names what the mailbox holds', encoding),
      );
  return invalidMessage(type, subtype, fault);
}

/** With a `failure`, the text is not read: reading it may be what fails. */
export async function readEntry(entry: LedgerEntry, failure?: Words): Promise<Message> {
  const { seq, mailboxId, receivedAt, waitingSince, askedBy, isReplay, isAppliedSnapshot, type, subtype } = entry;
  const message = failure
    ? invalidMessage(type, subtype, new Invalid('PROCESSING_FAILED', failure))
    : await messageOf(entry);

  return { seq, mailboxId, receivedAt, waitingSince, askedBy, isReplay, isAppliedSnapshot, ...message };
}

/** Messages that have run before, a few at a time, so that the caller need keep only what it wants of each. */
export async function* readAgain(tx: Db, seqs: readonly number[]): AsyncGenerator<Message> {
  for (const page of pagesOf(seqs, PAGE_SIZE)) {
    for (const entry of await entriesOf(tx, page)) yield await readEntry(entry);
  }
}

/** Some flights' records in a snapshot that has run before. */
export async function readRecordsAgain(
  tx: Db,
  seq: number,
  isWanted: (flid: string) => boolean,
): Promise<Map<string, ScheduleRecord>> {
  const [entry] = await entriesOf(tx, [seq]);
  const xml = entry && decodeStrictly(entry.raw, entry.encoding);
  if (xml === undefined) throw new Error(`the snapshot ${seq} can no longer be read`);

  return new Map((await recordsIn(xml, isWanted)).map((record) => [record.flid, record]));
}
