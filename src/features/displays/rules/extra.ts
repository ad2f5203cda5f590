/** The values that a site has declared as public. Each is picked by its declaration, so nothing else can slip in. */
import type { BoardRow, PublicItem } from '../../../board-client/index.js';
import type { TagTable } from '../../../sis/tag-table.js';
import { type Content, type Item, type ItemShape, itemsOf, textOf } from '../../../sis/tags.js';

const hasAny = (item: PublicItem): boolean => Object.keys(item).length > 0;

/** An item with nothing public stays as `{}`, so that the others keep their places. */
function publicItems(shape: ItemShape, items: readonly Item[]): PublicItem[] | undefined {
  const picked = items.map((item) => publicItem(shape, item));

  return picked.some(hasAny) ? picked : undefined;
}

function publicItem({ fields, repeated = [] }: ItemShape, item: Item): PublicItem {
  const picked: PublicItem = {};

  for (const { name, isPublic } of fields) {
    const text = isPublic && textOf(item, name);
    if (text) picked[name] = text;
  }
  for (const group of repeated) {
    const inner = publicItems(group, itemsOf(item, group.name));
    if (inner) picked[group.name] = inner;
  }
  return picked;
}

/** It has the document's own shape. A value that was stored under another declaration is left out. */
export function extraOf(flight: Content, { withPublicValues }: TagTable): BoardRow['extra'] {
  const extra: BoardRow['extra'] = {};

  for (const tag of withPublicValues) {
    const stored = flight[tag.name];
    const items = typeof stored === 'object' && tag.shape !== 'value' ? publicItems(tag, [stored].flat()) : undefined;
    const value = tag.shape === 'value' ? textOf(flight, tag.name) : tag.shape === 'incident' ? items?.[0] : items;

    if (value) extra[tag.name] = value;
  }
  return extra;
}
