/** The search of the archived flights. */
import { z } from 'zod';
import { type Endpoint, idSchema, json, typedText } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { flightSchema } from '../../../rules/contracts.js';
import { within } from '../../../stores/failure.js';
import { MAX_RESULTS } from '../../../stores/history.js';
import type { ConsoleServices } from '../index.js';
import { locateArchived } from '../locate.js';
import { findingOf, findingSchema } from '../rules/staff-row.js';
import { words } from '../texts.js';

/** Less than the page waits, so that it can name the server that hangs. */
const PATIENCE_MS = 8000;

/** Nothing of ours is outside these years, and Elasticsearch refuses some that are. */
const daySchema = z.iso
  .date(words('must be a day such as 2027-01-14').encoded)
  .transform((text) => (text < '1970' ? '1970-01-01' : text > '9000' ? '9000-01-01' : text));

const historyQuerySchema = z
  .strictObject({
    flight: typedText.optional().describe("A flight's number or a codeshare's, however it is typed"),
    flid: typedText.optional(),
    from: daySchema.optional().describe('The first operating day'),
    to: daySchema.optional().describe('The last operating day'),
    page: idSchema.default(1),
    size: idSchema.max(1000).default(50),
  })
  .refine(({ from, to }) => !from || !to || from <= to, { path: ['from'], error: words('is after to').encoded })
  .refine(({ page, size }) => page * size <= MAX_RESULTS, {
    path: ['page'],
    error: words('only the first {0} flights can be paged through; narrow the days', MAX_RESULTS).encoded,
  });

const pastFlightSchema = flightSchema.extend({
  archivedAt: z.iso.datetime({ offset: true }),
  removedReason: z.enum(['FDEL', 'ABSENT']).nullable(),
});

export const historyPageSchema = z.object({
  total: z.int(),
  page: z.int(),
  size: z.int(),
  flights: z.array(pastFlightSchema),
  rows: z.array(findingSchema).describe('The same flights as the console lists them'),
});

export function historyEndpoint(services: ConsoleServices): Endpoint {
  const { history, liveFlights } = services;

  return json({
    method: 'get',
    needs: 'viewer',
    path: '/admin/api/history',
    summary: 'Search past flights, latest first',
    query: historyQuerySchema,
    answer: historyPageSchema,
    errors: ['HISTORY_UNAVAILABLE'],
    async handle({ flight, ...query }) {
      if (!history)
        throw new HttpError('HISTORY_UNAVAILABLE', words('there is no history: ELASTICSEARCH_URL is not set'));

      const searching = history.search({ ...query, flightNumber: flight });
      const { total, flights } = await within('elasticsearch', PATIENCE_MS, searching);
      const located = await locateArchived(services, flights);

      return {
        total,
        page: query.page,
        size: query.size,
        flights: flights as z.infer<typeof pastFlightSchema>[],
        rows: located.map((each) => findingOf(each, liveFlights.lookups)),
      };
    },
  });
}
