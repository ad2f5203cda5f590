/** A message from a caller, and not from the AODB, on its way into the mailbox. */
import { outlineOf } from '../sis/outline.js';
import { codeOf } from '../stores/failure.js';
import type { Services } from './services.js';

type RefusalCode = 'EMPTY_MESSAGE' | 'MALFORMED_XML' | 'BAD_ENCODING' | 'TOO_LARGE';

/** Nothing was written. */
export class MessageRefused extends Error {
  constructor(
    readonly code: RefusalCode,
    message: string,
  ) {
    super(message);
  }
}

function decode(bytes: Uint8Array, charset: string): string {
  const decoder = new TextDecoder(charset, { fatal: true });
  try {
    // Without `stream`, Node 20 reads windows-1252 as Latin-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    throw new MessageRefused('BAD_ENCODING', `the bytes are not ${charset}: name their charset, or save them as UTF-8`);
  }
}

/** Only the XML is checked here. Whether it is valid SIS is decided later, as for any row. Returns the mailbox id. */
export async function postMessage(
  { mailbox, settings, log }: Services,
  bytes: Uint8Array,
  charset: string,
): Promise<number> {
  const xml = decode(bytes, charset);
  if (Buffer.byteLength(xml) > settings.MAX_MESSAGE_BYTES) {
    throw new MessageRefused('TOO_LARGE', `the message is over ${settings.MAX_MESSAGE_BYTES} bytes as UTF-8`);
  }

  const { fault } = await outlineOf(xml);
  if (fault) throw new MessageRefused(fault.code as RefusalCode, fault.message);
  if (!(await mailbox.canCarry(xml))) {
    throw new MessageRefused('TOO_LARGE', "the message is over the mailbox server's max_allowed_packet");
  }

  const mailboxId = await mailbox.deliver([xml]).catch((error: unknown) => {
    if (codeOf(error) === 'ER_DATA_TOO_LONG')
      throw new MessageRefused('TOO_LARGE', "the message does not fit the mailbox's column");
    if (codeOf(error) !== 'ER_TRUNCATED_WRONG_VALUE_FOR_FIELD') throw error;
    throw new MessageRefused('BAD_ENCODING', "the message has a character that the mailbox's character set lacks");
  });

  log.info({ mailboxId }, 'message posted');
  return mailboxId;
}
