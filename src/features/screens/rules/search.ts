/** Finding screens by a text: part of a name or a group, a whole code of a view, or a flight that is on them. */
import type { BoardRow } from '../../../board-client/index.js';
import { codesIn, type FlightNumber, flightNumberOf, isMeant, plainText } from '../../../rules/spelling.js';
import type { ScreenView } from './screen.js';

interface Searched {
  deviceNo: string;
  group: string | null;
  view: ScreenView | null;
  expected: BoardRow[] | null;
  confirmed: { rows: BoardRow[] } | undefined;
}

export class ScreenSearch {
  readonly #text: string;
  readonly #number: FlightNumber;
  /** Thousands of screens share a few lists of rows. */
  readonly #found = new Map<readonly BoardRow[], BoardRow[]>();

  constructor(text: string) {
    this.#text = plainText(text);
    this.#number = flightNumberOf(text);
  }

  /** A flight counts if the screen should show it, and also if it still does though it should not. */
  finds({ deviceNo, group, view, expected, confirmed }: Searched): boolean {
    const { limit, ...filters } = view ?? {};
    const codes = Object.values(filters).flatMap((value) => [plainText(String(value)), ...codesIn(String(value))]);

    return (
      [deviceNo, group ?? ''].some((name) => plainText(name).includes(this.#text)) ||
      codes.includes(this.#text) ||
      [expected, confirmed?.rows].some((rows) => rows && this.flightsIn(rows).length > 0)
    );
  }

  /** The rows that the text names, by their own number or a codeshare's. */
  flightsIn(rows: readonly BoardRow[]): BoardRow[] {
    const isNamed = ({ flight, codeshares }: BoardRow): boolean =>
      [flight, ...codeshares].some((each) => isMeant(this.#number, flightNumberOf(each)));

    const found = this.#found.get(rows) ?? rows.filter(isNamed);
    this.#found.set(rows, found);
    return found;
  }
}
