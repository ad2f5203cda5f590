/** One look at the whole pipeline, for the monitor, the metrics, the console and the command line. */
import { outputsOf } from '../outputs/index.js';
import type { AlertKind } from '../rules/alerts.js';
import { isCatchingUp } from '../rules/phase.js';
import { LEDGER_STAGES, type PipelineStatus, ROLES } from '../rules/status.js';
import type { Services } from '../runtime/services.js';
import { describe, ForeignIndex, type Server, within } from '../stores/failure.js';
import { type AlertRow, openAlerts } from '../features/alerts/stores/alerts.js';
import { lastProbedAt, probeDatabase } from '../stores/postgres/health.js';
import { leaseStates } from '../stores/postgres/leases.js';
import { loadFigures } from '../stores/postgres/pipeline-figures.js';

/** Unread rows are counted no further than this. */
export const MAX_COUNTED = 250_000;

const PATIENCE_MS = 3000;

export const OUTAGE_ALERTS: Record<Server, AlertKind> = {
  mailbox: 'MAILBOX_UNAVAILABLE',
  postgres: 'DATABASE_UNAVAILABLE',
  redis: 'REDIS_UNAVAILABLE',
  kafka: 'KAFKA_UNAVAILABLE',
  elasticsearch: 'HISTORY_UNAVAILABLE',
  mqtt: 'MQTT_UNAVAILABLE',
};

export async function readStatus(services: Services): Promise<PipelineStatus> {
  const { postgres, mailbox } = services;
  const outputs = outputsOf(services);
  const { processing, lags, asOf, head, startId, ...figures } = await loadFigures(postgres.db, outputs);
  const leases = await leaseStates(postgres.db);
  const missingRoles = ROLES.filter((role) => !leases.get(role)?.isHeld);
  const unread = await within('mailbox', PATIENCE_MS, mailbox.unread.above(head, startId, MAX_COUNTED)).catch(
    () => null,
  );
  const backlogs = [unread, processing, ...lags];
  const stages = [...LEDGER_STAGES, ...outputs];

  return {
    asOf: asOf === null ? null : new Date(asOf),
    ...figures,
    isCatchingUp: isCatchingUp(figures.phase),
    missingRoles,
    hasPoller: !missingRoles.includes('poller'),
    stages: Object.fromEntries(stages.map(({ name }, at) => [name, backlogs[at] ?? null])),
    stageLabels: Object.fromEntries(stages.map(({ name, label }) => [name, label])),
  };
}

export interface ServerState {
  server: Server;
  /** Null when it does our work. */
  problem: string | null;
  /** The alert that the problem calls for. */
  alert: AlertKind | null;
}

async function stateOf(server: Server, probing: Promise<unknown>): Promise<ServerState> {
  try {
    await within(server, PATIENCE_MS, probing);
    return { server, problem: null, alert: null };
  } catch (error) {
    const alert = error instanceof ForeignIndex ? 'HISTORY_INDEX_FOREIGN' : OUTAGE_ALERTS[server];
    return { server, problem: describe(error), alert };
  }
}

export function probeServers({ probes }: Services): Promise<ServerState[]> {
  return Promise.all([...probes].map(([server, probe]) => stateOf(server, probe())));
}

export type OpenAlert = Pick<AlertRow, 'id' | 'kind' | 'detail' | 'openedAt'>;

/** A PostgreSQL that refuses writes cannot store the alert about itself, so that one is added here, with the id 0. */
export async function currentAlerts({ postgres: { db, reserve } }: Services): Promise<OpenAlert[]> {
  const [stored, { problem }] = await Promise.all([openAlerts(db), stateOf('postgres', probeDatabase(reserve.db))]);
  const kind = OUTAGE_ALERTS.postgres;
  if (!problem || stored.some((alert) => alert.kind === kind)) return stored;

  return [{ id: 0, kind, detail: problem, openedAt: new Date(await lastProbedAt(db)) }, ...stored];
}
