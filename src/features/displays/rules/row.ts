/** A flight as passengers may see it. Each field is picked by name, so nothing private can slip in. */
import { z } from 'zod';
import type { BoardRow, Heartbeat, Highlights, Named, PublicItem, StatusCode } from '../../../board-client/index.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import type { Profile } from '../../../rules/profile.js';
import type { Content } from '../../../sis/tags.js';
import type { Clock } from './clock.js';
import { extraOf } from './extra.js';
import { placesOf } from './places.js';
import { isCancelled, mappedStatusOf, STATUS_NAMES, statusOf } from './status.js';

export const NAMED_CATEGORIES = ['AIRL', 'ARPT', 'STTS'] as const;

type NamedCategory = (typeof NAMED_CATEGORIES)[number];

/** From the reference data, by `nameKey`. */
type BoardNames = ReadonlyMap<string, Named>;

/** What a row takes from outside its flight. */
export interface Lookups {
  names: BoardNames;
  profile: Profile;
}

export const nameKey = (category: NamedCategory, code: string): string => `${category} ${code}`;

export function nameOf(category: NamedCategory, code: string, names: BoardNames): Named {
  return names.get(nameKey(category, code)) ?? { code, en: code, zh: code };
}

function remarkOf(flight: FlightDocument, { names, profile }: Lookups): BoardRow['remark'] {
  const { EXSC, EXSR } = flight;
  if (EXSC) return { ...nameOf('STTS', EXSC, names), text: EXSR ?? null, means: mappedStatusOf(flight, profile.terms) };

  return EXSR ? { code: null, en: null, zh: null, text: EXSR } : null;
}

function sectorOf({ FLIN }: FlightDocument): BoardRow['sector'] {
  if (!FLIN) return null;
  if (FLIN === 'D') return 'domestic';

  return FLIN === 'I' ? 'international' : 'mixed';
}

function checkInOf({ CKDT = [] }: FlightDocument, { zone }: Clock): BoardRow['checkIn'] {
  const iso = (time: string | undefined): string | null => (time ? zone.isoOfSisTime(time) : null);

  return CKDT.flatMap(({ CHKC, CCLS, PCOT, PCCT, COTM, CCTM }) =>
    CHKC ? { counter: CHKC, class: CCLS ?? null, opensAt: iso(COTM ?? PCOT), closesAt: iso(CCTM ?? PCCT) } : [],
  );
}

export function boardRowOf(flight: FlightDocument, lookups: Lookups, clock: Clock): BoardRow {
  const { names, profile } = lookups;
  const airports = new Set(flight.ROUT?.flatMap(({ APCD }) => APCD ?? []));

  return {
    flid: flight.FLID,
    version: flight.version,
    flight: flight.FLNO,
    codeshares: flight.codeshares.filter((each) => !isCancelled(each, profile.terms)).map(({ FLNO }) => FLNO),
    airline: nameOf('AIRL', flight.ALCD, names),
    direction: flight.MVIN === 'D' ? 'departure' : 'arrival',
    airports: [...airports].map((code) => nameOf('ARPT', code, names)),
    scheduledAt: flight.scheduledAt,
    estimatedAt: flight.estimatedAt,
    actualAt: flight.actualAt,
    terminal: flight.TRML ?? null,
    sector: sectorOf(flight),
    gates: placesOf(flight, 'gate'),
    counters: placesOf(flight, 'counter'),
    carousels: placesOf(flight, 'carousel'),
    checkIn: checkInOf(flight, clock),
    status: statusOf(flight, profile.terms, clock),
    remark: remarkOf(flight, lookups),
    extra: extraOf(flight as unknown as Content, profile.tags),
  };
}

const named = z.object({ code: z.string(), en: z.string(), zh: z.string() });
const instant = z.iso.datetime({ offset: true });
const optionalText = z.string().nullable();
const codes = z.array(z.string());
const statusCode = z.enum(Object.keys(STATUS_NAMES) as StatusCode[]);

const publicItem: z.ZodType<PublicItem> = z
  .lazy(() => z.record(z.string(), z.union([z.string(), z.array(publicItem)])))
  .meta({ id: 'PublicItem' });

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
    sector: z.enum(['domestic', 'international', 'mixed']).nullable(),
    gates: codes,
    counters: codes,
    carousels: codes,
    checkIn: z.array(
      z.object({ counter: z.string(), class: optionalText, opensAt: instant.nullable(), closesAt: instant.nullable() }),
    ),
    status: named.extend({ code: statusCode }),
    remark: z
      .object({ code: optionalText, en: optionalText, zh: optionalText, text: optionalText })
      .extend({ means: statusCode.optional().describe("The status to which the site's profile maps its code") })
      .nullable(),
    extra: z
      .record(z.string(), z.union([z.string(), publicItem, z.array(publicItem)]))
      .describe("By tag: the values that the site's profile declares as public"),
  })
  .meta({ id: 'BoardRow' }) satisfies z.ZodType<BoardRow>;

export const highlightsSchema = z
  .object({
    lead: optionalText.describe('At a gate, counter or carousel: the flid of the flight to show in large'),
    moved: z.array(boardRowSchema).describe('The flights that have just left that place for another'),
    formerPlaces: z.record(z.string(), codes).describe('By flid: the gates or carousels that a flight was moved from'),
  })
  .meta({ id: 'Highlights' }) satisfies z.ZodType<Highlights>;

export const heartbeatSchema = z.object({
  asOf: instant.nullable().describe('All that had reached the mailbox by then has been sent'),
  ageMs: z.int().nullable().describe("How long ago that is, by the service's clock"),
}) satisfies z.ZodType<Heartbeat>;
