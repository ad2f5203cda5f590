/** What a commit adds to the change log for the outputs to deliver: flights, the records of `msg`, and ended messages. */

import type { Instruction, Tags } from '../sis/instructions.js';
import type { Meta } from '../sis/message.js';
import { OWN_SENDER } from '../sis/write.js';
import { type Flight, isLive, isPublished, masterOf, type RemovedReason } from './flight.js';
import type { LedgerEntry } from './message.js';
import type { FlightChange, WorkingFlights } from './working-flights.js';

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

const SCHEDULE_KEY = 'schedule';
const CLOSING: Buffer = Buffer.from('}');

type DeleteReason = RemovedReason | 'ARCHIVED' | 'CODESHARE';

export interface Notice {
  META: Meta;
  FLOP?: Tags;
  SCHD?: { RECS: string; FLTR: Tags[] };
  change: FlightEvent['change'];
  reason?: DeleteReason;
  FLID: string | null;
  version: number | null;
  mailboxId: number | null;
}

/** An event before it has its `eventId`. */
export interface EventDraft {
  seq: number | null;
  notice: Notice;
  /** The JSON of the flight after an upsert. */
  document?: Buffer;
}

export function eventOf({ seq, notice, document }: EventDraft, eventId: string): FlightEvent {
  const { FLID, change, version } = notice;
  const opening = `{"eventId":"${eventId}",${JSON.stringify(notice).slice(1, -1)}${document ? ',"FLTR":' : ''}`;
  const body = Buffer.concat([Buffer.from(opening), document ?? NO_BODY, CLOSING]);

  return { key: FLID ?? SCHEDULE_KEY, eventId, seq, change, version, body };
}

/** The message behind an event. Archiving has none. */
interface EventOrigin {
  seq: number | null;
  mailboxId: number | null;
  meta: Meta;
}

/** For an event that no message caused. `local` is the airport's time. */
export function ownOrigin(local: string): EventOrigin {
  return { seq: null, mailboxId: null, meta: { SNDR: OWN_SENDER, DTTM: local.replace(/\D/g, '') } };
}

export function scheduleEvent({ seq, mailboxId, meta }: EventOrigin): EventDraft {
  return { seq, notice: { META: meta, change: 'schedule', FLID: null, version: null, mailboxId } };
}

export function deleteEvent(origin: EventOrigin, FLID: string, version: number, reason: DeleteReason): EventDraft {
  const { seq, mailboxId, meta } = origin;
  const META = { ...meta, TYPE: 'FLOP', STYP: 'FDEL' };

  return { seq, notice: { META, FLOP: { FLID }, change: 'delete', reason, FLID, version, mailboxId } };
}

function deleteReason({ before, after }: FlightChange): DeleteReason | null {
  // A late record for a flight that a later snapshot lacks: no display has ever seen it.
  if (!before && after.removedReason === 'ABSENT') return null;
  if (before && !isLive(before)) return null;
  if (!isLive(after)) return after.removedReason;

  return isPublished(before) && !isPublished(after) ? 'CODESHARE' : null;
}

export function deleteEvents(origin: EventOrigin, changes: readonly FlightChange[]): EventDraft[] {
  return changes.flatMap((change) => {
    const reason = deleteReason(change);
    return reason ? deleteEvent(origin, change.after.flid, change.after.version, reason) : [];
  });
}

/** What the message said about the flight: its last schedule record, or else its FLOPs merged into one. */
function bodyOf(instructions: readonly Instruction[]): Pick<Notice, 'FLOP' | 'SCHD'> {
  const record = instructions.findLast(({ kind }) => kind === 'record');
  if (record) return { SCHD: { RECS: '1', FLTR: [record.tags] } };

  const FLOP: Tags = {};
  for (const flop of instructions) {
    if (flop.kind !== 'record' && flop.ffid) FLOP.FFID = flop.ffid;
    if (flop.kind === 'remove') FLOP.FDEL = null;
    Object.assign(FLOP, flop.tags);
  }
  return { FLOP };
}

/** One for each published flight that changed. If a master changed through a codeshare, it has the codeshare's body. */
export function upsertEvents(
  { seq, mailboxId, meta: META }: EventOrigin,
  changes: readonly FlightChange[],
  instructionsByFlight: ReadonlyMap<string, readonly Instruction[]>,
  working: WorkingFlights,
): EventDraft[] {
  const changedThrough = new Map<string | undefined, string>();
  for (const { before, after } of changes) {
    changedThrough.set(masterOf(before), after.flid).set(masterOf(after), after.flid);
  }

  const upsertOf = (flight: Flight): EventDraft => {
    const { flid: FLID, version } = flight;
    const instructions = instructionsByFlight.get(FLID) ?? instructionsByFlight.get(changedThrough.get(FLID) ?? '');
    const { FLOP, SCHD } = bodyOf(instructions ?? []);
    const notice: Notice = { META, FLOP, SCHD, change: 'upsert', FLID, version, mailboxId };

    return { seq, notice, document: working.json(flight) };
  };

  return changes
    .map(({ after }) => after)
    .filter(isPublished)
    .map(upsertOf);
}
