/**
 * Sends `MSG_EVENT` to the `msg` topic. One send at a time, always from the oldest unsent event, keeps each flight in
 * order.
 */
import { isolating } from '../processors/isolating.js';
import { batchesOf, cloudEventHeaders, isRefused } from '../processors/sending.js';
import type { Services } from '../processors/services.js';
import { describe } from '../stores/failure.js';
import type { KafkaRecord } from '../stores/kafka.js';
import { counterWrite, delayCounts } from '../stores/postgres/counters.js';
import { markSent, parkEvent, type UnsentEvent, unsentEvents } from '../stores/postgres/events.js';

const BATCH_EVENTS = 500;
const PARK_MS = 10_000;

function recordOf({ key, payload, eventId, change, createdAt }: UnsentEvent, namespace: string): KafkaRecord {
  return { key, value: payload, headers: cloudEventHeaders(namespace, eventId, change, createdAt) };
}

/** True when there may be more. */
export async function relayEvents({ postgres, topics, settings, log }: Services): Promise<boolean> {
  const events = await unsentEvents(postgres.db, BATCH_EVENTS);
  const parkedKeys = new Set<string>();

  const send = async (batch: readonly UnsentEvent[]): Promise<void> => {
    const free = batch.filter(({ key }) => !parkedKeys.has(key));
    if (free.length === 0) return;

    await topics.send(
      'msg',
      free.map((event) => recordOf(event, settings.NAMESPACE)),
    );
    const waits = await markSent(
      postgres.db,
      free.map(({ id }) => id),
    );
    await postgres.db.execute(counterWrite(delayCounts('publishing_delay', waits)));
  };

  const park = async ({ id, key }: UnsentEvent, error: unknown): Promise<void> => {
    log.warn({ FLID: key, error }, 'Kafka refused an event, which holds up its flight');
    parkedKeys.add(key);
    await parkEvent(postgres.db, id, describe(error), PARK_MS);
  };

  const batches = batchesOf(events, ({ payload }) => payload);
  for (const batch of batches) await isolating(batch, isRefused, send, park);

  return events.length === BATCH_EVENTS || batches.length > 1;
}
