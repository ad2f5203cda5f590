/** The published shapes as schemas. The feed client checks records with them, and they make OpenAPI and AsyncAPI. */

import { z } from 'zod';
import { BUILT_IN_TABLE, type TagTable } from '../sis/tag-table.js';
import { type AnyLabel, type Field, type FlightTag, type ItemShape, type TypedContent } from '../sis/tags.js';

const PATTERNS: Partial<Record<Field['kind'], RegExp>> = {
  time: /^\d\d[A-Z]{3}\d{6}$/,
  integer: /^\d+$/,
  decimal: /^\d*\.?\d*$/,
  duration: /^\d{4}$/,
};

export const englishOf = (label: AnyLabel): string => (typeof label === 'string' ? label : label.en);

function fieldSchema({ kind, choices, label }: Field): z.ZodType<string> {
  const pattern = PATTERNS[kind];
  const text = pattern ? z.string().regex(pattern) : z.string();

  return (choices ? z.enum(choices) : text).describe(englishOf(label));
}

function itemSchema({ fields, repeated = [] }: ItemShape): z.ZodType {
  const shape: [string, z.ZodType][] = fields.map((field) => [
    field.name,
    field.required ? fieldSchema(field) : fieldSchema(field).optional(),
  ]);
  for (const group of repeated) {
    shape.push([group.name, z.array(itemSchema(group)).describe(englishOf(group.label)).optional()]);
  }

  return z.looseObject(Object.fromEntries(shape));
}

function tagSchema(tag: FlightTag): z.ZodType {
  if (tag.shape === 'value') return fieldSchema(tag);

  return (tag.shape === 'incident' ? itemSchema(tag) : z.array(itemSchema(tag))).describe(englishOf(tag.label));
}

const instant = z.iso.datetime({ offset: true });

/** What every document has. The optional tags come from the tag table. */
const requiredFields = z.object({
  FLID: z.string().describe('Flight id'),
  ALCD: z.string().describe('Airline'),
  FLNO: z.string().describe('Flight number, with its airline code'),
  MVIN: z.enum(['A', 'D']).describe('Arrival or departure'),
  SODT: z.string().describe('Scheduled time, as ddMONyyHHmm at the airport'),
  version: z.int().positive().describe('Rises with each change. Keep the highest.'),
  operatingDay: z.iso.date().nullable().describe('Never changes once set. Null for a provisional flight.'),
  provisional: z.boolean(),
  updatedAt: instant,
  scheduledAt: instant,
  estimatedAt: instant.nullable(),
  actualAt: instant.nullable(),
});

/** The one shape that Redis, HTTP, Kafka and the history carry. Tags hold the AODB's text, and are absent when empty. */
export type FlightDocument = TypedContent & z.infer<typeof requiredFields> & { codeshares: FlightDocument[] };

type Loose<Shape extends z.ZodRawShape> = z.ZodObject<Shape, z.core.$loose>;

type TagSchemas = {
  flight: Loose<typeof requiredFields.shape & { codeshares: z.ZodArray<z.ZodType<object>> }>;
  carriedTags: z.ZodType<Record<string, unknown>>;
};

/** The named schemas that hold tags. Each is loose, so the built-in table's accept any site's records. */
export function tagSchemasOf({ all }: TagTable): TagSchemas {
  const stored = all.map((tag) => [tag.name, 'required' in tag ? tagSchema(tag) : tagSchema(tag).optional()] as const);
  const fields = z.looseObject({ ...(Object.fromEntries(stored) as z.ZodRawShape), ...requiredFields.shape });
  const codeshare = fields.extend({ codeshares: z.array(z.unknown()).max(0) }).meta({ id: 'Codeshare' });

  return {
    flight: fields.extend({ codeshares: z.array(codeshare) }).meta({ id: 'Flight' }),
    carriedTags: z
      .looseObject(Object.fromEntries(all.map((tag) => [tag.name, tagSchema(tag).nullish()])))
      .meta({ id: 'CarriedTags', description: 'The tags that the message carried. A tag that came empty is null.' }),
  };
}

const { flight, carriedTags } = tagSchemasOf(BUILT_IN_TABLE);

export const flightSchema = flight;

const notice = z.looseObject({
  eventId: z.uuid().describe('The same on every redelivery'),
  META: z.record(z.string(), z.string()),
  mailboxId: z.int().nullable().describe('Null when no message caused the change'),
});

const aboutFlight = notice.extend({ FLID: z.string(), version: z.int().positive() });

export const msgRecordSchema = z.discriminatedUnion('change', [
  aboutFlight.extend({
    change: z.literal('upsert'),
    FLOP: carriedTags.optional(),
    SCHD: z.object({ RECS: z.string(), FLTR: z.array(carriedTags) }).optional(),
    FLTR: flightSchema,
  }),
  aboutFlight.extend({
    change: z.literal('delete'),
    FLOP: z.looseObject({ FLID: z.string() }),
    reason: z.enum(['FDEL', 'ABSENT', 'ARCHIVED', 'CODESHARE']),
  }),
  notice.extend({ change: z.literal('schedule'), FLID: z.null(), version: z.null() }),
]);

export const schdRecordSchema = z.array(flightSchema).min(1);

/** The headers of every record: CloudEvents attributes in Kafka's binary mode, which leaves the value as it is. */
export const cloudEventSchema = z.looseObject({
  ce_specversion: z.literal('1.0'),
  ce_id: z.uuid().describe('On msg, the eventId'),
  ce_source: z.string(),
  ce_type: z.enum(['msgexchange.upsert', 'msgexchange.delete', 'msgexchange.schedule', 'msgexchange.flights']),
  ce_time: instant,
  'content-type': z.literal('application/json'),
});
