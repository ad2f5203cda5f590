/** Which rows the search above the list of flights keeps. */
import { codesOfAirline, codesOfShortName } from '../../../rules/airline-names.js';
import { flidOf, flightNumberOf, isMeant, isStartOf, plainText } from '../../../rules/spelling.js';
import type { StaffRow } from './staff-row.js';

const isOneOf = (typed: string, codes: readonly string[]): boolean =>
  codes.some((code) => plainText(code) === plainText(typed));

/** Codes match whole, and names in part. Short digits that start with a zero are a code, and no flight's number. */
function hasText(row: StaffRow, typed: string): boolean {
  const { flid, flight, codeshares, airline, airports, divertedTo, gates, counters, carousels, stands } = row;
  const [plain, number] = [plainText(typed), flightNumberOf(typed)];

  // A passenger knows the airline on the ticket, which may be a codeshare's.
  const airlines = [airline.code, ...codeshares.map((each) => flightNumberOf(each).airline)];
  if (airlines.some((code) => code !== '' && isOneOf(code, codesOfAirline(plain) ?? [plain]))) return true;
  if (codesOfShortName(plain)) return false;

  const named = [airline, ...airports, ...(divertedTo ? [divertedTo] : [])];
  const isNumber = (each: string): boolean => isMeant(number, flightNumberOf(each)) || isStartOf(typed, each);

  return (
    flid === flidOf(typed) ||
    (!/^0\d$/.test(plain) && [flight, ...codeshares].some(isNumber)) ||
    isOneOf(typed, [...gates, ...counters, ...carousels, ...stands, ...named.map(({ code }) => code)]) ||
    named.some(({ code, en, zh }) => [en, zh].some((name) => name !== code && plainText(name).includes(plain)))
  );
}

export function matchesSearch(row: StaffRow, { text, gate, status }: Partial<Record<string, string>>): boolean {
  return (
    (!status || row.status.code === status) && (!gate || isOneOf(gate, row.gates)) && (!text || hasText(row, text))
  );
}
