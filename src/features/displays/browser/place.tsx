/** What a board at one gate or carousel adds: its next flight in large, and where a flight has moved to. */
import type { VNode } from 'preact';
import type { BoardRow } from '../../../board-client/index.js';
import { ADDRESS } from './address.js';
import { Airports, clockOf, latestTime, remarkOf, Status, Time, Words } from './cells.js';
import { isDone, isOver, placesOf } from './choice.js';
import { useBoard } from './hooks.js';
import { PLACE_HEADINGS } from './list.js';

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

function Whereabouts(row: BoardRow): VNode {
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
          <b>{row.flight}</b> <span>{clockOf(row.scheduledAt)}</span> <Airports {...row} /> <Whereabouts {...row} />
        </p>
      ))}
    </>
  );
}
