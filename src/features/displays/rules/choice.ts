/** The one function that chooses a view's rows: for the API, the streams, the board and the screens. */
import type { BoardView, Highlights } from '../../../board-client/index.js';
import { codesIn, flightNumberOf, isMeant } from '../../../rules/spelling.js';
import { timeSpanOf } from '../../../rules/time-span.js';
import { type BoardFlight, type CodeFilter, codeLine } from './board-flight.js';
import { PLACE_KINDS, type PlaceKind, placeKey } from './places.js';
import { byPriority, type Priority } from './priority.js';

const CODE_FILTERS: readonly CodeFilter[] = [
  'direction',
  'sector',
  'terminal',
  'gate',
  'counter',
  'carousel',
  'airline',
];

/** More than these could not be read at one place in any case. */
const MOST_MOVED = 20;

type Test = (flight: BoardFlight) => boolean;

function testOf(view: BoardView, zone: string): Test {
  const wanted = CODE_FILTERS.flatMap((name) =>
    view[name] ? [codesIn(view[name]).map((code) => codeLine(name, code))] : [],
  );
  const typed = view.flight ? codesIn(view.flight).map(flightNumberOf) : undefined;
  const first = (view.from ? timeSpanOf(view.from, zone)?.first : undefined) ?? -Infinity;
  const last = (view.to ? timeSpanOf(view.to, zone)?.last : undefined) ?? Infinity;

  return ({ isCurrent, codes, scheduledAt, numbers }) =>
    (isCurrent || !view.current) &&
    wanted.every((lines) => lines.some((line) => codes.includes(line))) &&
    scheduledAt >= first &&
    scheduledAt <= last &&
    (!typed || typed.some((number) => numbers.some((each) => isMeant(number, each))));
}

/** A view, made ready to be asked about many flights. */
export class ViewFilter {
  readonly includes: Test;
  readonly limit: number;
  /** The `placeKey`s of its gates, carousels or counters. A hall's view has none. */
  readonly places: string[] = [];
  readonly #includesAnywhere: Test;

  constructor(view: BoardView, zone: string) {
    const kind: PlaceKind | undefined = PLACE_KINDS.find((each) => view[each]);

    this.includes = testOf(view, zone);
    this.limit = view.limit ?? Infinity;
    this.#includesAnywhere = kind ? testOf({ ...view, [kind]: undefined }, zone) : this.includes;
    if (kind) this.places = codesIn(view[kind] ?? '').map((code) => placeKey(kind, code));
  }

  /** Whether it has just left this view for another place. */
  hasMoved(flight: BoardFlight): boolean {
    if (flight.pointedOutAt.length === 0) return false;
    const wasHere = flight.pointedOutAt.some((place) => this.places.includes(place));

    return wasHere && this.#includesAnywhere(flight) && !this.includes(flight);
  }

  /** At the view's places if it has any, and else in a hall. */
  priorityOf({ atPlaces, inHall }: BoardFlight): Priority {
    return this.places.flatMap((place) => atPlaces.get(place) ?? []).sort(byPriority)[0] ?? inHall;
  }

  /** Whether a flight's change can alter what `chooseRows` gave. Most concern a flight that is left out, and stays so. */
  isAffectedBy({ before, after }: { before?: BoardFlight; after?: BoardFlight }, wasChosen: boolean): boolean {
    const states = [before, after].filter((flight) => flight !== undefined);
    if (wasChosen || states.some((flight) => this.hasMoved(flight))) return true;

    const [one, other] = states.filter(this.includes);
    if (!one || !other) return one !== undefined;

    return one.scheduledAt !== other.scheduledAt || byPriority(this.priorityOf(one), this.priorityOf(other)) !== 0;
  }
}

/** Flights with the same priority keep their order. */
function inOrderOf<Flight>(flights: readonly Flight[], priorityOf: (flight: Flight) => Priority): Flight[] {
  return flights
    .map((flight) => ({ flight, priority: priorityOf(flight) }))
    .sort((a, b) => byPriority(a.priority, b.priority))
    .map(({ flight }) => flight);
}

/** Flights that are over get half of the rows, and any that no due flight needs. */
function keptInHall<Flight extends BoardFlight>(flights: readonly Flight[], { limit }: ViewFilter): readonly Flight[] {
  if (flights.length <= limit) return flights;

  const ordered = inOrderOf(flights, ({ inHall }) => inHall);
  const due = ordered.filter(({ inHall }) => inHall.rank === 'due');
  const over = ordered.slice(due.length).slice(0, Math.max(Math.floor(limit / 2), limit - due.length));

  return [...due.slice(0, limit - over.length), ...over];
}

export interface Choice<Flight> {
  flights: Flight[];
  highlights: Highlights;
}

/** `all` must be by scheduled time, and the chosen flights are too. */
export function chooseRows<Flight extends BoardFlight>(all: readonly Flight[], view: ViewFilter): Choice<Flight> {
  const matching = all.filter(view.includes);
  const isAtPlace = view.places.length > 0;
  const kept = isAtPlace
    ? inOrderOf(matching, (flight) => view.priorityOf(flight)).slice(0, view.limit)
    : keptInHall(matching, view);

  const isCut = kept.length < matching.length;
  const isKept = new Set(isCut ? kept : []);
  const flights = isCut ? matching.filter((flight) => isKept.has(flight)) : matching;
  const moved = isAtPlace ? all.filter((flight) => view.hasMoved(flight)).slice(0, MOST_MOVED) : [];
  const marked = flights.filter(({ formerPlaces }) => formerPlaces.length > 0);

  return {
    flights,
    highlights: {
      lead: isAtPlace ? (kept[0]?.flid ?? null) : null,
      moved: moved.map(({ row }) => row),
      formerPlaces: Object.fromEntries(marked.map(({ flid, formerPlaces }) => [flid, formerPlaces])),
    },
  };
}
