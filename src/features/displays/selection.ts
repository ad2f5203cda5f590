import type { BoardView } from '../../board-client/index.js';
import type { LiveFlight } from './live-flights.js';
import { testOf, type ViewTest } from './rules/view.js';

/** Which flights a caller reads, and in which form. Callers with the same `key` share the work. */
export interface Selection {
  key: string;
  includes: ViewTest;
  form: 'rowJson' | 'documentJson';
}

export const ALL_DOCUMENTS: Selection = { key: 'all', includes: () => true, form: 'documentJson' };

export function rowsIn(view: BoardView, zone: string): Selection {
  return { key: JSON.stringify(view), includes: testOf(view, zone), form: 'rowJson' };
}

const COMMA: Buffer = Buffer.from(',');

/** The selected flights as the items of a JSON array, between two texts. */
export function listOf(flights: readonly LiveFlight[], selection: Selection, opening: string, closing: string): Buffer {
  const items = flights.filter(selection.includes).flatMap((flight) => [COMMA, flight[selection.form]]);

  return Buffer.concat([Buffer.from(opening), ...items.slice(1), Buffer.from(closing)]);
}
