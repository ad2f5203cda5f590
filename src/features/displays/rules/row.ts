/** A flight as passengers may see it. Each field is picked by name, so nothing private can slip in. */
import { z } from 'zod';
import type { BoardRow, Named, StatusCode } from '../../../board-client/index.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import { STATUS_NAMES, statusOf } from './status.js';

export const NAMED_CATEGORIES = ['AIRL', 'ARPT', 'STTS'] as const;

type NamedCategory = (typeof NAMED_CATEGORIES)[number];

/** From the reference data, by `nameKey`. */
export type BoardNames = ReadonlyMap<string, Named>;

export const nameKey = (category: NamedCategory, code: string): string => `${category} ${code}`;

const codesOf = (codes: (string | undefined)[] = []): string[] => [
  ...new Set(codes.filter((code) => code !== undefined)),
];

function nameOf(category: NamedCategory, code: string, names: BoardNames): Named {
  return names.get(nameKey(category, code)) ?? { code, en: code, zh: code };
}

function remarkOf({ EXSC, EXSR }: FlightDocument, names: BoardNames): BoardRow['remark'] {
  if (EXSC) return { ...nameOf('STTS', EXSC, names), text: EXSR ?? null };

  return EXSR ? { code: null, en: null, zh: null, text: EXSR } : null;
}

export function boardRowOf(flight: FlightDocument, names: BoardNames): BoardRow {
  return {
    flid: flight.FLID,
    version: flight.version,
    flight: flight.FLNO,
    codeshares: flight.codeshares.filter(({ CNCL }) => !CNCL).map(({ FLNO }) => FLNO),
    airline: nameOf('AIRL', flight.ALCD, names),
    direction: flight.MVIN === 'D' ? 'departure' : 'arrival',
    airports: codesOf(flight.ROUT?.map(({ APCD }) => APCD)).map((code) => nameOf('ARPT', code, names)),
    scheduledAt: flight.scheduledAt,
    estimatedAt: flight.estimatedAt,
    actualAt: flight.actualAt,
    terminal: flight.TRML ?? null,
    gates: codesOf(flight.GTDT?.map(({ GATE }) => GATE)),
    counters: codesOf(flight.CKDT?.map(({ CHKC }) => CHKC)),
    carousels: codesOf(flight.CLDT?.map(({ BELT }) => BELT)),
    status: statusOf(flight),
    remark: remarkOf(flight, names),
  };
}

const named = z.object({ code: z.string(), en: z.string(), zh: z.string() });
const instant = z.iso.datetime({ offset: true });
const optionalText = z.string().nullable();
const codes = z.array(z.string());

export const boardRowSchema = z
  .object({
    flid: z.string(),
    version: z.int(),
    flight: z.string(),
    codeshares: codes.describe('Flight numbers, without cancelled ones'),
    airline: named,
    direction: z.enum(['departure', 'arrival']),
    airports: z.array(named).describe('The others on its route'),
    scheduledAt: instant,
    estimatedAt: instant.nullable(),
    actualAt: instant.nullable(),
    terminal: optionalText,
    gates: codes,
    counters: codes,
    carousels: codes,
    status: named.extend({ code: z.enum(Object.keys(STATUS_NAMES) as StatusCode[]) }),
    remark: z.object({ code: optionalText, en: optionalText, zh: optionalText, text: optionalText }).nullable(),
  })
  .meta({ id: 'BoardRow' }) satisfies z.ZodType<BoardRow>;
