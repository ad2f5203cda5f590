/** Flights as a table that turns its own pages. */
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { BoardRow, Highlights } from '../../../board-client/index.js';
import { type BoardColumn, isOver, latestTime, ownPlaceOf } from '../rules/shown.js';
import { useRowsThatFit, useTurningPage } from './hooks.js';
import { Airports, PLACES, Place, Status, Time, Words } from './parts.js';

type Direction = BoardRow['direction'];
type Cells = Record<BoardColumn, VNode | undefined>;

interface ListProps {
  direction: Direction;
  rows: readonly BoardRow[];
  today: string | null;
  formerPlaces: Highlights['formerPlaces'];
  /** The view's limit may have left flights out. */
  isFull: boolean;
}

function headingsOf(direction: Direction): Cells {
  const isArrival = direction === 'arrival';

  return {
    time: <Words zh="计划" en="Time" />,
    flight: <Words zh="航班" en="Flight" />,
    airports: isArrival ? <Words zh="始发 / 经停" en="From" /> : <Words zh="经停 / 目的地" en="To" />,
    counters: isArrival ? <Words zh="航站楼" en="Terminal" /> : <Words {...PLACES.counter} />,
    place: <Words {...PLACES[ownPlaceOf(direction)]} />,
    latest: <Words zh="预计 / 实际" en="Est. / actual" />,
    state: <Words zh="状态" en="Status" />,
  };
}

function FlightNumber({ flight, codeshares, airline }: BoardRow): VNode {
  const airlineName = airline.zh === airline.code ? '' : airline.zh;

  return (
    <span class="words">
      <b class="turns">{flight}</b> <small class="turns">{codeshares.join(' ') || airlineName}</small>
    </span>
  );
}

function cellsOf(row: BoardRow, { today, formerPlaces }: ListProps): Cells {
  const latest = latestTime(row);

  return {
    time: <Time at={row.scheduledAt} today={today} />,
    flight: <FlightNumber {...row} />,
    airports: <Airports {...row} />,
    counters: <span class="turns">{row.direction === 'arrival' ? row.terminal : row.counters.join(' ')}</span>,
    place: <Place row={row} former={formerPlaces[row.flid]} />,
    latest: latest && <Time at={latest.at} today={row.scheduledAt} />,
    state: <Status {...row} />,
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
  const { direction, rows, isFull } = props;
  const body = useRef<HTMLDivElement>(null);
  const pageSize = useRowsThatFit(body);
  const pageCount = Math.ceil(rows.length / pageSize);
  const page = useTurningPage(body, pageCount);

  return (
    <>
      <div class="list" role="table">
        <Row kind="headings" cells={headingsOf(direction)} />
        <div class="rows" role="rowgroup" ref={body}>
          {rows.slice(page * pageSize, (page + 1) * pageSize).map((row) => (
            <Row key={row.flid} kind={isOver(row) ? 'over' : ''} cells={cellsOf(row, props)} />
          ))}
          {page >= pageCount && (
            <p class="empty">
              <Words
                zh={`第 ${page + 1} 页暂无航班，目前共 ${pageCount} 页`}
                en={`No flights on page ${page + 1}. The last page is ${pageCount}.`}
              />
            </p>
          )}
        </div>
      </div>
      <footer>
        <span>{isFull && '仅显示时间最近的航班 Only the nearest flights are shown'}</span>{' '}
        <span>{pageCount > 1 && page < pageCount && `${page + 1} / ${pageCount}`}</span>
      </footer>
    </>
  );
}
