/** How a message's tags combine with a flight's stored content. */

import type { ScheduleRecord, Tags } from '../sis/instructions.js';
import type { Content, Item, ListTag } from '../sis/tags.js';
import { FLIGHT_TAGS, itemsOf, NO_CONTENT, sortItems, TAG_BY_NAME, textOf } from '../sis/tags.js';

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
