/** The job that keeps our own tables, and the projection's list of versions, from growing. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Projector } from '../operations/rebuild.js';
import type { Services } from '../runtime/services.js';
import { dropFinishedAttempts } from '../stores/postgres/attempts.js';
import { allFlids } from '../stores/postgres/flights.js';
import { takeBarrierLock } from '../stores/postgres/locks.js';
import { LOG_TABLES, type Pruned, pruneEvents, pruneLog, pruneMessages } from '../stores/postgres/pruning.js';

const PAUSE_MS = 20;

export async function prune(
  services: Services,
  projector: Projector,
  mayGoOn: () => boolean,
): Promise<Record<string, number>> {
  const { postgres, projection, settings } = services;
  const deleted: Record<string, number> = {};

  const inBatches = async (name: string, batch: (after: number) => Promise<Pruned>): Promise<void> => {
    for (let after: number | null = 0; after !== null && mayGoOn(); ) {
      const pruned: Pruned = await batch(after);
      deleted[name] = (deleted[name] ?? 0) + pruned.deleted;
      after = pruned.next;
      if (after !== null) await sleep(PAUSE_MS);
    }
  };

  // As a barrier, so that no replay is halfway through reading the messages that follow it.
  await inBatches('proc_state', (after) =>
    postgres.transaction(async (tx) => {
      await takeBarrierLock(tx, true);
      return pruneMessages(tx, settings.MESSAGE_RETENTION_MS, after);
    }),
  );
  await inBatches('msg_event', (after) => pruneEvents(postgres.db, settings.MESSAGE_RETENTION_MS, after));
  for (const table of Object.keys(LOG_TABLES)) {
    await inBatches(table, () => pruneLog(postgres.db, table, settings.LOG_RETENTION_MS));
  }
  await dropFinishedAttempts(postgres.db);

  // Only a rebuild may forget an archived flight's version: its new epoch shuts out any slow writer that still has one.
  if ((await projection.versionCount()) > 2 * (await allFlids(postgres.db)).length) await projector.rebuild();

  return deleted;
}
