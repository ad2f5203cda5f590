import { FLIGHT_TAGS, type TagValue, textOf } from '../sis/tags.js';
import type { AirportZone } from '../sis/zone.js';
import type { Flight } from './flight.js';

/** The one shape that Redis, HTTP, Kafka and the history carry. SIS tags are its other keys. */
export interface FlightDocument {
  [tag: string]: TagValue | number | boolean | null | FlightDocument[];
  FLID: string;
  version: number;
  operatingDay: string | null;
  provisional: boolean;
  updatedAt: string;
  scheduledAt: string | null;
  estimatedAt: string | null;
  actualAt: string | null;
  codeshares: FlightDocument[];
}

/** Keys come in the tag table's order, so every copy of one version is the same text. */
export function documentOf(flight: Flight, codeshares: readonly Flight[], zone: AirportZone): FlightDocument {
  const { content } = flight;
  const tags: Record<string, TagValue> = {};

  for (const { name } of FLIGHT_TAGS) {
    const value = content[name];
    if (value !== undefined) tags[name] = value;
  }

  const instant = (name: string): string | null => {
    const time = textOf(content, name);
    return time === undefined ? null : zone.isoOfSisTime(time);
  };

  return Object.assign(tags, {
    FLID: flight.flid,
    version: flight.version,
    operatingDay: flight.operatingDay,
    provisional: flight.provisional,
    updatedAt: zone.isoOfInstant(flight.updatedAt),
    scheduledAt: instant('SODT'),
    estimatedAt: instant('ESTT'),
    actualAt: instant('ACTT'),
    codeshares: codeshares.map((codeshare) => documentOf(codeshare, [], zone)),
  });
}
