/**
 * Sends `MSG_EVENT` to the `msg` topic. One send at a time, always from the oldest unsent event, keeps each flight in
 * order.
 */

import type { Services } from '../runtime/services.js';
import { describe } from '../stores/failure.js';
import type { KafkaRecord } from '../stores/kafka.js';
import { counterWrite, delayCounts } from '../stores/postgres/counters.js';
import { markRefused, markSent, retryRefused, type UnsentEvent, unsentEvents } from '../stores/postgres/events.js';
import { isolating } from './shared/isolating.js';
import { batchesOf, cloudEventHeaders, isRefused, sendRecords } from './shared/kafka.js';

const BATCH_EVENTS = 500;
const RETRY_CHECK_MS = 5000;

function recordOf({ key, payload, eventId, change, createdAt }: UnsentEvent, namespace: string): KafkaRecord {
  return { key, value: payload, headers: cloudEventHeaders(namespace, eventId, change, createdAt) };
}

/** True when there may be more. */
async function relayEvents(services: Services): Promise<boolean> {
  const { postgres, settings, log } = services;
  const events = await unsentEvents(postgres.db, BATCH_EVENTS);

  const send = async (batch: readonly UnsentEvent[]): Promise<void> => {
    const records = batch.map((event) => recordOf(event, settings.NAMESPACE));
    await sendRecords(services, 'msg', records);

    const waits = await markSent(
      postgres.db,
      batch.map(({ id }) => id),
    );
    await postgres.db.execute(counterWrite(delayCounts('publishing_delay', waits)));
  };

  const setAside = async ({ id, key }: UnsentEvent, error: unknown): Promise<void> => {
    log.warn({ FLID: key, error }, 'Kafka refused an event');
    await markRefused(postgres.db, id, describe(error));
  };

  const batches = batchesOf(events, ({ payload }) => payload);
  for (const batch of batches) await isolating(batch, isRefused, send, setAside);

  return events.length === BATCH_EVENTS || batches.length > 1;
}

/** Refused events are let go between two sends, and never during one, which might be about to overtake them. */
export function relayOf(services: Services): () => Promise<boolean> {
  let retriedAt = -Infinity;

  return async () => {
    if (performance.now() - retriedAt > RETRY_CHECK_MS) {
      await retryRefused(services.postgres.db);
      retriedAt = performance.now();
    }
    return relayEvents(services);
  };
}
