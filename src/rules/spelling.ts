/** The one place that says which ways of typing a code or a flight number mean the same. */

/** Full-width characters, case and spaces make no difference. */
export const plainText = (text: string): string =>
  text
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[\s\p{Cf}]/gu, '');

/** Several codes with commas between them, as `plainText` spells them. Chinese has a comma of its own for lists. */
export const codesIn = (filter: string): string[] => plainText(filter).split(/[,、]/).filter(Boolean);

/** An airline's code is three letters, or two characters that are not both digits. */
export const AIRLINE = '[A-Z]{3}|[A-Z][A-Z0-9]|[0-9][A-Z]';

/** The number starts with a zero only if it is 0. Otherwise the pattern would backtrack for long on a run of zeros. */
const FLIGHT_NUMBER = new RegExp(`^\\p{Script=Han}*(${AIRLINE})?0*((?:0|[1-9]\\d*)[A-Z]?)$`, 'u');

export interface FlightNumber {
  /** Empty if only the number was given. */
  airline: string;
  /** Without leading zeros. For text that is no flight number, all of it. */
  number: string;
}

/** `ｃａ-0981` gives `CA` and `981`. An airline's Chinese name is passed over, so `国航981` is any airline's 981. */
export function flightNumberOf(text: string): FlightNumber {
  const plain = plainText(text).replace(/\p{Pd}/gu, '');
  const [, airline = '', number = plain] = FLIGHT_NUMBER.exec(plain) ?? [];

  return { airline, number };
}

/** A bare number stands for that number of any airline. */
export function isMeant(typed: FlightNumber, flight: FlightNumber): boolean {
  return typed.number === flight.number && (typed.airline === '' || typed.airline === flight.airline);
}

/**
 * The spellings that `isMeant` accepts, as a pattern that PostgreSQL and Elasticsearch read alike. It is to match a whole
 * value. Undefined for text that has special characters, which is no flight number.
 */
export function spellingsOf({ airline, number }: FlightNumber): string | undefined {
  return /^[\p{L}\p{N}]+$/u.test(number) ? `(${airline || `(${AIRLINE})?`})[ \\-]*0*${number}` : undefined;
}

/** An `FLID` is matched exactly, but for full-width characters. */
export const flidOf = (text: string): string => text.normalize('NFKC').trim();
