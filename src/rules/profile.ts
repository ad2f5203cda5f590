/** A site's profile as the rules use it, and what a change of it does to the values that flights have stored. */

import type { StatusCode } from '../board-client/index.js';
import { BUILT_IN_TABLE, type Declaration, TagTable } from '../sis/tag-table.js';
import {
  type Content,
  type FlightTag,
  type Item,
  type ItemShape,
  itemsOf,
  NO_CONTENT,
  sortItems,
  type TagValue,
  textOf,
} from '../sis/tags.js';
import { acceptedBy } from '../sis/values.js';

/** What a profile's file says, once it has been checked. It is stored in this form. */
export interface ProfileTerms {
  tags: Declaration[];
  ignore: string[];
  /** Codes of `EXSC`, as `plainText` spells them. */
  statuses: [code: string, status: StatusCode][];
  delayedFromMinutes: number;
}

export const NO_TERMS: ProfileTerms = { tags: [], ignore: [], statuses: [], delayedFromMinutes: 15 };

export interface StoredProfile {
  /** Each new profile has the next. It is 0 on a site that has never had one. */
  number: number;
  terms: ProfileTerms;
  /** For each tag that any profile so far has declared, extended or ignored: the last one that changed how it is read. */
  changedIn: Readonly<Record<string, number>>;
}

export interface Profile extends StoredProfile {
  tags: TagTable;
  /** Its keys are all the tags that a stored flight can have. */
  everyTag: object;
}

export const NO_PROFILE: Profile = {
  number: 0,
  terms: NO_TERMS,
  changedIn: {},
  tags: BUILT_IN_TABLE,
  everyTag: NO_CONTENT,
};

export function profileOf({ number, terms, changedIn }: StoredProfile): Profile {
  const tags = new TagTable(terms.tags, terms.ignore);

  return { number, terms, changedIn, tags, everyTag: { ...NO_CONTENT, ...changedIn } };
}

/** Two tables read a tag alike if this is the same in both. Labels and `public` have no bearing on that. */
function readingOf(tags: TagTable, name: string): string {
  const tag = tags.get(name);
  const ignoredInside = [...tags.ignored].filter((path) => tag && path.startsWith(`${name}/`)).sort();

  return JSON.stringify([tag, ignoredInside], (key, value: unknown) =>
    key === 'label' || key === 'isPublic' ? undefined : value,
  );
}

export function profileAfter(previous: Profile, terms: ProfileTerms): Profile {
  const number = previous.number + 1;
  const [before, after] = [previous.tags, new TagTable(terms.tags, terms.ignore)];
  const changedIn = { ...previous.changedIn };

  for (const { name } of [...before.all, ...after.all]) {
    if (readingOf(before, name) !== readingOf(after, name)) changedIn[name] = number;
  }
  return profileOf({ number, terms, changedIn });
}

/** Empty if it lacks a field that it must have. */
function fittingItem({ fields, repeated = [] }: ItemShape, stored: Item): Item {
  const item: Item = {};

  for (const field of fields) {
    const text = textOf(stored, field.name);
    const value = text && acceptedBy(field, text);

    if (value) item[field.name] = value;
    else if (field.required) return {};
  }
  for (const group of repeated) {
    const inner = fittingItems(group, itemsOf(stored, group.name));
    if (inner.length > 0) item[group.name] = inner;
  }
  return item;
}

function fittingItems(shape: ItemShape, stored: readonly Item[]): Item[] {
  return stored.map((item) => fittingItem(shape, item)).filter((item) => Object.keys(item).length > 0);
}

/** As much of a stored value as the tag would accept from a message now. */
export function fittingPart(tag: FlightTag | undefined, stored: TagValue): TagValue | undefined {
  if (typeof stored === 'string') return tag?.shape === 'value' ? acceptedBy(tag, stored) : undefined;
  if (!tag || tag.shape === 'value') return undefined;

  const items = fittingItems(tag, [stored].flat());
  if (tag.shape === 'incident') return items[0];

  return items.length > 0 ? sortItems(tag, items) : undefined;
}

/** Drops what an earlier profile let in and this one does not. */
export function fittedTo({ tags, changedIn }: Profile, stored: Content): Content {
  const content = { ...stored };

  for (const name in changedIn) {
    const value = stored[name];
    if (value) content[name] = fittingPart(tags.get(name), value);
  }
  return content;
}
