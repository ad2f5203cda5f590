/** Shapes that PostgreSQL gives to the console as they are. */
import { z } from 'zod';

const optional = z.string().nullable();

export const flightSummarySchema = z.object({
  flid: z.string(),
  number: z.string(),
  airline: z.string(),
  direction: z.enum(['A', 'D']),
  scheduled: z.string().describe('Airport time, without an offset'),
  estimated: optional,
  actual: optional,
  airport: optional,
  terminal: optional,
  stand: optional,
  gates: optional,
  carousels: optional,
  remark: optional,
  cancelled: z.boolean(),
  provisional: z.boolean(),
  master: optional.describe('Set only on a codeshare that has no live master, and so is not published'),
});

export const deliverySchema = z.object({
  key: z.string(),
  change: z.string(),
  version: z.int().nullable(),
  createdAt: z.coerce.date(),
  sentAt: z.coerce.date().nullable(),
  overtakenAt: z.coerce.date().nullable().describe('When Kafka took a later event, having refused this one'),
  error: optional,
});

export type FlightSummary = z.infer<typeof flightSummarySchema>;
