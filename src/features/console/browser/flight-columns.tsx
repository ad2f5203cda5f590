/** How a flight reads in any list. */
import type { VNode } from 'preact';
import type { staffRowSchema } from '../routes/flight-list.js';
import type { Standing } from '../rules/standing.js';
import type { Answer } from './api.js';
import { LANGUAGE, nameOf, type Text, t } from './language.js';
import { Badge, FlightLink, Status } from './parts.js';
import type { Columns } from './table.js';

export type Row = Answer<typeof staffRowSchema>;

export const WHY: Record<Standing, Text> = {
  shown: 'It is on the boards.',
  held: 'It is on the boards, but the latest snapshot lacked it. Its removal is held.',
  codeshare: 'It is a codeshare, and is on the boards beside its master.',
  too_early: 'It is not on the boards yet, since it is more than 24 hours ahead.',
  over: 'It has left the boards, since it has flown or was cancelled a while ago.',
  cancelled_codeshare: 'It is a codeshare that was cancelled, so its number is not shown.',
  without_master: 'It is not on the boards: it is a codeshare, and its master is not a live flight.',
  deleted: 'It is not on the boards: the AODB deleted it.',
  dropped: 'It is not on the boards: a snapshot no longer listed it.',
  archived: 'It is finished, and has moved to the history.',
  archived_deleted: 'The AODB deleted it, and it has moved to the history.',
  archived_dropped: 'A snapshot no longer listed it, and it has moved to the history.',
};

/** The day is shown only where it is not that of `beside`. */
function Clock({ at, beside = 'any day' }: { at: string | null; beside?: string }): VNode | null {
  return at === null ? null : (
    <time dateTime={at.slice(0, 16).replace('T', ' ')}>
      {at.slice(at.startsWith(beside.slice(0, 10)) ? 11 : 5, 16).replace('T', ' ')}
    </time>
  );
}

const named = (each: Row['airline']): VNode => (
  <span key={each.code}>
    {each.code} <small>{nameOf(each)}</small>{' '}
  </span>
);

export const FLIGHT_COLUMNS = {
  Flight: ({ flid, flight, codeshares }) => (
    <>
      <FlightLink flid={flid}>
        <b>{flight}</b>
      </FlightLink>{' '}
      <small>{codeshares.join(' ')}</small>
    </>
  ),
  Scheduled: ({ scheduledAt }) => <Clock at={scheduledAt} />,
  Status: ({ status, remark, provisional, lacksMaster }) => (
    <>
      <Status status={status} /> {provisional && <Badge word="provisional" />}{' '}
      {lacksMaster && <Badge word="without_master" />}{' '}
      <small>{remark?.text !== status[LANGUAGE] && remark?.text}</small>
    </>
  ),
  Airline: ({ airline }) => named(airline),
  Direction: ({ direction }) => t(direction),
  'From or to': ({ airports }) => airports.map(named),
  Estimated: ({ estimatedAt, scheduledAt }) => estimatedAt && <Clock at={estimatedAt} beside={scheduledAt} />,
  Actual: ({ actualAt, scheduledAt }) => actualAt && <Clock at={actualAt} beside={scheduledAt} />,
  Terminal: ({ terminal }) => terminal,
  Gate: ({ gates }) => gates.length > 0 && <b>{gates.join(' ')}</b>,
  Stand: ({ stands }) => stands.join(' ') || null,
  Carousel: ({ carousels }) => carousels.join(' ') || null,
} satisfies Columns<Row>;
