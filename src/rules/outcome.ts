import type { InvalidCode } from '../sis/invalid.js';
import type { SisMessage } from '../sis/message.js';
import type { Refusal } from './step.js';

export const MESSAGE_STATES = ['pending', 'applied', 'unchanged', 'skipped', 'dead'] as const;

export type MessageState = (typeof MESSAGE_STATES)[number];

export type SkipCode = Refusal | 'SUPERSEDED' | 'EMPTY_SNAPSHOT' | 'EMPTY_LIST' | 'NO_OPEN_REQUEST';

export type Outcome =
  | { state: 'applied' | 'unchanged'; code?: undefined; detail?: undefined }
  | { state: 'skipped'; code: SkipCode; detail: string }
  | { state: 'dead'; code: InvalidCode; detail: string };

export function skipped(code: SkipCode, detail: string): Outcome {
  return { state: 'skipped', code, detail };
}

export const BEHIND_SNAPSHOT: Outcome = skipped('SUPERSEDED', 'a later snapshot has been applied');

export function appliedIf(changed: boolean): Outcome {
  return { state: changed ? 'applied' : 'unchanged' };
}

/** A skipped message's reason is its code. A dead one's also names the tag and the value. */
export function reasonOf(state: MessageState, code: string | null, detail: string | null): string | null {
  return state === 'dead' ? `${code}: ${detail}` : code;
}

/** A message from the ledger, ready for the rules. */
export interface Arrival extends SisMessage {
  /** Its place in the order of all messages: the mailbox id, plus an offset once the mailbox has been reset. */
  seq: number;
  mailboxId: number;
  /** When it reached the mailbox, in milliseconds since 1970 by the mailbox's clock. */
  receivedAt: number | null;
  /** When it began to wait in the ledger, by the database's clock. */
  enteredAt: number;
  isReplay: boolean;
  /** A snapshot that has taken its place before. */
  isLogged: boolean;
}
