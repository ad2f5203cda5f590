/** What passengers read of a row. The board draws from this, and so does the console's board for a past time. */
import type { BoardRow, StatusCode } from '../../../board-client/index.js';
import { PLACES, type PlaceKind } from './places.js';

/** The columns of the board's list. Whatever draws that list must have a cell for each. */
export type BoardColumn = 'time' | 'flight' | 'airports' | 'counters' | 'place' | 'latest' | 'state';

/** A carousel is to an arrival what a gate is to a departure. */
export const ownPlaceOf = (direction: BoardRow['direction']): PlaceKind =>
  direction === 'arrival' ? 'carousel' : 'gate';

export const DONE: readonly StatusCode[] = ['departed', 'bags_done'];

/** Whether passengers no longer need its gate or carousel. */
export const isOver = ({ status }: BoardRow): boolean => [...DONE, 'cancelled', 'diverted'].includes(status.code);

/** Its gates or carousels, and those that it was moved from, while that still matters. */
export function ownPlacesOf(row: BoardRow, former: readonly string[] = []): { places: string; former: string } {
  const places = row[PLACES[ownPlaceOf(row.direction)].field].join(' ');

  return { places, former: places && !isOver(row) ? former.join(' ') : '' };
}

/** The actual time, or an estimate that differs from the schedule. A flight that has returned goes by its new estimate. */
export function latestTime(row: BoardRow): { at: string; isActual: boolean } | undefined {
  const { actualAt, estimatedAt, scheduledAt, status } = row;
  const isExpectedAgain = status.code === 'returned' && Date.parse(estimatedAt ?? '') > Date.parse(actualAt ?? '');

  if (status.code === 'cancelled') return undefined;
  if (actualAt && !isExpectedAgain) return { at: actualAt, isActual: true };

  return estimatedAt && estimatedAt !== scheduledAt ? { at: estimatedAt, isActual: false } : undefined;
}

/** These only say that we know of nothing special. So a status code that we do not understand replaces them. */
const UNREMARKABLE: readonly StatusCode[] = ['scheduled', 'check_in', 'en_route'];

/** A longer text is a sentence, and is shown as a remark. */
const LONGEST_STATUS = 8;

/** An AODB that never reports the end of a boarding leaves these words on the flight too. */
const BOARDING_WORDS = /^(正在|开始|催促)?登机$/;

export interface Wording {
  /** What stands as its status. */
  words?: { zh: string; en: string };
  /** `public` if those words are the AODB's. */
  tone: StatusCode | 'public';
  note: string;
}

function fullWordingOf({ status, remark }: BoardRow): Wording {
  const { code = null, text = null } = remark ?? {};
  const [zh, en] = [remark?.zh, remark?.en].map((name) => (name && name !== code ? name : undefined));

  if (status.code === 'no_news' && BOARDING_WORDS.test(text ?? zh ?? ''))
    return { words: status, tone: status.code, note: '' };
  if (!remark || remark.means || !UNREMARKABLE.includes(status.code))
    return { words: status, tone: status.code, note: text ?? zh ?? '' };

  const name = zh ?? en ?? (text ? text.length <= LONGEST_STATUS && text : code);
  return { words: name ? { zh: name, en: en ?? name } : undefined, tone: 'public', note: text ?? '' };
}

/** The AODB's own text stands beside the status, unless it only repeats it. */
export function wordingOf(row: BoardRow): Wording {
  const wording = fullWordingOf(row);

  return wording.note === wording.words?.zh ? { ...wording, note: '' } : wording;
}
