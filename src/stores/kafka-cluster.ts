/**
 * Looks up and creates topics by name. kafkajs's admin client cannot: it first reads the metadata of every topic, and
 * fails while anyone's partition is offline. So this uses the layer beneath it, and kafkajs is pinned.
 */

import kafkajs, { type ITopicConfig, type KafkaConfig, type PartitionMetadata } from 'kafkajs';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';

const METADATA_REQUEST = 3;

export interface TopicMetadata {
  topic: string;
  topicErrorCode: number;
  partitionMetadata: PartitionMetadata[];
}

interface Metadata {
  brokers: unknown[];
  topicMetadata: TopicMetadata[];
}

interface Exchange {
  request: { apiKey: number };
  response: { parse(decoded: unknown): Promise<unknown> };
}

/** The parts of kafkajs's private `Cluster` that we use. */
interface Cluster {
  connect(): Promise<void>;
  disconnect(): Promise<void>;
  findControllerBroker(): Promise<{ createTopics(request: object): Promise<unknown> }>;
  brokerPool: {
    seedBroker: { connectionPool: { send(exchange: Exchange): Promise<unknown> } };
    refreshMetadata(topics: string[]): Promise<void>;
    metadata: Metadata;
  };
}

export interface ClusterView {
  /** The address that answered. */
  address: string;
  liveBrokers: number;
  topics: TopicMetadata[];
  create(topic: ITopicConfig, validateOnly: boolean): Promise<unknown>;
  close(): void;
}

function clusterOf(config: KafkaConfig): Cluster {
  const kafka = new kafkajs.Kafka(config);
  const key = Object.getOwnPropertySymbols(kafka).find(({ description }) => description?.endsWith(':createCluster'));
  const create = Reflect.get(kafka, key as symbol) as (options: object) => Cluster;

  return create({ allowAutoTopicCreation: false });
}

/** kafkajs throws away a whole answer if one topic in it has an error, such as not existing yet. */
function keepTopicErrors({ brokerPool }: Cluster): void {
  const pool = brokerPool.seedBroker.connectionPool;
  const send = pool.send.bind(pool);
  const asDecoded = { parse: (decoded: unknown) => Promise.resolve(decoded) };

  pool.send = ({ request, response }) =>
    send({ request, response: request.apiKey === METADATA_REQUEST ? { ...response, ...asDecoded } : response });
}

async function viewThrough(address: string, config: KafkaConfig, names: string[]): Promise<ClusterView> {
  const cluster = clusterOf({ ...config, brokers: [address] });
  const close = (): void => void cluster.disconnect().catch(() => {});

  try {
    await cluster.connect();
    keepTopicErrors(cluster);
    await cluster.brokerPool.refreshMetadata(names);
  } catch (error) {
    close();
    throw error;
  }

  const { brokers, topicMetadata } = cluster.brokerPool.metadata;
  return {
    address,
    liveBrokers: brokers.length,
    topics: topicMetadata,
    async create(topic, validateOnly) {
      const controller = await cluster.findControllerBroker();

      return controller
        .createTopics({ topics: [topic], validateOnly, timeout: 5000 })
        .catch((error: Partial<AggregateError>) => Promise.reject(error.errors?.[0] ?? error));
    },
    close,
  };
}

/** All the addresses are asked at once and the first answer counts, so a broker that hangs costs nothing. */
export async function withClusterView<T>(
  config: KafkaConfig & { brokers: string[] },
  names: string[],
  work: (view: ClusterView) => Promise<T> | T,
): Promise<T> {
  const views = config.brokers.map((address) => viewThrough(address, config, names));

  try {
    return await work(await Promise.any(views).catch(({ errors }: AggregateError) => Promise.reject(errors[0])));
  } finally {
    for (const view of views) view.then((opened) => opened.close()).catch(() => {});
  }
}

const QUEUE = RequestQueue.prototype;
const { scheduleCheckPendingRequests } = QUEUE;

/**
 * kafkajs's two timers on each open connection would take a third of our CPU at one message a second. The first
 * also makes Node 24 print a warning.
 */
export function slowKafkaTimers(): void {
  // It looks for queued requests a thousand times a second, even with none. Queuing one starts that look anyway.
  QUEUE.scheduleCheckPendingRequests = function (): void {
    if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
  };

  // It looks for requests that have timed out ten times a second. Once is enough.
  QUEUE.scheduleRequestTimeoutCheck = function (): void {
    this.destroy();
    this.requestTimeoutIntervalId = setInterval(() => {
      for (const request of this.inflight.values()) {
        if (Date.now() - request.sentAt > request.requestTimeout) request.timeoutRequest();
      }
      if (!this.isConnected()) this.destroy();
    }, 1000);
  };
}
