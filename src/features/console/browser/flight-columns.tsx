/** The cells that the lists of flights share. */
import type { ComponentChildren, VNode } from 'preact';
import type { Finding, StaffRow } from '../rules/staff-row.js';
import { LANGUAGE, nameOf, t } from './language.js';
import { Badge, FlightLink, Status, withNote } from './parts.js';
import type { Columns } from './table.js';

export type Row = StaffRow;

/** The day is shown only where it is not that of `beside`. A row's times are in the airport's zone already. */
export function TimeOfDay({ at, beside }: { at: string; beside?: string }): VNode {
  const minute = at.slice(0, 16).replace('T', ' ');
  const isSameDay = beside?.startsWith(at.slice(0, 10));

  return <time dateTime={minute}>{minute.slice(isSameDay ? 11 : 5)}</time>;
}

const named = (each: Row['airline']): VNode => <span key={each.code}>{withNote(each.code, nameOf(each))} </span>;

/** `when` is for a flight of the past. */
export function numberCell({ flid, flight, codeshares }: Row, when?: string): VNode {
  return withNote(
    <FlightLink flid={flid} when={when}>
      <b>{flight}</b>
    </FlightLink>,
    codeshares.join(' '),
  );
}

/** A time at which the flight had its `FLID`, if another flight may have it now. */
export const whenOf = ({ standing, updatedAt }: Finding): string | undefined =>
  standing.startsWith('archived') ? updatedAt : undefined;

/** A codeshare flies when its master does. So without one, a lack of news about it says nothing. */
export function RowStatus({ status, divertedTo, lacksMaster }: Row): VNode | null {
  if (lacksMaster && (status.code === 'scheduled' || status.code === 'no_news')) return null;

  return (
    <>
      <Status status={status} />
      {divertedTo && <small> {t('to {0}', `${divertedTo.code} ${nameOf(divertedTo)}`.trim())}</small>}
    </>
  );
}

/** The AODB's own text, or else the name of its status code, unless that only repeats the status. */
function remarkText({ remark, status }: Row): string {
  if (!remark) return '';

  const { code, en, zh, text } = remark;
  const said = text ?? (nameOf({ code: code ?? '', en: en ?? '', zh: zh ?? '' }) || code);
  return said && said !== status[LANGUAGE] ? said : '';
}

export function statusCell(row: Row, badge?: ComponentChildren): VNode {
  return (
    <>
      <RowStatus {...row} /> {row.provisional && <Badge word="provisional" />} {badge} <small>{remarkText(row)}</small>
    </>
  );
}

export const FLIGHT_COLUMNS = {
  Flight: (row) => numberCell(row),
  Scheduled: ({ scheduledAt }) => <TimeOfDay at={scheduledAt} />,
  Status: (row) => statusCell(row, row.lacksMaster && <Badge word="without_master" />),
  Airline: ({ airline }) => named(airline),
  Direction: ({ direction }) => t(direction),
  'From or to': ({ airports }) => airports.map(named),
  Estimated: ({ estimatedAt, scheduledAt }) => estimatedAt && <TimeOfDay at={estimatedAt} beside={scheduledAt} />,
  Actual: ({ actualAt, scheduledAt }) => actualAt && <TimeOfDay at={actualAt} beside={scheduledAt} />,
  Terminal: ({ terminal }) => terminal,
  'Check-in counters': ({ counters }) => counters.join(' ') || null,
  Gate: ({ gates }) => gates.length > 0 && <b>{gates.join(' ')}</b>,
  Stand: ({ stands }) => stands.join(' ') || null,
  Carousel: ({ carousels }) => carousels.join(' ') || null,
} satisfies Columns<Row>;
