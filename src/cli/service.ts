/** Runs roles until the process is asked to stop. */
import pTimeout from 'p-timeout';
import { checkExposure, type Settings } from '../config.js';
import { Loop, type Stoppable } from '../queues/loop.js';
import { Outage } from '../stores/failure.js';
import { createLog } from './log.js';
import { type App, type Role, wire } from './wiring.js';

/**
 * Platforms kill 30 s after they ask. Whatever is unfinished by then is in the ledger, and another process takes it up.
 */
const STOP_LIMIT_MS = 12_000;

export interface Running extends Stoppable {
  app: App;
}

/** While PostgreSQL is away, the roles start without waiting for it: they serve from Redis, and announce the outage. */
async function migrateWhenPossible({ postgres, log }: App): Promise<Stoppable[]> {
  try {
    await postgres.migrate();
    return [];
  } catch (error) {
    if (!(error instanceof Outage)) throw error;
  }

  let migrated = false;
  const retry = async (): Promise<void> => {
    if (!migrated) await postgres.migrate();
    migrated = true;
  };
  return [new Loop('the migration', log, 86_400_000, retry)];
}

export async function startService(settings: Settings, roles: readonly Role[], migrates: boolean): Promise<Running> {
  if (roles.includes('web')) checkExposure(settings);

  const app = await wire(settings, createLog(settings));
  const started: Stoppable[] = migrates ? await migrateWhenPossible(app) : [];

  for (const role of roles) started.push(await app.start(role));
  app.log.info({ roles }, 'started');

  const stop = async (): Promise<void> => {
    await Promise.allSettled(started.map((role) => role.stop()));
    await app.close();
  };

  return {
    app,
    async stop(): Promise<void> {
      app.log.info('stopping');
      await pTimeout(stop(), {
        milliseconds: STOP_LIMIT_MS,
        fallback: () => app.log.warn('a server did not answer in time'),
      });
      app.log.info('stopped');
    },
  };
}
