/** The one function that says what a board shows as a flight's status. */
import type { Named, StatusCode } from '../../../board-client/index.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import { type Clock, HOUR_MS, MINUTE_MS } from './clock.js';

const DELAYED_FROM_MS = 15 * MINUTE_MS;
const OPENS_EARLY_MS = 5 * MINUTE_MS;
const BOARDING_LAPSES_MS = 75 * MINUTE_MS;
const NO_NEWS_AFTER_MS = 2 * HOUR_MS;

export const STATUS_NAMES: Record<StatusCode, Omit<Named, 'code'>> = {
  scheduled: { en: 'Scheduled', zh: '计划' },
  check_in: { en: 'Check-in', zh: '正在值机' },
  en_route: { en: 'En route', zh: '前站起飞' },
  delayed: { en: 'Delayed', zh: '延误' },
  boarding: { en: 'Boarding', zh: '正在登机' },
  last_call: { en: 'Last call', zh: '催促登机' },
  gate_closed: { en: 'Gate closed', zh: '登机结束' },
  no_news: { en: 'Ask the airline', zh: '请询航司' },
  departed: { en: 'Departed', zh: '已起飞' },
  landed: { en: 'Landed', zh: '已到达' },
  bags: { en: 'Bags arriving', zh: '行李提取' },
  bags_done: { en: 'Bags delivered', zh: '行李结束' },
  diverted: { en: 'Diverted', zh: '备降' },
  returned: { en: 'Returned', zh: '返航' },
  cancelled: { en: 'Cancelled', zh: '取消' },
};

/** An AODB may send a planned time where we expect an actual one. So an opening counts only once it is nearly due. */
export function hasOpened(time: string | undefined, clock: Clock): boolean {
  return time !== undefined && clock.hasReached(clock.latestOf(time) - OPENS_EARLY_MS);
}

export function hasClosed(time: string | undefined, clock: Clock): boolean {
  return time !== undefined && clock.hasReached(clock.latestOf(time));
}

/** The signs of boarding that count now. */
export interface Boarding {
  hasBegun: boolean;
  isLastCall: boolean;
  /** For each of the flight's gates, in their order: when it closed, if it has. */
  gatesClosedAt: (number | undefined)[];
  /** Of all these signs. With none it is -Infinity. */
  latestAt: number;
}

export function boardingOf({ BOTM, LACL, ESTT, GTDT: gates = [] }: FlightDocument, clock: Clock): Boarding {
  const openings = [BOTM, ...gates.map(({ GOTM }) => GOTM)].filter((time) => hasOpened(time, clock));
  const begunAt = clock.latestOf(...openings);

  // When boarding begins again after a long delay, the first attempt's last call and closing are still on the flight.
  const isOfThisAttempt = (time: string | undefined): boolean => clock.latestOf(time) >= begunAt - BOARDING_LAPSES_MS;
  const lastCall = hasOpened(LACL, clock) && isOfThisAttempt(LACL) ? LACL : undefined;
  const closings = gates.map(({ GCTM }) => (hasClosed(GCTM, clock) && isOfThisAttempt(GCTM) ? GCTM : undefined));
  const latestAt = clock.latestOf(...openings, lastCall, ...closings);

  // An estimate so far beyond all the signs means that boarding was broken off.
  if (clock.latestOf(ESTT) > latestAt + BOARDING_LAPSES_MS) {
    return { hasBegun: false, isLastCall: false, gatesClosedAt: gates.map(() => undefined), latestAt: -Infinity };
  }
  return {
    hasBegun: openings.length > 0,
    isLastCall: lastCall !== undefined,
    gatesClosedAt: closings.map((time) => (time ? clock.latestOf(time) : undefined)),
    latestAt,
  };
}

function isDelayed({ estimatedAt, scheduledAt, DELY }: FlightDocument): boolean {
  return estimatedAt ? Date.parse(estimatedAt) - Date.parse(scheduledAt) >= DELAYED_FROM_MS : DELY !== undefined;
}

/** Its end was never reported. A delay with no estimate may last any time, so that is not such a flight. */
function hasNoNews({ SODT, ESTT, DELY }: FlightDocument, { latestAt }: Boarding, clock: Clock): boolean {
  if (DELY && !ESTT && latestAt === -Infinity) return false;

  return clock.hasReached(Math.max(clock.latestOf(SODT, ESTT), latestAt) + NO_NEWS_AFTER_MS);
}

function departureStatus(flight: FlightDocument, clock: Clock): StatusCode {
  if (flight.ACTT) return 'departed';

  const boarding = boardingOf(flight, clock);
  const { gatesClosedAt } = boarding;

  if (hasNoNews(flight, boarding, clock)) return 'no_news';
  if (gatesClosedAt.length > 0 && !gatesClosedAt.includes(undefined)) return 'gate_closed';
  if (boarding.isLastCall) return 'last_call';
  if (boarding.hasBegun) return 'boarding';
  if (isDelayed(flight)) return 'delayed';

  const isCheckingIn = flight.CKDT?.some(({ COTM, CCTM }) => hasOpened(COTM, clock) && !hasClosed(CCTM, clock));
  return isCheckingIn ? 'check_in' : 'scheduled';
}

function arrivalStatus(flight: FlightDocument, clock: Clock): StatusCode {
  const { CLDT: carousels = [] } = flight;

  if (carousels.some(({ LBAG }) => hasClosed(LBAG, clock))) return 'bags_done';
  if (carousels.some(({ FBAG }) => hasOpened(FBAG, clock))) return 'bags';
  if (flight.ACTT) return 'landed';
  if (hasNoNews(flight, boardingOf(flight, clock), clock)) return 'no_news';
  if (isDelayed(flight)) return 'delayed';

  return flight.PADT ? 'en_route' : 'scheduled';
}

function codeOf(flight: FlightDocument, clock: Clock): StatusCode {
  if (flight.CNCL) return 'cancelled';
  if (flight.FRET) return 'returned';

  // A flight that was diverted from elsewhere comes to us, so here it is an ordinary one.
  if (flight.FDIV && flight.FDIV.DDIR !== 'FROM') return 'diverted';

  return flight.MVIN === 'D' ? departureStatus(flight, clock) : arrivalStatus(flight, clock);
}

export function statusOf(flight: FlightDocument, clock: Clock): Named<StatusCode> {
  const code = codeOf(flight, clock);

  return { code, ...STATUS_NAMES[code] };
}
