import { strict as assert } from 'node:assert';
import kafkajs, { type Consumer } from 'kafkajs';
import { eventually } from '../eventually.js';

export interface TopicRecord {
  key: string;
  value: any;
  headers: Record<string, string>;
  partition: number;
  heardAt: number;
}

/** A site's two topics, as a display reads them. */
export class SiteTopics {
  readonly kafka: kafkajs.Kafka;
  readonly #consumers: Consumer[] = [];

  constructor(
    private readonly name: string,
    brokers: string,
  ) {
    this.kafka = new kafkajs.Kafka({
      brokers: brokers.split(','),
      logLevel: 0,
      retry: { retries: 100, maxRetryTime: 500 },
    });
  }

  close() {
    return Promise.allSettled(this.#consumers.map((each) => each.disconnect()));
  }

  async configure(name: string, value: string) {
    const admin = this.kafka.admin();
    const topics = ['msg', 'schd'].map((topic) => ({ type: 2, name: `${this.name}_${topic}` }));

    await admin.alterConfigs({
      validateOnly: false,
      resources: topics.map((topic) => ({ ...topic, configEntries: [{ name, value }] })),
    });
    await eventually(async () => {
      const resources = topics.map((topic) => ({ ...topic, configNames: [name] }));
      const described = await admin.describeConfigs({ includeSynonyms: false, resources });
      assert.deepEqual(
        described.resources.map(({ configEntries }) => configEntries[0].configValue),
        [value, value],
      );
    });
    await admin.disconnect();
  }

  /** A topic's records from its start. The array goes on growing. */
  async follow(topic: 'msg' | 'schd'): Promise<TopicRecord[]> {
    const records: TopicRecord[] = [];
    const groupId = `${this.name}-${this.#consumers.length}`;
    const consumer = this.kafka.consumer({
      groupId,
      maxWaitTimeInMs: 100,
      sessionTimeout: 6000,
      heartbeatInterval: 1000,
      allowAutoTopicCreation: false,
    });
    this.#consumers.push(consumer);

    await consumer.connect();
    await eventually(() => consumer.subscribe({ topic: `${this.name}_${topic}`, fromBeginning: true }));
    await consumer.run({
      eachBatch: async ({ batch: { partition, messages } }) => {
        for (const { key, value, headers = {} } of messages) {
          const texts = Object.fromEntries(Object.entries(headers).map(([name, header]) => [name, String(header)]));
          records.push({
            key: String(key),
            value: JSON.parse(String(value)),
            headers: texts,
            partition,
            heardAt: performance.now(),
          });
        }
      },
    });
    return records;
  }
}

/** The events on `msg`, without redeliveries. */
export function firstDeliveries(records: TopicRecord[]): any[] {
  const seen = new Set<string>();

  return records.map(({ value }) => value).filter(({ eventId }) => !seen.has(eventId) && seen.add(eventId));
}

/** What a display shows when it keeps the highest version of each flight. */
export function displayed(msg: TopicRecord[], schd: TopicRecord[]): Record<string, any> {
  const updates = [
    ...msg.filter(({ value }) => value.FLID).map(({ value }) => [value.FLID, value.version, value.FLTR]),
    ...schd.flatMap(({ value }) => value.map((flight: any) => [flight.FLID, flight.version, flight])),
  ];
  const latest = new Map(updates.sort((a, b) => a[1] - b[1]).map(([flid, , flight]) => [flid, flight]));

  return Object.fromEntries([...latest].filter(([, flight]) => flight));
}

export function assertOneContentAVersion(msg: TopicRecord[], schd: TopicRecord[]) {
  const published = new Map<string, unknown>();

  for (const flight of [...msg.flatMap(({ value }) => value.FLTR ?? []), ...schd.flatMap(({ value }) => value)]) {
    const key = `version ${flight.version} of flight ${flight.FLID}`;
    assert.deepEqual(flight, published.get(key) ?? flight, `${key} has two contents`);
    published.set(key, flight);
  }
}
