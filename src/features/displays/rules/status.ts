/** The one function that says what a board shows as a flight's status. */
import type { Named, StatusCode } from '../../../board-client/index.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import type { ProfileTerms } from '../../../rules/profile.js';
import { plainText } from '../../../rules/spelling.js';
import { type Clock, HOUR_MS, MINUTE_MS } from './clock.js';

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

/** The statuses that only a departure, or only an arrival, can have. */
const ONLY_FOR: Record<FlightDocument['MVIN'], readonly StatusCode[]> = {
  D: ['check_in', 'boarding', 'last_call', 'gate_closed', 'departed'],
  A: ['en_route', 'landed', 'bags', 'bags_done'],
};

export type StatusTerms = Pick<ProfileTerms, 'statuses' | 'delayedFromMinutes'>;

/** What the site says that the flight's `EXSC` means. "Departed" on an arrival is about another airport, so not that. */
export function mappedStatusOf({ EXSC, MVIN }: FlightDocument, { statuses }: StatusTerms): StatusCode | undefined {
  if (!EXSC || statuses.length === 0) return undefined;

  const code = plainText(EXSC);
  const [, status] = statuses.find(([each]) => each === code) ?? [];

  return status && ONLY_FOR[MVIN === 'D' ? 'A' : 'D'].includes(status) ? undefined : status;
}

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

function isDelayed({ estimatedAt, scheduledAt, DELY }: FlightDocument, { delayedFromMinutes }: StatusTerms): boolean {
  if (!estimatedAt) return DELY !== undefined;

  return Date.parse(estimatedAt) - Date.parse(scheduledAt) >= delayedFromMinutes * MINUTE_MS;
}

/** Its end was never reported. A delay with no estimate may last any time, so that is not such a flight. */
function hasNoNews({ SODT, ESTT, DELY }: FlightDocument, { latestAt }: Boarding, clock: Clock): boolean {
  if (DELY && !ESTT && latestAt === -Infinity) return false;

  return clock.hasReached(Math.max(clock.latestOf(SODT, ESTT), latestAt) + NO_NEWS_AFTER_MS);
}

function departureStatus(flight: FlightDocument, terms: StatusTerms, clock: Clock, mapped?: StatusCode): StatusCode {
  if (mapped === 'departed' || flight.ACTT) return 'departed';

  const boarding = boardingOf(flight, clock);
  const { gatesClosedAt } = boarding;
  const areGatesClosed = gatesClosedAt.length > 0 && !gatesClosedAt.includes(undefined);

  if (mapped === 'no_news' || hasNoNews(flight, boarding, clock)) return 'no_news';
  if (mapped === 'gate_closed' || areGatesClosed) return 'gate_closed';
  if (mapped === 'last_call' || boarding.isLastCall) return 'last_call';
  if (mapped === 'boarding' || boarding.hasBegun) return 'boarding';
  if (mapped === 'delayed' || isDelayed(flight, terms)) return 'delayed';

  const isCheckingIn = flight.CKDT?.some(({ COTM, CCTM }) => hasOpened(COTM, clock) && !hasClosed(CCTM, clock));
  return mapped === 'check_in' || isCheckingIn ? 'check_in' : 'scheduled';
}

function arrivalStatus(flight: FlightDocument, terms: StatusTerms, clock: Clock, mapped?: StatusCode): StatusCode {
  const { CLDT: carousels = [] } = flight;

  if (mapped === 'bags_done' || carousels.some(({ LBAG }) => hasClosed(LBAG, clock))) return 'bags_done';
  if (mapped === 'bags' || carousels.some(({ FBAG }) => hasOpened(FBAG, clock))) return 'bags';
  if (mapped === 'landed' || flight.ACTT) return 'landed';
  if (mapped === 'no_news' || hasNoNews(flight, boardingOf(flight, clock), clock)) return 'no_news';
  if (mapped === 'delayed' || isDelayed(flight, terms)) return 'delayed';

  return mapped === 'en_route' || flight.PADT ? 'en_route' : 'scheduled';
}

function codeOf(flight: FlightDocument, terms: StatusTerms, clock: Clock): StatusCode {
  const mapped = mappedStatusOf(flight, terms);

  if (mapped === 'cancelled' || flight.CNCL) return 'cancelled';
  if (mapped === 'returned' || flight.FRET) return 'returned';

  // A flight that was diverted from elsewhere comes to us, so here it is an ordinary one.
  if (mapped === 'diverted' || (flight.FDIV && flight.FDIV.DDIR !== 'FROM')) return 'diverted';

  return (flight.MVIN === 'D' ? departureStatus : arrivalStatus)(flight, terms, clock, mapped);
}

export function statusOf(flight: FlightDocument, terms: StatusTerms, clock: Clock): Named<StatusCode> {
  const code = codeOf(flight, terms, clock);

  return { code, ...STATUS_NAMES[code] };
}

export const isCancelled = (flight: FlightDocument, terms: StatusTerms): boolean =>
  flight.CNCL !== undefined || mappedStatusOf(flight, terms) === 'cancelled';

const FLOWN: readonly StatusCode[] = ['departed', 'landed', 'bags', 'bags_done'];

export const hasFlown = (status: StatusCode | undefined): boolean => status !== undefined && FLOWN.includes(status);
