/** What only a gate, counter or carousel shows: its flight in large, and the flights that have moved away. */
import type { VNode } from 'preact';
import type { BoardRow } from '../../../board-client/index.js';
import { plainText } from '../../../rules/spelling.js';
import type { PlaceKind } from '../rules/places.js';
import { isOver, latestTime } from '../rules/shown.js';
import { useShrinkingToFit, useTurns } from './hooks.js';
import { Airports, clockOf, PLACES, Place, Status, Time, Words } from './parts.js';

export interface Places {
  kind: PlaceKind;
  /** As `plainText` spells them. */
  codes: string[];
}

/** The usual booking codes. Any other is shown as it is. */
const CLASSES = new Map([
  ['F', { zh: '头等舱', en: 'First' }],
  ['J', { zh: '公务舱', en: 'Business' }],
  ['C', { zh: '公务舱', en: 'Business' }],
  ['W', { zh: '超级经济舱', en: 'Premium economy' }],
  ['Y', { zh: '经济舱', en: 'Economy' }],
]);

function CheckIn(props: BoardRow['checkIn'][number] & { isOneOfMany: boolean }): VNode {
  const { counter, class: code, opensAt, closesAt, isOneOfMany } = props;

  return (
    <p class="facts">
      {isOneOfMany && <b>{counter}</b>}{' '}
      {code && <Words {...(CLASSES.get(plainText(code)) ?? { zh: code, en: code })} />}{' '}
      {opensAt && <Words zh="开始" en="Opens" />} {opensAt && <Time at={opensAt} today={null} />}{' '}
      {closesAt && <Words zh="截止" en="Closes" />} {closesAt && <Time at={closesAt} today={null} />}
    </p>
  );
}

interface LeadProps {
  row: BoardRow;
  places: Places;
  today: string | null;
  former: string[] | undefined;
}

export function Lead({ row, places, today, former }: LeadProps): VNode {
  const { flight, codeshares, airline, scheduledAt, gates, checkIn } = row;
  const isCounter = places.kind === 'counter';
  const isOneOfMany = places.codes.length > 1;
  const counters = checkIn.filter(({ counter }) => isCounter && places.codes.includes(plainText(counter)));
  const showsPlace = isCounter ? gates.length > 0 : isOneOfMany || former !== undefined;
  const latest = latestTime(row);
  const root = useTurns();
  useShrinkingToFit(root);

  return (
    <section class="lead" ref={root}>
      <div class="flight">
        <b class="turns">{flight}</b> {airline.zh !== airline.code && <Words {...airline} />}{' '}
        <small class="turns">{codeshares.join(' ')}</small>
      </div>
      <div class="airports">
        <Airports {...row} />
      </div>
      <div class="turns times">
        <p class="facts">
          <Words zh="计划" en="Time" /> <Time at={scheduledAt} today={today} />{' '}
          {latest && (latest.isActual ? <Words zh="实际" en="Actual" /> : <Words zh="预计" en="Estimated" />)}{' '}
          {latest && <Time at={latest.at} today={scheduledAt} />}
        </p>
      </div>
      <div class="state">
        <Status {...row} />
      </div>
      {counters.length > 0 && (
        <div class="turns times">
          {counters.map((each, at) => (
            <CheckIn key={at} {...each} isOneOfMany={isOneOfMany} />
          ))}
        </div>
      )}
      {showsPlace && (
        <p class="facts">
          <Words {...PLACES[isCounter ? 'gate' : places.kind]} /> <Place row={row} former={former} />
        </p>
      )}
    </section>
  );
}

function NewPlace({ row, kind }: { row: BoardRow; kind: PlaceKind }): VNode {
  const { zh, en, field } = PLACES[kind];

  if (isOver(row)) return <Words {...row.status} />;
  if (row[field].length === 0) return <Words zh={`${zh}待定`} en={`${en} to be announced`} />;

  return (
    <>
      <Words zh={`${zh}变更为`} en={`${en} changed to`} /> <b class="turns">{row[field].join(' ')}</b>
    </>
  );
}

/** They have a strip of fixed height, so that any number of them leaves room for the list. */
export function Moved({ rows, kind }: { rows: readonly BoardRow[]; kind: PlaceKind }): VNode {
  return (
    <section ref={useTurns()}>
      <div class="turns moved">
        {rows.map((row) => (
          <p key={row.flid}>
            <b>{row.flight}</b> <span>{clockOf(row.scheduledAt)}</span> <Airports {...row} />{' '}
            <span class="to">
              <NewPlace row={row} kind={kind} />
            </span>
          </p>
        ))}
      </div>
    </section>
  );
}
