/** `FLTR` and `FLOP` elements → what they tell us to do with one flight. The tag table says how each tag is read. */
import { excerpt, verbatim, type Words, words } from '../texts/words.js';
import { childrenNamed, type Element, isEmpty, soleText, type Unmapped } from './elements.js';
import { groupBy } from './group-by.js';
import { Invalid, invalidValue } from './invalid.js';
import {
  type Content,
  type Field,
  type FlightTag,
  type IncidentTag,
  type Item,
  type ItemShape,
  type ListTag,
  sortItems,
  TAG_BY_NAME,
  type TagValue,
  textOf,
  VALUE_TAGS,
  type ValueKind,
} from './tags.js';
import { isSisTime } from './time.js';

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
function readTag(tag: FlightTag, elements: Element[], path: string, unmapped: Unmapped): TagValue | null {
  if (tag.shape === 'incident') return readIncident(tag, elements, path, unmapped);
  if (tag.shape !== 'value') return readList(tag, elements, path, unmapped);

  const text = soleText(elements, path);
  for (const element of elements) unmapped.noteInside(path, element);

  if (text) return readValue(tag, text, path);
  if (!elements.every(isEmpty)) throw invalidValue('{0} holds tags or attributes where a value belongs', path);
  return null;
}

/** The tags that an element carries. Null means that the tag came empty. */
export type Tags = Record<string, TagValue | null>;

export interface ScheduleRecord {
  kind: 'record';
  flid: string;
  tags: Tags;
  /** The tags that could not be read, each with the reason. They keep their stored values. */
  unreadable: Record<string, Words>;
}

export interface Flop {
  /** An `unsupported` FLOP carries unknown tags and no known one. */
  kind: 'patch' | 'remove' | 'unsupported';
  flid: string;
  ffid: string | undefined;
  tags: Tags;
}

export type Instruction = ScheduleRecord | Flop;

const IDENTITY: readonly string[] = VALUE_TAGS.filter((tag) => tag.required).map((tag) => tag.name);
const FLOP_MARKS: readonly string[] = ['FFID', 'FDEL'];

const byName = (elements: readonly Element[]): Map<string, Element[]> => groupBy(elements, ({ name }) => name);

function readRecordTags(fltr: Element, unmapped: Unmapped): ScheduleRecord {
  const tags: Tags = {};
  const unreadable: Record<string, Words> = {};
  unmapped.noteAttributes('FLTR', fltr);

  for (const [name, elements] of byName(fltr.children)) {
    const tag = TAG_BY_NAME.get(name);
    try {
      if (tag) tags[name] = readTag(tag, elements, `FLTR/${name}`, unmapped);
      else if (name !== 'FFID') for (const element of elements) unmapped.noteElement('FLTR', element);
    } catch (error) {
      // One typo must not block the day's schedule, unless we cannot tell which flight is meant.
      if (!(error instanceof Invalid) || IDENTITY.includes(name)) throw error;
      unreadable[name] = error.words;
      unmapped.noteUnreadable(`FLTR/${name}`, error.words);
    }
  }

  const missing = IDENTITY.find((name) => !tags[name]);
  if (missing) throw invalidValue('{0} is missing', `FLTR/${missing}`);

  return { kind: 'record', flid: tags.FLID as string, tags, unreadable };
}

export function readRecord(fltr: Element, position: number, unmapped: Unmapped): ScheduleRecord {
  try {
    return readRecordTags(fltr, unmapped);
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    const flid = childrenNamed(fltr, 'FLID')[0]?.text;
    const place = flid ? `${position} (FLID ${excerpt(flid)})` : position;

    throw new Invalid(error.code, words('{0}, in record {1}', error.words, place));
  }
}

export function readFlop(flop: Element, subtype: string, removes: boolean, unmapped: Unmapped): Flop {
  const groups = byName(flop.children);
  const tags: Tags = {};
  let hasUnknownTags = false;
  unmapped.noteAttributes('FLOP', flop);

  for (const [name, elements] of groups) {
    const tag = TAG_BY_NAME.get(name);
    if (tag) {
      tags[name] = readTag(tag, elements, `FLOP/${name}`, unmapped);
    } else if (!FLOP_MARKS.includes(name)) {
      hasUnknownTags = true;
      for (const element of elements) unmapped.noteElement('FLOP', element);
    }
  }

  if (typeof tags.FLID !== 'string') throw invalidValue('{0} is missing', 'FLOP/FLID');

  const about = { flid: tags.FLID, ffid: soleText(groups.get('FFID') ?? [], 'FLOP/FFID'), tags };
  if (removes || groups.has('FDEL')) return { kind: 'remove', ...about };

  // A FLOP with nothing but its FLID clears the value that its subtype names.
  if (Object.keys(tags).length === 1) {
    if (hasUnknownTags) return { kind: 'unsupported', ...about };

    const named = TAG_BY_NAME.get(subtype);
    if (named?.shape === 'value' || named?.shape === 'incident') tags[subtype] ??= null;
  }

  // Nothing clears the tags that say which flight it is.
  for (const name of IDENTITY) if (tags[name] === null) delete tags[name];
  return { kind: 'patch', ...about };
}

/** What an `FFID` (`3U-3U8881-D-14JAN270830-D`) says about a flight, or undefined if it is unusable. */
export function identityOfFfid(flid: string, ffid: string | undefined): Content | undefined {
  const parts = /^([A-Z0-9]{2,3})-([A-Z0-9]{1,10})-([AD])-(\w{11})-([DIM])$/.exec(ffid?.toUpperCase() ?? '');
  const [, ALCD = '', number = '', MVIN = '', SODT = '', FLIN = ''] = parts ?? [];
  if (!isSisTime(SODT) || number === ALCD) return undefined;

  return { FLID: flid, ALCD, FLNO: number.startsWith(ALCD) ? number : ALCD + number, MVIN, SODT, FLIN };
}

/** The master that an instruction names, if it names one. */
export function masterNamedBy(instruction: Instruction): string | undefined {
  return textOf(instruction.tags as Content, 'MAID');
}
