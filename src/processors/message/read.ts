/** Ledger entries → messages that are ready for the rules. */
import type { LedgerEntry, Message } from '../../rules/message.js';
import type { Profile } from '../../rules/profile.js';
import { decodeStrictly } from '../../sis/encoding.js';
import type { ScheduleRecord } from '../../sis/instructions.js';
import { Invalid } from '../../sis/invalid.js';
import { invalidMessage, readMessage, recordsIn, type SisMessage } from '../../sis/message.js';
import type { TagTable } from '../../sis/tag-table.js';
import { type Db, pagesOf } from '../../stores/postgres/connection.js';
import { entriesOf } from '../../stores/postgres/ledger.js';
import { loadEarlierProfile } from '../../stores/postgres/profiles.js';
import { type Words, words } from '../../texts/words.js';

const PAGE_SIZE = 200;

type StoredText = Pick<LedgerEntry, 'type' | 'subtype' | 'raw' | 'encoding' | 'bytes' | 'truncated'>;

export async function messageOf(
  { type, subtype, raw, encoding, bytes, truncated }: StoredText,
  tags: TagTable,
): Promise<SisMessage> {
  const xml = truncated ? undefined : decodeStrictly(raw, encoding);
  if (xml !== undefined) return readMessage(xml, tags);

  const fault = truncated
    ? new Invalid('TOO_LARGE', words('the message has {0} bytes, more than MAX_MESSAGE_BYTES', bytes))
    : new Invalid(
        'BAD_ENCODING',
        words('the bytes are not {0}; MAILBOX_ENCODING names what the mailbox holds', encoding),
      );
  return invalidMessage(type, subtype, fault);
}

/** With a `failure`, the text is not read: reading it may be what fails. */
export async function readEntry(entry: LedgerEntry, tags: TagTable, failure?: Words): Promise<Message> {
  const { seq, mailboxId, receivedAt, waitingSince, askedBy, isReplay, isAppliedSnapshot, type, subtype } = entry;
  const message = failure
    ? invalidMessage(type, subtype, new Invalid('PROCESSING_FAILED', failure))
    : await messageOf(entry, tags);

  return { seq, mailboxId, receivedAt, waitingSince, askedBy, isReplay, isAppliedSnapshot, ...message };
}

function unreadIn({ body, unmapped }: SisMessage): number {
  if (body.is === 'invalid') return Infinity;

  return unmapped.reduce((total, { kind, count }) => total + (kind === 'value' ? count : 0), 0);
}

/**
 * Messages that have run before, a few at a time, so that the caller need keep only what it wants of each.
 *
 * They are read with the present profile. But it may refuse a value that was accepted then, and with it the gate beside
 * that value. So a message is read with its own profile if that makes more of it.
 */
export async function* readAgain(tx: Db, seqs: readonly number[], profile: Profile): AsyncGenerator<Message> {
  for (const page of pagesOf(seqs, PAGE_SIZE)) {
    for (const entry of await entriesOf(tx, page)) {
      const now = await readEntry(entry, profile.tags);
      const isInDoubt = entry.profileNumber !== profile.number && unreadIn(now) > 0;
      const then = isInDoubt ? await readEntry(entry, (await loadEarlierProfile(tx, entry.profileNumber)).tags) : now;

      yield unreadIn(then) < unreadIn(now) ? then : now;
    }
  }
}

const unreadInRecord = ({ unreadable }: ScheduleRecord): number => Object.keys(unreadable).length;

/** Some flights' records in a snapshot that has run before. Each gets its profile as a message does in `readAgain`. */
export async function readRecordsAgain(
  tx: Db,
  seq: number,
  profile: Profile,
  isWanted: (flid: string) => boolean,
): Promise<Map<string, ScheduleRecord>> {
  const [entry] = await entriesOf(tx, [seq]);
  const xml = entry && decodeStrictly(entry.raw, entry.encoding);
  if (!entry || xml === undefined) throw new Error(`the snapshot ${seq} can no longer be read`);

  const records = new Map((await recordsIn(xml, profile.tags, isWanted)).map((record) => [record.flid, record]));
  const unread = new Map([...records].map(([flid, record]) => [flid, unreadInRecord(record)]));
  if (entry.profileNumber === profile.number || ![...unread.values()].some(Boolean)) return records;

  const { tags } = await loadEarlierProfile(tx, entry.profileNumber);
  for (const then of await recordsIn(xml, tags, (flid) => Boolean(unread.get(flid)))) {
    if (unreadInRecord(then) < (unread.get(then.flid) ?? 0)) records.set(then.flid, then);
  }
  return records;
}
