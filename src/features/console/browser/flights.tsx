import type { VNode } from 'preact';
import { flidOf, flightNumberOf, isMeant, plainText } from '../../../rules/spelling.js';
import { type Query, queryText, useApi, useQuery } from './api.js';
import { Field, Search } from './fields.js';
import { FLIGHT_COLUMNS, type Row } from './flight-columns.js';
import { t } from './language.js';
import { LIMITS, ShowAll } from './listing.js';
import { Loaded } from './parts.js';
import { Table } from './table.js';

const TABS = {
  Departures: ({ direction, lacksMaster }: Row) => direction === 'departure' && !lacksMaster,
  Arrivals: ({ direction, lacksMaster }: Row) => direction === 'arrival' && !lacksMaster,
  Provisional: ({ provisional }: Row) => provisional,
  'Without master': ({ lacksMaster }: Row) => lacksMaster,
};

type Tab = keyof typeof TABS;

const isOneOf = (typed: string, codes: readonly string[]): boolean =>
  codes.some((code) => plainText(code) === plainText(typed));

/** Codes match whole, and names in part. Short digits that start with a zero are a code, and no flight's number. */
function matches(row: Row, typed: string): boolean {
  const { flid, flight, codeshares, airline, airports, gates, counters, carousels, stands } = row;
  const [plain, number] = [plainText(typed), flightNumberOf(typed)];
  const named = [airline, ...airports];

  const isNumber = (each: string): boolean =>
    isMeant(number, flightNumberOf(each)) || (number.airline !== '' && plainText(each).startsWith(plain));

  return (
    flid === flidOf(typed) ||
    (!/^0\d$/.test(plain) && [flight, ...codeshares].some(isNumber)) ||
    isOneOf(typed, [...gates, ...counters, ...carousels, ...stands, ...named.map(({ code }) => code)]) ||
    named.some(({ code, en, zh }) => [en, zh].some((name) => name !== code && plainText(name).includes(plain)))
  );
}

function chosen(flights: Row[], { text, gate }: Query, tab: Tab): Row[] {
  if (!text && !gate) return flights.filter(TABS[tab]);

  return flights.filter((row) => (!text || matches(row, text)) && (!gate || isOneOf(gate, row.gates)));
}

/** A long list starts with what the boards show now, so a late flight stays however late it is. */
function firstOf(rows: Row[]): Row[] {
  const current = rows.filter(({ isCurrent }) => isCurrent);

  return rows.length <= LIMITS.shown ? rows : (current.length > 0 ? current : rows).slice(0, LIMITS.shown);
}

export function Flights(): VNode {
  const [query, setQuery] = useQuery();
  const { at = '', text, gate } = query;
  const tab = Object.hasOwn(TABS, query.tab ?? '') ? (query.tab as Tab) : 'Departures';
  const list = useApi<Row[]>(`/flights${queryText({ at })}`, at ? undefined : 3000);

  const content = (flights: Row[]): VNode => {
    const rows = chosen(flights, query, tab);
    const shown = query.limit ? rows : firstOf(rows);

    return (
      <Table
        rows={shown}
        all={() => Promise.resolve({ rows })}
        keyOf={({ flid }) => flid}
        columns={FLIGHT_COLUMNS}
        empty={
          at && flights.length === 0 ? 'We have no record of any flight on the boards then.' : 'No flight matches.'
        }
      >
        {shown.length < rows.length && (
          <span>
            {t('These are {0} of {1}.', shown.length, rows.length)} <ShowAll query={query} />
          </span>
        )}
        {text && <a href={`/admin/find${queryText({ text })}`}>{t('Look among removed and past flights too')}</a>}
      </Table>
    );
  };

  return (
    <>
      <h1>{t('Flights')}</h1>
      <Search onChange={(fields) => setQuery({ tab, ...fields })}>
        <Field label="Flight, airline, airport or place" name="text" isMain />
        <Field label="Gate" name="gate" />
        <Field label="As the boards were at" name="at" type="datetime-local" />
      </Search>
      {at && list.data && (
        <p class="note">{t('This is not live. It is what the boards showed at {0}.', at.replace('T', ' '))}</p>
      )}
      <p class="bar tabs">
        {(Object.keys(TABS) as Tab[]).map((name) => (
          <a key={name} href={queryText({ tab: name, at })} aria-current={name === tab && !text && !gate}>
            {t(name)} <small>{list.data?.filter(TABS[name]).length}</small>
          </a>
        ))}
      </p>
      <Loaded from={list}>{content}</Loaded>
    </>
  );
}
