/** The tally that `compare` keeps. */
import { z } from 'zod';
import { adminView, type Endpoint } from '../../http/endpoint.js';
import { instant } from '../../http/views.js';
import { loadSite } from '../../stores/postgres/site.js';
import type { CompareServices } from './index.js';
import { differenceTally } from './stores/differences.js';

const exampleSchema = z.object({
  flid: z.string(),
  ours: z.string().nullable(),
  legacy: z.string().nullable(),
  mailboxId: z.int().nullable().describe('The message that set our value'),
  isOpen: z.boolean(),
  lastSeenAt: instant,
});

export const comparisonSchema = z.object({
  lastComparedAt: instant.nullable(),
  tags: z.array(
    z.object({
      tag: z.string().describe('`*` stands for a flight that only one side has'),
      flights: z.int().describe('How many have ever differed in it'),
      open: z.int().describe('How many did in the latest comparison'),
      examples: z.array(exampleSchema),
    }),
  ),
});

export function comparisonEndpoint({ postgres: { db } }: CompareServices): Endpoint {
  return adminView(
    'comparison',
    "Where our flights have differed from the legacy system's",
    comparisonSchema,
    async () => ({
      lastComparedAt: (await loadSite(db)).lastComparedAt,
      tags: (await differenceTally(db)).map(({ examples, ...counts }) => ({
        ...counts,
        examples: examples.map((example) => ({ ...example, lastSeenAt: new Date(example.lastSeenAt) })),
      })),
    }),
  );
}
