/** A flight ⇄ its row and the rows of its lists. */

import type { Flight, RemovedReason } from '../../rules/flight.js';
import {
  type BuiltInList,
  type Content,
  type Field,
  INCIDENT_TAGS,
  type IncidentTag,
  type Item,
  type ItemShape,
  NO_CONTENT,
  VALUE_TAGS,
} from '../../sis/tags.js';
import { isEndOfDay, toLocal, toSisTime } from '../../sis/time.js';

/** A row as JSON, without its nulls. */
export interface Row {
  [column: string]: unknown;
  /** By column: the AODB's own text, where the column would give back another (`007`, `12.50`, `14JAN272400`). */
  spelling?: Record<string, string>;
  /** By name: the site's own tags or fields, which have no columns. They are read without the profile. */
  declared?: Content;
}

export interface FlightRow extends Row {
  flid: string;
  version: number;
  operating_day?: string | null;
  provisional: boolean;
  removed_reason?: RemovedReason | null;
  updated_at: string;
}

export function columnName(field: Field, incident?: string): string {
  const name = field.place === 'text' ? 'reason' : field.name;

  return (incident ? `${incident}_${name}` : name).toLowerCase();
}

interface Column {
  field: Field;
  name: string;
}

const columnsOf = (fields: readonly Field[], incident?: string): Column[] =>
  fields.map((field) => ({ field, name: columnName(field, incident) }));

const VALUE_COLUMNS: Column[] = columnsOf(VALUE_TAGS);
const INCIDENT_COLUMNS: [IncidentTag, Column[]][] = INCIDENT_TAGS.map((tag) => [tag, columnsOf(tag.fields, tag.name)]);

function write(row: Row, columns: readonly Column[], values: Content | Item): Row {
  for (const { field, name } of columns) {
    const text = values[field.name];
    if (typeof text !== 'string') continue;

    row[name] = field.kind === 'time' ? toLocal(text) : text;
    const isNumber = field.kind === 'integer' || field.kind === 'decimal';
    const isAltered = isNumber ? String(Number(text)) !== text : field.kind === 'time' && isEndOfDay(text);
    if (isAltered) row.spelling = { ...row.spelling, [name]: text };
  }
  return row;
}

function read(row: Row, columns: readonly Column[]): Item {
  const item: Item = {};

  for (const { field, name } of columns) {
    const value = row[name];
    if (typeof value === 'number') item[field.name] = row.spelling?.[name] ?? String(value);
    if (typeof value === 'string')
      item[field.name] = field.kind === 'time' ? (row.spelling?.[name] ?? toSisTime(value)) : value;
  }
  return item;
}

/** The fields of an item that are not built in. Undefined if it has none. */
function declaredIn(item: Item, { fields, repeated = [] }: ItemShape): Item | undefined {
  const builtIn = [...fields, ...repeated];
  const declared = Object.entries(item).filter(([name]) => !builtIn.some((each) => each.name === name));

  return declared.length > 0 ? Object.fromEntries(declared) : undefined;
}

/** The site's own tags, and its own fields of the built-in incidents. */
function declaredTagsIn(content: Content): Content {
  const declared: Content = {};

  for (const tag of INCIDENT_TAGS) declared[tag.name] = declaredIn((content[tag.name] ?? {}) as Item, tag);
  for (const name in content) if (!(name in NO_CONTENT)) declared[name] = content[name];
  return declared;
}

/** A site that has never had a profile, whose `profileNumber` is 0, is spared the search for declared values. */
export function toFlightRow(flight: Flight, profileNumber: number): FlightRow {
  const { content } = flight;
  const updatedAt = new Date(flight.updatedAt).toISOString();
  const row: FlightRow = {
    flid: flight.flid,
    version: flight.version,
    operating_day: flight.operatingDay,
    provisional: flight.provisional,
    removed_reason: flight.removedReason,
    updated_at: updatedAt,
    // Only a flight's first write stores these two.
    created_at: updatedAt,
    first_profile: profileNumber,
  };

  write(row, VALUE_COLUMNS, content);
  for (const [{ name }, columns] of INCIDENT_COLUMNS) {
    const incident = content[name];
    if (incident) write(row, columns, incident as Item);
  }
  if (profileNumber > 0) row.declared = declaredTagsIn(content);

  return row;
}

/** The flight without its lists. */
export function fromFlightRow(row: FlightRow): Flight {
  const content: Content = { ...NO_CONTENT, ...read(row, VALUE_COLUMNS), ...row.declared };

  for (const [{ name }, columns] of INCIDENT_COLUMNS) {
    const hasColumns = columns.some((column) => column.name in row);
    if (hasColumns) content[name] = { ...read(row, columns), ...(content[name] as Item | undefined) };
  }

  return {
    content,
    operatingDay: row.operating_day ?? null,
    provisional: row.provisional,
    removedReason: row.removed_reason ?? null,
    flid: row.flid,
    version: row.version,
    updatedAt: Date.parse(row.updated_at),
  };
}

export function toItemRows(tag: BuiltInList, flid: string, items: readonly Item[], profileNumber: number): Row[] {
  const columns = columnsOf(tag.fields);

  return items.map((item, position) => {
    const row = write({ flid, list: tag.name, position }, columns, item);
    if (profileNumber > 0) row.declared = declaredIn(item, tag);
    for (const { name } of tag.repeated ?? []) row[name.toLowerCase()] = item[name];
    return row;
  });
}

export function fromItemRow(tag: BuiltInList, row: Row): Item {
  const item = Object.assign(read(row, columnsOf(tag.fields)), row.declared);

  for (const { name } of tag.repeated ?? []) {
    const inner = row[name.toLowerCase()];
    if (inner) item[name] = inner as Item[];
  }
  return item;
}
