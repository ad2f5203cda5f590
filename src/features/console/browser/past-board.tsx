/** The cells of the board for a past time. The boards' own rules decide what each says. */
import type { ComponentChildren, VNode } from 'preact';
import type { PlaceKind } from '../../displays/rules/places.js';
import { type BoardColumn, latestTime, ownPlaceOf, ownPlacesOf, wordingOf } from '../../displays/rules/shown.js';
import { FLIGHT_COLUMNS, numberCell, type Row, TimeOfDay } from './flight-columns.js';
import { LANGUAGE, type Text, t } from './language.js';
import { Status, timeText, withNote } from './parts.js';
import type { Columns } from './table.js';

export const PAST_GAP: Text = 'Flights may be missing: the history cannot give some that have been archived since.';

function statusCell(row: Row): VNode {
  const { words, tone, note } = wordingOf(row);
  const badge = tone === 'public' ? words && <span class="badge">{words[LANGUAGE]}</span> : <Status {...row} />;

  return withNote(badge, note);
}

function timeCell(row: Row, isActual: boolean): VNode | false {
  const latest = latestTime(row);

  return latest?.isActual === isActual && <TimeOfDay at={latest.at} beside={row.scheduledAt} />;
}

function placeCell(row: Row, kind: PlaceKind, places: ComponentChildren): ComponentChildren {
  const former = kind === ownPlaceOf(row.direction) && ownPlacesOf(row, row.formerPlaces).former;

  return former ? withNote(places, t('changed from {0}', former)) : places;
}

export function pastColumns(at: string): Columns<Row> {
  const { Scheduled, Airline, Direction, Terminal, Gate, Carousel } = FLIGHT_COLUMNS;

  // By the board's own columns, so that this does not compile if the board gains one.
  const cells: Record<BoardColumn, Columns<Row>> = {
    flight: { Flight: (row) => numberCell(row, at) },
    time: { Scheduled },
    state: { Status: statusCell },
    airports: { Airline, Direction, 'From or to': FLIGHT_COLUMNS['From or to'] },
    latest: { Estimated: (row) => timeCell(row, false), Actual: (row) => timeCell(row, true) },
    counters: { Terminal, 'Check-in counters': FLIGHT_COLUMNS['Check-in counters'] },
    place: {
      Gate: (row) => placeCell(row, 'gate', Gate(row)),
      Carousel: (row) => placeCell(row, 'carousel', Carousel(row)),
    },
  };
  return Object.fromEntries(Object.values(cells).flatMap((some) => Object.entries(some)));
}

/** A file is read without its page, so each line says what the page says above the list. */
export function pastExportColumns(at: string, isWhole: boolean): Columns<Row> {
  return {
    'Shown on the boards at': () => timeText(at),
    ...pastColumns(at),
    ...(!isWhole && { Caution: () => t(PAST_GAP) }),
  };
}
