/** Builds the Redis projection afresh from PostgreSQL. */

import { randomUUID } from 'node:crypto';
import { PROJECTION } from '../outputs/projection.js';
import type { FlightVersion } from '../rules/log-items.js';
import type { Services } from '../runtime/services.js';
import { beginEpoch, epochOf, lastLogEntry, liveOrLoggedFlids } from '../stores/postgres/change-log.js';
import { pagesOf } from '../stores/postgres/connection.js';
import { liveFlids, loadWorking } from '../stores/postgres/flights.js';
import { withLease } from '../stores/postgres/leases.js';
import { loadMailboxCursor } from '../stores/postgres/mailbox-cursor.js';

type Needs = Pick<Services, 'zone' | 'postgres' | 'projection' | 'signals'>;

/** What Redis should hold for these flights, a page at a time. */
export async function* latestVersions(services: Needs, flids: readonly string[]): AsyncGenerator<FlightVersion[]> {
  for (const page of pagesOf(flids)) {
    const working = await loadWorking(services.postgres.db, page, services.zone);
    yield page.map((flid) => working.latest(flid));
  }
}

/** Undefined unless the hash that we reach is whole, and is the latest that was built. */
export async function currentEpoch({ projection, postgres }: Needs): Promise<string | undefined> {
  const epoch = (await projection.status())?.epoch;

  return epoch && epoch === (await epochOf(postgres.db, PROJECTION)) ? epoch : undefined;
}

/** False during a catch-up, if another process is rebuilding, or if Redis was emptied meanwhile. */
export async function rebuildProjection(services: Needs): Promise<boolean> {
  const { postgres, projection, signals } = services;

  const isRebuilt = await withLease(postgres.db, 'rebuild', async () => {
    const { asOf } = await loadMailboxCursor(postgres.db);

    // The new epoch stops the projection's cursor, so the flights that are read next include all that it has passed.
    const epoch = randomUUID();
    if (!(await beginEpoch(postgres.db, PROJECTION, epoch))) return false;

    // Removed and archived flights that undelivered entries name are included, so that those entries cannot bring them back.
    const flids = await liveOrLoggedFlids(postgres.db, PROJECTION);
    const origin = { asOf: asOf?.getTime(), lastEntry: () => lastLogEntry(postgres.db) };

    return projection.rebuild(epoch, latestVersions(services, flids), origin);
  });

  signals.send('commit');
  return isRebuilt ?? false;
}

/** Only a rebuild may forget a removed flight's version: its new epoch shuts out any slow writer with an older one. */
export async function forgetRemovedVersions(services: Needs): Promise<void> {
  const { postgres, projection } = services;
  if (!(await currentEpoch(services)) || (await loadMailboxCursor(postgres.db)).isPaused) return;

  if ((await projection.versionCount()) > 2 * (await liveFlids(postgres.db)).length) await rebuildProjection(services);
}
