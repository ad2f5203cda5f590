/** The pieces of a row. Each shows Chinese above English. */
import type { VNode } from 'preact';
import type { BoardRow } from '../../../board-client/index.js';
import { isOver, placesOf } from './choice.js';

export function Words({ zh, en }: { zh: string; en: string }): VNode {
  return (
    <span class="words">
      <span>{zh}</span> {en !== zh && <small lang="en">{en}</small>}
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

export function FlightNumber({ flight, codeshares, airline }: BoardRow): VNode {
  const airlineName = airline.zh === airline.code ? '' : airline.zh;

  return (
    <span class="words">
      <b>{flight}</b> <small>{codeshares.join(' ') || airlineName}</small>
    </span>
  );
}

export function Airports({ airports }: BoardRow): VNode {
  return <Words zh={airports.map(({ zh }) => zh).join(' / ')} en={airports.map(({ en }) => en).join(' / ')} />;
}

export function Place({ row, former }: { row: BoardRow; former: string | undefined }): VNode {
  const places = placesOf(row).join(' ');
  if (!former || !places || isOver(row)) return <b>{places}</b>;

  return (
    <mark class="words">
      <b>{places}</b>{' '}
      <small>
        变更 Was <s>{former}</s>
      </small>
    </mark>
  );
}

export function Status({ status }: BoardRow): VNode {
  return (
    <span class={`status ${status.code}`}>
      <Words {...status} />
    </span>
  );
}

/** The actual time, or an estimate that differs from the schedule. */
export function latestTime({ actualAt, estimatedAt, scheduledAt, status }: BoardRow): string | null {
  if (status.code === 'cancelled') return null;

  return actualAt ?? (estimatedAt === scheduledAt ? null : estimatedAt);
}

/** The AODB's own words, unless they only repeat the status. */
export function remarkOf({ remark, status }: BoardRow): string {
  const text = remark?.text ?? (remark?.zh === remark?.code ? null : remark?.zh);

  return text && text !== status.zh ? text : '';
}
