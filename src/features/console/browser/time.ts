/** The console shows and takes every time in the airport's zone, wherever the browser is. */
import { DateTime } from 'luxon';
import { durationText } from '../../../rules/status.js';
import { isSisTime, toLocal } from '../../../sis/time.js';
import { SITE } from './api.js';
import { translate } from './language.js';

export function timeText(instant: string | number | null, format = 'yyyy-MM-dd HH:mm:ss'): string {
  return instant === null ? '' : DateTime.fromJSDate(new Date(instant), { zone: SITE.timeZone }).toFormat(format);
}

export const TO_THE_MINUTE = 'yyyy-MM-dd HH:mm';

export const ageText = (milliseconds: number): string => translate(durationText(milliseconds));

export function sisTimeText(text: string): string {
  return isSisTime(text) ? toLocal(text).slice(0, 16).replace('T', ' ') : text;
}
