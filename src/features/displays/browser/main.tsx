/** The reference display. */
import { render, type VNode } from 'preact';
import { ADDRESS, IS_ARRIVALS } from './address.js';
import { isDone, nextFlight } from './choice.js';
import { clockOf, List, Moved, NextFlight, Words } from './flights.js';
import { type Board, useBoard, useFormerPlaces, useLeavers } from './hooks.js';

/** A through flight's number has both, and each has headings of its own. */
const DIRECTIONS = ['arrival', 'departure'] as const;

const { gate, carousel, counter, terminal, flight } = ADDRESS.view;

function titleOf(): { zh: string; en: string; code?: string } {
  if (gate) return { zh: '登机口', en: 'Gate', code: gate };
  if (carousel) return { zh: '行李转盘', en: 'Carousel', code: carousel };
  if (counter) return { zh: '值机柜台', en: 'Check-in', code: counter };
  if (flight) return { zh: '航班', en: 'Flight', code: flight };

  return { ...(IS_ARRIVALS ? { zh: '到达', en: 'Arrivals' } : { zh: '出发', en: 'Departures' }), code: terminal };
}

/** A refused address or token will not mend itself, so it is shown at once, with the cause for whoever set it up. */
function Notice({ state, asOf, problem }: Board): VNode | null {
  const refusal = ADDRESS.problem ?? (/^4\d\d:/.test(problem ?? '') ? problem : null);
  if (state !== 'stale' && !refusal) return null;

  const since = asOf && `${asOf.slice(5, 10)} ${clockOf(asOf)}`;

  return (
    <p class="notice" role="alert">
      {since ? (
        <Words
          zh={`航班信息自 ${since} 起未更新，可能已过时，请留意广播或询问工作人员`}
          en={`Not updated since ${since}. This may be out of date: listen for announcements, or ask staff.`}
        />
      ) : (
        <Words
          zh="航班信息暂时无法更新，请留意广播或询问工作人员"
          en="Flight information is not up to date: listen for announcements, or ask staff."
        />
      )}
      {refusal && <small>{refusal}</small>}
    </p>
  );
}

function Page(): VNode {
  const board = useBoard(ADDRESS.view);
  const { flights, asOf, state } = board;
  const formerPlaces = useFormerPlaces(flights);
  const isOnePlace = Boolean(gate ?? carousel);
  const leavers = useLeavers(isOnePlace ? flights : []);
  const { code, ...title } = titleOf();

  const next = isOnePlace ? nextFlight(flights) : undefined;
  const others = flights.filter((row) => row !== next && !(isOnePlace && isDone(row)));

  return (
    <main class={state}>
      <header>
        <h1>
          <Words {...title} /> {code}
        </h1>
        {state === 'live' && asOf && <time>{clockOf(asOf)}</time>}
      </header>
      <Notice {...board} />
      {leavers.length > 0 && <Moved flids={leavers} />}
      {next && <NextFlight row={next} today={asOf} />}
      {DIRECTIONS.map((direction) => {
        const rows = others.filter((row) => row.direction === direction).slice(0, ADDRESS.limit);
        return rows.length > 0 && <List key={direction} {...{ direction, rows, formerPlaces }} today={asOf} />;
      })}
      {!next && others.length === 0 && state !== 'stale' && (
        <p class="empty">
          {state === 'live' ? <Words zh="暂无航班" en="No flights" /> : <Words zh="正在连接" en="Connecting" />}
        </p>
      )}
    </main>
  );
}

render(<Page />, document.body);
