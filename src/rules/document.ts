import { textOf } from '../sis/tags.js';
import type { AirportZone } from '../sis/zone.js';
import type { FlightDocument } from './contracts.js';
import type { Flight } from './flight.js';

/** A `FlightDocument` as JSON. Every copy of one version is the same text. */
export function documentJson(flight: Flight, codeshares: readonly Flight[], zone: AirportZone): string {
  const { content, version, operatingDay, provisional } = flight;

  const instantOf = (tag: string): string | null => {
    const time = textOf(content, tag);
    return time === undefined ? null : zone.isoOfSisTime(time);
  };

  const ownFields = {
    version,
    operatingDay,
    provisional,
    updatedAt: zone.isoOfInstant(flight.updatedAt),
    scheduledAt: instantOf('SODT'),
    estimatedAt: instantOf('ESTT'),
    actualAt: instantOf('ACTT'),
  } satisfies Partial<Record<keyof FlightDocument, unknown>>;

  // Joining the two texts is much quicker than merging the two objects.
  const fields = `${JSON.stringify(content).slice(1, -1)},${JSON.stringify(ownFields).slice(1, -1)}`;
  const inner = codeshares.map((codeshare) => documentJson(codeshare, [], zone));

  return `{${fields},"codeshares":[${inner.join()}]}`;
}
