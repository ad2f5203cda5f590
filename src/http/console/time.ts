/** The console shows and takes every time in the airport's zone, wherever the browser is. */
import { DateTime } from 'luxon';
import { timeIn } from '../../sis/local-time.js';
import { isSisTime, toLocal } from '../../sis/time.js';

export const TIME_ZONE: string = document.documentElement.dataset.timeZone ?? 'UTC';

export function timeText(instant: string | number | null, format = 'yyyy-MM-dd HH:mm:ss'): string {
  return instant === null ? '' : DateTime.fromJSDate(new Date(instant), { zone: TIME_ZONE }).toFormat(format);
}

/** From a `datetime-local` field. */
export function instantOf(local: string): string {
  return timeIn(TIME_ZONE, local).toISO() ?? local;
}

export function sisTimeText(text: string): string {
  return isSisTime(text) ? toLocal(text).slice(0, 16).replace('T', ' ') : text;
}
