/** A flight as the console lists it: its board row, and what only staff may see. */
import { z } from 'zod';
import type { FlightDocument } from '../../../rules/contracts.js';
import { type Flight, isCodeshare } from '../../../rules/flight.js';
import type { BoardFlight } from '../../displays/rules/board-flight.js';
import type { Clock } from '../../displays/rules/clock.js';
import { boardRowOf, boardRowSchema, type Lookups, nameOf } from '../../displays/rules/row.js';
import { isCancelled } from '../../displays/rules/status.js';
import { type Visibility, visibilitySchema } from './visibility.js';

export const staffRowSchema = boardRowSchema.extend({
  stands: z.array(z.string()).describe('The current stand, or else the planned ones'),
  formerPlaces: z.array(z.string()).describe('The gates, or for an arrival the carousels, that it was last moved from'),
  divertedTo: boardRowSchema.shape.airline.nullable().describe('The airport, if the AODB has named one'),
  provisional: z.boolean(),
  isCurrent: z.boolean().describe('Whether the boards show it now'),
  lacksMaster: z.boolean().describe('A codeshare with no live master, which is not published'),
});

export type StaffRow = z.infer<typeof staffRowSchema>;

type OnBoards = Pick<BoardFlight, 'row'> & Partial<Pick<BoardFlight, 'isCurrent' | 'formerPlaces'>>;

export function staffRowOf(flight: FlightDocument, onBoards: OnBoards, { names }: Lookups): StaffRow {
  const { row, isCurrent = false, formerPlaces = [] } = onBoards;
  const { STND, PSDT = [], FDIV, provisional } = flight;
  const stands = STND ? [STND] : PSDT.flatMap(({ PSST }) => PSST ?? []);

  const isDiverted = row.status.code === 'diverted' && FDIV?.DDIR !== 'FROM';
  const divertedTo = isDiverted && FDIV?.DDES ? nameOf('ARPT', FDIV.DDES, names) : null;

  return { ...row, stands, formerPlaces, divertedTo, provisional, isCurrent, lacksMaster: isCodeshare(flight) };
}

/** A flight, live or not, with what decides how it is listed. */
export interface Located {
  flight: FlightDocument;
  state: Flight;
  standing: Visibility;
  /** What its status goes by: now, or when it was archived. */
  clock: Clock;
  /** For a codeshare: the flight within which it is, or was, published. */
  master?: FlightDocument;
}

export const findingSchema = staffRowSchema.extend({
  standing: visibilitySchema,
  operatingDay: z.string().nullable(),
  master: z.object({ flid: z.string(), flight: z.string() }).nullable(),
  updatedAt: z.iso.datetime({ offset: true }).describe('As `when`, it picks this flight from those with its FLID'),
});

export type Finding = z.infer<typeof findingSchema>;

/** A codeshare has its master's status, route and places, as on the boards. */
export function findingOf({ flight, standing, master, clock }: Located, lookups: Lookups): Finding {
  const flown = master && !isCancelled(flight, lookups.profile.terms) ? master : flight;
  const isCurrent = standing === 'shown' || standing === 'held';

  return {
    ...staffRowOf(flown, { row: boardRowOf(flown, lookups, clock), isCurrent }, lookups),
    ...(master && { flid: flight.FLID, flight: flight.FLNO, codeshares: [] }),
    master: master ? { flid: master.FLID, flight: master.FLNO } : null,
    lacksMaster: isCodeshare(flight) && !master,
    operatingDay: flight.operatingDay,
    updatedAt: flight.updatedAt,
    standing,
  };
}
