/** What waits at each stage of the pipeline, and which roles run. */

import type { Output } from '../outputs/follower.js';
import { isCatchingUp } from '../rules/phase.js';
import { LEDGER_STAGES, type Leases, type PipelineStatus, ROLES } from '../rules/status.js';
import type { Services } from '../runtime/services.js';
import { within } from '../stores/failure.js';
import { leaseStates } from '../stores/postgres/leases.js';
import { loadFigures } from '../stores/postgres/pipeline-figures.js';
import { verbatim } from '../texts/words.js';

/** Unread rows are counted no further than this. */
const MAX_COUNTED = 250_000;

const MAILBOX_PATIENCE_MS = 3000;

export interface PipelineReading {
  status: PipelineStatus;
  leases: Leases;
  /** By PostgreSQL's clock. */
  now: number;
}

export async function readPipeline(
  { postgres, mailbox }: Pick<Services, 'postgres' | 'mailbox'>,
  outputs: readonly Output[],
  patienceMs = 12_000,
): Promise<PipelineReading> {
  const { db } = postgres;
  const reading = loadFigures(db, outputs).then(async (loaded) => ({ ...loaded, leases: await leaseStates(db) }));
  const stored = await within('postgres', patienceMs, reading);
  const { processing, lags, asOf, head, startId, now, leases, ...figures } = stored;

  const counting = within('mailbox', MAILBOX_PATIENCE_MS, mailbox.unread.above(head, startId, MAX_COUNTED));
  const backlogs = [await counting.catch(() => null), processing, ...lags];
  const stages = [...LEDGER_STAGES, ...outputs];
  const missingRoles = ROLES.filter((role) => !leases.get(role)?.isHeld);

  const status: PipelineStatus = {
    asOf: asOf === null ? null : new Date(asOf),
    ...figures,
    isCatchingUp: isCatchingUp(figures.phase),
    missingRoles,
    hasPoller: !missingRoles.includes('poller'),
    stages: Object.fromEntries(stages.map(({ name }, at) => [name, backlogs[at] ?? null])),
    stageLabels: Object.fromEntries(stages.map(({ name, label }) => [name, verbatim(label)])),
  };
  return { status, leases, now };
}
