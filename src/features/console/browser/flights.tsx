/** The lists of flights: the live ones, those that the search box finds, and the history. */
import type { VNode } from 'preact';
import type { PastFlight } from '../../../rules/archive.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import { isCodeshare } from '../../../rules/flight.js';
import { flidOf, flightNumberOf, isMeant, plainText } from '../../../rules/spelling.js';
import { AirportZone } from '../../../sis/zone.js';
import { Clock } from '../../displays/rules/clock.js';
import { statusOf } from '../../displays/rules/status.js';
import type { findingsSchema, historyPageSchema, staffRowSchema } from '../routes/flights.js';
import type { Visibility } from '../rules/visibility.js';
import { type Answer, call, pageQuery, type Query, queryText, SITE, urlOf, useApi, useQuery } from './api.js';
import { Field, Search } from './forms.js';
import { LANGUAGE, nameOf, type Text, t } from './language.js';
import { messageColumns } from './messages.js';
import { Badge, Empty, FlightLink, Loaded, Status, Time, TO_THE_MINUTE, withNote } from './parts.js';
import { type Columns, LIMITS, ShowAll, Table } from './table.js';

type Row = Answer<typeof staffRowSchema>;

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

/** The day is shown only where it is not that of `beside`. A row's times are in the airport's zone already. */
function TimeOfDay({ at, beside }: { at: string; beside?: string }): VNode {
  const minute = at.slice(0, 16).replace('T', ' ');
  const isSameDay = beside?.startsWith(at.slice(0, 10));

  return <time dateTime={minute}>{minute.slice(isSameDay ? 11 : 5)}</time>;
}

export const directionText = ({ MVIN }: { MVIN: string }): string => t(MVIN === 'A' ? 'arrival' : 'departure');

/** A codeshare flies when its master does, so its own document can tell only whether it was cancelled. */
export function OwnStatus({ flight, status }: { flight: FlightDocument; status: Row['status'] }): VNode | null {
  return isCodeshare(flight) && !flight.CNCL ? null : <Status status={status} />;
}

const named = (each: Row['airline']): VNode => <span key={each.code}>{withNote(each.code, nameOf(each))} </span>;

function numberCell(flid: string, number: string, codeshares: string): VNode {
  return withNote(
    <FlightLink flid={flid}>
      <b>{number}</b>
    </FlightLink>,
    codeshares,
  );
}

const FLIGHT_COLUMNS = {
  Flight: ({ flid, flight, codeshares }) => numberCell(flid, flight, codeshares.join(' ')),
  Scheduled: ({ scheduledAt }) => <TimeOfDay at={scheduledAt} />,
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
  Estimated: ({ estimatedAt, scheduledAt }) => estimatedAt && <TimeOfDay at={estimatedAt} beside={scheduledAt} />,
  Actual: ({ actualAt, scheduledAt }) => actualAt && <TimeOfDay at={actualAt} beside={scheduledAt} />,
  Terminal: ({ terminal }) => terminal,
  Gate: ({ gates }) => gates.length > 0 && <b>{gates.join(' ')}</b>,
  Stand: ({ stands }) => stands.join(' ') || null,
  Carousel: ({ carousels }) => carousels.join(' ') || null,
} satisfies Columns<Row>;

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
  if (rows.length <= LIMITS.shown) return rows;

  const current = rows.filter(({ isCurrent }) => isCurrent);
  return (current.length > 0 ? current : rows).slice(0, LIMITS.shown);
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
        {text && <a href={urlOf(`/find${queryText({ text })}`)}>{t('Look among removed and past flights too')}</a>}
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

type Findings = Answer<typeof findingsSchema>;

const FINDING_COLUMNS: Columns<Findings['flights'][number]> = {
  Flight: FLIGHT_COLUMNS.Flight,
  'On the boards': ({ standing, master }) => (
    <>
      <Badge word={standing} /> {t(WHY[standing])}{' '}
      {master && <FlightLink flid={master.flid}>{t('master {0}', master.flight)}</FlightLink>}
    </>
  ),
  'Operating day': ({ operatingDay }) => operatingDay,
  Scheduled: FLIGHT_COLUMNS.Scheduled,
  Direction: FLIGHT_COLUMNS.Direction,
  'From or to': FLIGHT_COLUMNS['From or to'],
  Status: FLIGHT_COLUMNS.Status,
  Gate: FLIGHT_COLUMNS.Gate,
};

function Found({ text }: { text: string }): VNode {
  const findings = useApi<Findings>(`/find${queryText({ text })}`, 10_000);
  const columns = messageColumns(findings.reload);

  const content = ({ flights, unapplied, hasHistory }: Findings): VNode => (
    <>
      {!hasHistory && <p class="note">{t('The history is unavailable, so archived flights are left out.')}</p>}
      <Table rows={flights} empty="No schedule record has named such a flight." columns={FINDING_COLUMNS} />
      <h2>{t('Messages about it that were not applied')}</h2>
      <Table rows={unapplied} keyOf={({ seq }) => seq} empty="There are none." columns={columns}>
        <a href={urlOf(`/messages${queryText({ flight: text })}`)}>{t('All its messages')}</a>
      </Table>
    </>
  );

  return <Loaded from={findings}>{content}</Loaded>;
}

export function Find(): VNode {
  const { text } = pageQuery();

  return (
    <>
      <h1>{text ? t('Where is {0}?', text) : t('Find a flight')}</h1>
      {text ? <Found text={text} /> : <Empty text="Type a flight number or an FLID into the box at the top." />}
    </>
  );
}

type HistoryPage = Omit<Answer<typeof historyPageSchema>, 'flights'> & { flights: PastFlight[] };

/** As far as the history can be paged through. */
const EXPORTED = { pages: 10, size: 1000 };

const ZONE = new AirportZone(SITE.timeZone);

const HISTORY_COLUMNS: Columns<PastFlight> = {
  Flight: ({ FLID, FLNO, codeshares }) => numberCell(FLID, FLNO, codeshares.map((each) => each.FLNO).join(' ')),
  'Operating day': ({ operatingDay }) => operatingDay,
  Status: (flight) => (
    <>
      {flight.removedReason && <Badge word={flight.removedReason === 'FDEL' ? 'deleted' : 'dropped'} />}{' '}
      {isCodeshare(flight) && <Badge word="codeshare" />}{' '}
      <OwnStatus
        flight={flight}
        status={statusOf(flight, SITE.profile, new Clock(ZONE, Date.parse(flight.archivedAt)))}
      />
    </>
  ),
  Direction: directionText,
  Scheduled: ({ scheduledAt }) => <Time at={scheduledAt} format={TO_THE_MINUTE} />,
  Actual: ({ actualAt }) => <Time at={actualAt} format={TO_THE_MINUTE} />,
  Gate: ({ GTDT }) => GTDT?.map(({ GATE }) => GATE).join(' '),
};

async function allFlights(query: Query): Promise<{ rows: PastFlight[]; isCut: boolean }> {
  const rows: PastFlight[] = [];

  for (let page = 1; ; page += 1) {
    const paging = { page: String(page), size: String(EXPORTED.size) };
    const { flights, total } = await call<HistoryPage>(`/history${queryText({ ...query, ...paging })}`);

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
      <Loaded from={useApi<HistoryPage>(`/history${queryText(query)}`, 30_000)}>
        {({ flights, total, page, size }) => (
          <Table rows={flights} all={() => allFlights(query)} empty="No flight matches." columns={HISTORY_COLUMNS}>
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
