/** The parts of a flight that the list, the large layout and the banners share. */
import type { VNode } from 'preact';
import type { BoardRow, StatusCode } from '../../../board-client/index.js';
import type { PlaceKind } from '../rules/places.js';
import { DONE, ownPlacesOf, wordingOf } from '../rules/shown.js';

export const PLACES = {
  gate: { zh: '登机口', en: 'Gate', field: 'gates' },
  carousel: { zh: '行李转盘', en: 'Carousel', field: 'carousels' },
  counter: { zh: '值机柜台', en: 'Check-in', field: 'counters' },
} as const satisfies Record<PlaceKind, object>;

const PAST_CHECK_IN: readonly StatusCode[] = ['boarding', 'last_call', 'gate_closed', 'returned'];

/** Whether it has used such a place, and is done with it. */
export function isDoneAt(kind: PlaceKind, { status: { code } }: BoardRow): boolean {
  return DONE.includes(code) || (kind === 'counter' && PAST_CHECK_IN.includes(code));
}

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

export function Status(row: BoardRow): VNode {
  const { words, tone, note } = wordingOf(row);

  return (
    <>
      {words && (
        <span class={`status ${tone}`}>
          <Words {...words} />
        </span>
      )}{' '}
      {note && <small class="turns remark">{note}</small>}
    </>
  );
}

/** The flight's gates or carousels, marked if it was moved from others. */
export function Place({ row, former }: { row: BoardRow; former: string[] | undefined }): VNode {
  const { places, former: left } = ownPlacesOf(row, former);
  if (!left) return <b class="turns">{places}</b>;

  return (
    <mark class="words">
      <b class="turns">{places}</b>{' '}
      <small class="turns">
        变更 Was <s>{left}</s>
      </small>
    </mark>
  );
}
