import { createRequire } from 'node:module';
import { decompress as unzstd } from 'fzstd';
import kafkajs, { type Admin, type Consumer, type Kafka, type TopicPartitionOffset } from 'kafkajs';

/** A consumer that shows no sign of life for this long has hung, which kafkajs does not report. */
const SILENCE_LIMIT_MS = 45_000;

export interface RawRecord {
  topic: string;
  partition: number;
  offset: string;
  value: Buffer | null;
}

/** One connection to the topics. When it fails it is finished, and the feed makes another. */
export class Subscription {
  /** Rejects when the connection fails. */
  readonly failure: Promise<never>;

  readonly #admin: Admin;
  readonly #consumer: Consumer;
  #watchdog: NodeJS.Timeout | undefined;
  #fail: (error: unknown) => void = () => {};
  #isClosed = false;

  constructor(
    kafka: Kafka,
    groupId: string,
    private readonly topics: string[],
  ) {
    const retry = { retries: 3, restartOnFailure: () => Promise.resolve(false) };
    this.#admin = kafka.admin({ retry });
    this.#consumer = kafka.consumer({
      groupId,
      retry,
      maxWaitTimeInMs: 1000,
      sessionTimeout: 15_000,
      allowAutoTopicCreation: false,
    });

    this.failure = new Promise((_, reject) => (this.#fail = reject));
    this.failure.catch(() => {});

    const { CRASH, HEARTBEAT, FETCH } = this.#consumer.events;
    this.#consumer.on(CRASH, ({ payload }) => this.#fail(payload.error));
    for (const sign of [HEARTBEAT, FETCH]) this.#consumer.on(sign, () => this.#watchdog?.refresh());
  }

  /** Where each partition ends now. */
  async ends(): Promise<TopicPartitionOffset[]> {
    try {
      await this.#admin.connect();
      const ends: TopicPartitionOffset[] = [];

      for (const topic of this.topics) {
        for (const { partition, high } of await this.#admin.fetchTopicOffsets(topic))
          ends.push({ topic, partition, offset: high });
      }
      return ends;
    } finally {
      await this.#admin.disconnect();
    }
  }

  /** kafkajs commits a record's offset only after `handle` has resolved for it. */
  async follow(from: readonly TopicPartitionOffset[], handle: (record: RawRecord) => Promise<void>): Promise<void> {
    const consumer = this.#consumer;
    this.#watchdog = setTimeout(() => this.#fail(new Error('the consumer has gone silent')), SILENCE_LIMIT_MS).unref();

    try {
      await consumer.connect();
      await consumer.subscribe({ topics: this.topics });
      await consumer.run({
        eachMessage: ({ topic, partition, message: { offset, value } }) => handle({ topic, partition, offset, value }),
      });
      for (const position of from) consumer.seek(position);
    } finally {
      if (this.#isClosed) await consumer.disconnect();
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#watchdog);
    await this.#consumer.disconnect().catch(() => {});
  }
}

interface Codec {
  decompress(bytes: Buffer): Promise<Buffer>;
}

const { CompressionCodecs, CompressionTypes } = kafkajs;

/** A topic's own `compression.type` decides what its consumers get, and kafkajs reads only gzip by itself. */
const CODECS = new Map<keyof typeof CompressionCodecs, () => Codec>([
  [CompressionTypes.Snappy, createRequire(import.meta.url)('kafkajs-snappy') as () => Codec],
  // This one is machine code, which an installation may lack. Only a topic that uses it then fails.
  [CompressionTypes.LZ4, () => ({ decompress: async (bytes) => (await import('lz4-napi')).decompressFrame(bytes) })],
  [CompressionTypes.ZSTD, () => ({ decompress: (bytes) => Promise.resolve(Buffer.from(unzstd(bytes))) })],
]);

/** The table is shared with the whole program, so a codec that it has set stays. kafkajs's placeholders throw. */
function addMissingCodecs(): void {
  for (const [type, codec] of CODECS) {
    try {
      CompressionCodecs[type]();
    } catch {
      CompressionCodecs[type] = codec;
    }
  }
}

export function kafkaOf(config: kafkajs.KafkaConfig): Kafka {
  addMissingCodecs();

  return new kafkajs.Kafka({ connectionTimeout: 3000, logLevel: kafkajs.logLevel.NOTHING, ...config });
}
