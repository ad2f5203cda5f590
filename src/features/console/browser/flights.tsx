/** The list of the live flights, or of those on the boards at a past time. */
import type { VNode } from 'preact';
import { STATUS_NAMES } from '../../displays/rules/status.js';
import type { boardSchema } from '../routes/flights.js';
import { matchesSearch } from '../rules/flight-search.js';
import type { Visibility } from '../rules/visibility.js';
import { type Answer, type Query, queryText, urlOf, useApi, useQuery } from './api.js';
import { FLIGHT_COLUMNS, type Row } from './flight-columns.js';
import { Field, Search } from './forms.js';
import { LANGUAGE, type Text, t } from './language.js';
import { Loaded, timeText } from './parts.js';
import { PAST_GAP, pastColumns, pastExportColumns } from './past-board.js';
import { Export, LIMITS, ShowAll, Table } from './table.js';

type Board = Answer<typeof boardSchema>;

export const WHY: Record<Visibility, Text> = {
  shown: 'It is on the boards.',
  held: 'It is on the boards, but the latest snapshot lacked it. Its removal is held.',
  codeshare: 'It is a codeshare, and is on the boards beside its master.',
  too_early: 'It is not on the boards yet, since it is more than 24 hours ahead.',
  over: 'It has left the boards, since it flew or was cancelled a while ago, or has had no news for 12 hours.',
  cancelled_codeshare: 'It is a codeshare that was cancelled, so its number is not shown.',
  without_master: 'It is not on the boards: it is a codeshare, and its master is not a live flight.',
  deleted: 'It is not on the boards: the AODB deleted it.',
  dropped: 'It is not on the boards: a snapshot no longer listed it.',
  archived: 'It is finished, and has moved to the history.',
  archived_deleted: 'The AODB deleted it, and it has moved to the history.',
  archived_dropped: 'A snapshot no longer listed it, and it has moved to the history.',
};

export const directionText = ({ MVIN }: { MVIN: string }): string => t(MVIN === 'A' ? 'arrival' : 'departure');

const TABS = {
  Departures: ({ direction, lacksMaster }: Row) => direction === 'departure' && !lacksMaster,
  Arrivals: ({ direction, lacksMaster }: Row) => direction === 'arrival' && !lacksMaster,
  Provisional: ({ provisional }: Row) => provisional,
  'Without master': ({ lacksMaster }: Row) => lacksMaster,
};

type Tab = keyof typeof TABS;

const STATUS_CHOICES = Object.entries(STATUS_NAMES).map(([code, names]) => [code, names[LANGUAGE]] as const);

/** A search for text or a gate looks through all tabs. So does one for a status, until a tab is chosen. */
function tabOf({ tab = '', text, gate, status }: Query): Tab | undefined {
  if (text || gate) return undefined;
  if (Object.hasOwn(TABS, tab)) return tab as Tab;

  return status ? undefined : 'Departures';
}

/** A long list starts with what the boards show now, so a late flight stays however late it is. */
function firstOf(rows: Row[]): Row[] {
  if (rows.length <= LIMITS.shown) return rows;

  const current = rows.filter(({ isCurrent }) => isCurrent);
  return (current.length > 0 ? current : rows).slice(0, LIMITS.shown);
}

function List({ board: { flights, at, isWhole }, query }: { board: Board; query: Query }): VNode {
  const { text } = query;
  const tab = tabOf(query);
  const rows = flights.filter((row) => (!tab || TABS[tab](row)) && matchesSearch(row, query));
  const shown = query.limit ? rows : firstOf(rows);

  return (
    <>
      {rows.length > 0 && (
        <Export all={() => Promise.resolve({ rows })} columns={at ? pastExportColumns(at, isWhole) : FLIGHT_COLUMNS} />
      )}
      <Table
        isPart
        rows={shown}
        keyOf={({ flid }) => flid}
        columns={at ? pastColumns(at) : FLIGHT_COLUMNS}
        empty={
          at && flights.length === 0 ? 'We have no record of any flight on the boards then.' : 'No flight matches.'
        }
      >
        {shown.length < rows.length && (
          <span>
            {t('These are {0} of {1}.', shown.length, rows.length)} <ShowAll query={query} />
          </span>
        )}
        {text && <a href={urlOf(`/find${queryText({ text })}`)}>{t('Look among removed and past flights too')}</a>}
      </Table>
    </>
  );
}

export function Flights(): VNode {
  const [query, setQuery] = useQuery();
  const { at = '', status = '', tab = '' } = query;
  const list = useApi<Board>(`/board${queryText({ at })}`, at ? undefined : 3000);
  const withStatus = list.data?.flights.filter((row) => matchesSearch(row, { status }));

  return (
    <>
      <h1>{t('Flights')}</h1>
      <Search onChange={(fields) => setQuery({ tab, ...fields })}>
        <Field label="Flight, airline, airport or place" name="text" isMain />
        <Field label="Gate" name="gate" />
        <Field label="Status" name="status" choices={STATUS_CHOICES} />
        <Field label="As the boards were at" name="at" type="datetime-local" />
      </Search>
      {list.data?.at && (
        <p class="note">{t('This is not live. It is what the boards showed at {0}.', timeText(list.data.at))}</p>
      )}
      {list.data?.isWhole === false && (
        <p class="problem" role="alert">
          {t(PAST_GAP)}{' '}
          <button type="button" onClick={list.reload}>
            {t('Try again')}
          </button>
        </p>
      )}
      <p class="bar tabs">
        {(Object.keys(TABS) as Tab[]).map((name) => (
          <a key={name} href={queryText({ tab: name, status, at })} aria-current={name === tabOf(query)}>
            {t(name)} <small>{withStatus?.filter(TABS[name]).length}</small>
          </a>
        ))}
      </p>
      <Loaded from={list}>{(board) => <List board={board} query={query} />}</Loaded>
    </>
  );
}
