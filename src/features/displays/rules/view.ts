/** A view picks the rows of one display. */
import { z } from 'zod';
import type { BoardRow, BoardView } from '../../../board-client/index.js';
import { type FlightNumber, flightNumberOf, isMeant, plainText } from '../../../rules/spelling.js';
import { NOT_A_TIME, timeSpanOf } from '../../../rules/time-span.js';
import { words } from '../texts.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

const SHOWN_BEFORE_MS = 24 * HOUR_MS;
const SHOWN_AFTER_MS = { departure: 30 * MINUTE_MS, arrival: 2 * HOUR_MS, cancelled: 2 * HOUR_MS };

/** An empty filter is refused: a gate's display whose gate went missing would otherwise show every flight. */
export const shortText = z
  .string(words('must be one text, given once').encoded)
  .trim()
  .min(1, words('is empty; give a value, or leave it out').encoded)
  .max(64)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, words('holds a character that is not text').encoded);

export const typedTime = shortText.refine((text) => timeSpanOf(text, 'UTC'), NOT_A_TIME.encoded);

export const VIEW_FIELDS = {
  direction: z.preprocess(
    (value) => (typeof value === 'string' ? plainText(value).toLowerCase() : value),
    z.enum(['departure', 'arrival'], words('must be departure or arrival').encoded),
  ),
  terminal: shortText,
  gate: shortText.describe('Codes match whole: 7 is neither 07 nor 17'),
  counter: shortText,
  carousel: shortText,
  airline: shortText,
  flight: shortText.describe("A flight's number or a codeshare's, with or without its airline"),
  from: typedTime.describe("The earliest scheduled time. With no offset, it is the airport's."),
  to: typedTime.describe('The latest. A day or a minute counts to its end.'),
  current: z
    .union([z.boolean(), z.stringbool()], words('must be true or false').encoded)
    .describe('Only what a board shows now'),
};

export const viewSchema = z.strictObject(VIEW_FIELDS).partial() satisfies z.ZodType<BoardView>;

const CODE_FILTERS = ['direction', 'terminal', 'gate', 'counter', 'carousel', 'airline'] as const;

/** What views ask of a row, worked out once for all of them. */
export interface RowKeys {
  codes: Record<(typeof CODE_FILTERS)[number], string[]>;
  numbers: FlightNumber[];
  scheduledAt: number;
  /** When it leaves the boards. Infinity until it has flown or is cancelled, so a late flight stays however late. */
  shownUntil: number;
}

function shownUntil({ status, direction, scheduledAt, actualAt }: BoardRow): number {
  if (status.code === 'cancelled') return Date.parse(scheduledAt) + SHOWN_AFTER_MS.cancelled;

  return actualAt ? Date.parse(actualAt) + SHOWN_AFTER_MS[direction] : Infinity;
}

export function keysOf(row: BoardRow): RowKeys {
  return {
    codes: {
      direction: [plainText(row.direction)],
      terminal: row.terminal ? [plainText(row.terminal)] : [],
      gate: row.gates.map(plainText),
      counter: row.counters.map(plainText),
      carousel: row.carousels.map(plainText),
      airline: [plainText(row.airline.code)],
    },
    numbers: [row.flight, ...row.codeshares].map(flightNumberOf),
    scheduledAt: Date.parse(row.scheduledAt),
    shownUntil: shownUntil(row),
  };
}

export function isCurrentAt({ scheduledAt, shownUntil }: RowKeys, now: number): boolean {
  return scheduledAt - SHOWN_BEFORE_MS <= now && now < shownUntil;
}

export type ViewTest = (flight: { keys: RowKeys; isCurrent: boolean }) => boolean;

export function testOf(view: BoardView, zone: string): ViewTest {
  const wanted = CODE_FILTERS.flatMap((name) => (view[name] ? { name, code: plainText(view[name]) } : []));
  const number = view.flight && flightNumberOf(view.flight);
  const first = (view.from ? timeSpanOf(view.from, zone)?.first : undefined) ?? -Infinity;
  const last = (view.to ? timeSpanOf(view.to, zone)?.last : undefined) ?? Infinity;

  return ({ keys, isCurrent }) =>
    (isCurrent || !view.current) &&
    wanted.every(({ name, code }) => keys.codes[name].includes(code)) &&
    keys.scheduledAt >= first &&
    keys.scheduledAt <= last &&
    (!number || keys.numbers.some((each) => isMeant(number, each)));
}
