/** A view says which flights one display is for. This is how people may write one. */
import { z } from 'zod';
import type { BoardView } from '../../../board-client/index.js';
import { codesIn, plainText } from '../../../rules/spelling.js';
import { NOT_A_TIME, timeSpanOf } from '../../../rules/time-span.js';
import { words } from '../texts.js';

const EMPTY = words('is empty; give a value, or leave it out').encoded;

/** An empty filter is refused: a gate's display whose gate went missing would otherwise show every flight. */
const textOfUpTo = (length: number): z.ZodString =>
  z
    .string(words('must be one text, given once').encoded)
    .trim()
    .min(1, EMPTY)
    .max(length)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, words('holds a character that is not text').encoded);

export const shortText = textOfUpTo(64);

export const typedTime = shortText.refine((text) => timeSpanOf(text, 'UTC'), NOT_A_TIME.encoded);

/** A board puts its codes into its heading, so full-width ones are made plain. */
const codes = textOfUpTo(200)
  .normalize('NFKC')
  .refine((text) => text === '' || codesIn(text).length > 0, EMPTY);

const SECTORS = ['DOMESTIC', 'INTERNATIONAL', 'MIXED'];

/** It may come as text, in full-width digits too. */
export function rowLimit(most: number): z.ZodType<number> {
  const fault = words('must be a whole number from 1 to {0}', most).encoded;

  return z.preprocess(
    (value) => (typeof value === 'string' ? Number(plainText(value)) : value),
    z.number(fault).int(fault).min(1, fault).max(most, fault),
  );
}

export const flag = z.union([z.boolean(), z.stringbool()], words('must be true or false').encoded);

export const VIEW_FIELDS = {
  direction: z.preprocess(
    (value) => (typeof value === 'string' ? plainText(value).toLowerCase() : value),
    z.enum(['departure', 'arrival'], words('must be departure or arrival').encoded),
  ),
  sector: codes
    .refine(
      (text) => codesIn(text).every((code) => SECTORS.includes(code)),
      words('must be domestic, international or mixed').encoded,
    )
    .describe('domestic, international or mixed'),
  terminal: codes,
  gate: codes.describe('Codes match whole: 7 is neither 07 nor 17. Several, with commas between them, match any.'),
  counter: codes,
  carousel: codes,
  airline: codes,
  flight: codes.describe("A flight's number or a codeshare's, with or without its airline"),
  from: typedTime.describe("The earliest scheduled time. With no offset, it is the airport's."),
  to: typedTime.describe('The latest. A day or a minute counts to its end.'),
  current: flag.describe('Only what a board shows now'),
  limit: rowLimit(10_000).describe('Keeps the rows that people are waiting for'),
};

export const viewSchema = z.strictObject(VIEW_FIELDS).partial() satisfies z.ZodType<BoardView>;
