/** The state of the pipeline, and the list of this feature's routes. */

import { z } from 'zod';
import type { Routes } from '../../../http/app.js';
import { adminView, type Endpoint } from '../../../http/endpoint.js';
import { instant, wording } from '../../../http/views.js';
import type { ServerState } from '../../../operations/servers.js';
import { PHASES } from '../../../rules/phase.js';
import { ROLES } from '../../../rules/status.js';
import { recentThroughput } from '../../../stores/postgres/counters.js';
import { shared } from '../../../stores/shared-runs.js';
import { type Health, readHealth } from '../health.js';
import type { AlertServices } from '../index.js';
import { VERDICTS, verdictOf } from '../rules/verdict.js';
import { alertEndpoints, alertSchema, listAlerts } from './alerts.js';
import { metricsEndpoint } from './metrics.js';

export const overviewSchema = z.object({
  asOf: instant.nullable().describe('Redis shows all that had reached the mailbox by this time'),
  dataAgeMs: z.number().nullable(),
  missingRoles: z.array(z.enum(ROLES)),
  isShadow: z.boolean(),
  isPaused: z.boolean(),
  phase: z.enum(PHASES).describe('How far the site has come in going live'),
  isCatchingUp: z.boolean().describe('Nothing is published until it has caught up with the mailbox'),
  stages: z.record(z.string(), z.object({ count: z.int(), oldestMs: z.number().nullable() }).nullable()),
  stageLabels: z.record(z.string(), wording),
  deadLetters: z.int(),
  hasSnapshot: z.boolean(),
  hasPoller: z.boolean(),
  silentMs: z.number().describe('Since the last message from the AODB'),
  alerts: z.array(alertSchema),
  throughput: z.array(z.object({ at: z.number(), perSecond: z.number(), delay: z.number().nullable() })),
});

const serversSchema = z.array(
  z.object({ server: z.string(), problem: wording.nullable(), alert: z.string().nullable() }),
);

export const verdictSchema = z.object({
  verdict: z
    .enum(VERDICTS)
    .describe('doubtful: current, but an alert touches the boards. stopped: the next change will not arrive.'),
  causes: z.array(z.string()).describe('Gravest first. Each is named like its alert, which may not have opened yet.'),
  asOf: instant.nullable(),
  ageMs: z.number().nullable(),
  servers: serversSchema,
});

function overviewEndpoints(services: AlertServices, readHealth: () => Promise<Health>): Endpoint[] {
  const overview = async (): Promise<z.infer<typeof overviewSchema>> => {
    const health = await readHealth();
    if (health.stored instanceof Error) throw health.stored;

    return {
      ...health.stored.status,
      alerts: listAlerts(services, health),
      throughput: await recentThroughput(services.postgres.db),
    };
  };
  const servers = async (): Promise<ServerState[]> => (await readHealth()).servers;

  return [
    adminView('overview', 'What waits at each stage, recent throughput, and the open alerts', overviewSchema, overview),
    { ...adminView('servers', 'Whether each server does our work', serversSchema, servers), errors: [] },
  ];
}

/** The alerts whose causes the reading shows, whether they have opened yet or not. */
function causesSeenIn({ servers, stored }: Health): string[] {
  const down = servers.flatMap(({ alert }) => alert ?? []);

  // Without PostgreSQL no role can show that it runs, so none is blamed.
  if (stored instanceof Error) return [...down, 'DATABASE_UNAVAILABLE'];
  if (down.includes('DATABASE_UNAVAILABLE')) return down;

  const { missingRoles, isPaused } = stored.status;
  if (missingRoles.includes('poller')) down.push('POLLER_MISSING');
  if (missingRoles.includes('worker')) down.push('WORKER_MISSING');
  if (isPaused) down.push('PAUSED');
  return down;
}

function verdictEndpoint({ settings, installed }: AlertServices, readHealth: () => Promise<Health>): Endpoint {
  const judge = async (): Promise<z.infer<typeof verdictSchema>> => {
    const health = await readHealth();
    const { stored, servers, asOf, dataAgeMs: ageMs } = health;
    const openAlerts = stored instanceof Error ? [] : stored.alerts.map(({ kind }) => kind);
    const evidence = { ageMs, limitMs: settings.ALERT_AFTER_MS, seen: causesSeenIn(health), openAlerts };

    return { ...verdictOf(evidence, installed.alerts), asOf, ageMs, servers };
  };

  return { ...adminView('verdict', 'Whether the boards are right, and if not, why', verdictSchema, judge), errors: [] };
}

export function alertRoutes(services: AlertServices): Routes {
  // All callers share one reading at a time. It must answer while the console's connections are all in use.
  const onReserve: AlertServices = { ...services, postgres: services.postgres.reserve };
  const health = shared(() => readHealth(onReserve));

  return {
    api: [metricsEndpoint(onReserve, health)],
    urgentAdmin: [verdictEndpoint(services, health)],
    admin: [...overviewEndpoints(services, health), ...alertEndpoints(services, health)],
  };
}
