/** Shapes that PostgreSQL gives to the console as they are. */
import { z } from 'zod';

export const deliverySchema = z.object({
  key: z.string(),
  change: z.string(),
  version: z.int().nullable(),
  createdAt: z.coerce.date(),
  sentAt: z.coerce.date().nullable(),
  overtakenAt: z.coerce.date().nullable().describe('When Kafka took a later event, having refused this one'),
  error: z.string().nullable(),
});
