/** A message from a caller, and not from the AODB, on its way into the mailbox. */

import { crc32 } from 'node:zlib';
import { Refusal, type RefusalCode, refuseInShadow } from '../rules/refusal.js';
import { batched } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { decodeStrictly } from '../sis/encoding.js';
import { outlineOf } from '../sis/outline.js';
import { codeOf, within } from '../stores/failure.js';
import {
  type Action,
  type Actor,
  insertActions,
  logWhileInserting,
  NOTE_PATIENCE_MS,
} from '../stores/postgres/actions.js';
import { noteOwnPosts } from '../stores/postgres/mailbox-cursor.js';
import { words } from '../texts/words.js';

export const REFUSAL_CODES = ['EMPTY_MESSAGE', 'MALFORMED_XML', 'BAD_ENCODING', 'TOO_LARGE'] as const;

type Needs = Pick<Services, 'settings' | 'log' | 'mailbox' | 'postgres'>;

const LACKS_CHARACTER = words("the message has a character that the mailbox's character set lacks");

/** Only the XML is checked here. Whether it is valid SIS is decided later, as for any row. */
async function sendMessage(
  { mailbox, settings, log }: Needs,
  noteAsOurs: (checksum: number) => Promise<void>,
  bytes: Uint8Array,
  charset: string,
): Promise<number> {
  refuseInShadow(settings);

  const xml = decodeStrictly(bytes, charset);
  if (xml === undefined) {
    throw new Refusal(
      'BAD_ENCODING',
      words('the bytes are not {0}: name their charset, or save them as UTF-8', charset),
    );
  }
  if (Buffer.byteLength(xml) > settings.MAX_MESSAGE_BYTES) {
    throw new Refusal('TOO_LARGE', words('the message is over {0} bytes as UTF-8', settings.MAX_MESSAGE_BYTES));
  }

  const { fault } = await outlineOf(xml);
  if (fault) throw new Refusal(fault.code as RefusalCode, fault.words);

  const stored = await mailbox.toColumn(xml);
  if ('obstacle' in stored) {
    throw stored.obstacle === 'encoding'
      ? new Refusal('BAD_ENCODING', LACKS_CHARACTER)
      : new Refusal('TOO_LARGE', words("the message is over the mailbox server's max_allowed_packet"));
  }

  // Noted first, since the poller may read the row at once.
  await within('postgres', NOTE_PATIENCE_MS, noteAsOurs(crc32(stored.value))).catch((error: unknown) =>
    log.warn({ error }, "a posted message will be taken for the AODB's own"),
  );

  return mailbox.deliver([stored.value]).catch((error: unknown) => {
    if (codeOf(error) === 'ER_DATA_TOO_LONG')
      throw new Refusal('TOO_LARGE', words("the message does not fit the mailbox's column"));
    if (codeOf(error) !== 'ER_TRUNCATED_WRONG_VALUE_FOR_FIELD') throw error;
    throw new Refusal('BAD_ENCODING', LACKS_CHARACTER);
  });
}

export interface MessageSender {
  /** Returns the mailbox id. */
  send(bytes: Uint8Array, charset: string): Promise<number>;
  /** Puts a sent message into Actions. It never fails. */
  record(actor: Actor, mailboxId: number): Promise<void>;
}

/** What it notes in PostgreSQL goes in batches, so that a flood of posts keeps nobody else from a connection. */
export function messageSender(services: Needs): MessageSender {
  const { db } = services.postgres;
  const noteAsOurs = batched((checksums: number[]) => noteOwnPosts(db, checksums));
  const insertAction = batched((actions: Action[]) => insertActions(db, actions));

  return {
    send: (bytes, charset) => sendMessage(services, noteAsOurs, bytes, charset),

    record(actor, mailboxId) {
      const sent = { actor, action: 'send', what: words('message {0}', mailboxId) };
      return logWhileInserting(sent, insertAction(sent));
    },
  };
}
