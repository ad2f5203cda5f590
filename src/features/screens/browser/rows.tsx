/** What a screen should show beside what it confirmed, with each difference spelled out. */
import type { VNode } from 'preact';
import type { BoardRow } from '../../../board-client/index.js';
import { nameOf, type Text, t } from '../../console/browser/language.js';
import { Empty, FlightLink, Status, TO_THE_MINUTE, timeText } from '../../console/browser/parts.js';
import { Table } from '../../console/browser/table.js';
import type { Difference, RowField } from '../rules/differences.js';

const LABELS: Record<RowField, Text> = {
  flight: 'Flight number',
  codeshares: 'Codeshares',
  airline: 'Airline',
  direction: 'Direction',
  airports: 'From or to',
  scheduledAt: 'Scheduled time',
  estimatedAt: 'Estimated time',
  actualAt: 'Actual time',
  terminal: 'Terminal',
  sector: 'Sector',
  gates: 'Gates',
  counters: 'Check-in counters',
  carousels: 'Carousels',
  checkIn: 'Check-in classes and times',
  status: 'Status',
  remark: 'Public remark',
  extra: 'Values of this site',
};

const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/;

function readable(value: unknown): string {
  if (typeof value === 'string') return INSTANT.test(value) ? timeText(value, TO_THE_MINUTE) : value;
  if (typeof value !== 'object' || value === null) return '';

  const named = value as { code?: string; text?: string };
  const parts = 'zh' in value ? [nameOf(named) || named.code, named.text] : Object.values(value).map(readable);

  return parts.filter(Boolean).join(Array.isArray(value) ? ', ' : ' ');
}

/** Two values that differ never read the same. If only a name in the other language differs, say, it is the JSON. */
function valueText(field: RowField, row: BoardRow, other: BoardRow | undefined): string {
  const text = readable(row[field]);
  if (text === readable(other?.[field])) return JSON.stringify(row[field]) ?? t('none');
  if (text === '') return t('none');

  return field === 'direction' || field === 'sector' ? t(text as Text) : text;
}

export function differenceText({ kind, fields }: Difference): string {
  if (kind === 'changed') return fields.map((field) => t(LABELS[field])).join(' · ');

  return t(kind === 'missing' ? 'not on the screen yet' : 'should be gone');
}

interface RowsProps {
  rows: BoardRow[] | null;
  others: BoardRow[] | null;
  differences: Difference[];
}

export function Rows({ rows, others, differences }: RowsProps): VNode {
  if (!rows) return <Empty text="Nothing yet." />;

  const differenceOf = (row: BoardRow): VNode | null => {
    const difference = differences.find(({ flid }) => flid === row.flid);
    const other = others?.find(({ flid }) => flid === row.flid);
    if (!difference) return null;

    return (
      <>
        <b class="bad">{t('differs')}</b> {difference.kind !== 'changed' && differenceText(difference)}
        {difference.fields.map((field) => (
          <div key={field}>
            <small>{t(LABELS[field])}</small> {valueText(field, row, other)}
          </div>
        ))}
      </>
    );
  };

  return (
    <Table
      isPart
      rows={rows}
      empty="no flights"
      columns={{
        Scheduled: ({ scheduledAt }) => timeText(scheduledAt, 'HH:mm'),
        Flight: ({ flid, flight }) => <FlightLink flid={flid}>{flight}</FlightLink>,
        Estimated: ({ estimatedAt }) => timeText(estimatedAt, 'HH:mm'),
        'Gate or carousel': ({ gates, carousels }) => [...gates, ...carousels].join(' '),
        Status: ({ status }) => <Status status={status} />,
        ...(differences.length > 0 && { Differences: differenceOf }),
      }}
    />
  );
}
