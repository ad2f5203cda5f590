/** Shows each commit's flights in the Redis hash `flightInfo`. A message is complete once this has passed it. */

import { isDeepStrictEqual } from 'node:util';
import type { Services } from '../runtime/services.js';
import { isInLog, type LogEntryId } from '../stores/postgres/change-log.js';
import { pagesOf } from '../stores/postgres/connection.js';
import { ProjectionNotWhole } from '../stores/projection.js';
import type { Output } from './follower.js';

type Needs = Pick<Services, 'postgres' | 'projection' | 'signals'>;

export const PROJECTION = 'projection';

/** Whether Redis has shown a commit that PostgreSQL no longer has. `kept` is one that it is known to have. */
export async function hasLostShownCommit({ projection, postgres }: Needs, kept?: LogEntryId): Promise<boolean> {
  const { shown } = await projection.history();
  if (!shown || isDeepStrictEqual(shown, kept)) return false;

  return !(await isInLog(postgres.db, shown));
}

export function projectionOutput(services: Needs): Output<'flights'> {
  return {
    name: PROJECTION,
    label: { en: 'Going to Redis', zh: '待写入 Redis' },
    alert: 'BACKLOG',
    follows: 'flights',

    async deliver(flights, { epoch, after, through }): Promise<void> {
      // If PostgreSQL has lost commits in a restore or a failover, these versions may have been published with other content.
      if (!epoch || (await hasLostShownCommit(services, after))) throw new ProjectionNotWhole();

      // A batch with no flights is written too, since Redis keeps the last log entry that it has shown.
      for (const page of flights.length > 0 ? pagesOf(flights) : [[]]) {
        if (!(await services.projection.show(epoch, page, through))) throw new ProjectionNotWhole();
      }
      if (flights.length > 0) services.signals.send('shown');
    },
  };
}
