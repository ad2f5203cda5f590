/** Gathers what the verdict on the boards rests on. It gives one whichever servers are away. */
import type { AlertKind } from '../../rules/alerts.js';
import { MISSING, ROLES } from '../../rules/status.js';
import { type Verdict, verdictOf } from './rules/verdict.js';
import type { Services } from '../../runtime/services.js';
import { within } from '../../stores/failure.js';
import { openAlerts } from './stores/alerts.js';
import { leaseStates } from '../../stores/postgres/leases.js';
import { loadFigures } from '../../stores/postgres/pipeline-figures.js';
import { probeServers, type ServerState } from '../../operations/status.js';

const PATIENCE_MS = 3000;

export interface Judgement {
  verdict: Verdict;
  causes: AlertKind[];
  asOf: Date | null;
  ageMs: number | null;
  servers: ServerState[];
}

interface Facts {
  asOf: number | null;
  ageMs: number | null;
  seen: AlertKind[];
  openAlerts: AlertKind[];
}

async function fromDatabase({ postgres: { db } }: Services): Promise<Facts> {
  const [figures, leases, alerts] = await Promise.all([loadFigures(db, []), leaseStates(db), openAlerts(db)]);
  const missing = ROLES.filter((role) => role !== 'web' && !leases.get(role)?.isHeld).map((role) => MISSING[role][0]);

  return {
    asOf: figures.asOf,
    ageMs: figures.dataAgeMs,
    seen: figures.isPaused ? [...missing, 'PAUSED'] : missing,
    openAlerts: alerts.map(({ kind }) => kind),
  };
}

async function withoutDatabase(services: Services): Promise<Facts> {
  return { ...(await asOfInRedis(services)), seen: ['DATABASE_UNAVAILABLE'], openAlerts: [] };
}

/** Redis has a copy of *as of*, but only this machine's clock to hold it against. */
export async function asOfInRedis({ projection }: Services): Promise<Pick<Facts, 'asOf' | 'ageMs'>> {
  const asOf = await projection.asOf().catch(() => null);

  return { asOf, ageMs: asOf && Math.abs(Date.now() - asOf) };
}

export async function judgeBoards(services: Services): Promise<Judgement> {
  const asking = within('postgres', PATIENCE_MS, fromDatabase(services)).catch(() => withoutDatabase(services));
  const [{ asOf, ...facts }, servers] = await Promise.all([asking, probeServers(services)]);

  // Without PostgreSQL no role can show that it runs, so none is blamed.
  const down = servers.flatMap(({ alert }) => alert ?? []);
  const seen = down.includes('DATABASE_UNAVAILABLE') ? down : [...down, ...facts.seen];

  return {
    ...verdictOf({ ...facts, seen, limitMs: services.settings.ALERT_AFTER_MS }),
    asOf: asOf === null ? null : new Date(asOf),
    ageMs: facts.ageMs,
    servers,
  };
}
