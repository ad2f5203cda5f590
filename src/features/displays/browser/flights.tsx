/** How flights are shown: as a table that turns its own pages, and in large at one gate or carousel. */
import type { VNode } from 'preact';
import type { BoardRow } from '../../../board-client/index.js';
import { ADDRESS } from './address.js';
import { isDone, isOver, placesOf } from './choice.js';
import { useBoard, useRowsThatFit, useTurningPage } from './hooks.js';

/** Chinese above English. */
export function Words({ zh, en }: { zh: string; en: string }): VNode {
  return (
    <span class="words">
      <span>{zh}</span> {en !== zh && <small lang="en">{en}</small>}
    </span>
  );
}

/** Times come with the airport's offset, so the device's own zone plays no part. */
export const clockOf = (time: string): string => time.slice(11, 16);

/** A time on another day than `today` has its date beside it. */
function Time({ at, today }: { at: string; today: string | null }): VNode {
  return (
    <time class="words" dateTime={at}>
      <span>{clockOf(at)}</span> {today && at.slice(0, 10) !== today.slice(0, 10) && <small>{at.slice(5, 10)}</small>}
    </time>
  );
}

function FlightNumber({ flight, codeshares, airline }: BoardRow): VNode {
  const airlineName = airline.zh === airline.code ? '' : airline.zh;

  return (
    <span class="words">
      <b>{flight}</b> <small>{codeshares.join(' ') || airlineName}</small>
    </span>
  );
}

function Airports({ airports }: BoardRow): VNode {
  return <Words zh={airports.map(({ zh }) => zh).join(' / ')} en={airports.map(({ en }) => en).join(' / ')} />;
}

function Place({ row, former }: { row: BoardRow; former: string | undefined }): VNode {
  const places = placesOf(row).join(' ');
  if (!former || !places || isOver(row)) return <b>{places}</b>;

  return (
    <mark class="words">
      <b>{places}</b>{' '}
      <small>
        变更 Was <s>{former}</s>
      </small>
    </mark>
  );
}

function Status({ status }: BoardRow): VNode {
  return (
    <span class={`status ${status.code}`}>
      <Words {...status} />
    </span>
  );
}

/** The actual time, or an estimate that differs from the schedule. */
function latestTime({ actualAt, estimatedAt, scheduledAt, status }: BoardRow): string | null {
  if (status.code === 'cancelled') return null;

  return actualAt ?? (estimatedAt === scheduledAt ? null : estimatedAt);
}

/** The AODB's own words, unless they only repeat the status. */
function remarkOf({ remark, status }: BoardRow): string {
  const text = remark?.text ?? (remark?.zh === remark?.code ? null : remark?.zh);

  return text && text !== status.zh ? text : '';
}

const PLACE_HEADINGS = {
  departure: { zh: '登机口', en: 'Gate' },
  arrival: { zh: '行李转盘', en: 'Carousel' },
};

type Direction = BoardRow['direction'];
type Cells = Record<'time' | 'flight' | 'airports' | 'counters' | 'place' | 'latest' | 'state', VNode | string | null>;

function headingsOf(direction: Direction): Cells {
  const isArrival = direction === 'arrival';

  return {
    time: <Words zh="计划" en="Time" />,
    flight: <Words zh="航班" en="Flight" />,
    airports: isArrival ? <Words zh="始发 / 经停" en="From" /> : <Words zh="目的地 / 经停" en="To" />,
    counters: isArrival ? <Words zh="航站楼" en="Terminal" /> : <Words zh="值机柜台" en="Check-in" />,
    place: <Words {...PLACE_HEADINGS[direction]} />,
    latest: <Words zh="预计 / 实际" en="Est. / actual" />,
    state: <Words zh="状态" en="Status" />,
  };
}

interface ListProps {
  direction: Direction;
  rows: readonly BoardRow[];
  today: string | null;
  formerPlaces: ReadonlyMap<string, string>;
}

function cellsOf(row: BoardRow, { today, formerPlaces }: ListProps): Cells {
  const latest = latestTime(row);

  return {
    time: <Time at={row.scheduledAt} today={today} />,
    flight: <FlightNumber {...row} />,
    airports: <Airports {...row} />,
    counters: row.direction === 'arrival' ? row.terminal : row.counters.join(' '),
    place: <Place row={row} former={formerPlaces.get(row.flid)} />,
    latest: latest === null ? null : <Time at={latest} today={row.scheduledAt} />,
    state: (
      <>
        <Status {...row} /> <small class="remark">{remarkOf(row)}</small>
      </>
    ),
  };
}

/** The styles place each cell by its column's name. */
function Row({ kind, cells }: { kind: 'headings' | 'over' | ''; cells: Cells }): VNode {
  const role = kind === 'headings' ? 'columnheader' : 'cell';

  return (
    <div class={`row ${kind}`} role="row">
      {Object.entries(cells).map(([column, cell]) => (
        <div key={column} class={column} style={{ gridArea: column }} role={role}>
          {cell}
        </div>
      ))}
    </div>
  );
}

export function List(props: ListProps): VNode {
  const [ref, pageSize] = useRowsThatFit();
  const pageCount = Math.max(1, Math.ceil(props.rows.length / pageSize));
  const page = useTurningPage(pageCount);

  return (
    <>
      <div class="list" role="table">
        <Row kind="headings" cells={headingsOf(props.direction)} />
        <div class="rows" role="rowgroup" ref={ref}>
          {props.rows.slice(page * pageSize, (page + 1) * pageSize).map((row) => (
            <Row key={row.flid} kind={isOver(row) ? 'over' : ''} cells={cellsOf(row, props)} />
          ))}
        </div>
      </div>
      <footer>{pageCount > 1 && `${page + 1} / ${pageCount}`}</footer>
    </>
  );
}

export function NextFlight({ row, today }: { row: BoardRow; today: string | null }): VNode {
  const { flight, codeshares, airline, scheduledAt, actualAt } = row;
  const latest = latestTime(row);

  return (
    <section class="next">
      <div class="flight">
        <b>{flight}</b>
        {airline.zh !== airline.code && <Words {...airline} />}
        <small>{codeshares.join(' ')}</small>
      </div>
      <div class="airports">
        <Airports {...row} />
      </div>
      <div class="times">
        <Words zh="计划" en="Time" /> <Time at={scheduledAt} today={today} />
        {latest && <Words zh={actualAt ? '实际' : '预计'} en={actualAt ? 'Actual' : 'Estimated'} />}
        {latest && <Time at={latest} today={scheduledAt} />}
      </div>
      <div class="state">
        <Status {...row} /> <small>{remarkOf(row)}</small>
      </div>
    </section>
  );
}

const MOST_MOVED = 3;

function NewPlace(row: BoardRow): VNode {
  const [{ zh, en }, places] = [PLACE_HEADINGS[row.direction], placesOf(row).join(' ')];

  if (isOver(row)) return <Words {...row.status} />;
  if (!places) return <Words zh={`${zh}待定`} en={`${en} to be announced`} />;

  return (
    <>
      <Words zh={`${zh}变更为`} en={`${en} changed to`} /> <b>{places}</b>
    </>
  );
}

/** These flights are no longer in this board's view, so a wider one is followed while there are any. */
export function Moved({ flids }: { flids: string[] }): VNode {
  const { flights } = useBoard({ direction: ADDRESS.view.direction, current: true });
  const moved = flights.filter((row) => flids.includes(row.flid) && !isDone(row));

  return (
    <>
      {moved.slice(0, MOST_MOVED).map((row) => (
        <p key={row.flid} class="moved">
          <b>{row.flight}</b> <span>{clockOf(row.scheduledAt)}</span> <Airports {...row} /> <NewPlace {...row} />
        </p>
      ))}
    </>
  );
}
