/** The state of the pipeline. */

import { z } from 'zod';
import { probeServers, readStatus } from '../../../operations/status.js';
import { judgeBoards } from '../health.js';
import { PHASES } from '../../../rules/phase.js';
import { ROLES } from '../../../rules/status.js';
import { VERDICTS } from '../rules/verdict.js';
import { SERVERS } from '../../../stores/failure.js';
import { recentThroughput } from '../../../stores/postgres/counters.js';
import { shared } from '../../../stores/shared-runs.js';
import type { Text } from '../../../texts/words.js';
import type { Web } from '../../../http/context.js';
import { adminView, type Endpoint } from '../../../http/endpoint.js';
import { instant } from '../../../http/views.js';
import { alertKindSchema, alertSchema, listAlerts } from './alerts.js';

export const overviewSchema = z.object({
  asOf: instant.nullable().describe('Redis shows all that had reached the mailbox by this time'),
  dataAgeMs: z.number().nullable(),
  missingRoles: z.array(z.enum(ROLES)),
  isShadow: z.boolean(),
  isPaused: z.boolean(),
  phase: z.enum(PHASES).describe('How far the site has come in going live'),
  isCatchingUp: z.boolean().describe('Nothing is published until it has caught up with the mailbox'),
  stages: z.record(z.string(), z.object({ count: z.int(), oldestMs: z.number().nullable() }).nullable()),
  stageLabels: z.record(z.string(), z.string() as z.ZodType<Text>),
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

export const verdictSchema = z.object({
  verdict: z
    .enum(VERDICTS)
    .describe('doubtful: current, but an alert touches the boards. stopped: the next change will not arrive.'),
  causes: z
    .array(alertKindSchema)
    .describe('Gravest first. Each is named like its alert, which may not have opened yet.'),
  asOf: instant.nullable(),
  ageMs: z.number().nullable(),
  servers: serversSchema,
});

export function overviewEndpoints(web: Web): Endpoint[] {
  const overview = async (): Promise<z.infer<typeof overviewSchema>> => ({
    ...(await readStatus(web)),
    alerts: await listAlerts(web),
    throughput: await recentThroughput(web.postgres.db),
  });

  return [
    adminView('overview', 'What waits at each stage, recent throughput, and the open alerts', overviewSchema, overview),
    {
      ...adminView(
        'servers',
        'Whether each server does our work',
        serversSchema,
        shared(() => probeServers(web)),
      ),
      errors: [],
    },
  ];
}

export function verdictEndpoint(web: Web): Endpoint {
  const judge = shared(() => judgeBoards(web));

  return { ...adminView('verdict', 'Whether the boards are right, and if not, why', verdictSchema, judge), errors: [] };
}
