/** `FLTR` and `FLOP` elements → what they tell us to do with one flight. The tag table says how each tag is read. */
import { z } from 'zod';
import { excerpt, type Words, words } from '../texts/words.js';
import { childrenNamed, type Element, isEmpty, soleText } from './elements.js';
import { groupBy } from './group-by.js';
import { Invalid, invalidValue } from './invalid.js';
import { BUILT_IN_TABLE, stepOf, type TagTable } from './tag-table.js';
import {
  type Content,
  type Field,
  type FlightTag,
  type IncidentTag,
  type Item,
  type ItemShape,
  type ListTag,
  sortItems,
  type TagValue,
  TEXT_FIELD,
  textOf,
  VALUE_TAGS,
} from './tags.js';
import { isSisTime } from './time.js';
import type { Unmapped } from './unmapped.js';
import { acceptedBy, expectedBy } from './values.js';

function readValue(field: Field, text: string, path: string): string {
  const value = acceptedBy(field, text);
  if (value === undefined) throw invalidValue('{0} "{1}" is not {2}', path, excerpt(text), expectedBy(field));

  return value;
}

const pathOf = (parent: string, field: Field): string => `${parent}/${stepOf(field)}`;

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
    if (!knows('attribute', name)) unmapped.noteText(`${path}/@${name}`, value);
  }

  const unknown: Element[] = [];
  for (const child of element.children) {
    if (knows('element', child.name)) unmapped.noteInside(`${path}/${child.name}`, child);
    else if (!shape.repeated?.some(({ name }) => name === child.name)) unknown.push(child);
  }
  unmapped.noteElements(path, unknown);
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

  for (const group of shape.repeated ?? []) {
    const inner = childrenNamed(element, group.name)
      .map((child) => readItem(child, group, `${path}/${group.name}`, unmapped))
      .filter(hasFields);
    if (inner.length > 0) item[group.name] = inner;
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
  const hasOnlyNumber = ({ text, children, attributes }: Element): boolean =>
    text === '' &&
    children.every((child) => isEmpty(child) || child.name === tag.by) &&
    attributes.every(([name, value]) => value === '' || name === tag.by);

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
  /** Our own corrections apply only while the flight still has these values, which are the ones that were edited. */
  ifStill?: Record<string, unknown>;
}

export type Instruction = ScheduleRecord | Flop;

const IDENTITY: readonly string[] = VALUE_TAGS.filter((tag) => tag.required).map((tag) => tag.name);
const RECORD_MARKS: readonly string[] = ['FFID'];

/** Our own tag, which holds a `FLOP`'s `ifStill` as JSON. */
export const IF_STILL = 'OSH5_IF_STILL';

/** They say which flight a `FLOP` is about, that it is removed, or when it applies. They are not stored. */
export const FLOP_MARKS: readonly string[] = ['FFID', 'FDEL', IF_STILL];

/** `prefix` is the element's own path, with a slash. */
function withoutIgnored(element: Element, table: TagTable, prefix: string): Element {
  const isRead = (step: string): boolean => !table.ignored.has(prefix + step);
  const children = element.children.filter(({ name }) => isRead(name));
  const isTextIgnored = !isRead(TEXT_FIELD) && BUILT_IN_TABLE.paths.has(prefix + TEXT_FIELD);

  return {
    name: element.name,
    text: isTextIgnored ? '' : element.text,
    attributes: element.attributes.filter(([name]) => isRead(`@${name}`)),
    children: children.map((child) => withoutIgnored(child, table, `${prefix}${child.name}/`)),
  };
}

/** Ignoring `CODE` must not make `<STND CODE="5"/>` clear the stand. So such an element stays whole, and unreadable. */
function readPartOf(element: Element, tag: FlightTag, table: TagTable): Element {
  const part = withoutIgnored(element, table, `${tag.name}/`);

  return isEmpty(part) && tag.shape !== 'incident' ? element : part;
}

interface SortedTags {
  known: [tag: FlightTag, elements: Element[]][];
  /** Whether it has a tag that we do not know. An unknown attribute does not count. */
  hasUnknown: boolean;
}

/** Finds the tags of a `FLTR` or a `FLOP`, and notes the unknown ones. `marks` and ignored ones are neither. */
function sortTags(whole: Element, marks: readonly string[], table: TagTable, unmapped: Unmapped): SortedTags {
  const { name: path, attributes, children } = whole;
  const sorted: SortedTags = { known: [], hasUnknown: false };

  for (const [name, text] of attributes) {
    const tag = table.get(name);
    if (tag && isAttribute(tag)) sorted.known.push([tag, [{ name, text, attributes: [], children: [] }]]);
    else if (!table.ignored.has(`@${name}`)) unmapped.noteText(`${path}/@${name}`, text);
  }

  for (const [name, elements] of groupBy(children, (child) => child.name)) {
    const tag = table.get(name);
    if (tag && !isAttribute(tag)) {
      sorted.known.push([
        tag,
        table.ignored.size > 0 ? elements.map((each) => readPartOf(each, tag, table)) : elements,
      ]);
    } else if (!marks.includes(name) && !table.ignored.has(name)) {
      sorted.hasUnknown = true;
      unmapped.noteElements(path, elements);
    }
  }
  return sorted;
}

const isAttribute = (tag: FlightTag): boolean => tag.shape === 'value' && tag.place === 'attribute';

const tagPath = (parent: string, tag: FlightTag): string =>
  tag.shape === 'value' ? pathOf(parent, tag) : `${parent}/${tag.name}`;

function readRecordTags(fltr: Element, table: TagTable, unmapped: Unmapped): ScheduleRecord {
  const tags: Tags = {};
  const unreadable: Record<string, Words> = {};

  for (const [tag, elements] of sortTags(fltr, RECORD_MARKS, table, unmapped).known) {
    const path = tagPath('FLTR', tag);
    try {
      tags[tag.name] = readTag(tag, elements, path, unmapped);
    } catch (error) {
      // One typo must not block the day's schedule, unless we cannot tell which flight is meant.
      if (!(error instanceof Invalid) || IDENTITY.includes(tag.name)) throw error;
      unreadable[tag.name] = error.words;
      unmapped.noteUnreadable(path, error.words);
    }
  }

  const missing = IDENTITY.find((name) => !tags[name]);
  if (missing) throw invalidValue('{0} is missing', `FLTR/${missing}`);

  return { kind: 'record', flid: tags.FLID as string, tags, unreadable };
}

export function readRecord(fltr: Element, position: number, table: TagTable, unmapped: Unmapped): ScheduleRecord {
  try {
    return readRecordTags(fltr, table, unmapped);
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    const flid = childrenNamed(fltr, 'FLID')[0]?.text;
    const place = flid ? `${position} (FLID ${excerpt(flid)})` : position;

    throw new Invalid(error.code, words('{0}, in record {1}', error.words, place));
  }
}

function readIfStill(flop: Element): Flop['ifStill'] {
  const path = `FLOP/${IF_STILL}`;
  const text = soleText(childrenNamed(flop, IF_STILL), path);
  if (!text) return undefined;

  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text));
  } catch {
    throw invalidValue('{0} "{1}" is not {2}', path, excerpt(text), 'JSON');
  }
}

export function readFlop(flop: Element, subtype: string, removes: boolean, table: TagTable, unmapped: Unmapped): Flop {
  const { known, hasUnknown } = sortTags(flop, FLOP_MARKS, table, unmapped);
  const tags: Tags = {};

  for (const [tag, elements] of known) tags[tag.name] = readTag(tag, elements, tagPath('FLOP', tag), unmapped);
  if (typeof tags.FLID !== 'string') throw invalidValue('{0} is missing', 'FLOP/FLID');

  const flid = tags.FLID;
  const ffid = soleText(childrenNamed(flop, 'FFID'), 'FLOP/FFID');
  if (removes || flop.children.some(({ name }) => name === 'FDEL')) return { kind: 'remove', flid, ffid, tags };

  // A FLOP with nothing but its FLID clears the value that its subtype names. An ignored tag is not nothing.
  if (known.every(([tag]) => tag.name === 'FLID' || isAttribute(tag))) {
    if (hasUnknown) return { kind: 'unsupported', flid, ffid, tags };

    const named = flop.children.some(({ name }) => table.ignores(name)) ? undefined : table.get(subtype);
    if (named?.shape === 'value' || named?.shape === 'incident') tags[subtype] ??= null;
  }

  // Nothing clears the tags that say which flight it is.
  for (const name of IDENTITY) if (tags[name] === null) delete tags[name];
  return { kind: 'patch', flid, ffid, tags, ifStill: readIfStill(flop) };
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
