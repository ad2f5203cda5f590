/** What the two topics have in common: batches that fit the broker, and CloudEvents headers. */

import type { Services } from '../../runtime/services.js';
import { describe } from '../../stores/failure.js';
import { type KafkaRecord, MAX_BATCH_BYTES, RecordsRefused, type Topic } from '../../stores/kafka.js';

/** Room for a record's key, headers and framing. */
const RECORD_OVERHEAD = 300;

/** Splits in order. An item that is too large by itself makes a batch of one, for the broker to judge. */
export function batchesOf<T>(items: readonly T[], textOf: (item: T) => string): T[][] {
  const batches: T[][] = [];
  let room = 0;

  for (const item of items) {
    const bytes = Buffer.byteLength(textOf(item)) + RECORD_OVERHEAD;
    if (bytes > room) {
      batches.push([]);
      room = MAX_BATCH_BYTES;
    }
    batches.at(-1)?.push(item);
    room -= bytes;
  }
  return batches;
}

export const isRefused = (error: unknown): boolean => error instanceof RecordsRefused;

/** Only a real record shows whether Kafka takes writes, so each outcome is noted for every process's probes. */
export async function sendRecords(
  { topics, workFailures }: Services,
  topic: Topic,
  records: KafkaRecord[],
): Promise<void> {
  try {
    await topics.send(topic, records);
    workFailures.clear(topic);
  } catch (error) {
    if (!isRefused(error)) workFailures.note(topic, describe(error));
    throw error;
  }
}

export function cloudEventHeaders(namespace: string, id: string, type: string, at: number): Record<string, string> {
  return {
    ce_specversion: '1.0',
    ce_id: id,
    ce_source: `/${namespace}msgexchange`,
    ce_type: `msgexchange.${type}`,
    ce_time: new Date(at).toISOString(),
    'content-type': 'application/json',
  };
}
