import { type Content, NO_CONTENT, type TagValue, textOf } from '../sis/tags.js';

export type RemovedReason = 'FDEL' | 'ABSENT';

/** All that messages can change about one flight. */
export interface FlightState {
  content: Content;
  operatingDay: string | null;
  provisional: boolean;
  /** Null while the flight is live. */
  removedReason: RemovedReason | null;
}

export interface Flight extends FlightState {
  flid: string;
  version: number;
  /** Milliseconds since 1970, by the database's clock. */
  updatedAt: number;
}

export function isLive(flight: FlightState | undefined): boolean {
  return flight?.removedReason === null;
}

/** The flight that this one is a codeshare of. */
export function masterOf(flight: FlightState | undefined): string | undefined {
  const named = textOf(flight?.content, 'MAID');

  return named === flight?.content.FLID ? undefined : named;
}

/** For a document. As in `masterOf`, a flight that names itself as its master is no codeshare. */
export const isCodeshare = ({ FLID, MAID = FLID }: { FLID: string; MAID?: string }): boolean => MAID !== FLID;

export function isPublished(flight: FlightState | undefined): boolean {
  return isLive(flight) && masterOf(flight) === undefined;
}

export type FieldValue = TagValue | boolean | null;

/** What one message did to one flight: each tag or own field that it changed, from what and to what. */
export type Changes = Record<string, [from: FieldValue, to: FieldValue]>;

const OWN_FIELDS = ['operatingDay', 'provisional', 'removedReason'] as const;
const NOTHING: FlightState = { content: NO_CONTENT, operatingDay: null, provisional: false, removedReason: null };

/** Items always list their fields in the tag table's order, so their JSON can be compared. */
export function sameValue(a: TagValue | undefined, b: TagValue | undefined): boolean {
  return a === b || (typeof a === 'object' && b !== undefined && JSON.stringify(a) === JSON.stringify(b));
}

/** Null when the two states are the same. To save time, a caller may give the only tags that can differ as `named`. */
export function changesBetween(
  before: FlightState = NOTHING,
  after: FlightState = NOTHING,
  named: object = NO_CONTENT,
): Changes | null {
  const changes: Changes = {};

  for (const name in named) {
    const [from, to] = [before.content[name], after.content[name]];
    if (!sameValue(from, to)) changes[name] = [from ?? null, to ?? null];
  }
  for (const name of OWN_FIELDS) {
    if (before[name] !== after[name]) changes[name] = [before[name], after[name]];
  }
  return Object.keys(changes).length > 0 ? changes : null;
}

/** The state before these changes. Undefined if they created the flight. */
export function undo(state: FlightState | undefined, changes: Changes | null): FlightState | undefined {
  if (!state || !changes) return state;

  const earlier: FlightState = { ...state, content: { ...state.content } };
  for (const [name, [from]] of Object.entries(changes)) {
    if (OWN_FIELDS.some((own) => own === name)) Object.assign(earlier, { [name]: from });
    else earlier.content[name] = (from ?? undefined) as TagValue | undefined;
  }
  return earlier.content.FLID === undefined ? undefined : earlier;
}
