import { ELASTICSEARCH } from '../../../src/sandbox/history-servers.js';
import { SANDBOX_TIME_ZONE } from '../../../src/sandbox/sandbox.js';
import { eventually } from '../../support/eventually.js';
import { OwnServer } from '../../support/server.js';
import { MqttBroker } from './broker.js';
import { KafkaCluster } from './kafka.js';
import { MailboxPair } from './mailbox.js';
import { PostgresPair } from './postgres.js';
import { RedisGroup } from './redis.js';

/** Replicated servers, as an airport would run them, on loopback. */
export class Cluster {
  readonly mailbox = new MailboxPair();
  readonly postgres = new PostgresPair();
  readonly redis = new RedisGroup();
  readonly kafka = new KafkaCluster();
  readonly mqtt = new MqttBroker();
  readonly #servers: OwnServer[] = [];

  /** The servers are not our children, so Ctrl-C would leave them running. */
  readonly #onInterrupt = () => void this.destroy().finally(() => process.exit(130));

  static async start() {
    const cluster = new Cluster();
    const own = (server: OwnServer) => (cluster.#servers.push(server), server);
    const parts = [cluster.mailbox, cluster.postgres, cluster.redis, cluster.kafka, cluster.mqtt];
    process.on('SIGINT', cluster.#onInterrupt);

    const failure = (await Promise.allSettled(parts.map((part) => part.start(own)))).find(
      (result) => result.status === 'rejected',
    );
    if (!failure) return cluster;

    await cluster.destroy();
    throw failure.reason;
  }

  /** One node, which no fault strikes. Returns its URL. */
  async startHistory() {
    const server = await OwnServer.of(ELASTICSEARCH);
    this.#servers.push(server);

    return (await server.start()).settings().ELASTICSEARCH_URL;
  }

  /** For the test's own clients. Only Redis's go through links that faults strike. */
  settings(): Record<string, string> {
    return {
      MAILBOX_URL: this.mailbox.name.url,
      DATABASE_URL: this.postgres.name.url,
      ...this.redis.settings(),
      KAFKA_BROKERS: this.kafka.addresses('direct').join(),
      AIRPORT_TZ: SANDBOX_TIME_ZONE,
      ALLOW_ANONYMOUS: 'true',
    };
  }

  /** What the product is given, for a site with this name. */
  linkedSettings(name: string): Record<string, string> {
    return {
      MAILBOX_URL: this.mailbox.link.url.replace(/\w+$/, name),
      DATABASE_URL: this.postgres.link.url.replace(/\w+$/, name),
      KAFKA_BROKERS: this.kafka.addresses('proxied').join(),
      MQTT_URL: this.mqtt.link.url,
    };
  }

  /** Waits until every server has its replicas again, so that the next fault is one that a cluster should survive. */
  untilWhole(name: string) {
    const topics = [`${name}_msg`, `${name}_schd`];

    return eventually(
      () => Promise.all([this.postgres.assertWhole(), this.redis.assertWhole(), this.kafka.assertWhole(topics)]),
      90_000,
    );
  }

  async destroy() {
    process.off('SIGINT', this.#onInterrupt);
    await Promise.all(this.#servers.map((server) => server.destroy()));
  }
}
