/** The one place where the stored phase changes. */
import { AlertChanges } from '../../rules/alert-changes.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import type { Db } from '../../stores/postgres/connection.js';
import { lockSite, type Site, updateSite } from '../../stores/postgres/site.js';
import { type GoingLive, type GoingLiveEvent, next } from './rules/transitions.js';

/** The subject of the alerts under which a swap waits. */
export const SWAP = 'swap';

/** The site stays locked until the transaction ends, so the caller can do what the change calls for. */
export async function changePhase(tx: Db, event: GoingLiveEvent): Promise<{ before: Site; after: GoingLive }> {
  const before = await lockSite(tx);
  const { phase, swapLacks } = next(before, event);
  const alerts = new AlertChanges();

  if (phase !== 'held') alerts.clear('SNAPSHOT_HELD', SWAP);
  if (phase !== 'waiting') alerts.clear('OTHER_READER', SWAP);

  await updateSite(tx, { phase, swapLacks });
  await saveAlertChanges(tx, alerts);
  return { before, after: { phase, swapLacks } };
}
