/** A message: its entry in the ledger, what the rules are given, and its outcome. */

import type { InvalidCode } from '../sis/invalid.js';
import type { SisMessage } from '../sis/message.js';
import { type Words, words } from '../texts/words.js';
import type { StepSkipCode } from './step.js';

/** The flight or the reference category whose messages must run in order. Null for a barrier. */
export type Lane = string | null;

/** Code that needs less than the whole entry takes a `Pick` of it. */
export interface LedgerEntry {
  /** Its place in the order of all messages: the mailbox id, plus an offset once the mailbox has been reset. */
  seq: number;
  mailboxId: number;
  digest: string;
  type: string;
  subtype: string;
  lane: Lane;
  raw: Buffer;
  encoding: string;
  bytes: number;
  /** It was too large, and `raw` is only its start. */
  truncated: boolean;
  /** When it reached the mailbox, in milliseconds since 1970 by the mailbox's clock. */
  receivedAt: number | null;
  /** When it began to wait in the ledger, by the database's clock. */
  waitingSince: number;
  /** It was marked as processed before we read it. */
  wasMarked: boolean;
  /** Whose request an answer is for, going by `COUTMSGS`. Null if only our open requests can tell. */
  askedBy: 'us' | 'other' | null;
  replays: number;
  /** An operator has given it up. */
  dismissed: boolean;
  isReplay: boolean;
  /** A snapshot that has been applied before. */
  isAppliedSnapshot: boolean;
  /** The number of the profile under which it ran. */
  profileNumber: number;
}

/** What the rules are given. */
export type Message = SisMessage &
  Pick<LedgerEntry, 'seq' | 'mailboxId' | 'receivedAt' | 'waitingSince' | 'askedBy' | 'isReplay' | 'isAppliedSnapshot'>;

export const bySeq = (a: { seq: number }, b: { seq: number }): number => a.seq - b.seq;

export const MESSAGE_STATES = ['pending', 'applied', 'unchanged', 'skipped', 'dead'] as const;

export type MessageState = (typeof MESSAGE_STATES)[number];

type SkipCode = StepSkipCode | 'EMPTY_SNAPSHOT' | 'EMPTY_LIST' | 'NO_OPEN_REQUEST';

export type Outcome =
  | { state: 'applied' | 'unchanged'; code?: undefined; detail?: undefined }
  | { state: 'skipped'; code: SkipCode; detail: Words }
  | { state: 'dead'; code: InvalidCode; detail: Words };

export function skipped(code: SkipCode, detail: Words): Outcome {
  return { state: 'skipped', code, detail };
}

export const BEHIND_SNAPSHOT: Outcome = skipped('SUPERSEDED', words('a later snapshot has been applied'));

export function appliedIf(changed: boolean): Outcome {
  return { state: changed ? 'applied' : 'unchanged' };
}

/** A skipped message's reason is its code. A dead one's also names the tag and the value. */
export function reasonOf(state: MessageState, code: string | null, detail: string | null): string | null {
  return state === 'dead' ? `${code}: ${detail}` : code;
}
