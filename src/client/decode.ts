/** Raw bytes from Kafka or HTTP → checked updates. Each function throws on what it cannot read. */
import { z } from 'zod';
import { flightSchema, msgRecordSchema, schdRecordSchema } from '../rules/contracts.js';
import type { Flight, Update } from './flight.js';

const listingSchema = z.object({ body: z.array(flightSchema) });

/** Returns the JSON itself and not the schema's copy, so that a document stays exactly as it was sent. */
function checked<Schema extends z.ZodType>(schema: Schema, bytes: Uint8Array | null): z.infer<Schema> {
  const json: unknown = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes ?? undefined));
  const issue = schema.safeParse(json).error?.issues[0];
  if (issue) throw new Error(`${issue.path.join('.') || 'the value'}: ${issue.message}`);

  return json as z.infer<Schema>;
}

/** The key is not needed, since the value names the flight. */
export function updatesOnMsg(value: Uint8Array | null): Update[] {
  const record = checked(msgRecordSchema, value);
  if (record.change === 'schedule') return [];

  return [
    {
      flid: record.FLID,
      version: record.version,
      flight: record.change === 'upsert' ? (record.FLTR as Flight) : undefined,
    },
  ];
}

export function updatesOnSchd(value: Uint8Array | null): Update[] {
  return (checked(schdRecordSchema, value) as Flight[]).map((flight) => ({
    flid: flight.FLID,
    version: flight.version,
    flight,
  }));
}

export function flightsListed(body: Uint8Array): Flight[] {
  return checked(listingSchema, body).body as Flight[];
}
