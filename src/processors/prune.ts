/** The job that keeps our own tables from growing. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Services } from '../runtime/services.js';
import { dropFinishedAttempts } from '../stores/postgres/attempts.js';
import { takeBarrierLockBetweenGroups } from '../stores/postgres/locks.js';
import { type Pruned, type PruneRule, pruneMessages, pruneTable } from '../stores/postgres/pruning.js';

const PAUSE_MS = 20;

export async function prune(
  { postgres, settings }: Pick<Services, 'settings' | 'postgres'>,
  rules: readonly PruneRule[],
  mayGoOn: () => boolean,
): Promise<Record<string, number>> {
  const deleted: Record<string, number> = {};

  const inBatches = async (name: string, batch: (after: number) => Promise<Pruned>): Promise<void> => {
    for (let after: number | null = 0; after !== null && mayGoOn(); ) {
      const pruned: Pruned = await batch(after);
      deleted[name] = (deleted[name] ?? 0) + pruned.deleted;
      after = pruned.next;
      if (after !== null) await sleep(PAUSE_MS);
    }
  };

  for (const rule of rules) await inBatches(rule.table, () => pruneTable(postgres.db, rule, settings[rule.retention]));
  await dropFinishedAttempts(postgres.db);

  // No group may run meanwhile, or a replay could lose the later messages that it is reading. This comes last, since
  // a slow message makes the wait for the lock fail, which ends the run.
  await inBatches('proc_state', (after) =>
    postgres.transaction(async (tx) => {
      await takeBarrierLockBetweenGroups(tx);
      return pruneMessages(tx, settings.MESSAGE_RETENTION_MS, after);
    }),
  );
  return deleted;
}
