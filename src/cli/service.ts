/** Runs roles until the process is asked to stop. */

import pTimeout from 'p-timeout';
import type { Settings } from '../config.js';
import { checkMayRun, claimIdentity, IdentityConflict, ifServersAnswer } from '../features/going-live/identity.js';
import type { Role } from '../rules/status.js';
import { Loop, type Stoppable } from '../runtime/loop.js';
import { Lease } from '../stores/postgres/leases.js';
import { MigrationRefused, migrate, SCHEMA_UNKNOWN } from '../stores/postgres/migrations.js';
import { scaled } from '../timers.js';
import { createLog } from './log.js';
import { type App, wire } from './wiring.js';

/**
 * Platforms kill 30 s after they ask. Whatever is unfinished by then is in the ledger, and another process takes it up.
 */
const STOP_LIMIT_MS = 12_000;

const IDENTITY_CHECK_MS = scaled(5000);

export interface Running extends Stoppable {
  app: App;
  /** Resolves if the database or the namespace turns out to be one that the process may not use. It must then stop. */
  refusal: Promise<Error>;
}

type Refuse = (refusal: Error) => void;

const mayPass = (error: unknown): boolean => error instanceof MigrationRefused && error.mayPass;

/** While PostgreSQL is away or read-only, the roles start without waiting for it: they serve from Redis, and announce the outage. */
async function migrateWhenPossible(app: App, refuse: Refuse): Promise<Stoppable[]> {
  const { postgres, log } = app;

  const run = async (onProgress?: () => void): Promise<void> => {
    const schema = await migrate(postgres, (progress) => {
      log.info(progress.english);
      onProgress?.();
    });
    if (schema === 'unreadable') log.warn(SCHEMA_UNKNOWN.english);
  };

  try {
    // If the port is still taken when the migration ends, the web role says so.
    await run(() => void app.answerWhileMigrating().catch(() => {}));
    return [];
  } catch (error) {
    if (!mayPass(error)) throw error;
  }

  let isSettled = false;
  const retry = async (): Promise<void> => {
    if (isSettled) return;

    await run().catch((error: Error) => {
      if (mayPass(error)) throw error;
      refuse(error);
    });
    isSettled = true;
  };
  return [new Loop('the migration', log, 86_400_000, retry)];
}

/** The poller needs none: its own lease shows that one leads. */
function signOfLife({ heartbeat }: App, role: Role): Stoppable[] {
  return role === 'poller' ? [] : [heartbeat.keep(new Lease(role, true))];
}

/** Checks now, and again and again. It throws only for a conflict that shows at once. */
async function watchIdentity(app: App, refuse: Refuse, onConfirmed: () => Promise<void>): Promise<Stoppable> {
  let isConfirmed = false;

  const check = async (): Promise<void> => {
    await claimIdentity(app);
    if (!isConfirmed) await onConfirmed();
    isConfirmed = true;
  };

  await ifServersAnswer(checkMayRun(app));
  return new Loop('the check of who we are', app.log, IDENTITY_CHECK_MS, () =>
    check().catch((error: unknown) => {
      if (!(error instanceof IdentityConflict)) throw error;
      refuse(error);
    }),
  );
}

export async function startService(settings: Settings, roles: readonly Role[], migrates: boolean): Promise<Running> {
  const app = await wire(settings, createLog(settings));
  let refuse: Refuse = () => {};
  const refusal = new Promise<Error>((resolve) => (refuse = resolve));

  const started: Stoppable[] = migrates ? await migrateWhenPossible(app, refuse) : [];
  let isStopping = false;

  const startRoles = async (some: readonly Role[]): Promise<void> => {
    for (const role of some) if (!isStopping) started.push(await app.start(role), ...signOfLife(app, role));
  };

  // A poller or a worker could do nothing without PostgreSQL and Redis, so they wait until both have been asked.
  const identity = await watchIdentity(app, refuse, () => startRoles(roles.filter((role) => role !== 'web')));
  await startRoles(roles.filter((role) => role === 'web'));
  started.push(identity, ...app.installed.features.flatMap((feature) => feature.run?.(app.installed) ?? []));
  app.log.info({ roles }, 'started');

  const stop = async (): Promise<void> => {
    await Promise.allSettled(started.map((role) => role.stop()));
    await app.close();
  };

  return {
    app,
    refusal,
    async stop(): Promise<void> {
      isStopping = true;
      app.log.info('stopping');
      await pTimeout(stop(), {
        milliseconds: STOP_LIMIT_MS,
        fallback: () => app.log.warn('a server did not answer in time'),
      });
      app.log.info('stopped');
    },
  };
}
