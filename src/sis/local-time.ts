import { DateTime } from 'luxon';

/** A time that daylight saving repeats is the earlier one. Left to itself, luxon would choose by today's season. */
export function timeIn(zone: string, local: string): DateTime {
  const time = DateTime.fromISO(local, { zone });

  return time.isValid ? (DateTime.min(...time.getPossibleOffsets()) ?? time) : time;
}
