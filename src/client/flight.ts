import type { FlightDocument } from '../rules/contracts.js';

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
