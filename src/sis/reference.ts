/** Reference data elements → records. */

import { excerpt, words } from '../texts/words.js';
import type { Category } from './categories.js';
import { childrenNamed, type Element, isEmpty, soleText } from './elements.js';
import { groupBy } from './group-by.js';
import { invalidValue } from './invalid.js';

const MAX_KEY_LENGTH = 200;

type ReferenceValue = string | null | ReferenceFields | ReferenceValue[];

export interface ReferenceFields {
  [tag: string]: ReferenceValue;
}

export interface ReferenceRecord {
  code: string;
  fields: ReferenceFields;
}

function toValue(element: Element): ReferenceValue {
  if (isEmpty(element)) return null;

  return element.children.length + element.attributes.length === 0 ? element.text : toFields(element, []);
}

/** A tag becomes a list if it comes twice, or if its category says that it may. */
function toFields(element: Element, repeating: readonly string[]): ReferenceFields {
  const values = element.attributes.map(([name, value]): [string, ReferenceValue] => [name, value || null]);
  for (const child of element.children) values.push([child.name, toValue(child)]);
  if (element.text) values.push(['value', element.text]);

  const entries = [...groupBy(values, ([name]) => name)].map(([name, all]): [string, ReferenceValue] => {
    const filled = all.map(([, value]) => value).filter((value) => value !== null);
    const isList = filled.length > 0 && (all.length > 1 || repeating.includes(name));
    return [name, isList ? filled : (filled[0] ?? null)];
  });
  return Object.fromEntries(entries);
}

export function readReferenceRecord(category: Category, element: Element, position: number): ReferenceRecord {
  const key = category.key.map((tag) => {
    const path = `${category.code}/${tag}`;
    const text = soleText(childrenNamed(element, tag), path);

    if (!text) throw invalidValue('{0}, in record {1}', words('{0} is missing', path), position);
    if (text.length > MAX_KEY_LENGTH) {
      throw invalidValue('{0} "{1}" is longer than {2} characters', path, excerpt(text), MAX_KEY_LENGTH);
    }
    return text;
  });

  return { code: key.join(':'), fields: toFields(element, category.repeating) };
}
