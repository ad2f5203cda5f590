/** Flights as a table that turns its own pages. */
import type { VNode } from 'preact';
import type { BoardRow } from '../../board-client/index.js';
import { IS_ARRIVALS } from './address.js';
import { Airports, FlightNumber, latestTime, Place, remarkOf, Status, Time, Words } from './cells.js';
import { isOver, useRowsThatFit, useTurningPage } from './hooks.js';

export const PLACE_HEADING = IS_ARRIVALS ? { zh: '行李转盘', en: 'Carousel' } : { zh: '登机口', en: 'Gate' };

const HEADINGS = {
  time: { zh: '计划', en: 'Time' },
  flight: { zh: '航班', en: 'Flight' },
  airports: IS_ARRIVALS ? { zh: '始发 / 经停', en: 'From' } : { zh: '目的地 / 经停', en: 'To' },
  counters: IS_ARRIVALS ? { zh: '航站楼', en: 'Terminal' } : { zh: '值机柜台', en: 'Check-in' },
  place: PLACE_HEADING,
  latest: { zh: '预计 / 实际', en: 'Est. / actual' },
  state: { zh: '状态', en: 'Status' },
};

type Column = keyof typeof HEADINGS;

interface ListProps {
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
    counters: IS_ARRIVALS ? row.terminal : row.counters.join(' '),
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
          {Object.entries(HEADINGS).map(([column, words]) => (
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
