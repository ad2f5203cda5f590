/** The one place that says which ways of typing a code or a flight number mean the same. */
import { codesOfAirline } from './airline-names.js';

/** Full-width characters, case and spaces make no difference. */
export const plainText = (text: string): string =>
  text
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[\s\p{Cf}]/gu, '');

/** A comma of either width. Chinese also has one of its own for lists. */
export const BETWEEN_CODES = /[,，、]/;

/** Several codes with commas between them, as `plainText` spells them. */
export const codesIn = (filter: string): string[] => plainText(filter).split(BETWEEN_CODES).filter(Boolean);

/** An airline's code is three letters, or two characters that are not both digits. */
export const AIRLINE = '[A-Z]{3}|[A-Z][A-Z0-9]|[0-9][A-Z]';

/** The number starts with a zero only if it is 0. Otherwise the pattern would backtrack for long on a run of zeros. */
const FLIGHT_NUMBER = new RegExp(`^(\\p{Script=Han}*)(${AIRLINE})?0*((?:0|[1-9]\\d*)[A-Z]?)$`, 'u');

export interface FlightNumber {
  /** Empty if no code was given. */
  airline: string;
  /** The codes of the airline, if it was given by a Chinese name that we know. */
  namedAirline?: readonly string[];
  /** Without leading zeros. For text that is no flight number, all of it. */
  number: string;
}

/** `ｃａ-0981` gives `CA` and `981`. `国航981` is Air China's 981, and a name that we do not know is passed over. */
export function flightNumberOf(text: string): FlightNumber {
  const plain = plainText(text).replace(/\p{Pd}/gu, '');
  const [, name, airline = '', number = plain] = FLIGHT_NUMBER.exec(plain) ?? [];

  return name && !airline ? { airline, number, namedAirline: codesOfAirline(name) } : { airline, number };
}

/** A name does not rule out a flight whose own number has no airline. */
function isAirlineMeant({ airline, namedAirline }: FlightNumber, flight: FlightNumber): boolean {
  if (airline) return airline === flight.airline;

  return !namedAirline || !flight.airline || namedAirline.includes(flight.airline);
}

/** A bare number stands for that number of any airline. */
export function isMeant(typed: FlightNumber, flight: FlightNumber): boolean {
  return typed.number === flight.number && isAirlineMeant(typed, flight);
}

/** For a list that narrows as one types: `CZ31` and `南航31` begin CZ3101. A bare number begins nothing. */
export function isStartOf(typed: string, flight: string): boolean {
  const [start, whole] = [flightNumberOf(typed), flightNumberOf(flight)];
  if (start.airline) return plainText(flight).startsWith(plainText(typed));

  return start.namedAirline !== undefined && isAirlineMeant(start, whole) && whole.number.startsWith(start.number);
}

/**
 * The spellings that `isMeant` accepts, as a pattern that PostgreSQL and Elasticsearch read alike. It is to match a whole
 * value. Undefined for text that has special characters, which is no flight number.
 */
export function spellingsOf({ airline, namedAirline, number }: FlightNumber): string | undefined {
  const airlines = airline || `(${namedAirline?.join('|') ?? AIRLINE})?`;

  return /^[\p{L}\p{N}]+$/u.test(number) ? `(${airlines})[ \\-]*0*${number}` : undefined;
}

/** An `FLID` is matched exactly, but for full-width characters. */
export const flidOf = (text: string): string => text.normalize('NFKC').trim();
