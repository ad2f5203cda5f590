/** What listings, Kafka records and the stream say of the flights, and the set that they add up to. No I/O. */
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { type FlightDocument, flightSchema, msgRecordSchema, schdRecordSchema } from '../rules/contracts.js';

export type Flight = FlightDocument;

/** A flight appeared or changed, or it left. */
export type FlightChange =
  | { type: 'upsert'; flid: string; flight: Flight; previous: Flight | undefined }
  | { type: 'delete'; flid: string; flight: undefined; previous: Flight };

/** What a record or a listing says of one flight. No document means that it left. */
export interface Update {
  flid: string;
  version: number;
  flight: Flight | undefined;
}

const upsertOf = (flight: Flight): Update => ({ flid: flight.FLID, version: flight.version, flight });
const deleteOf = (flid: string, version: number): Update => ({ flid, version, flight: undefined });

function missingFrom(listing: readonly Flight[], known: Iterable<Flight>): Flight[] {
  const listed = new Set(listing.map(({ FLID }) => FLID));

  return [...known].filter(({ FLID }) => !listed.has(FLID));
}

/** How many departed flights are remembered, so that a repeated record cannot bring one back. */
const REMEMBERED = 50_000;

/** The live flights, under the rule that the highest version wins, deletes included. */
export class FlightSet {
  readonly flights = new Map<string, Flight>();
  readonly #departed = new LRUCache<string, number>({ max: REMEMBERED });

  /** Undefined when the update is old news. */
  apply(update: Update): FlightChange | undefined {
    const known = this.flights.get(update.flid)?.version ?? this.#departed.get(update.flid) ?? 0;

    return update.version > known ? this.#put(update) : undefined;
  }

  /**
   * Takes a listing that was asked for after every update so far. The service shows a change before it publishes it, so
   * the listing is at least as new as anything here, and a flight that it lacks has left.
   */
  replaceAll(listing: readonly Flight[]): FlightChange[] {
    // After the service's database is restored, one version can stand for another change.
    const isNews = ({ FLID, version, updatedAt }: Flight): boolean => {
      const known = this.flights.get(FLID);
      return known?.version !== version || known.updatedAt !== updatedAt;
    };

    const deletes = missingFrom(listing, this.flights.values()).map(({ FLID, version }) => deleteOf(FLID, version));
    const updates = [...deletes, ...listing.filter(isNews).map(upsertOf)];

    return updates.flatMap((update) => this.#put(update) ?? []);
  }

  #put({ flid, version, flight }: Update): FlightChange | undefined {
    const previous = this.flights.get(flid);

    if (flight) {
      this.flights.set(flid, flight);
      this.#departed.delete(flid);
      return { type: 'upsert', flid, flight, previous };
    }
    this.flights.delete(flid);
    this.#departed.set(flid, version);
    return previous && { type: 'delete', flid, flight, previous };
  }
}

const listingSchema = z.object({ body: z.array(flightSchema) });

/** Throws on what it cannot read. It returns the JSON and not the schema's copy, so a document stays as it was sent. */
function parsed<Schema extends z.ZodType>(schema: Schema, bytes: Uint8Array | null): z.infer<Schema> {
  const json: unknown = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes ?? undefined));
  const issue = schema.safeParse(json).error?.issues[0];
  if (issue) throw new Error(`${issue.path.join('.') || 'the value'}: ${issue.message}`);

  return json as z.infer<Schema>;
}

/** The key is not needed, since the value names the flight. */
export function updatesOnMsg(value: Uint8Array | null): Update[] {
  const record = parsed(msgRecordSchema, value);
  if (record.change === 'schedule') return [];

  const flight = record.change === 'upsert' ? (record.FLTR as Flight) : undefined;
  return [{ flid: record.FLID, version: record.version, flight }];
}

export function updatesOnSchd(value: Uint8Array | null): Update[] {
  return (parsed(schdRecordSchema, value) as Flight[]).map(upsertOf);
}

export function flightsListed(body: Uint8Array): Flight[] {
  return parsed(listingSchema, body).body as Flight[];
}

/** A flight that left did so with a higher version than it was last seen with. */
export function updatesBetween(before: readonly Flight[], after: readonly Flight[]): Update[] {
  if (after === before) return [];

  const known = new Set(before);
  const deletes = missingFrom(after, before).map(({ FLID, version }) => deleteOf(FLID, version + 1));

  return [...deletes, ...after.filter((flight) => !known.has(flight)).map(upsertOf)];
}
