/** SIS times (`14JAN270830`) are the airport's wall-clock times. "Local" is the same time as `2027-01-14T08:30:00`. */

const MONTHS: readonly string[] = 'JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC'.split(' ');
const SIS_TIME = /^(\d\d)([A-Z]{3})(\d\d)(?:(?:[01]\d|2[0-3])[0-5]\d|2400)$/;
const DAY_MS = 86_400_000;

export function isSisTime(text: string): boolean {
  const [, day, monthName = '', year] = SIS_TIME.exec(text) ?? [];
  const month = MONTHS.indexOf(monthName);

  return month >= 0 && new Date(Date.UTC(2000 + Number(year), month, Number(day))).getUTCMonth() === month;
}

/** `2400` is the next day's midnight. */
export const isEndOfDay = (sisTime: string): boolean => sisTime.endsWith('2400');

export function toLocal(sisTime: string): string {
  const month = String(MONTHS.indexOf(sisTime.slice(2, 5)) + 1).padStart(2, '0');
  const day = `20${sisTime.slice(5, 7)}-${month}-${sisTime.slice(0, 2)}`;

  if (isEndOfDay(sisTime)) return new Date(Date.parse(day) + DAY_MS).toISOString().slice(0, 19);
  return `${day}T${sisTime.slice(7, 9)}:${sisTime.slice(9, 11)}:00`;
}

export function toSisTime(local: string): string {
  const month = MONTHS[Number(local.slice(5, 7)) - 1];

  return `${local.slice(8, 10)}${month}${local.slice(2, 4)}${local.slice(11, 13)}${local.slice(14, 16)}`;
}
