import { WordedError, type Words, words } from '../texts/words.js';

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
export class Invalid extends WordedError {
  constructor(
    readonly code: InvalidCode,
    detail: Words,
  ) {
    super(detail);
  }
}

export function invalidValue(...sentence: Parameters<typeof words>): Invalid {
  return new Invalid('INVALID_VALUE', words(...sentence));
}
