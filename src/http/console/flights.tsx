import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { boardSchema } from '../routes/flights.js';
import { type Answer, pageQuery, queryText, useApi } from './api.js';
import { Badge, FlightLink, Loaded, Table } from './parts.js';
import { timeText } from './time.js';

type Data = Answer<typeof boardSchema>;
type Row = Data['flights'][number];

const PAGE_ROWS = 200;

const TABS: Readonly<Record<string, (row: Row) => boolean>> = {
  Departures: ({ direction, master }) => direction === 'D' && !master,
  Arrivals: ({ direction, master }) => direction === 'A' && !master,
  Provisional: ({ provisional }) => provisional,
  'Without master': ({ master }) => master !== null,
};

/** Full-width letters, case and spaces make no difference. */
const plain = (text: string): string => text.normalize('NFKC').toUpperCase().replace(/\s/g, '');

/** The day is shown only where it is not the scheduled one. */
function clock(time: string | null, scheduled: string): string {
  return time?.slice(time.startsWith(scheduled.slice(0, 10)) ? 11 : 5, 16).replace('T', ' ') ?? '';
}

/** A long list starts at the flights of an hour ago, since earlier ones have mostly left. */
function aroundNow(rows: Row[], count: number): Row[] {
  const hourAgo = timeText(Date.now() - 3_600_000, "yyyy-MM-dd'T'HH:mm:ss");
  const first = Math.min(rows.filter(({ scheduled }) => scheduled < hourAgo).length, rows.length - count);

  return rows.slice(first, first + count);
}

function Rows({ rows, names, empty }: { rows: Row[]; names: Data['names']; empty: string }): VNode {
  const named = (tag: string, code: string | null): VNode => (
    <>
      {code} <small>{names[tag]?.[code ?? '']}</small>
    </>
  );

  return (
    <Table
      rows={rows}
      keyOf={({ flid }) => flid}
      empty={empty}
      columns={{
        Scheduled: ({ scheduled }) => <time>{clock(scheduled, 'another day')}</time>,
        Flight: ({ flid, number, codeshares }) => (
          <>
            <FlightLink flid={flid}>
              <b>{number}</b>
            </FlightLink>{' '}
            <small>{codeshares.join(' ')}</small>
          </>
        ),
        Airline: ({ airline }) => named('ALCD', airline),
        'From or to': ({ direction, airport }) => (
          <>
            {direction === 'A' ? 'from' : 'to'} {named('APCD', airport)}
          </>
        ),
        Estimated: ({ estimated, scheduled }) => clock(estimated, scheduled),
        Actual: ({ actual, scheduled }) => clock(actual, scheduled),
        Terminal: ({ terminal }) => terminal,
        Gate: ({ gates }) => <b>{gates}</b>,
        Stand: ({ stand }) => stand,
        Carousel: ({ carousels }) => carousels,
        Status: ({ remark, cancelled, provisional, master }) => (
          <>
            {cancelled && <Badge>cancelled</Badge>} {provisional && <Badge>provisional</Badge>}{' '}
            {master && <Badge>without master</Badge>} {remark}
          </>
        ),
      }}
    />
  );
}

export function Flights(): VNode {
  const board = useApi<Data>('/flights', 3000);
  const [{ tab, text, shown }, setView] = useState({
    tab: pageQuery().tab ?? 'Departures',
    text: pageQuery().text ?? '',
    shown: PAGE_ROWS,
  });

  const show = (view: { tab: string; text: string }): void => {
    history.replaceState(null, '', queryText(view));
    setView({ ...view, shown: PAGE_ROWS });
  };

  const content = ({ flights, names }: Data): VNode => {
    const wanted = plain(text);
    const matches = ({ flid, number, codeshares, airline, airport, gates }: Row): boolean => {
      const words = [flid, number, codeshares, airport, gates, names.ALCD?.[airline], names.APCD?.[airport ?? '']];
      return plain(words.join('|')).includes(wanted);
    };
    const rows = flights.filter(wanted ? matches : (TABS[tab] ?? Boolean));

    return (
      <>
        <Rows
          rows={shown < rows.length ? aroundNow(rows, shown) : rows}
          names={names}
          empty={wanted ? 'No live flight matches.' : 'There are no such flights.'}
        />
        <p class="bar">
          {rows.length > shown && (
            <button type="button" onClick={() => setView({ tab, text, shown: Infinity })}>
              These are {shown} from about now. Show all {rows.length}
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
            {name} <small>{board.data?.flights.filter(belongs).length}</small>
          </button>
        ))}
      </div>
      <Loaded from={board}>{content}</Loaded>
    </>
  );
}
