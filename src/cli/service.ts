/** Runs roles until the process is asked to stop. */
import pTimeout from 'p-timeout';
import { checkExposure, type Settings } from '../config.js';
import { Loop, type Stoppable } from '../queues/loop.js';
import { createLog } from './log.js';
import { type App, type Role, wire } from './wiring.js';

/** Platforms kill 30 s after they ask. Whatever is unfinished by then is in the ledger, and another process takes it up. */
const STOP_LIMIT_MS = 12_000;

export interface Running extends Stoppable {
  app: App;
}

/** PostgreSQL may be away at start-up. The web role does not wait for it, since flights are served from Redis. */
function afterMigrating(app: App, next: () => Promise<void>): Stoppable {
  let isDone = false;

  return new Loop('the migration', app.log, 86_400_000, async () => {
    if (isDone) return;
    await app.postgres.migrate();
    isDone = true;
    await next();
  });
}

export async function startService(settings: Settings, roles: readonly Role[], migrates: boolean): Promise<Running> {
  if (roles.includes('web')) checkExposure(settings);

  const app = await wire(settings, createLog(settings));
  const started: Stoppable[] = roles.includes('web') ? [await app.start('web')] : [];

  const startOthers = async (): Promise<void> => {
    for (const role of roles) if (role !== 'web') started.push(await app.start(role));
    app.log.info({ roles }, 'started');
  };
  const migration = migrates ? afterMigrating(app, startOthers) : await startOthers();

  const stop = async (): Promise<void> => {
    await migration?.stop();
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
