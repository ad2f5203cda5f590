/** What a board at one gate or carousel adds: its next flight in large, and where a flight has moved to. */
import type { VNode } from 'preact';
import type { BoardRow } from '../../board-client/index.js';
import { Airports, clockOf, latestTime, remarkOf, Status, Time, Words } from './cells.js';
import { isOver, placesOf, useBoard } from './hooks.js';
import { PLACE_HEADING } from './list.js';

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

/** The flight is no longer in this board's view, so it is followed by its number. */
export function Moved({ row: { flid, flight } }: { row: BoardRow }): VNode | null {
  const row = useBoard({ flight, current: true }).flights.find((each) => each.flid === flid);
  if (!row || isOver(row)) return null;

  const places = placesOf(row).join(' ');

  return (
    <p class="moved">
      <b>{row.flight}</b> <span>{clockOf(row.scheduledAt)}</span> <Airports {...row} />
      {places ? (
        <Words zh={`${PLACE_HEADING.zh}变更为`} en={`${PLACE_HEADING.en} changed to`} />
      ) : (
        <Words zh={`${PLACE_HEADING.zh}待定`} en={`${PLACE_HEADING.en} to be announced`} />
      )}
      <b>{places}</b>
    </p>
  );
}
