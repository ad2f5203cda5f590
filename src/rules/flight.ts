/** A flight's state: what changed in it, how to undo that, and how a message's tags merge into it. */

import type { ScheduleRecord, Tags } from '../sis/instructions.js';
import type { TagTable } from '../sis/tag-table.js';
import {
  type Content,
  type Item,
  itemsOf,
  keyOf,
  type ListTag,
  NO_CONTENT,
  sortItems,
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

/** What a document, live or in the history, has beside the AODB's tags. */
export const DOCUMENT_FIELDS: readonly string[] = [
  'version',
  'operatingDay',
  'provisional',
  'updatedAt',
  'scheduledAt',
  'estimatedAt',
  'actualAt',
  'codeshares',
  'archivedAt',
  'removedReason',
];

/** A document's tags, with those of the site. */
export function tagsIn(document: object): Content {
  return Object.fromEntries(Object.entries(document as Content).filter(([name]) => !DOCUMENT_FIELDS.includes(name)));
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

/** Null when the two states are the same. The keys of `named` are the tags that can differ. */
export function changesBetween(
  before: FlightState = NOTHING,
  after: FlightState = NOTHING,
  named: object,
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

/** A keyed list while items merge into it. */
type ItemsByKey = Map<string | undefined, Item>;

function mergeInto(byKey: ItemsByKey, tag: ListTag, items: readonly Item[]): ItemsByKey {
  for (const item of items) {
    const key = keyOf(tag, item);
    if (tag.removedWithout && item[tag.removedWithout] === undefined) byKey.delete(key);
    else byKey.set(key, item);
  }
  return byKey;
}

/**
 * Each patch in turn sets the tags that came, clears the empty ones, and leaves the rest. A keyed list is indexed and
 * sorted once for all of them, since one message may bring thousands of patches with an item each.
 */
export function patchedInTurn(stored: Content, patches: readonly Tags[], table: TagTable): Content {
  const content = { ...stored };
  const merging = new Map<ListTag, ItemsByKey>();

  for (const tags of patches) {
    for (const name in tags) {
      const [incoming, tag] = [tags[name], table.get(name)];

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

export function patched(stored: Content, tags: Tags, table: TagTable): Content {
  return patchedInTurn(stored, [tags], table);
}

/** Whether the record says nothing that we can use about a tag, which then keeps its stored value. */
export function isKeptBy(record: ScheduleRecord, name: string, { outlasting }: TagTable): boolean {
  return !(name in record.tags) && (outlasting.includes(name) || name in record.unreadable);
}

export function outlastingOf(content: Content, { outlasting }: TagTable): Content {
  return Object.fromEntries(outlasting.map((name) => [name, content[name]]));
}

/** A schedule record is the whole flight, but for what it could not tell us. */
export function replaced(stored: Content, record: ScheduleRecord, table: TagTable): Content {
  const content = patched(NO_CONTENT, record.tags, table);

  for (const name of [...table.outlasting, ...Object.keys(record.unreadable)]) {
    if (isKeptBy(record, name, table)) content[name] = stored[name];
  }
  return content;
}
