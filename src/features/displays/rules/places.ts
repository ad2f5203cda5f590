/** The three kinds of place that passengers go to, and a flight's moves between them. */
import type { BoardRow } from '../../../board-client/index.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import type { Changes } from '../../../rules/flight.js';
import { plainText } from '../../../rules/spelling.js';
import { type Item, textOf } from '../../../sis/tags.js';

/** By the name of its filter: the AODB's list, the code in each item of that list, and the row's field. */
export const PLACES = {
  gate: { list: 'GTDT', code: 'GATE', field: 'gates' },
  carousel: { list: 'CLDT', code: 'BELT', field: 'carousels' },
  counter: { list: 'CKDT', code: 'CHKC', field: 'counters' },
} as const;

export type PlaceKind = keyof typeof PLACES;

export const PLACE_KINDS = Object.keys(PLACES) as PlaceKind[];

/** The same for every way of typing the code. */
export const placeKey = (kind: PlaceKind, code: string): string => `${kind} ${plainText(code)}`;

/** One message took these places from a flight. */
export interface Move {
  kind: PlaceKind;
  from: string[];
  at: number;
}

/** No boarding pass knows of an older gate. */
export const MOVES_KEPT_MS = 24 * 3_600_000;

function codesOfList(list: unknown, kind: PlaceKind): string[] {
  const items = (list ?? []) as Item[];

  return [...new Set(items.flatMap((item) => textOf(item, PLACES[kind].code) ?? []))];
}

/** Those that one entry of the flight's trail holds. */
export function movesIn(changes: Changes, at: number): Move[] {
  return PLACE_KINDS.flatMap((kind) => {
    const [before, after] = changes[PLACES[kind].list] ?? [];
    const kept = codesOfList(after, kind);
    const from = codesOfList(before, kind).filter((code) => !kept.includes(code));

    return from.length > 0 ? { kind, from, at } : [];
  });
}

/** Whether its passengers may still go to such a place. An AODB may take the counters away once check-in is over. */
function isStillNeeded(kind: PlaceKind, { status: { code }, counters }: BoardRow): boolean {
  if (code === 'departed' || code === 'bags_done') return false;
  if (kind !== 'counter' || code === 'cancelled') return true;

  return counters.length > 0 && !['boarding', 'last_call', 'gate_closed'].includes(code);
}

/** Those that passengers should hear of. A place that the flight has been given back is not one that it has left. */
export function lastingMoves(moves: readonly Move[], row: BoardRow): Move[] {
  return moves
    .filter(({ kind }) => isStillNeeded(kind, row))
    .map((move) => ({ ...move, from: move.from.filter((code) => !row[PLACES[move.kind].field].includes(code)) }))
    .filter(({ from }) => from.length > 0);
}

/** The codes of the flight's places of one kind, each once. */
export function placesOf(flight: FlightDocument, kind: PlaceKind): string[] {
  return codesOfList(flight[PLACES[kind].list], kind);
}

/** `before` is the flight's row as we last saw it. A flight that we had not seen may have had other places earlier. */
export function mayHaveMoved(before: BoardRow | undefined, flight: FlightDocument): boolean {
  if (!before) return flight.version > 1;

  return PLACE_KINDS.some((kind) => before[PLACES[kind].field].join() !== placesOf(flight, kind).join());
}
