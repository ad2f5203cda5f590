import { afterAll, expect } from 'vitest';
import { withClusterView } from '../../src/stores/kafka-cluster.js';
import { eventually } from '../support/eventually.js';
import { test as base } from '../support/fixtures.js';
import { adft, flop, range } from '../support/sis.js';
import { firstDeliveries } from '../support/site/topics.js';
import { buildWithout, GUARDS } from './broken.js';
import { runChaos } from './chaos.js';
import { Cluster } from './cluster/cluster.js';

let starting: Promise<Cluster> | undefined;
afterAll(async () => (await starting)?.destroy());

const test = base.extend<{ cluster: Cluster }>({
  cluster: async ({ realKafka: _ }, use) => use(await (starting ??= Cluster.start())),
});

test('a short chaos run, in which every server fails over, passes', { timeout: 300_000 }, async ({
  cluster,
  sandbox,
}) => {
  const historyUrl = sandbox.settings().ELASTICSEARCH_URL;
  const rounds = [
    ['promote the standby', 'restart kafka', 'kill worker'],
    ['fail redis over', 'switch the mailbox over', 'replay the skipped', 'crash mqtt'],
  ];

  await expect(
    runChaos(cluster, { seed: 1, rounds, flights: 200, historyUrl, say: console.log }),
  ).resolves.toBeUndefined();
});

test('every guard can still be cut out', async () => {
  await expect(Promise.all(Object.keys(GUARDS).map(buildWithout))).resolves.toHaveLength(Object.keys(GUARDS).length);
});

test('when leaders move between two sends, to a broker that takes its part of the batch, no event is lost', async ({
  cluster,
  open,
}) => {
  const brokers = cluster.kafka.addresses('direct');
  const site = await open({ KAFKA_BROKERS: brokers.join() }, []);
  const [admin, topic, flids] = [site.topics.kafka.admin(), `${site.name}_msg`, range(30)];
  const partitionsOn = (second: number[]) => [[2, 3], second].map((replicas, partition) => ({ partition, replicas }));

  const deliverAndSend = async (messages: string[]) => {
    await site.deliver(messages);
    await site.db.untilDelivered('msg');
  };

  await admin.createTopics({ topics: [{ topic, replicaAssignment: partitionsOn([3, 2]) }], waitForLeaders: false });
  await site.run('start');
  await deliverAndSend(flids.map((flid) => adft(flid)));

  await admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment: partitionsOn([2]) }] });
  await eventually(async () => {
    const { partitions } = (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0];
    expect(partitions.map(({ leader }) => leader)).toEqual([2, 2]);
  });
  await deliverAndSend(flids.map((flid) => flop(flid, { STND: 5 })));
  await admin.disconnect();

  const msg = await site.topics.follow('msg');
  await eventually(() => expect(firstDeliveries(msg).length, 'every event reached msg').toBe(60));
});

test("our topics get a replica on each broker, even while someone else's is offline, and too few in sync is an outage", async ({
  cluster,
  open,
}) => {
  const { brokers } = cluster.kafka;
  const site = await open({ KAFKA_BROKERS: cluster.kafka.addresses('direct').join(), ALERT_AFTER_MS: '2000' }, []);
  const config = { brokers: cluster.kafka.addresses('direct'), logLevel: 0 };
  const replicasOf = (topic: string) =>
    withClusterView(config, [topic], ({ topics }) =>
      topics[0].partitionMetadata.map(({ replicas }) => replicas.length),
    );

  await site.run('start');
  await eventually(async () => expect(await replicasOf(`${site.name}_msg`)).toEqual([3, 3]));
  await cluster.untilWhole(site.name);

  const foreign = { topic: `${site.name}_foreign`, replicaAssignment: [{ partition: 0, replicas: [2] }] };
  await withClusterView(config, [foreign.topic], (view) => view.create(foreign));
  await Promise.all([brokers[0].stop(), brokers[1].stop()]);
  await site.deliver(adft(1));
  await site.web.alertOpens('KAFKA_UNAVAILABLE');
  expect(await site.db.lagOf('msg')).toBe(1);

  // Not `start`, whose check asks about every topic, and so never passes while one is offline.
  await brokers[1].launch();
  await site.web.alertClears('KAFKA_UNAVAILABLE');
  expect(await site.db.lagOf('msg')).toBe(0);

  const other = await open({ KAFKA_BROKERS: site.settings.KAFKA_BROKERS });
  await eventually(async () => expect(await replicasOf(`${other.name}_msg`)).toEqual([3, 3]));
});
