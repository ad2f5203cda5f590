/** All that views ask of a flight, worked out once for all of them. */
import type { BoardRow } from '../../../board-client/index.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import { type FlightNumber, flightNumberOf, plainText } from '../../../rules/spelling.js';
import { type Clock, HOUR_MS, MINUTE_MS, type Period } from './clock.js';
import { lastingMoves, type Move, placeKey } from './places.js';
import { Priorities, type Priority } from './priority.js';
import { boardRowOf, type Lookups } from './row.js';
import { hasFlown, mappedStatusOf, type StatusTerms } from './status.js';

const SHOWN_BEFORE_MS = 24 * HOUR_MS;

const SHOWN_AFTER_MS = {
  cancelled: 2 * HOUR_MS,
  turnedBack: 4 * HOUR_MS,
  departed: 30 * MINUTE_MS,
  landed: 2 * HOUR_MS,
  /** Only its status code says that it has left or landed, so we do not know when. */
  flownWithoutTime: 2 * HOUR_MS,
  noNews: 12 * HOUR_MS,
};

/** How long a flight is pointed out at a place that it has left. */
const POINTED_OUT_MS = 20 * MINUTE_MS;

export type CodeFilter = 'direction' | 'sector' | 'terminal' | 'gate' | 'counter' | 'carousel' | 'airline';

export interface BoardFlight {
  flid: string;
  row: BoardRow;
  /** Its `codeLine`s. Every view searches every flight, and one string is quicker to search than a list for each filter. */
  codes: string;
  numbers: FlightNumber[];
  scheduledAt: number;
  isCurrent: boolean;
  inHall: Priority;
  /** By `placeKey`. */
  atPlaces: ReadonlyMap<string, Priority>;
  /** The gates, or for an arrival the carousels, that it was last moved from. */
  formerPlaces: string[];
  /** The `placeKey`s of the places that it has just left. */
  pointedOutAt: string[];
  /** While the time is within this period, the clock changes none of the above. */
  holds: Period;
}

/** When the boards show it. */
export function shownPeriodOf(
  flight: FlightDocument,
  { code }: BoardRow['status'],
  terms: StatusTerms,
  clock: Clock,
): Period {
  const { SODT, ESTT, ACTT, CNCL, MVIN } = flight;
  const first = clock.latestOf(SODT) - SHOWN_BEFORE_MS;
  const latest = clock.latestOf(SODT, ESTT, ACTT, CNCL);

  if (code === 'cancelled') return { first, end: latest + SHOWN_AFTER_MS.cancelled };
  if (code === 'returned' || code === 'diverted') return { first, end: latest + SHOWN_AFTER_MS.turnedBack };
  if (ACTT) return { first, end: clock.latestOf(ACTT) + SHOWN_AFTER_MS[MVIN === 'D' ? 'departed' : 'landed'] };

  return {
    first,
    end: latest + SHOWN_AFTER_MS[hasFlown(mappedStatusOf(flight, terms)) ? 'flownWithoutTime' : 'noNews'],
  };
}

/** `code` is as `plainText` spells it, with no line break. So a line matches only a whole code. */
export const codeLine = (filter: CodeFilter, code: string): string => `\n${filter} ${code}\n`;

function codesOf(row: BoardRow): string {
  const lines = (filter: CodeFilter, ...codes: (string | null)[]): string[] =>
    codes.filter((code) => code !== null).map((code) => codeLine(filter, plainText(code)));

  return [
    ...lines('direction', row.direction),
    ...lines('sector', row.sector),
    ...lines('terminal', row.terminal),
    ...lines('gate', ...row.gates),
    ...lines('counter', ...row.counters),
    ...lines('carousel', ...row.carousels),
    ...lines('airline', row.airline.code),
  ].join('');
}

/** `moves` are in the order of their messages. `clock` must be new, since what it has been asked makes `holds`. */
export function boardFlightOf(
  flight: FlightDocument,
  lookups: Lookups,
  moves: readonly Move[],
  clock: Clock,
): BoardFlight {
  const row = boardRowOf(flight, lookups, clock);
  const shown = shownPeriodOf(flight, row.status, lookups.profile.terms, clock);
  const priorities = new Priorities(flight, row.status.code, row.remark?.means, clock);
  const lasting = lastingMoves(moves, row);
  const recent = lasting.filter(({ at }) => !clock.hasReached(at + POINTED_OUT_MS));
  const ownKind = row.direction === 'arrival' ? 'carousel' : 'gate';

  return {
    flid: row.flid,
    row,
    codes: codesOf(row),
    numbers: [row.flight, ...row.codeshares].map(flightNumberOf),
    scheduledAt: Date.parse(row.scheduledAt),
    isCurrent: clock.hasReached(shown.first) && !clock.hasReached(shown.end),
    inHall: priorities.inHall(),
    atPlaces: priorities.atPlaces(),
    formerPlaces: lasting.findLast(({ kind }) => kind === ownKind)?.from ?? [],
    pointedOutAt: recent.flatMap(({ kind, from }) => from.map((code) => placeKey(kind, code))),
    holds: clock.answersHold,
  };
}
