import { FLIGHT_TAGS, textOf } from '../sis/tags.js';
import type { AirportZone } from '../sis/zone.js';
import type { Flight } from './flight.js';

/** A document as JSON. Keys come in the tag table's order, so every copy of one version is the same text. */
export function documentJson(flight: Flight, codeshares: readonly Flight[], zone: AirportZone): string {
  const { content, version, operatingDay, provisional } = flight;
  let tags = '';

  // Joining text is several times faster than building an object with keys that vary, and then serialising it.
  for (const { name } of FLIGHT_TAGS) {
    const value = content[name];
    if (value !== undefined) tags += `"${name}":${JSON.stringify(value)},`;
  }

  const instant = (name: string): string | null => {
    const time = textOf(content, name);
    return time === undefined ? null : zone.isoOfSisTime(time);
  };

  const own = JSON.stringify({
    version,
    operatingDay,
    provisional,
    updatedAt: zone.isoOfInstant(flight.updatedAt),
    scheduledAt: instant('SODT'),
    estimatedAt: instant('ESTT'),
    actualAt: instant('ACTT'),
  });
  const inner = codeshares.map((codeshare) => documentJson(codeshare, [], zone));

  return `{${tags}${own.slice(1, -1)},"codeshares":[${inner.join()}]}`;
}
