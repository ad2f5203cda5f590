/** Whether a flight is on the boards, and if not, why not. The API calls this its `standing`. */
import { z } from 'zod';
import type { PastFlight } from '../../../rules/archive.js';
import { type Flight, isPublished, masterOf } from '../../../rules/flight.js';
import type { WorkingFlights } from '../../../rules/working-flights.js';
import { shownPeriodOf } from '../../displays/rules/board-flight.js';
import type { Clock } from '../../displays/rules/clock.js';
import { isCancelled, type StatusTerms, statusOf } from '../../displays/rules/status.js';

export const VISIBILITIES = [
  'shown',
  'held',
  'codeshare',
  'too_early',
  'over',
  'cancelled_codeshare',
  'without_master',
  'deleted',
  'dropped',
  'archived',
  'archived_deleted',
  'archived_dropped',
] as const;

export type Visibility = (typeof VISIBILITIES)[number];

export const visibilitySchema = z.enum(VISIBILITIES).describe('Whether it is on the boards, and if not, why not');

const REMOVALS = { FDEL: 'deleted', ABSENT: 'dropped' } as const;

export const archivedVisibility = ({ removedReason }: PastFlight): Visibility =>
  removedReason ? `archived_${REMOVALS[removedReason]}` : 'archived';

/** `working` must have the flight's master. */
export function visibilityOf(
  flight: Flight,
  working: WorkingFlights,
  held: ReadonlySet<string> | undefined,
  terms: StatusTerms,
  clock: Clock,
): Visibility {
  if (flight.removedReason) return REMOVALS[flight.removedReason];

  const published = working.get(masterOf(flight) ?? flight.flid);
  if (!published || !isPublished(published)) return 'without_master';
  if (published !== flight && isCancelled(working.document(flight), terms)) return 'cancelled_codeshare';

  const document = working.document(published);
  const shown = shownPeriodOf(document, statusOf(document, terms, clock), terms, clock);
  if (clock.hasReached(shown.end)) return 'over';
  if (!clock.hasReached(shown.first)) return 'too_early';
  if (held?.has(flight.flid)) return 'held';

  return published === flight ? 'shown' : 'codeshare';
}
