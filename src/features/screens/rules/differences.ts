/** Where the rows that a screen confirmed differ from those that it should show. The console's page uses this too. */
import type { BoardRow } from '../../../board-client/index.js';

/** A screen is not sent a version that changes nothing else in its rows. */
export type RowField = Exclude<keyof BoardRow, 'flid' | 'version'>;

export interface Difference {
  flid: string;
  flight: string;
  /** `missing` is not among the confirmed rows, and `extra` should no longer be. */
  kind: 'missing' | 'extra' | 'changed';
  fields: RowField[];
}

/** A row that an earlier release sent may lack a field. */
function fieldsThatDiffer(one: BoardRow, other: BoardRow): RowField[] {
  const { flid, version, ...fields } = { ...other, ...one };

  return (Object.keys(fields) as RowField[]).filter(
    (name) => JSON.stringify(one[name]) !== JSON.stringify(other[name]),
  );
}

export function differencesOf(expected: readonly BoardRow[], confirmed: readonly BoardRow[]): Difference[] {
  const unmatched = new Map(confirmed.map((row) => [row.flid, row]));
  const differences: Difference[] = [];

  for (const row of expected) {
    const { flid, flight } = row;
    const other = unmatched.get(flid);
    const fields = other ? fieldsThatDiffer(row, other) : [];

    if (!other) differences.push({ flid, flight, kind: 'missing', fields });
    else if (fields.length > 0) differences.push({ flid, flight, kind: 'changed', fields });
    unmatched.delete(flid);
  }
  for (const { flid, flight } of unmatched.values()) differences.push({ flid, flight, kind: 'extra', fields: [] });

  return differences;
}
