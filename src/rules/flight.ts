/** A flight's state: what changed in it, how to undo that, and how a message's tags merge into it. */

import type { ScheduleRecord, Tags } from '../sis/instructions.js';
import {
  type Content,
  FLIGHT_TAGS,
  type Item,
  itemsOf,
  type ListTag,
  NO_CONTENT,
  sortItems,
  TAG_BY_NAME,
  type TagValue,
  textOf,
} from '../sis/tags.js';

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

const OUTLASTING: readonly string[] = FLIGHT_TAGS.filter((tag) => tag.outlastsRecord).map((tag) => tag.name);

/** A keyed list while items merge into it. */
type ItemsByKey = Map<string | undefined, Item>;

function mergeInto(byKey: ItemsByKey, tag: ListTag, items: readonly Item[]): ItemsByKey {
  for (const item of items) {
    const key = textOf(item, tag.fields[0].name);
    if (tag.removedWithout && item[tag.removedWithout] === undefined) byKey.delete(key);
    else byKey.set(key, item);
  }
  return byKey;
}

/**
 * Each patch in turn sets the tags that came, clears the empty ones, and leaves the rest. A keyed list is indexed and
 * sorted once for all of them, since one message may bring thousands of patches with an item each.
 */
export function patchedInTurn(stored: Content, patches: readonly Tags[]): Content {
  const content = { ...stored };
  const merging = new Map<ListTag, ItemsByKey>();

  for (const tags of patches) {
    for (const name in tags) {
      const [incoming, tag] = [tags[name], TAG_BY_NAME.get(name)];

      if (tag?.shape !== 'keyed') {
        content[name] = incoming ?? undefined;
      } else if (Array.isArray(incoming)) {
        const byKey = merging.get(tag) ?? mergeInto(new Map(), tag, itemsOf(stored, name));
        merging.set(tag, mergeInto(byKey, tag, incoming));
      } else {
        merging.set(tag, new Map());
      }
    }
  }

  for (const [tag, byKey] of merging) {
    content[tag.name] = byKey.size > 0 ? sortItems(tag, [...byKey.values()]) : undefined;
  }
  return content;
}

export function patched(stored: Content, tags: Tags): Content {
  return patchedInTurn(stored, [tags]);
}

/** Whether the record says nothing that we can use about a tag, which then keeps its stored value. */
export function isKeptBy(record: ScheduleRecord, name: string): boolean {
  return !(name in record.tags) && (OUTLASTING.includes(name) || name in record.unreadable);
}

export function outlastingOf(content: Content): Content {
  return Object.fromEntries(OUTLASTING.map((name) => [name, content[name]]));
}

/** A schedule record is the whole flight, but for what it could not tell us. */
export function replaced(stored: Content, record: ScheduleRecord): Content {
  const content = patched(NO_CONTENT, record.tags);

  for (const name of [...OUTLASTING, ...Object.keys(record.unreadable)]) {
    if (isKeptBy(record, name)) content[name] = stored[name];
  }
  return content;
}
