/** What a commit adds to the change log, and so what the outputs deliver. */
import type { LedgerEntry } from './message.js';

/** An output delivers the items of one `key` in order. `body` is JSON in UTF-8, which has no line break. */
interface Item {
  key: string;
  /** The message behind it. */
  seq?: number | null;
  body?: Buffer;
}

/** A flight as the commit left it. `key` is its `FLID`, and `body` is its document, or empty if it is not published. */
export interface FlightVersion extends Item {
  version: number;
  body: Buffer;
}

/** A record for the `msg` topic. `body` is its value. */
export interface FlightEvent extends Item {
  eventId: string;
  seq: number | null;
  change: 'upsert' | 'delete' | 'schedule';
  version: number | null;
  body: Buffer;
}

/** A message that the commit gave its outcome. `key` is its `seq`. */
export type EndedMessage = Item & Pick<LedgerEntry, 'seq' | 'mailboxId' | 'digest'>;

export function endedMessage({ seq, mailboxId, digest }: Omit<EndedMessage, 'key'>): EndedMessage {
  return { key: String(seq), seq, mailboxId, digest };
}

export const NO_BODY: Buffer = Buffer.alloc(0);

export interface Commit {
  flights: FlightVersion[];
  events: FlightEvent[];
  messages: EndedMessage[];
}

interface ItemByPart {
  flights: FlightVersion;
  /** The flights without their documents. */
  flids: Item;
  events: FlightEvent;
  messages: EndedMessage;
}

/** The part of each commit that an output follows. */
export type Part = keyof ItemByPart;

/** An item as an output gets it, with its place in the log. */
export type Logged<Of extends Part = Part> = ItemByPart[Of] & { position: number; index: number; committedAt: number };

/** The bytes that surround an item's body, in a log entry or in a Kafka record. */
const ITEM_OVERHEAD = 300;

/** Splits in order. An item that is larger than `maxBytes` makes a batch of one. */
export function batchesOf<T extends Pick<Item, 'body'>>(items: readonly T[], maxBytes: number): T[][] {
  const batches: T[][] = [];
  let bytesLeft = 0;

  for (const item of items) {
    const bytes = (item.body?.length ?? 0) + ITEM_OVERHEAD;
    if (bytes > bytesLeft) {
      batches.push([]);
      bytesLeft = maxBytes;
    }
    batches.at(-1)?.push(item);
    bytesLeft -= bytes;
  }
  return batches;
}

/**
 * Splits a large commit into log entries. Events and messages start in the entry that has the last of the flights, so
 * an output that stays behind the projection announces nothing before Redis shows the whole commit.
 */
export function logEntriesOf(commit: Commit, maxBytes: number): Commit[] {
  const flights = batchesOf(commit.flights, maxBytes);
  const events = batchesOf(commit.events, maxBytes);
  const last = Math.max(0, flights.length - 1);
  const count = last + Math.max(1, events.length);

  return Array.from({ length: count }, (_, at) => ({
    flights: flights[at] ?? [],
    events: events[at - last] ?? [],
    messages: at === count - 1 ? commit.messages : [],
  }));
}
