import { timeIn } from '../sis/local-time.js';
import type { AirportZone } from '../sis/zone.js';

const DAY_MS = 86_400_000;

/** The latest moment, up to now, at which the airport's clock reached one of these times of day (`03:30`). */
export function lastOccurrence(timesOfDay: readonly string[], now: number, zone: AirportZone): number {
  const today = zone.localOfInstant(now).slice(0, 10);
  const yesterday = new Date(Date.parse(today) - DAY_MS).toISOString().slice(0, 10);
  const moments = [yesterday, today].flatMap((day) =>
    timesOfDay.map((time) => timeIn(zone.name, `${day}T${time}`).toMillis()),
  );

  return Math.max(...moments.filter((moment) => moment <= now));
}
