/** The reference display. It draws what it is given, whether that comes from a stream or from commands. */
import type { VNode } from 'preact';
import type { BoardClient, BoardView } from '../../../board-client/index.js';
import { codesIn, plainText } from '../../../rules/spelling.js';
import type { PlaceKind } from '../rules/places.js';
import { ADDRESS } from './address.js';
import { useReloadAfterUpgrade, useTurns } from './hooks.js';
import { List } from './list.js';
import { clockOf, isDoneAt, PLACES, Words } from './parts.js';
import { Lead, Moved, type Places } from './place.js';

export interface BoardProps extends Pick<BoardClient, 'flights' | 'highlights' | 'asOf' | 'state' | 'problem'> {
  /** Undefined for a screen that has none yet. */
  view: BoardView | undefined;
  /** What stands in the place of the flights until there is a view. */
  children?: VNode;
  /** An operator's words. */
  notice?: string;
  isPhone?: boolean;
}

/** A through flight's number has both, and each has headings of its own. */
const DIRECTIONS = ['arrival', 'departure'] as const;

const HALLS = new Map([
  ['ARRIVAL', { zh: '到达', en: 'Arrivals' }],
  ['DEPARTURE', { zh: '出发', en: 'Departures' }],
]);

const SECTORS = new Map([
  ['DOMESTIC', { zh: '国内', en: 'Domestic' }],
  ['INTERNATIONAL', { zh: '国际', en: 'International' }],
]);

function placesOf(view: BoardView): Places | undefined {
  const kind = (Object.keys(PLACES) as PlaceKind[]).find((each) => view[each]);

  return kind && { kind, codes: codesIn(view[kind] ?? '') };
}

function titleOf(view: BoardView): { zh: string; en: string; codes: string[] } {
  const places = placesOf(view);
  if (places) return { ...PLACES[places.kind], codes: places.codes };
  if (view.flight) return { zh: '航班', en: 'Flight', codes: codesIn(view.flight) };

  const { zh, en } = HALLS.get(plainText(view.direction ?? '')) ?? { zh: '航班', en: 'Flights' };
  const sectors = codesIn(view.sector ?? '').flatMap((code) => SECTORS.get(code) ?? []);
  const [sector] = sectors.length === 1 ? sectors : [];
  const codes = codesIn(view.terminal ?? '');

  return sector ? { zh: sector.zh + zh, en: `${sector.en} ${en.toLowerCase()}`, codes } : { zh, en, codes };
}

function Header({ view = {}, state, asOf }: BoardProps): VNode {
  const { codes, ...title } = titleOf(view);

  return (
    <header ref={useTurns()}>
      <h1>
        <Words {...title} /> <span class="turns">{codes.join(' ')}</span>
      </h1>
      {state === 'live' && asOf && <time>{clockOf(asOf)}</time>}
    </header>
  );
}

function Notice({ text }: { text: string }): VNode {
  return (
    <p class="notice" role="alert" ref={useTurns()}>
      <span class="turns">{text}</span>
    </p>
  );
}

/** A refused address or token will not mend itself, so it is shown at once, with the cause for whoever set it up. */
const refusalOf = ({ problem }: BoardProps): string | null =>
  ADDRESS.problem ?? (/^4\d\d:/.test(problem ?? '') ? problem : null);

function Warning({ asOf, refusal }: { asOf: string | null; refusal: string | null }): VNode {
  const since = !refusal && asOf && `${asOf.slice(5, 10)} ${clockOf(asOf)}`;

  return (
    <p class="warning" role="alert">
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

function Flights(props: BoardProps): VNode {
  const { view = {}, flights, highlights, asOf, state } = props;
  const { moved, formerPlaces } = highlights;
  const places = placesOf(view);
  const lead = flights.find(({ flid }) => flid === highlights.lead);
  const others = flights.filter((row) => row !== lead && !(places && isDoneAt(places.kind, row)));
  const isFull = !places && flights.length === Number(view.limit);

  return (
    <>
      {places && moved.length > 0 && <Moved rows={moved} kind={places.kind} />}
      {places && lead && (
        <Lead key={lead.flid} row={lead} places={places} today={asOf} former={formerPlaces[lead.flid]} />
      )}
      {DIRECTIONS.map((direction) => {
        const rows = others.filter((row) => row.direction === direction);
        return rows.length > 0 && <List key={direction} {...{ direction, rows, formerPlaces, isFull }} today={asOf} />;
      })}
      {!lead && others.length === 0 && state !== 'stale' && !refusalOf(props) && (
        <p class="empty">
          {state === 'live' ? <Words zh="暂无航班" en="No flights" /> : <Words zh="正在连接" en="Connecting" />}
        </p>
      )}
    </>
  );
}

export function Board(props: BoardProps): VNode {
  const { view, asOf, state, problem, notice, isPhone, children } = props;
  const refusal = refusalOf(props);
  const hasWarning = state === 'stale' || refusal !== null;
  useReloadAfterUpgrade(problem);

  return (
    <main class={isPhone ? `${state} phone` : state}>
      <Header {...props} />
      {notice && <Notice key={notice} text={notice} />}
      {hasWarning && <Warning asOf={asOf} refusal={refusal} />}
      {view ? <Flights {...props} /> : children}
    </main>
  );
}
