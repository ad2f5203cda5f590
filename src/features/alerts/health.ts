/** One reading of the site's health. `status`, the console, the metrics and the alerts all follow from it. */
import { probeServer, type ServerCheck, type ServerState } from '../../operations/servers.js';
import { type PipelineReading, readPipeline } from '../../operations/status.js';
import { within } from '../../stores/failure.js';
import { PROBE_LEASE } from '../../stores/postgres/health.js';
import { hasSignsOfReset, reuseSubjects } from '../../stores/postgres/reused-ids.js';
import type { Words } from '../../texts/words.js';
import type { AlertServices } from './index.js';
import { type ActiveMute, type AlertRow, activeMutes, openAlerts } from './stores/alerts.js';

/** After this long, a caller is told that PostgreSQL cannot be read. */
const PATIENCE_MS = 5000;

/** What only PostgreSQL can say. */
export interface StoredHealth extends PipelineReading {
  alerts: AlertRow[];
  mayBeReset: boolean;
  mutes: ActiveMute[];
}

export interface Health {
  servers: ServerState[];
  /** The reason instead, if PostgreSQL cannot be read. One that only refuses writes still can be. */
  stored: StoredHealth | Error;
  asOf: Date | null;
  dataAgeMs: number | null;
}

/** The queries take turns. Side by side, they would open new connections for each reading on an idle site. */
export async function readStored(services: AlertServices, patienceMs: number): Promise<StoredHealth> {
  const { db } = services.postgres;
  const readAlerts = async (): Promise<Pick<StoredHealth, 'alerts' | 'mutes' | 'mayBeReset'>> => {
    const alerts = await openAlerts(db);
    const hasReusedIds = alerts.some(({ kind }) => kind === 'MAILBOX_ID_REUSED');

    return {
      alerts,
      mutes: await activeMutes(db),
      mayBeReset: hasReusedIds && hasSignsOfReset(await reuseSubjects(db)),
    };
  };

  const pipeline = await readPipeline(services, services.installed.outputs, patienceMs);
  return { ...pipeline, ...(await within('postgres', patienceMs, readAlerts())) };
}

/** Redis has a copy of *as of*, but only this machine's clock to hold it against. */
async function asOfInRedis({ projection }: AlertServices): Promise<Pick<Health, 'asOf' | 'dataAgeMs'>> {
  const asOf = await projection.asOf().catch(() => null);

  return asOf === null ? { asOf, dataAgeMs: null } : { asOf: new Date(asOf), dataAgeMs: Math.abs(Date.now() - asOf) };
}

/** It answers within a few seconds, whichever servers are away. */
export async function readHealth(
  services: AlertServices,
  probed: readonly ServerCheck[] = services.installed.servers,
): Promise<Health> {
  const reading = readStored(services, PATIENCE_MS).catch((error: Error) => error);
  const [stored, servers] = await Promise.all([reading, Promise.all(probed.map(probeServer))]);

  const { asOf, dataAgeMs } = stored instanceof Error ? await asOfInRedis(services) : stored.status;
  return { servers, stored, asOf, dataAgeMs };
}

export const databaseProblemOf = ({ servers }: Health): Words | undefined =>
  servers.find(({ server }) => server === 'postgres')?.problem ?? undefined;

export type OpenAlert = Pick<AlertRow, 'id' | 'kind' | 'detail' | 'openedAt'>;

/** A PostgreSQL that refuses writes cannot store the alert about itself, so that one is added here, with the id 0. */
export function openAlertsOf(health: Health, { alerts, leases }: StoredHealth): OpenAlert[] {
  const detail = databaseProblemOf(health);
  const kind = 'DATABASE_UNAVAILABLE';
  if (!detail || alerts.some((alert) => alert.kind === kind)) return alerts;

  const sinceLastWriteMs = leases.get(PROBE_LEASE)?.sinceFinishedMs ?? 0;
  return [{ id: 0, kind, detail, openedAt: new Date(Date.now() - sinceLastWriteMs) }, ...alerts];
}
