/** Shows each commit's flights in the Redis hash `flightInfo`. A message is complete once this has passed it. */
import type { Services } from '../runtime/services.js';
import { pagesOf } from '../stores/postgres/connection.js';
import { ProjectionNotWhole } from '../stores/projection.js';
import type { Output } from './shared/follower.js';

export const PROJECTION = 'projection';

export function projectionOutput({ projection }: Services): Output<'flights'> {
  return {
    name: PROJECTION,
    label: 'Going to Redis',
    alert: 'BACKLOG',
    follows: 'flights',

    async deliver(flights, { epoch }): Promise<void> {
      for (const page of pagesOf(flights)) {
        if (!epoch || !(await projection.show(epoch, page))) throw new ProjectionNotWhole();
      }
    },
  };
}
