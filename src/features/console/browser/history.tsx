/** The search of the archived flights. */
import type { VNode } from 'preact';
import type { historyPageSchema } from '../routes/history.js';
import type { Finding } from '../rules/staff-row.js';
import { type Answer, call, type Query, queryText, useApi, useQuery } from './api.js';
import { FLIGHT_COLUMNS, numberCell, RowStatus, whenOf } from './flight-columns.js';
import { Field, Search } from './forms.js';
import { t } from './language.js';
import { Badge, Loaded, Time, TO_THE_MINUTE } from './parts.js';
import { type Columns, Table } from './table.js';

type HistoryPage = Answer<typeof historyPageSchema>;

/** As far as the history can be paged through. */
const EXPORTED = { pages: 10, size: 1000 };

const HISTORY_COLUMNS: Columns<Finding> = {
  Flight: (row) => numberCell(row, whenOf(row)),
  'Operating day': ({ operatingDay }) => operatingDay,
  Status: (row) => (
    <>
      {row.standing === 'archived_deleted' && <Badge word="deleted" />}
      {row.standing === 'archived_dropped' && <Badge word="dropped" />}{' '}
      {(row.master || row.lacksMaster) && <Badge word="codeshare" />} <RowStatus {...row} />
    </>
  ),
  Direction: FLIGHT_COLUMNS.Direction,
  Scheduled: ({ scheduledAt }) => <Time at={scheduledAt} format={TO_THE_MINUTE} />,
  Actual: ({ actualAt }) => <Time at={actualAt} format={TO_THE_MINUTE} />,
  Gate: ({ gates }) => gates.join(' ') || null,
};

async function allFlights(query: Query): Promise<{ rows: Finding[]; isCut: boolean }> {
  const all: Finding[] = [];

  for (let page = 1; ; page += 1) {
    const paging = { page: String(page), size: String(EXPORTED.size) };
    const { rows, total } = await call<HistoryPage>(`/history${queryText({ ...query, ...paging })}`);

    all.push(...rows);
    if (page * EXPORTED.size >= total || page === EXPORTED.pages) return { rows: all, isCut: all.length < total };
  }
}

export function History(): VNode {
  const [query, setQuery] = useQuery();

  return (
    <>
      <h1>{t('Past flights')}</h1>
      <Search onChange={setQuery}>
        <Field label="Flight number" name="flight" />
        <Field label="FLID" name="flid" />
        <Field label="From" name="from" type="date" />
        <Field label="To" name="to" type="date" />
      </Search>
      <Loaded from={useApi<HistoryPage>(`/history${queryText(query)}`, 30_000)}>
        {({ rows, total, page, size }) => (
          <Table rows={rows} all={() => allFlights(query)} empty="No flight matches." columns={HISTORY_COLUMNS}>
            {total > rows.length && <span>{t('These are {0} of {1}.', rows.length, total)}</span>}
            {page * size < total && (
              <a href={queryText({ ...query, page: String(page + 1) })}>{t('Earlier flights')}</a>
            )}
          </Table>
        )}
      </Loaded>
    </>
  );
}
