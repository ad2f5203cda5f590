/** The job that keeps our own tables from growing. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Services } from '../runtime/services.js';
import { dropFinishedAttempts } from '../stores/postgres/attempts.js';
import { BarrierLockBusy, takeBarrierLockBetweenGroups } from '../stores/postgres/locks.js';
import type { Retention } from '../stores/postgres/pruning.js';
import { PRUNED_TABLES, type Pruned, pruneMessages, pruneTable } from '../stores/postgres/pruning.js';

const PAUSE_MS = 20;

/** As a barrier, so that no replay is halfway through reading the messages that follow it. */
async function pruneLedger({ postgres, settings }: Services, afterSeq: number): Promise<Pruned> {
  try {
    return await postgres.transaction(async (tx) => {
      await takeBarrierLockBetweenGroups(tx);
      return pruneMessages(tx, settings.MESSAGE_RETENTION_MS, afterSeq);
    });
  } catch (error) {
    // Behind a slow message, the ledger waits for the next run and the other tables do not.
    if (error instanceof BarrierLockBusy) return { deleted: 0, next: null };
    throw error;
  }
}

export async function prune(services: Services, mayGoOn: () => boolean): Promise<Record<string, number>> {
  const { postgres, settings } = services;
  const deleted: Record<string, number> = {};

  const inBatches = async (name: string, batch: (after: number) => Promise<Pruned>): Promise<void> => {
    for (let after: number | null = 0; after !== null && mayGoOn(); ) {
      const pruned: Pruned = await batch(after);
      deleted[name] = (deleted[name] ?? 0) + pruned.deleted;
      after = pruned.next;
      if (after !== null) await sleep(PAUSE_MS);
    }
  };

  await inBatches('proc_state', (after) => pruneLedger(services, after));
  for (const [retention, tables] of Object.entries(PRUNED_TABLES)) {
    for (const [table, mayGo] of Object.entries(tables)) {
      await inBatches(table, () => pruneTable(postgres.db, table, mayGo, settings[retention as Retention]));
    }
  }
  await dropFinishedAttempts(postgres.db);

  return deleted;
}
