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

/** How many departed flights are remembered, so that a repeated record cannot bring one back. */
const REMEMBERED = 50_000;

/** The live flights, under the rule that the highest version wins, deletes included. No I/O. */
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
    const listed = new Set(listing.map(({ FLID }) => FLID));

    // After the service's database is restored, one version can stand for another change.
    const isNews = ({ FLID, version, updatedAt }: Flight): boolean => {
      const known = this.flights.get(FLID);
      return known?.version !== version || known.updatedAt !== updatedAt;
    };

    const updates = [
      ...[...this.flights.values()]
        .filter(({ FLID }) => !listed.has(FLID))
        .map(({ FLID, version }) => ({ flid: FLID, version, flight: undefined })),
      ...listing.filter(isNews).map((flight) => ({ flid: flight.FLID, version: flight.version, flight })),
    ];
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

/** A flight that left did so with a higher version than it was last seen with. */
export function updatesBetween(before: readonly Flight[], after: readonly Flight[]): Update[] {
  const [known, live] = [new Set(before), new Set(after.map(({ FLID }) => FLID))];

  return [
    ...before
      .filter(({ FLID }) => !live.has(FLID))
      .map(({ FLID, version }) => ({ flid: FLID, version: version + 1, flight: undefined })),
    ...after
      .filter((flight) => !known.has(flight))
      .map((flight) => ({ flid: flight.FLID, version: flight.version, flight })),
  ];
}
