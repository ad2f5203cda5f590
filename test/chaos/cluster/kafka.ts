import { strict as assert } from 'node:assert';
import { randomBytes } from 'node:crypto';
import { KAFKA } from '../../../src/sandbox/brokers.js';
import type { Launch } from '../../../src/sandbox/recipe.js';
import { withClusterView } from '../../../src/stores/kafka-cluster.js';
import type { TcpProxy } from '../../support/proxy.js';
import { brokerBehindProxy, OwnServer } from '../../support/server.js';

/** Leaders move back to their first broker within seconds, so each restart moves them twice. */
const SHARED = [
  'leader.imbalance.check.interval.seconds=3',
  'replica.lag.time.max.ms=5000',
  'offsets.topic.replication.factor=3',
];

/** Three brokers and a controller. */
export class KafkaCluster {
  readonly brokers: OwnServer[] = [];
  readonly links: TcpProxy[] = [];

  async start(own: (server: OwnServer) => OwnServer) {
    const clusterId = `--cluster-id=${randomBytes(16).toString('base64url')}`;
    const setUp = (launch: Launch) => ({
      ...launch,
      args: launch.args.map((arg) => arg.replace(/^--cluster-id=.*/, clusterId)),
    });

    const controller = own(await OwnServer.of(KAFKA, { setUp }));
    const address = `127.0.0.1:${controller.place.ports[1]}`;
    controller.alterations.lines = (lines) => [
      ...lines.filter((line) => !line.startsWith('advertised')),
      ...SHARED,
      'process.roles=controller',
      `listeners=CONTROLLER://${address}`,
    ];

    for (const id of [2, 3, 4]) {
      const role = ['process.roles=broker', `node.id=${id}`, `controller.quorum.voters=1@${address}`];
      const { broker, link } = await brokerBehindProxy([...role, ...SHARED]);

      broker.alterations.setUp = setUp;
      this.brokers.push(own(broker));
      this.links.push(link);
    }
    await Promise.all([controller.launch(), ...this.brokers.map((broker) => broker.start())]);
  }

  addresses(way: 'direct' | 'proxied') {
    return (way === 'direct' ? this.brokers : this.links).map(({ port }) => `127.0.0.1:${port}`);
  }

  /** All brokers are there, and have every record of these topics. */
  assertWhole(topics: string[]) {
    const config = { brokers: this.addresses('direct'), logLevel: 0, retry: { retries: 0 } };

    return withClusterView(config, topics, (view) => {
      assert.equal(view.liveBrokers, 3);
      for (const { isr } of view.topics.flatMap(({ partitionMetadata }) => partitionMetadata))
        assert.equal(isr.length, 3);
    });
  }
}
