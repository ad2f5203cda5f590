/** Compares the flights that we show with the legacy system's, and keeps the tally. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Comparison,
  comparisonOf,
  type Difference,
  differencesBetween,
  flidsToCompare,
  lasting,
} from '../../rules/compare/differences.js';
import { type FlightSet, flightSetOfHash } from '../../rules/compare/plain-flights.js';
import type { Services } from '../../runtime/services.js';
import { saveDifferences } from '../../stores/postgres/legacy-differences.js';
import { ProjectionNotWhole } from '../../stores/projection.js';

export interface CompareOptions {
  readLegacy: () => Promise<FlightSet>;
  ignored: ReadonlySet<string>;
  secondLookMs: number;
}

interface Look {
  flightCount: number;
  differences: Difference[];
  asOf: number | null;
}

async function look({ projection }: Services, { readLegacy, ignored }: CompareOptions): Promise<Look> {
  const legacy = await readLegacy();
  const { documents, asOf } = await projection.since(undefined).catch((error: unknown) => {
    throw error instanceof ProjectionNotWhole
      ? new Error('we show no flights yet. Start the service, and let it catch up')
      : error;
  });
  const ours = flightSetOfHash(documents);

  return {
    asOf,
    flightCount: flidsToCompare(ours, legacy).size,
    differences: differencesBetween(ours, legacy, ignored),
  };
}

/** `asOf` is that of our flights. */
export async function compareWithLegacy(
  services: Services,
  options: CompareOptions,
): Promise<Comparison & { asOf: Date | null }> {
  const first = await look(services, options);
  const second =
    first.differences.length > 0 ? await sleep(options.secondLookMs).then(() => look(services, options)) : first;

  const traced = await services.postgres.transaction((tx) =>
    saveDifferences(tx, lasting(first.differences, second.differences)),
  );
  return { asOf: second.asOf === null ? null : new Date(second.asOf), ...comparisonOf(second.flightCount, traced) };
}
