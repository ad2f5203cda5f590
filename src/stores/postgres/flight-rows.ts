/** A flight ⇄ its row and the rows of its lists. */

import type { Flight, RemovedReason } from '../../rules/flight.js';
import {
  type Content,
  type Field,
  INCIDENT_TAGS,
  type Item,
  type ListTag,
  NO_CONTENT,
  VALUE_TAGS,
} from '../../sis/tags.js';
import { isEndOfDay, toLocal, toSisTime } from '../../sis/time.js';

/** A row as JSON, without its nulls. */
export interface Row {
  [column: string]: unknown;
  /** By column: the AODB's own text, where the column would give back another (`007`, `12.50`, `14JAN272400`). */
  spelling?: Record<string, string>;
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
const INCIDENT_COLUMNS: [string, Column[]][] = INCIDENT_TAGS.map((tag) => [tag.name, columnsOf(tag.fields, tag.name)]);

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

export function toFlightRow(flight: Flight): FlightRow {
  const updatedAt = new Date(flight.updatedAt).toISOString();
  const row: FlightRow = {
    flid: flight.flid,
    version: flight.version,
    operating_day: flight.operatingDay,
    provisional: flight.provisional,
    removed_reason: flight.removedReason,
    updated_at: updatedAt,
    // Only a flight's first write stores this.
    created_at: updatedAt,
  };

  write(row, VALUE_COLUMNS, flight.content);
  for (const [name, columns] of INCIDENT_COLUMNS) {
    const incident = flight.content[name];
    if (incident) write(row, columns, incident as Item);
  }
  return row;
}

/** The flight without its lists. */
export function fromFlightRow(row: FlightRow): Flight {
  const content: Content = { ...NO_CONTENT, ...read(row, VALUE_COLUMNS) };

  for (const [name, columns] of INCIDENT_COLUMNS) {
    if (columns.some((column) => column.name in row)) content[name] = read(row, columns);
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

export function toItemRows(tag: ListTag, flid: string, items: readonly Item[]): Row[] {
  const columns = columnsOf(tag.fields);

  return items.map((item, position) => {
    const row = write({ flid, list: tag.name, position }, columns, item);
    if (tag.repeated) row[tag.repeated.name.toLowerCase()] = item[tag.repeated.name];
    return row;
  });
}

export function fromItemRow(tag: ListTag, row: Row): Item {
  const item = read(row, columnsOf(tag.fields));
  const repeated = tag.repeated && row[tag.repeated.name.toLowerCase()];

  if (tag.repeated && repeated) item[tag.repeated.name] = repeated as Item[];
  return item;
}
