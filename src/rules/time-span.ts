/** A time as people type it stands for a whole day, minute or second, so a range includes both its ends. */
import { timeIn } from '../sis/zone.js';
import { words } from '../texts/words.js';

const TYPED_TIME = /^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T ]*(\d\d?:\d\d)(:\d\d)?(\.\d+)?(Z|[-+ ]\d\d:?\d\d)?)?$/;

export const NOT_A_TIME = words(
  'must be a day or a time, such as 2027-01-14, 2027-01-14T08:30 or 2027-01-14T08:30:00+08:00',
);

/** In milliseconds since 1970. Both ends are part of it. */
interface TimeSpan {
  first: number;
  last: number;
  /** What "until" then means: the end of a day, or else the time itself. */
  deadline: number;
}

/** It takes `2027/1/14 8:30` and `2027年1月14日` too. A time with no offset is in `zone`. Undefined if the text is no time. */
export function timeSpanOf(text: string, zone: string): TimeSpan | undefined {
  const [, year, month = '', date = '', minute, second = '', fraction = '', offset = ''] =
    TYPED_TIME.exec(text.normalize('NFKC').trim().toUpperCase()) ?? [];
  const day = `${year}-${month.padStart(2, '0')}-${date.padStart(2, '0')}`;

  // A query turns an offset's unescaped plus into a space.
  const iso = `${day}T${(minute ?? '00:00').padStart(5, '0')}${second}${fraction}${offset.replace(' ', '+')}`;
  const start = timeIn(offset ? 'UTC' : zone, iso);
  if (!start.isValid) return undefined;

  let unit = 'day';
  if (minute) unit = 'minute';
  if (second) unit = 'second';
  if (fraction) unit = 'millisecond';

  const first = start.toMillis();
  const next = start.plus({ [unit]: 1 }).toMillis();
  return { first, last: next - 1, deadline: minute ? first : next };
}
