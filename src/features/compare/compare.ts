/** Compares the flights that we show with the legacy system's, and keeps the tally. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ProjectionNotWhole } from '../../stores/projection.js';
import { type FlightSet, flightSetOfHash } from '../going-live/rules/plain-flights.js';
import type { CompareServices } from './index.js';
import {
  type Comparison,
  comparisonOf,
  type Difference,
  differencesBetween,
  flidsToCompare,
  lasting,
} from './rules/differences.js';
import { saveDifferences } from './stores/differences.js';

export interface CompareOptions {
  readLegacy: () => Promise<FlightSet>;
  ignored: ReadonlySet<string>;
  secondLookMs: number;
}

interface Look {
  flightCount: number;
  differences: Difference[];
  asOf: number | null;
  isOurForm: boolean;
}

async function look({ projection }: CompareServices, { readLegacy, ignored }: CompareOptions): Promise<Look> {
  const legacy = await readLegacy();
  const { documents, asOf } = await projection.since(undefined).catch((error: unknown) => {
    throw error instanceof ProjectionNotWhole
      ? new Error('we show no flights yet. Start the service, and let it catch up')
      : error;
  });
  const ours = flightSetOfHash(documents);

  return {
    asOf,
    isOurForm: legacy.isOurForm,
    flightCount: flidsToCompare(ours, legacy).size,
    differences: differencesBetween(ours, legacy, ignored),
  };
}

export interface ComparisonReport extends Comparison {
  /** Of our flights. */
  asOf: Date | null;
  /** The other side is msgexchange too. That proves nothing about the legacy system, so it is left out of the tally. */
  isAgainstOurselves: boolean;
}

export async function compareWithLegacy(services: CompareServices, options: CompareOptions): Promise<ComparisonReport> {
  const first = await look(services, options);
  if (first.differences.length > 0) await sleep(options.secondLookMs);

  const { asOf, flightCount, differences, isOurForm } =
    first.differences.length > 0 ? await look(services, options) : first;
  const found = lasting(first.differences, differences);
  const traced = isOurForm
    ? found.map((difference) => ({ ...difference, mailboxId: null }))
    : await services.postgres.transaction((tx) => saveDifferences(tx, found));

  return {
    asOf: asOf === null ? null : new Date(asOf),
    isAgainstOurselves: isOurForm,
    ...comparisonOf(flightCount, traced),
  };
}
