/** A message's bytes ⇄ its text. Nothing is guessed, and nothing is replaced in silence. */
import iconv from 'iconv-lite';

export const UTF8 = 'utf-8';

/** Undefined when the bytes are not in this encoding. */
export function decodeStrictly(bytes: Uint8Array, encoding: string): string | undefined {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    // Without `stream`, Node 20 reads windows-1252 as Latin-1.
    return decoder.decode(bytes, { stream: encoding !== UTF8 }) + decoder.decode();
  } catch {
    return undefined;
  }
}

/** For finding tags and for showing to people: what cannot be read becomes U+FFFD. */
export function decodeLoosely(bytes: Buffer, encoding: string): string {
  return encoding === UTF8 ? bytes.toString() : iconv.decode(bytes, new TextDecoder(encoding).encoding);
}

/** Undefined when the encoding lacks one of the characters. */
export function encodeStrictly(text: string, encoding: string): Buffer | undefined {
  const bytes = Buffer.from(iconv.encode(text, new TextDecoder(encoding).encoding));

  return decodeStrictly(bytes, encoding) === text ? bytes : undefined;
}

/** Whether we can both read and write it. */
export function isMailboxEncoding(name: string): boolean {
  try {
    return iconv.encodingExists(new TextDecoder(name).encoding);
  } catch {
    return false;
  }
}
