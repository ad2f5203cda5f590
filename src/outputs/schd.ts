/** Sends the latest document of each changed flight to the `schd` topic. The documents come from Redis. */

import { randomUUID } from 'node:crypto';
import { batchesOf } from '../rules/log-items.js';
import type { Services } from '../runtime/services.js';
import { MAX_BATCH_BYTES } from '../stores/kafka.js';
import { epochOf } from '../stores/postgres/change-log.js';
import { pagesOf } from '../stores/postgres/connection.js';
import { bisectFailures, type Output } from './follower.js';
import { PROJECTION } from './projection.js';
import { cloudEventHeaders, isRefused, sendRecords } from './topics.js';

type Needs = Pick<Services, 'settings' | 'postgres' | 'projection' | 'topics' | 'kafkaFailures'>;

export async function publishFlights<Flight extends { key: string }>(
  services: Needs,
  flights: readonly Flight[],
  refuse: (flight: Flight, error: unknown) => Promise<void> | void,
): Promise<void> {
  const { postgres, projection, settings } = services;

  // A former primary can still look whole, but it has an older epoch.
  const epoch = (await epochOf(postgres.db, PROJECTION)) ?? '';

  const send = (batch: readonly { body: Buffer }[]): Promise<void> => {
    const headers = cloudEventHeaders(settings.NAMESPACE, randomUUID(), 'flights', Date.now());
    const value = Buffer.from(`[${batch.map(({ body }) => body.toString()).join()}]`);

    return sendRecords(services, 'schd', [{ key: 'schd', value, headers }]);
  };

  for (const page of pagesOf(flights, 2000)) {
    const documents = await projection.read(
      epoch,
      page.map(({ key }) => key),
    );
    const shown = page.flatMap((flight, at) => (documents[at] ? { flight, body: Buffer.from(documents[at]) } : []));

    for (const batch of batchesOf(shown, MAX_BATCH_BYTES)) {
      await bisectFailures(batch, isRefused, send, ({ flight }, error) => refuse(flight, error));
    }
  }
}

export function schdOutput(services: Needs): Output<'flids'> {
  return {
    name: 'schd',
    label: { en: 'Going to schd', zh: '待发往 schd' },
    alert: 'SCHD_STUCK',
    follows: 'flids',
    behind: PROJECTION,
    everyMs: services.settings.SCHD_INTERVAL_MS,

    deliver(changes, { refuse }): Promise<void> {
      const lastOfEach = new Map(changes.map((change) => [change.key, change]));

      return publishFlights(services, [...lastOfEach.values()], refuse);
    },
  };
}
