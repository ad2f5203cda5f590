import type { TypedContent } from '../sis/tags.js';

/** A flight document. SIS tags hold the AODB's own text, and are absent when empty. */
export interface Flight extends TypedContent {
  FLID: string;
  ALCD: string;
  FLNO: string;
  MVIN: 'A' | 'D';
  SODT: string;
  version: number;
  operatingDay: string | null;
  provisional: boolean;
  updatedAt: string;
  scheduledAt: string;
  estimatedAt: string | null;
  actualAt: string | null;
  codeshares: Flight[];
}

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
