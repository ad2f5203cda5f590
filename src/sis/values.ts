/** Reads one flight tag, as the tag table describes it. */

import { excerpt, verbatim, type Words, words } from '../texts/words.js';
import { childrenNamed, type Element, isEmpty, soleText } from './elements.js';
import { invalidValue } from './invalid.js';
import {
  type Field,
  type FlightTag,
  type IncidentTag,
  type Item,
  type ItemShape,
  type ListTag,
  sortItems,
  type TagValue,
  type ValueKind,
} from './tags.js';
import { isSisTime } from './time.js';
import type { Unmapped } from './unmapped.js';

const FORMS: Record<ValueKind, { fits: (text: string) => boolean; expected: Words }> = {
  text: { fits: () => true, expected: words('text') },
  flid: { fits: (text) => text.length <= 32, expected: words('a flight id of at most 32 characters') },
  integer: { fits: (text) => /^\d{1,9}$/.test(text), expected: words('a whole number') },
  decimal: {
    fits: (text) => /^(\d{1,12}(\.\d{0,20})?|\.\d{1,20})$/.test(text),
    expected: words('a number such as 1250.5'),
  },
  time: { fits: isSisTime, expected: words('a time such as 14JAN270830') },
  duration: { fits: (text) => /^\d\d[0-5]\d$/.test(text), expected: words('a duration such as 0130') },
};

function readValue(field: Field, text: string, path: string): string {
  const value = field.kind === 'time' || field.choices ? text.toUpperCase() : text;
  const fits = field.choices?.includes(value) ?? FORMS[field.kind].fits(value);

  if (!fits) {
    const expected =
      field.choices?.map(verbatim).reduce((a, b) => words('{0} or {1}', a, b)) ?? FORMS[field.kind].expected;
    throw invalidValue('{0} "{1}" is not {2}', path, excerpt(text), expected);
  }
  return value;
}

function pathOf(parent: string, field: Field): string {
  return field.place === 'attribute' ? `${parent}/@${field.name}` : `${parent}/${field.name}`;
}

function attributeOf(element: Element, name: string | undefined): string | undefined {
  return element.attributes.find(([each]) => each === name)?.[1];
}

function rawField(element: Element, field: Field, path: string): string | undefined {
  switch (field.place) {
    case 'attribute':
      return attributeOf(element, field.name);
    case 'text':
      return element.text;
    case 'element':
      return soleText(childrenNamed(element, field.name), pathOf(path, field));
  }
}

function noteUnknown(element: Element, shape: ItemShape, path: string, unmapped: Unmapped): void {
  const knows = (place: Field['place'], name: string): boolean =>
    shape.fields.some((field) => field.place === place && field.name === name);

  for (const [name, value] of element.attributes) {
    if (!knows('attribute', name)) unmapped.note(`${path}/@${name}`, value);
  }
  for (const child of element.children) {
    if (knows('element', child.name)) unmapped.noteInside(`${path}/${child.name}`, child);
    else if (child.name !== shape.repeated?.name) unmapped.noteElement(path, child);
  }
}

/** Fields come out in the table's order, so equal items have equal JSON. */
function readItem(element: Element, shape: ItemShape, path: string, unmapped: Unmapped): Item {
  const item: Item = {};
  noteUnknown(element, shape, path, unmapped);

  // Taking `<GTDT>07</GTDT>` for an empty item would clear the gate that the sender meant to set.
  if (element.text !== '' && !shape.fields.some((field) => field.place === 'text')) {
    throw invalidValue('{0} holds the text "{1}" where tags belong', path, excerpt(element.text));
  }

  for (const field of shape.fields) {
    const text = rawField(element, field, path);
    if (text) item[field.name] = readValue(field, text, pathOf(path, field));
    else if (field.required) throw invalidValue('{0} is missing', pathOf(path, field));
  }

  if (shape.repeated) {
    const { repeated } = shape;
    const inner = childrenNamed(element, repeated.name)
      .map((child) => readItem(child, repeated, `${path}/${repeated.name}`, unmapped))
      .filter(hasFields);
    if (inner.length > 0) item[repeated.name] = inner;
  }
  return item;
}

function hasFields(item: Item): boolean {
  return Object.keys(item).length > 0;
}

function readIncident(tag: IncidentTag, elements: Element[], path: string, unmapped: Unmapped): Item | null {
  const readings = elements.map((element) =>
    isEmpty(element) || attributeOf(element, tag.clearedBy) === '' ? {} : readItem(element, tag, path, unmapped),
  );
  if (new Set(readings.map((reading) => JSON.stringify(reading))).size > 1) {
    throw invalidValue('{0} comes twice, with different values', path);
  }
  return readings.find(hasFields) ?? null;
}

function readList(tag: ListTag, elements: Element[], path: string, unmapped: Unmapped): Item[] | null {
  const items = elements
    .filter((element) => !isEmpty(element))
    .map((element) => readItem(element, tag, path, unmapped))
    .filter(hasFields);

  // `<GTDT GTNO="1"/>` has a number and nothing else, and clears the list.
  const hasOnlyNumber = ({ children, attributes }: Element): boolean =>
    children.every(isEmpty) && attributes.every(([name, value]) => value === '' || name === tag.fields[0].name);

  if (tag.shape === 'numbered' && items.length <= 1 && elements.every(hasOnlyNumber)) return null;
  if (items.length === 0 && !elements.every(isEmpty)) throw invalidValue('{0} holds no field that we know', path);

  return items.length > 0 ? sortItems(tag, items) : null;
}

/** What all the elements of one tag say together. Null clears the value or the list. */
export function readTag(tag: FlightTag, elements: Element[], path: string, unmapped: Unmapped): TagValue | null {
  if (tag.shape === 'incident') return readIncident(tag, elements, path, unmapped);
  if (tag.shape !== 'value') return readList(tag, elements, path, unmapped);

  const text = soleText(elements, path);
  for (const element of elements) unmapped.noteInside(path, element);

  if (text) return readValue(tag, text, path);
  if (!elements.every(isEmpty)) throw invalidValue('{0} holds tags or attributes where a value belongs', path);
  return null;
}
