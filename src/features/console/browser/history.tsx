import type { VNode } from 'preact';
import type { PastFlight } from '../../../rules/archive.js';
import { isCodeshare } from '../../../rules/flight.js';
import type { historyPageSchema } from '../routes/history.js';
import { type Answer, call, type Query, queryText, useApi, useQuery } from './api.js';
import { Field, Search } from './fields.js';
import { t } from './language.js';
import { Badge, FlightLink, Loaded, OwnStatus } from './parts.js';
import { type Columns, Table } from './table.js';
import { minuteText } from './time.js';

type Page = Omit<Answer<typeof historyPageSchema>, 'flights'> & { flights: PastFlight[] };

/** As far as the history can be paged through. */
const EXPORTED = { pages: 10, size: 1000 };

const COLUMNS: Columns<PastFlight> = {
  Flight: ({ FLID, FLNO, codeshares }) => (
    <>
      <FlightLink flid={FLID}>
        <b>{FLNO}</b>
      </FlightLink>{' '}
      <small>{codeshares.map((each) => each.FLNO).join(' ')}</small>
    </>
  ),
  'Operating day': ({ operatingDay }) => operatingDay,
  Status: (flight) => (
    <>
      {flight.removedReason && <Badge word={flight.removedReason === 'FDEL' ? 'deleted' : 'dropped'} />}{' '}
      {isCodeshare(flight) && <Badge word="codeshare" />} <OwnStatus flight={flight} />
    </>
  ),
  Direction: ({ MVIN }) => t(MVIN === 'A' ? 'arrival' : 'departure'),
  Scheduled: ({ scheduledAt }) => <time>{minuteText(scheduledAt)}</time>,
  Actual: ({ actualAt }) => actualAt && <time>{minuteText(actualAt)}</time>,
  Gate: ({ GTDT }) => GTDT?.map(({ GATE }) => GATE).join(' '),
};

async function allFlights(query: Query): Promise<{ rows: PastFlight[]; isCut: boolean }> {
  const rows: PastFlight[] = [];

  for (let page = 1; ; page += 1) {
    const { flights, total } = await call<Page>(
      `/history${queryText({ ...query, page: String(page), size: String(EXPORTED.size) })}`,
    );
    rows.push(...flights);
    if (page * EXPORTED.size >= total || page === EXPORTED.pages) return { rows, isCut: rows.length < total };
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
      <Loaded from={useApi<Page>(`/history${queryText(query)}`, 30_000)}>
        {({ flights, total, page, size }) => (
          <Table rows={flights} all={() => allFlights(query)} empty="No flight matches." columns={COLUMNS}>
            {total > flights.length && <span>{t('These are {0} of {1}.', flights.length, total)}</span>}
            {page * size < total && (
              <a href={queryText({ ...query, page: String(page + 1) })}>{t('Earlier flights')}</a>
            )}
          </Table>
        )}
      </Loaded>
    </>
  );
}
