/** The one function that says what a board shows as a flight's status. */
import type { Named, StatusCode } from '../../../board-client/index.js';
import type { FlightDocument } from '../../../rules/contracts.js';

const DELAYED_FROM_MS = 15 * 60_000;

export const STATUS_NAMES: Record<StatusCode, Omit<Named, 'code'>> = {
  scheduled: { en: 'Scheduled', zh: '计划' },
  check_in: { en: 'Check-in', zh: '正在值机' },
  en_route: { en: 'En route', zh: '前站起飞' },
  delayed: { en: 'Delayed', zh: '延误' },
  boarding: { en: 'Boarding', zh: '正在登机' },
  last_call: { en: 'Last call', zh: '催促登机' },
  gate_closed: { en: 'Gate closed', zh: '登机结束' },
  departed: { en: 'Departed', zh: '已起飞' },
  landed: { en: 'Landed', zh: '已到达' },
  bags: { en: 'Bags arriving', zh: '行李提取' },
  bags_done: { en: 'Bags delivered', zh: '行李结束' },
  diverted: { en: 'Diverted', zh: '备降' },
  returned: { en: 'Returned', zh: '返航' },
  cancelled: { en: 'Cancelled', zh: '取消' },
};

function isDelayed({ estimatedAt, scheduledAt, DELY }: FlightDocument): boolean {
  return estimatedAt ? Date.parse(estimatedAt) - Date.parse(scheduledAt) >= DELAYED_FROM_MS : DELY !== undefined;
}

function departureStatus(flight: FlightDocument): StatusCode {
  const { GTDT: gates = [], CKDT: counters = [] } = flight;

  if (flight.ACTT) return 'departed';
  if (gates.length > 0 && gates.every(({ GCTM }) => GCTM)) return 'gate_closed';
  if (flight.LACL) return 'last_call';
  if (flight.BOTM || gates.some(({ GOTM }) => GOTM)) return 'boarding';
  if (isDelayed(flight)) return 'delayed';

  return counters.some(({ COTM, CCTM }) => COTM && !CCTM) ? 'check_in' : 'scheduled';
}

function arrivalStatus(flight: FlightDocument): StatusCode {
  const { CLDT: carousels = [] } = flight;

  if (carousels.some(({ LBAG }) => LBAG)) return 'bags_done';
  if (carousels.some(({ FBAG }) => FBAG)) return 'bags';
  if (flight.ACTT) return 'landed';
  if (isDelayed(flight)) return 'delayed';

  return flight.PADT ? 'en_route' : 'scheduled';
}

function codeOf(flight: FlightDocument): StatusCode {
  if (flight.CNCL) return 'cancelled';
  if (flight.FRET) return 'returned';

  // A flight that was diverted from elsewhere comes to us, so here it is an ordinary one.
  if (flight.FDIV && flight.FDIV.DDIR !== 'FROM') return 'diverted';

  return flight.MVIN === 'D' ? departureStatus(flight) : arrivalStatus(flight);
}

export function statusOf(flight: FlightDocument): Named<StatusCode> {
  const code = codeOf(flight);

  return { code, ...STATUS_NAMES[code] };
}
