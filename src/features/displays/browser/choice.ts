/** Which flights matter at a gate or a carousel. */
import type { BoardRow, StatusCode } from '../../../board-client/index.js';

const OVER: readonly StatusCode[] = ['departed', 'bags_done', 'cancelled', 'diverted'];

/** Whether passengers no longer need its gate or carousel. */
export const isOver = ({ status }: BoardRow): boolean => OVER.includes(status.code);

/** Whether it has used its gate or carousel, and is done. */
export const isDone = ({ status }: BoardRow): boolean => status.code === 'departed' || status.code === 'bags_done';

/** A carousel is to an arrival what a gate is to a departure. */
export const placesOf = (row: BoardRow): string[] => (row.direction === 'arrival' ? row.carousels : row.gates);

/** The lowest goes first. Any other status is 2. */
const URGENCY: Partial<Record<StatusCode, number>> = {
  last_call: 0,
  boarding: 0,
  bags: 0,
  landed: 1,
  gate_closed: 3,
  returned: 3,
};

/**
 * The flight to show in large. Of those that are under way it is the latest, since the end of an earlier one may never
 * have been reported. Otherwise it is the one that is expected first.
 */
export function nextFlight(rows: readonly BoardRow[]): BoardRow | undefined {
  const ranked = rows
    .filter((row) => !isOver(row))
    .map((row) => {
      const urgency = URGENCY[row.status.code] ?? 2;
      const expectedAt = Date.parse(row.actualAt ?? row.estimatedAt ?? row.scheduledAt);

      return { row, urgency, order: urgency === 2 ? expectedAt : -expectedAt };
    });

  return ranked.sort((a, b) => a.urgency - b.urgency || a.order - b.order)[0]?.row;
}
