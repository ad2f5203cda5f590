import type { Words } from '../texts/words.js';
export type InvalidCode =
  | 'EMPTY_MESSAGE'
  | 'MALFORMED_XML'
  | 'BAD_ENCODING'
  | 'TOO_LARGE'
  | 'INVALID_MESSAGE'
  | 'INVALID_VALUE'
  | 'INCOMPLETE_LIST'
  | 'DUPLICATE_KEY'
  | 'PROCESSING_FAILED';

/** Why a message, or one tag of it, cannot be read. */
export class Invalid extends Error {
  constructor(
    readonly code: InvalidCode,
    readonly detail: Words,
  ) {
    super(detail);
  }
}

/** The start of a text, safe to store: a cut never leaves half a character, and PostgreSQL refuses NUL. */
export function excerpt(text: string, length = 80): string {
  const cut = text.length > length ? `${text.slice(0, length)}…` : text;

  return cut.toWellFormed().replaceAll('\0', '\uFFFD');
}
