/** A message in the ledger, and the same message once its text has been read. */
import type { SisMessage } from '../sis/message.js';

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
}

/** What the rules are given. */
export type Message = SisMessage &
  Pick<LedgerEntry, 'seq' | 'mailboxId' | 'receivedAt' | 'waitingSince' | 'askedBy' | 'isReplay' | 'isAppliedSnapshot'>;

export const bySeq = (a: { seq: number }, b: { seq: number }): number => a.seq - b.seq;
