/** How a message's tags combine with a flight's stored content. */

import type { ScheduleRecord, Tags } from '../sis/instructions.js';
import type { Content, Item, ListTag } from '../sis/tags.js';
import { FLIGHT_TAGS, itemsOf, NO_CONTENT, sortItems, TAG_BY_NAME, textOf } from '../sis/tags.js';

const OUTLASTING: readonly string[] = FLIGHT_TAGS.filter((tag) => tag.outlastsRecord).map((tag) => tag.name);

function mergeKeyed(tag: ListTag, stored: readonly Item[], incoming: readonly Item[]): Item[] | null {
  const byKey = new Map<string | undefined, Item>();

  for (const item of [...stored, ...incoming]) {
    const key = textOf(item, tag.fields[0].name);
    if (tag.removedWithout && item[tag.removedWithout] === undefined) byKey.delete(key);
    else byKey.set(key, item);
  }
  return byKey.size > 0 ? sortItems(tag, [...byKey.values()]) : null;
}

/** Sets the tags that came, clears the empty ones, and leaves the rest. */
export function patched(stored: Content, tags: Tags): Content {
  const content = { ...stored };

  for (const name in tags) {
    const [incoming, tag] = [tags[name], TAG_BY_NAME.get(name)];
    const merges = tag?.shape === 'keyed' && Array.isArray(incoming);
    const value = merges ? mergeKeyed(tag, itemsOf(stored, name), incoming) : incoming;

    content[name] = value ?? undefined;
  }
  return content;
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
