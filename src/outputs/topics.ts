/** What the two topics have in common: the reporting of failures, and CloudEvents headers. */

import type { Services } from '../runtime/services.js';
import { type KafkaRecord, RecordsRefused, type Topic } from '../stores/kafka.js';

export const isRefused = (error: unknown): boolean => error instanceof RecordsRefused;

/** Only a real record shows whether Kafka takes writes, so each outcome is noted for every process's probes. */
export async function sendRecords(
  { topics, kafkaFailures }: Pick<Services, 'topics' | 'kafkaFailures'>,
  topic: Topic,
  records: KafkaRecord[],
): Promise<void> {
  try {
    await topics.send(topic, records);
    kafkaFailures.clear(topic);
  } catch (error) {
    if (!isRefused(error)) kafkaFailures.note(topic, error);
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
