/** Our side of the two topics. All use of the kafkajs producer is here. */
import kafkajs, { type Admin, type Kafka, type KafkaConfig, type Producer } from 'kafkajs';
import { describe, Outage, within } from './failure.js';

const REQUEST_TIMEOUT_MS = 8000;

/** kafkajs spins a timer for each open connection, so an unused one is closed. */
const IDLE_MS = 10_000;

/** Below the broker's default limit for a batch, 1 MiB, with room for keys and headers. */
export const MAX_BATCH_BYTES = 900_000;

/** The broker's ways to say that it will not take these records, though it is healthy. */
const REFUSALS: readonly unknown[] = [
  'MESSAGE_TOO_LARGE',
  'RECORD_LIST_TOO_LARGE',
  'INVALID_RECORD',
  'CORRUPT_MESSAGE',
];

export const TOPICS = ['msg', 'schd'] as const;

export type Topic = (typeof TOPICS)[number];

export interface KafkaRecord {
  key: string;
  value: string;
  headers: Record<string, string>;
}

export interface KafkaOptions extends Pick<KafkaConfig, 'ssl' | 'sasl'> {
  brokers: string[];
  namespace: string;
  partitions: number;
}

export class RecordsRefused extends Error {}

function isRefusal(error: unknown): boolean {
  return error instanceof Error && (('type' in error && REFUSALS.includes(error.type)) || isRefusal(error.cause));
}

export class Topics {
  readonly #kafka: Kafka;
  #producer: Promise<Producer> | undefined;
  #sending = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(private readonly options: KafkaOptions) {
    const { brokers, ssl, sasl } = options;

    this.#kafka = new kafkajs.Kafka({
      clientId: 'msgexchange',
      brokers,
      ssl,
      sasl,
      connectionTimeout: 3000,
      requestTimeout: REQUEST_TIMEOUT_MS,
      retry: { retries: 2, initialRetryTime: 100 },
      logLevel: kafkajs.logLevel.NOTHING,
    });
  }

  nameOf(topic: Topic): string {
    return this.options.namespace + topic;
  }

  async #administer<T>(work: (admin: Admin) => Promise<T>): Promise<T> {
    const admin = this.#kafka.admin();
    const working = admin.connect().then(() => work(admin));

    void working.finally(() => admin.disconnect()).catch(() => {});
    return within('kafka', REQUEST_TIMEOUT_MS, working);
  }

  async missing(): Promise<Topic[]> {
    const existing = await this.#administer((admin) => admin.listTopics());

    return TOPICS.filter((topic) => !existing.includes(this.nameOf(topic)));
  }

  /** A broker that refuses may still create a topic on first use. If it does not, sending fails and says why. */
  async createMissing(): Promise<void> {
    const topics = (await this.missing()).map((topic) => ({
      topic: this.nameOf(topic),
      numPartitions: topic === 'msg' ? this.options.partitions : 1,
    }));

    if (topics.length > 0) await this.#administer((admin) => admin.createTopics({ topics }).catch(() => false));
  }

  /** Not idempotent: after a failure, kafkajs would reuse a sequence number and the broker would drop a new batch. */
  async #connect(): Promise<Producer> {
    await this.createMissing();
    const producer = this.#kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });

    await producer.connect();
    return producer;
  }

  /** Resolves once all replicas have the records. After any other end, some of them may have been written. */
  async send(topic: Topic, messages: KafkaRecord[]): Promise<void> {
    clearTimeout(this.#idle);
    this.#sending += 1;
    this.#producer ??= this.#connect();
    const sending = this.#producer.then((producer) => producer.send({ topic: this.nameOf(topic), messages, acks: -1 }));

    try {
      await within('kafka', REQUEST_TIMEOUT_MS + 2000, sending);
    } catch (error) {
      if (error instanceof Outage && isRefusal(error)) throw new RecordsRefused(describe(error.cause));
      void this.close();
      throw error;
    } finally {
      this.#sending -= 1;
      if (this.#sending === 0) this.#idle = setTimeout(() => void this.close(), IDLE_MS).unref();
    }
  }

  async close(): Promise<void> {
    const closing = this.#producer?.then((producer) => producer.disconnect());
    this.#producer = undefined;

    await closing?.catch(() => {});
  }
}
