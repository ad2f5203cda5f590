/** The tally that `compare` keeps. */
import { z } from 'zod';
import { adminView, type Endpoint, json, listLimit, sentence } from '../../http/endpoint.js';
import { instant } from '../../http/views.js';
import { loadSite } from '../../stores/postgres/site.js';
import type { CompareServices } from './index.js';
import { differenceTally, listDifferences } from './stores/differences.js';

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
      examples: z.array(exampleSchema).describe('The latest 20. `/admin/api/comparison/differences` lists all.'),
    }),
  ),
});

export const differencesSchema = z.array(
  exampleSchema.extend({
    tag: z.string(),
    flight: z.string().nullable().describe('Its number. Null once it is archived and its messages are pruned.'),
    seq: z.int().nullable().describe('Of the message that set our value. Null once that is pruned.'),
  }),
);

function tallyEndpoint({ postgres: { db } }: CompareServices): Endpoint {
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

function differencesEndpoint({ postgres: { db } }: CompareServices): Endpoint {
  return json({
    method: 'get',
    needs: 'viewer',
    path: '/admin/api/comparison/differences',
    summary: 'Every difference from the legacy system, those of the latest comparison first',
    query: z.object({ tag: sentence.optional(), limit: listLimit }),
    answer: differencesSchema,
    errors: ['DATABASE_UNAVAILABLE'],
    handle: async ({ tag, limit }) =>
      (await listDifferences(db, tag, limit)).map((each) => ({ ...each, lastSeenAt: new Date(each.lastSeenAt) })),
  });
}

export function comparisonEndpoints(services: CompareServices): Endpoint[] {
  return [tallyEndpoint(services), differencesEndpoint(services)];
}
