import { WordedError, type Words, words } from '../texts/words.js';

export type RefusalCode =
  | 'BAD_REQUEST'
  | 'EMPTY_MESSAGE'
  | 'MALFORMED_XML'
  | 'BAD_ENCODING'
  | 'TOO_LARGE'
  | 'NOT_FOUND'
  | 'CONFLICT'
  | 'SHADOW';

/** We will not do what a caller asked, and have changed nothing. HTTP answers with the code, and a command prints the reason. */
export class Refusal extends WordedError {
  constructor(
    readonly code: RefusalCode,
    reason: Words,
  ) {
    super(reason);
  }
}

export function refuseInShadow({ SHADOW }: { SHADOW: boolean }): void {
  if (SHADOW) throw new Refusal('SHADOW', words('this is a shadow, which writes nothing into the mailbox'));
}
