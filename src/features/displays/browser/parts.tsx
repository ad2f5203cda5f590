/** The parts of a flight that the list, the large layout and the banners share. */
import type { VNode } from 'preact';
import type { BoardRow, StatusCode } from '../../../board-client/index.js';
import type { PlaceKind } from '../rules/places.js';

export const PLACES = {
  gate: { zh: '登机口', en: 'Gate', field: 'gates' },
  carousel: { zh: '行李转盘', en: 'Carousel', field: 'carousels' },
  counter: { zh: '值机柜台', en: 'Check-in', field: 'counters' },
} as const satisfies Record<PlaceKind, object>;

/** A carousel is to an arrival what a gate is to a departure. */
export const ownPlaceOf = (direction: BoardRow['direction']): PlaceKind =>
  direction === 'arrival' ? 'carousel' : 'gate';

const DONE: readonly StatusCode[] = ['departed', 'bags_done'];
const PAST_CHECK_IN: readonly StatusCode[] = ['boarding', 'last_call', 'gate_closed', 'returned'];

/** Whether it has used such a place, and is done with it. */
export function isDoneAt(kind: PlaceKind, { status: { code } }: BoardRow): boolean {
  return DONE.includes(code) || (kind === 'counter' && PAST_CHECK_IN.includes(code));
}

/** Whether passengers no longer need its gate or carousel. */
export const isOver = ({ status }: BoardRow): boolean => [...DONE, 'cancelled', 'diverted'].includes(status.code);

/** Chinese above English. */
export function Words({ zh, en }: { zh: string; en: string }): VNode {
  return (
    <span class="words">
      <span class="turns">{zh}</span>{' '}
      {en !== zh && (
        <small class="turns" lang="en">
          {en}
        </small>
      )}
    </span>
  );
}

/** Times come with the airport's offset, so the device's own zone plays no part. */
export const clockOf = (time: string): string => time.slice(11, 16);

/** A time on another day than `today` has its date beside it. */
export function Time({ at, today }: { at: string; today: string | null }): VNode {
  return (
    <time class="words" dateTime={at}>
      <span>{clockOf(at)}</span> {today && at.slice(0, 10) !== today.slice(0, 10) && <small>{at.slice(5, 10)}</small>}
    </time>
  );
}

/** Each airport's two names stay together. The slash after one says that another follows. */
export function Airports({ airports }: BoardRow): VNode {
  return (
    <span class="turns route">
      {airports.map((airport, at) => (
        <span key={airport.code}>
          <Words {...airport} /> {at < airports.length - 1 && '/'}
        </span>
      ))}
    </span>
  );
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

function wordingOf({ status, remark }: BoardRow): { words?: { zh: string; en: string }; tone: string; note: string } {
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
export function Status(row: BoardRow): VNode {
  const { words, tone, note } = wordingOf(row);

  return (
    <>
      {words && (
        <span class={`status ${tone}`}>
          <Words {...words} />
        </span>
      )}{' '}
      {note && note !== words?.zh && <small class="turns remark">{note}</small>}
    </>
  );
}

/** The flight's gates or carousels, marked if it was moved from others. */
export function Place({ row, former }: { row: BoardRow; former: string[] | undefined }): VNode {
  const places = row[PLACES[ownPlaceOf(row.direction)].field].join(' ');
  if (!former || !places || isOver(row)) return <b class="turns">{places}</b>;

  return (
    <mark class="words">
      <b class="turns">{places}</b>{' '}
      <small class="turns">
        变更 Was <s>{former.join(' ')}</s>
      </small>
    </mark>
  );
}
