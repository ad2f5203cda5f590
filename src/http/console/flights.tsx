import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plainText } from '../../rules/spelling.js';
import type { staffRowSchema } from '../routes/flight-list.js';
import { type Answer, pageQuery, queryText, useApi } from './api.js';
import { Badge, FlightLink, Loaded, Table } from './parts.js';

type Row = Answer<typeof staffRowSchema>;

const PAGE_ROWS = 200;

const TABS: Readonly<Record<string, (row: Row) => boolean>> = {
  Departures: ({ direction, lacksMaster }) => direction === 'departure' && !lacksMaster,
  Arrivals: ({ direction, lacksMaster }) => direction === 'arrival' && !lacksMaster,
  Provisional: ({ provisional }) => provisional,
  'Without master': ({ lacksMaster }) => lacksMaster,
};

/** The day is shown only where it is not the scheduled one. */
function clock(time: string | null, scheduled: string): string {
  return time?.slice(time.startsWith(scheduled.slice(0, 10)) ? 11 : 5, 16).replace('T', ' ') ?? '';
}

/** A long list starts with what the boards show now. */
function aroundNow(rows: Row[], count: number): Row[] {
  const current = rows.filter(({ isCurrent }) => isCurrent);

  return (current.length > 0 ? current : rows).slice(0, count);
}

function Rows({ rows, empty }: { rows: Row[]; empty: string }): VNode {
  const named = ({ code, en, zh }: Row['airline']): VNode => (
    <span key={code}>
      {code} {zh !== code && <small>{zh}</small>} {en !== code && <small>{en}</small>}{' '}
    </span>
  );

  return (
    <Table
      rows={rows}
      keyOf={({ flid }) => flid}
      empty={empty}
      columns={{
        Scheduled: ({ scheduledAt }) => <time>{clock(scheduledAt, 'another day')}</time>,
        Flight: ({ flid, flight, codeshares }) => (
          <>
            <FlightLink flid={flid}>
              <b>{flight}</b>
            </FlightLink>{' '}
            <small>{codeshares.join(' ')}</small>
          </>
        ),
        Airline: ({ airline }) => named(airline),
        'From or to': ({ direction, airports }) => (
          <>
            {direction === 'arrival' ? 'from' : 'to'} {airports.map(named)}
          </>
        ),
        Estimated: ({ estimatedAt, scheduledAt }) => clock(estimatedAt, scheduledAt),
        Actual: ({ actualAt, scheduledAt }) => clock(actualAt, scheduledAt),
        Terminal: ({ terminal }) => terminal,
        Gate: ({ gates }) => <b>{gates.join(' ')}</b>,
        Stand: ({ stands }) => stands.join(' '),
        Carousel: ({ carousels }) => carousels.join(' '),
        Status: ({ status, remark, provisional, lacksMaster }) => (
          <>
            <Badge>{status.code}</Badge> {provisional && <Badge>provisional</Badge>}{' '}
            {lacksMaster && <Badge>without master</Badge>} {remark?.text}
          </>
        ),
      }}
    />
  );
}

export function Flights(): VNode {
  const board = useApi<Row[]>('/flights', 3000);
  const [{ tab, text, shown }, setView] = useState({
    tab: pageQuery().tab ?? 'Departures',
    text: pageQuery().text ?? '',
    shown: PAGE_ROWS,
  });

  const show = (view: { tab: string; text: string }): void => {
    history.replaceState(null, '', queryText(view));
    setView({ ...view, shown: PAGE_ROWS });
  };

  const content = (flights: Row[]): VNode => {
    const wanted = plainText(text);
    const matches = ({ flid, flight, codeshares, airline, airports, gates }: Row): boolean => {
      const words = [flid, flight, codeshares, gates, [airline, ...airports].map(({ code, en, zh }) => [code, en, zh])];
      return plainText(words.join('|')).includes(wanted);
    };
    const rows = flights.filter(wanted ? matches : (TABS[tab] ?? Boolean));

    return (
      <>
        <Rows
          rows={shown < rows.length ? aroundNow(rows, shown) : rows}
          empty={wanted ? 'No live flight matches.' : 'There are no such flights.'}
        />
        <p class="bar">
          {rows.length > shown && (
            <button type="button" onClick={() => setView({ tab, text, shown: Infinity })}>
              Show all {rows.length}
            </button>
          )}
          {wanted && <a href={`/admin/history${queryText({ flight: text })}`}>Look in the history</a>}
          {wanted && <a href={`/admin/messages${queryText({ flight: wanted })}`}>Look in the messages</a>}
        </p>
      </>
    );
  };

  return (
    <>
      <h1>Flights</h1>
      <div class="bar">
        <input
          type="search"
          class="wide"
          aria-label="Search flights"
          placeholder="Flight number, FLID, airline, airport or gate"
          autofocus
          value={text}
          onInput={(event) => show({ tab, text: event.currentTarget.value })}
        />
        {Object.entries(TABS).map(([name, belongs]) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === tab && !text}
            onClick={() => show({ tab: name, text: '' })}
          >
            {name} <small>{board.data?.filter(belongs).length}</small>
          </button>
        ))}
      </div>
      <Loaded from={board}>{content}</Loaded>
    </>
  );
}
