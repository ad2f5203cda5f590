/** Apache Kafka from its Maven artifacts, and the stand-in for networks that cannot get them. */
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { slowKafkaTimers } from '../stores/kafka-cluster.js';
import { cached, java, maven, program } from './programs.js';
import type { Place, Recipe } from './recipe.js';

const KAFKA_VERSION = '4.2.2';
const ARTIFACTS = [`org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`, 'org.apache.logging.log4j:log4j-slf4j-impl:2.25.5'];

/** Small, and quick to start. */
export const LEAN_JVM: readonly string[] = ['-Xms256m', '-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];

export const LOG_TO_CONSOLE: string[] = [
  'appender.out.type=Console',
  'appender.out.name=out',
  'appender.out.layout.type=PatternLayout',
  'appender.out.layout.pattern=%d %p %m%n',
  'rootLogger.level=warn',
  'rootLogger.appenderRef.out.ref=out',
];

async function ask(broker: string): Promise<void> {
  slowKafkaTimers();

  const admin = new kafkajs.Kafka({
    brokers: [broker],
    retry: { retries: 0 },
    logLevel: kafkajs.logLevel.NOTHING,
  }).admin();
  try {
    await admin.connect();
    if ((await admin.describeCluster()).brokers.length === 0) throw new Error('the broker has not registered yet');
  } finally {
    await admin.disconnect();
  }
}

function brokerProperties({ ports: [port, controller] }: Place): string[] {
  return [
    'process.roles=broker,controller',
    'node.id=1',
    `controller.quorum.voters=1@127.0.0.1:${controller}`,
    `listeners=PLAINTEXT://127.0.0.1:${port},CONTROLLER://127.0.0.1:${controller}`,
    `advertised.listeners=PLAINTEXT://127.0.0.1:${port}`,
    'controller.listener.names=CONTROLLER',
    'listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT',
    'log.dirs=data',
    'offsets.topic.replication.factor=1',
    'offsets.topic.num.partitions=1',
    'transaction.state.log.replication.factor=1',
    'transaction.state.log.min.isr=1',
    'group.initial.rebalance.delay.ms=0',
    'log.cleaner.dedupe.buffer.size=8388608',
    'log.index.size.max.bytes=1048576',
    'broker.session.timeout.ms=4000',
    'broker.heartbeat.interval.ms=500',
  ];
}

export const KAFKA: Recipe = {
  name: 'Apache Kafka',
  settings: ({ ports }) => ({ KAFKA_BROKERS: `127.0.0.1:${ports[0]}` }),

  async prepare(place, tools) {
    const { path } = await java();
    const home = await cached(`kafka-${KAFKA_VERSION}`, `Apache Kafka ${KAFKA_VERSION}`, tools.say, (folder) =>
      maven(folder, ARTIFACTS, 'copy-dependencies', 'includeScope=runtime', 'outputDirectory=libs'),
    );

    const properties = await tools.write('server.properties', brokerProperties(place));
    await tools.write('log4j2.properties', LOG_TO_CONSOLE);
    const jvm = [...LEAN_JVM, '-Dlog4j2.configurationFile=log4j2.properties', '-cp', join(home, 'libs/*')];

    if (!existsSync(join(place.folder, 'data/meta.properties'))) {
      const format = ['format', `--cluster-id=${randomBytes(16).toString('base64url')}`, '-c', properties];
      await tools.run({ path, env: {}, args: [...jvm, 'kafka.tools.StorageTool', ...format] });
    }
    return { path, env: {}, args: [...jvm, 'kafka.Kafka', properties] };
  },

  async check({ ports }) {
    await ask(`127.0.0.1:${ports[0]}`);
    return KAFKA_VERSION;
  },
};

/** The stand-in picks its own port, and says which in its log. */
function standInAddress({ folder }: Place): string {
  const addresses = readFileSync(join(folder, 'log'), 'utf8').match(/(?<=replaced with )127\.0\.0\.1:\d+/g);
  const latest = addresses?.at(-1);
  if (!latest) throw new Error('the stand-in has not named its port yet');

  return latest;
}

export const KAFKA_STAND_IN: Recipe = {
  name: "librdkafka's stand-in broker",
  caveat: 'It is not Kafka: it keeps about 5 MB a partition, in memory, and takes a new port when it starts again.',
  settings: (place) => ({ KAFKA_BROKERS: standInAddress(place) }),

  async prepare({ ports }, { say }) {
    const kcat = await program('kcat', ['kcat'], 'kcat', say);

    return { ...kcat, args: ['-C', '-t', 'keep', '-b', `127.0.0.1:${ports[0]}`, '-X', 'test.mock.num.brokers=1'] };
  },

  async check(place) {
    await ask(standInAddress(place));
    return '';
  },
};
