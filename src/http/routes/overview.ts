/** The console's other views: the state of the pipeline, alerts, reference data, unmapped fields and operator actions. */

import { z } from 'zod';
import { currentAlerts, probeServers, readStatus } from '../../operations/status.js';
import { ALERTS } from '../../rules/alerts.js';
import { ROLES } from '../../rules/status.js';
import type { Services } from '../../runtime/services.js';
import { CATEGORIES } from '../../sis/categories.js';
import { SERVERS } from '../../stores/failure.js';
import { recentActions } from '../../stores/postgres/actions.js';
import { categoryCounts, searchRecords, unmappedFields } from '../../stores/postgres/console.js';
import { recentThroughput } from '../../stores/postgres/counters.js';
import type { Web } from '../context.js';
import { adminView, type Endpoint, json, typedText } from '../endpoint.js';
import { instant } from '../views.js';
import { categorySchema } from './requests.js';

const alertSchema = z
  .object({ id: z.int(), kind: z.enum(Object.keys(ALERTS)), title: z.string(), detail: z.string(), openedAt: instant })
  .meta({ id: 'Alert' });

async function listAlerts(services: Services): Promise<z.infer<typeof alertSchema>[]> {
  const open = await currentAlerts(services);

  return open.map(({ id, kind, detail, openedAt }) => ({ id, kind, title: ALERTS[kind].title, detail, openedAt }));
}

export const overviewSchema = z.object({
  asOf: instant.nullable().describe('Redis shows all that had reached the mailbox by this time'),
  dataAgeMs: z.number().nullable(),
  missingRoles: z.array(z.enum(ROLES)),
  isShadow: z.boolean(),
  isPaused: z.boolean(),
  isCatchingUp: z.boolean().describe('Nothing is published until it has caught up with the mailbox'),
  stages: z.record(z.string(), z.object({ count: z.int(), oldestMs: z.number().nullable() }).nullable()),
  stageLabels: z.record(z.string(), z.string()),
  deadLetters: z.int(),
  hasSnapshot: z.boolean(),
  hasPoller: z.boolean(),
  silentMs: z.number().describe('Since the last message from the AODB'),
  alerts: z.array(alertSchema),
  throughput: z.array(z.object({ at: z.number(), perSecond: z.number(), delay: z.number().nullable() })),
});

export const serversSchema = z.array(
  z.object({ server: z.enum(SERVERS), problem: z.string().nullable(), alert: z.string().nullable() }),
);

export const categoriesSchema = z.array(z.object({ code: z.string(), label: z.string(), count: z.int() }));

export const recordsSchema = z.array(
  z.object({ category: z.string(), code: z.string(), fields: z.record(z.string(), z.unknown()), updatedAt: instant }),
);

export const unmappedSchema = z.array(
  z.object({
    path: z.string(),
    count: z.int(),
    sample: z.string(),
    lastSeq: z.int(),
    mailboxId: z.int().nullable(),
    firstSeenAt: instant,
    lastSeenAt: instant,
  }),
);

export const actionsSchema = z.array(
  z.object({ id: z.int(), actor: z.string(), action: z.string(), detail: z.string(), at: instant }),
);

export function overviewEndpoints(web: Web): Endpoint[] {
  const { db } = web.postgres;

  const overview = async (): Promise<z.infer<typeof overviewSchema>> => ({
    ...(await readStatus(web)),
    alerts: await listAlerts(web),
    throughput: await recentThroughput(db),
  });

  const categories = async (): Promise<z.infer<typeof categoriesSchema>> => {
    const counts = await categoryCounts(db);
    return CATEGORIES.map(({ code, label }) => ({ code, label, count: counts.get(code) ?? 0 }));
  };

  return [
    adminView('overview', 'What waits at each stage, recent throughput, and the open alerts', overviewSchema, overview),
    {
      ...adminView('servers', 'Whether each server does our work', serversSchema, () => probeServers(web)),
      errors: [],
    },
    adminView('alerts', 'The open alerts, newest first', z.array(alertSchema), () => listAlerts(web)),
    adminView('unmapped', 'Tags and attributes that we have no place for', unmappedSchema, () => unmappedFields(db)),
    adminView('actions', 'What operators did lately', actionsSchema, () => recentActions(db)),
    adminView('reference', 'The reference categories, with their sizes', categoriesSchema, categories),
    json({
      method: 'get',
      path: '/admin/api/reference/:category',
      summary: 'The first 500 records of a category that contain a text',
      params: z.object({ category: categorySchema }),
      query: z.object({ text: typedText.optional() }),
      answer: recordsSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      handle: ({ category, text = '' }) => searchRecords(db, category, text, 500),
    }),
  ];
}
