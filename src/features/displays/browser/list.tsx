/** Flights as a table that turns its own pages. */
import type { VNode } from 'preact';
import type { BoardRow } from '../../../board-client/index.js';
import { Airports, FlightNumber, latestTime, Place, remarkOf, Status, Time, Words } from './cells.js';
import { isOver } from './choice.js';
import { useRowsThatFit, useTurningPage } from './hooks.js';

export const PLACE_HEADINGS = {
  departure: { zh: '登机口', en: 'Gate' },
  arrival: { zh: '行李转盘', en: 'Carousel' },
};

type Direction = BoardRow['direction'];
type Column = 'time' | 'flight' | 'airports' | 'counters' | 'place' | 'latest' | 'state';

function headingsOf(direction: Direction): Record<Column, { zh: string; en: string }> {
  const isArrival = direction === 'arrival';

  return {
    time: { zh: '计划', en: 'Time' },
    flight: { zh: '航班', en: 'Flight' },
    airports: isArrival ? { zh: '始发 / 经停', en: 'From' } : { zh: '目的地 / 经停', en: 'To' },
    counters: isArrival ? { zh: '航站楼', en: 'Terminal' } : { zh: '值机柜台', en: 'Check-in' },
    place: PLACE_HEADINGS[direction],
    latest: { zh: '预计 / 实际', en: 'Est. / actual' },
    state: { zh: '状态', en: 'Status' },
  };
}

interface ListProps {
  direction: Direction;
  rows: readonly BoardRow[];
  today: string | null;
  formerPlaces: ReadonlyMap<string, string>;
}

function cellsOf(row: BoardRow, { today, formerPlaces }: ListProps): Record<Column, VNode | string | null> {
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

export function List(props: ListProps): VNode {
  const [ref, pageSize] = useRowsThatFit();
  const pageCount = Math.max(1, Math.ceil(props.rows.length / pageSize));
  const page = useTurningPage(pageCount);

  return (
    <>
      <div class="list" role="table">
        <div class="row headings" role="row">
          {Object.entries(headingsOf(props.direction)).map(([column, words]) => (
            <div key={column} class={column} role="columnheader">
              <Words {...words} />
            </div>
          ))}
        </div>
        <div class="rows" role="rowgroup" ref={ref}>
          {props.rows.slice(page * pageSize, (page + 1) * pageSize).map((row) => (
            <div key={row.flid} class={isOver(row) ? 'row over' : 'row'} role="row">
              {Object.entries(cellsOf(row, props)).map(([column, cell]) => (
                <div key={column} class={column} role="cell">
                  {cell}
                </div>
              ))}
            </div>
          ))}
        </div>
      </div>
      <footer>{pageCount > 1 && `${page + 1} / ${pageCount}`}</footer>
    </>
  );
}
