/** Asks for the schedule at the times in `SCHEDULE_SYNC_AT`. Times that pass while we are down make one request. */

import { lastOccurrence } from '../rules/daily.js';
import { SCHEDULE_REQUEST } from '../rules/request.js';
import type { Services } from '../runtime/services.js';
import { recordAction } from '../stores/postgres/actions.js';
import { claimOccurrence } from '../stores/postgres/leases.js';
import { addRequest } from '../stores/postgres/requests.js';
import { verbatim, words } from '../texts/words.js';

export function dailyRequestOf(
  { postgres, zone }: Pick<Services, 'zone' | 'postgres'>,
  timesOfDay: readonly string[],
): (now: number) => Promise<void> {
  let handled: number | undefined;

  return async (now) => {
    const dueAt = lastOccurrence(timesOfDay, now, zone);
    if (dueAt === handled) return;

    await postgres.transaction(async (tx) => {
      if (!(await claimOccurrence(tx, 'schedule-sync', dueAt))) return;

      await addRequest(tx, SCHEDULE_REQUEST);
      await recordAction(tx, verbatim('SCHEDULE_SYNC_AT'), 'request', words('schedule'));
    });
    handled = dueAt;
  };
}
