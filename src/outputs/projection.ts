/** Shows each commit's flights in the Redis hash `flightInfo`. A message is complete once this has passed it. */

import type { Services } from '../runtime/services.js';
import { isInLog } from '../stores/postgres/change-log.js';
import { pagesOf } from '../stores/postgres/connection.js';
import { ProjectionNotWhole } from '../stores/projection.js';
import type { Output } from './shared/follower.js';

export const PROJECTION = 'projection';

export function projectionOutput({ projection, postgres }: Services): Output<'flights'> {
  return {
    name: PROJECTION,
    label: 'Going to Redis',
    alert: 'BACKLOG',
    follows: 'flights',

    async deliver(flights, { epoch, through }): Promise<void> {
      // If Redis has shown a commit that PostgreSQL has lost, these versions may have been published with other content.
      const { shown } = await projection.history();
      if (!epoch || (shown && !(await isInLog(postgres.db, shown)))) throw new ProjectionNotWhole();

      for (const page of flights.length > 0 ? pagesOf(flights) : [[]]) {
        if (!(await projection.show(epoch, page, through))) throw new ProjectionNotWhole();
      }
    },
  };
}
