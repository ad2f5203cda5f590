/** What the search box answers. */
import { z } from 'zod';
import { type Endpoint, json, typedText } from '../../../http/endpoint.js';
import { messageSchema, messageView } from '../../../http/views.js';
import { type MessageFilter, searchMessages } from '../../../stores/postgres/message-search.js';
import { findFlights } from '../find.js';
import type { ConsoleServices } from '../index.js';
import { findingOf, findingSchema } from '../rules/staff-row.js';

const UNAPPLIED_LISTED = 50;

export const findingsSchema = z.object({
  flights: z.array(findingSchema),
  hasEarlier: z.boolean().describe('There are earlier flights than these 200'),
  unapplied: z.array(messageSchema).describe('The latest messages about it that are skipped, dead or pending'),
  hasEarlierUnapplied: z.boolean(),
  hasHistory: z.boolean().describe('False while archived flights cannot be searched'),
});

export function findEndpoint(services: ConsoleServices): Endpoint {
  const { postgres, liveFlights } = services;

  return json({
    method: 'get',
    needs: 'viewer',
    path: '/admin/api/find',
    summary: 'Every flight with a number or FLID, live or not, and why each is or is not on the boards',
    query: z.object({ text: typedText }),
    answer: findingsSchema,
    errors: ['DATABASE_UNAVAILABLE'],
    async handle({ text }) {
      const { flights, ...reach } = await findFlights(services, text);
      const filter: MessageFilter = {
        flight: text,
        archivedFlids: flights.map(({ flight }) => flight.FLID),
        states: ['skipped', 'dead', 'pending'],
      };
      const unapplied = await searchMessages(postgres.db, filter, UNAPPLIED_LISTED + 1);

      return {
        flights: flights.map((each) => findingOf(each, liveFlights.lookups)),
        unapplied: unapplied.slice(0, UNAPPLIED_LISTED).map(messageView),
        hasEarlierUnapplied: unapplied.length > UNAPPLIED_LISTED,
        ...reach,
      };
    },
  });
}
