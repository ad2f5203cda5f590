/** Our side of the two topics. All use of the kafkajs producer is here. */
import kafkajs, { type KafkaConfig, type Producer } from 'kafkajs';
import { WordedError, type Words, words } from '../texts/words.js';
import { describe, Outage, within, wordsOf } from './failure.js';
import { type ClusterView, slowKafkaTimers, withClusterView } from './kafka-cluster.js';

const REQUEST_TIMEOUT_MS = 8000;

/** An unused connection is closed, since kafkajs keeps a timer going for each. */
const IDLE_MS = 10_000;

/** Below the broker's default limit for a batch, 1 MiB, with room for keys and headers. */
export const MAX_BATCH_BYTES = 900_000;

export const MAX_REPLICAS = 3;

const NO_TIMESTAMP = '-1';

const UNKNOWN_TOPIC = 3;
const NOT_AUTHORISED = 29;

/** The broker's ways to say that it will not take these records, though it is healthy. */
const REFUSALS: readonly unknown[] = [
  'MESSAGE_TOO_LARGE',
  'RECORD_LIST_TOO_LARGE',
  'INVALID_RECORD',
  'CORRUPT_MESSAGE',
];

const TOPICS = ['msg', 'schd'] as const;

export type Topic = (typeof TOPICS)[number];

export interface KafkaRecord {
  key: string;
  value: Buffer;
  headers: Record<string, string>;
}

export interface KafkaOptions extends Pick<KafkaConfig, 'ssl' | 'sasl'> {
  brokers: string[];
  /** Goes in front of each topic's name. */
  prefix: string;
  partitions: number;
}

export class RecordsRefused extends Error {}

function isOfType(error: unknown, types: readonly unknown[]): boolean {
  return error instanceof Error && (('type' in error && types.includes(error.type)) || isOfType(error.cause, types));
}

interface TopicState {
  name: string;
  /** Of the partition that has the fewest. Zero when the topic is missing. */
  replicas: number;
  /** Why it cannot take records, though it may exist. */
  problem: Words | undefined;
}

function stateIn({ topics }: ClusterView, name: string): TopicState {
  const { topicErrorCode = UNKNOWN_TOPIC, partitionMetadata = [] } = topics.find(({ topic }) => topic === name) ?? {};
  const offline = partitionMetadata.find(({ leader }) => leader < 0);
  const counts = partitionMetadata.map(({ replicas }) => replicas.length);

  return {
    name,
    replicas: counts.length > 0 ? Math.min(...counts) : 0,
    problem:
      topicErrorCode === NOT_AUTHORISED
        ? words('we may not use the topic {0}', name)
        : offline && words('partition {0} of {1} has no leader', offline.partitionId, name),
  };
}

/** Kafka 4 refuses a time that is an hour ahead of its own clock. If ours is that wrong, the records go without one. */
async function produce(producer: Producer, topic: string, records: KafkaRecord[]): Promise<void> {
  try {
    await producer.send({ topic, messages: records, acks: -1 });
  } catch (error) {
    if (!isOfType(error, ['INVALID_TIMESTAMP'])) throw error;

    await producer.send({ topic, messages: records.map((each) => ({ ...each, timestamp: NO_TIMESTAMP })), acks: -1 });
  }
}

interface Link {
  producer: Promise<Producer>;
  idle?: NodeJS.Timeout;
}

export class Topics {
  readonly #config: KafkaConfig & { brokers: string[] };

  /** A producer fails for all its topics when one is offline, so each topic has its own. */
  readonly #links = new Map<Topic, Link>();

  constructor(private readonly options: KafkaOptions) {
    const { brokers, ssl, sasl } = options;
    slowKafkaTimers();

    this.#config = {
      clientId: 'msgexchange',
      brokers,
      ssl,
      sasl,
      connectionTimeout: 3000,
      requestTimeout: REQUEST_TIMEOUT_MS,
      // When a leader moves, kafkajs's own retry skips records and reports success. Our callers send them all again.
      retry: { retries: 0 },
      logLevel: kafkajs.logLevel.NOTHING,
    };
  }

  #nameOf(topic: Topic): string {
    return this.options.prefix + topic;
  }

  #withView<T>(work: (view: ClusterView) => Promise<T> | T): Promise<T> {
    const names = TOPICS.map((topic) => this.#nameOf(topic));

    return within('kafka', REQUEST_TIMEOUT_MS, withClusterView(this.#config, names, work));
  }

  survey(): Promise<{ liveBrokers: number; topics: TopicState[] }> {
    return this.#withView((view) => ({
      liveBrokers: view.liveBrokers,
      topics: TOPICS.map((topic) => stateIn(view, this.#nameOf(topic))),
    }));
  }

  async probe(): Promise<void> {
    const problem = (await this.survey()).topics.find((topic) => topic.problem)?.problem;

    if (problem) throw new Outage('kafka', problem);
  }

  /** With `validateOnly`, the broker only says whether it would let us. */
  async createMissing(validateOnly = false): Promise<void> {
    await this.#withView((view) =>
      Promise.all(TOPICS.map((topic) => this.#createIfMissing(view, topic, validateOnly))),
    );
  }

  async #createIfMissing(view: ClusterView, topic: Topic, validateOnly = false): Promise<void> {
    const { name, replicas } = stateIn(view, this.#nameOf(topic));
    if (replicas > 0) return;

    const create = (brokers: number): Promise<unknown> => {
      const replicationFactor = Math.min(MAX_REPLICAS, brokers);

      const config = {
        topic: name,
        numPartitions: topic === 'msg' ? this.options.partitions : 1,
        replicationFactor,
        // With three copies, a record counts once two brokers have it, and one broker may be away.
        configEntries: replicationFactor === MAX_REPLICAS ? [{ name: 'min.insync.replicas', value: '2' }] : [],
      };
      return view.create(config, validateOnly);
    };

    // A broker that we were told of may be away just now. The cluster gives it a replica if it still knows it.
    await create(Math.max(view.liveBrokers, this.options.brokers.length))
      .catch((error: unknown) =>
        isOfType(error, ['INVALID_REPLICATION_FACTOR']) ? create(view.liveBrokers) : Promise.reject(error),
      )
      .catch((error: unknown) => {
        if (isOfType(error, ['TOPIC_ALREADY_EXISTS'])) return;
        throw new WordedError(words('the topic {0} is missing, and cannot be created: {1}', name, wordsOf(error)));
      });
  }

  /** Not idempotent: after a failure, kafkajs would reuse a sequence number and the broker would drop a new batch. */
  async #connect(topic: Topic): Promise<Producer> {
    const address = await this.#withView((view) => this.#createIfMissing(view, topic).then(() => view.address));
    const producer = new kafkajs.Kafka({ ...this.#config, brokers: [address] }).producer({
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      allowAutoTopicCreation: false,
    });

    await producer.connect();
    return producer;
  }

  /** Resolves once all replicas in sync have the records. After any other end, some of them may have been written. */
  async send(topic: Topic, messages: KafkaRecord[]): Promise<void> {
    const link = this.#links.get(topic) ?? { producer: this.#connect(topic) };
    this.#links.set(topic, link);
    clearTimeout(link.idle);

    const sending = link.producer.then((producer) => produce(producer, this.#nameOf(topic), messages));
    try {
      await within('kafka', REQUEST_TIMEOUT_MS + 2000, sending);
    } catch (error) {
      if (error instanceof Outage && isOfType(error, REFUSALS)) throw new RecordsRefused(describe(error.cause));
      void this.#disconnect(topic, link);
      throw error;
    } finally {
      link.idle = setTimeout(() => void this.#disconnect(topic, link), IDLE_MS).unref();
    }
  }

  async #disconnect(topic: Topic, link: Link): Promise<void> {
    if (this.#links.get(topic) === link) this.#links.delete(topic);

    await link.producer.then((producer) => producer.disconnect()).catch(() => {});
  }

  async close(): Promise<void> {
    await Promise.all([...this.#links].map(([topic, link]) => this.#disconnect(topic, link)));
  }
}
