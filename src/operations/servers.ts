/** For each server: how to tell that it does our work, and what `doctor` looks at and advises. */
import type { Services } from '../runtime/services.js';
import { describe, ForeignIndex, within } from '../stores/failure.js';
import { History } from '../stores/history.js';
import { MAX_REPLICAS } from '../stores/kafka.js';
import { type Examination, mailboxExaminations } from '../stores/mailbox-probes.js';
import { type Db, databaseNow } from '../stores/postgres/connection.js';
import { installation, probeDatabase } from '../stores/postgres/health.js';
import { leaseStates } from '../stores/postgres/leases.js';
import { onRedis } from '../stores/redis.js';
import type { RedisProbe } from '../stores/redis-probe.js';

type Needs = Pick<
  Services,
  'settings' | 'mailbox' | 'postgres' | 'postgresFailures' | 'redis' | 'topics' | 'kafkaFailures'
>;

const MAX_SKEW_MS = 2000;
const OLDEST_POSTGRES = 14;
const PATIENCE_MS = 3000;

export interface ServerCheck {
  name: string;
  /** The alert that opens while the probe fails. */
  alert: string;
  /** A cheap call that fails unless the server does our work, writes included. */
  probe(): Promise<unknown>;

  /** A call that needs only a connection. With it, `doctor` tells a server that is away from one that refuses. */
  greet(): Promise<unknown>;
  /** What to check when it is away. */
  settings: string;
  whenItRefuses: string;
  examinations: readonly Examination[];
}

export interface ServerState {
  server: string;
  /** Null when it does our work. */
  problem: string | null;
  /** The alert that the problem calls for. */
  alert: string | null;
}

export async function probeServer(check: ServerCheck): Promise<ServerState> {
  const server = check.name;

  try {
    await within(server, PATIENCE_MS, check.probe());
    return { server, problem: null, alert: null };
  } catch (error) {
    const alert = error instanceof ForeignIndex ? 'HISTORY_INDEX_FOREIGN' : check.alert;
    return { server, problem: describe(error), alert };
  }
}

function insist(isSound: boolean, finding: string): string {
  if (!isSound) throw new Error(finding);
  return finding;
}

function clock(server: string, readClock: () => Promise<number>): Examination {
  return {
    name: `${server} clock`,
    fix: 'Run NTP on that server and on this machine.',
    async look(): Promise<string> {
      const before = Date.now();
      const theirs = await readClock();
      const skew = Math.round(theirs - (before + Date.now()) / 2);
      const side = skew < 0 ? 'behind' : 'ahead of';

      return insist(Math.abs(skew) <= MAX_SKEW_MS, `${Math.abs(skew)} ms ${side} this machine`);
    },
  };
}

export function mailboxCheck({ mailbox, settings }: Needs): ServerCheck {
  return {
    name: 'mailbox',
    alert: 'MAILBOX_UNAVAILABLE',
    probe: () => mailbox.probe(!settings.SHADOW),
    greet: () => mailbox.moment(),
    settings: 'MAILBOX_URL, MAILBOX_IN_TABLE and MAILBOX_TLS',
    whenItRefuses: 'Point MAILBOX_URL at the writable primary, or do what the detail says.',
    examinations: [
      ...mailboxExaminations(mailbox, settings.SHADOW),
      clock('mailbox', async () => (await mailbox.moment()).now),
    ],
  };
}

/** `db` is the pool to ask through. */
export function postgresCheck({ postgresFailures }: Needs, db: Db, identity: Examination): ServerCheck {
  const version: Examination = {
    name: 'postgres version',
    fix: `Use PostgreSQL ${OLDEST_POSTGRES} or later, with ENCODING 'UTF8'.`,
    async look(): Promise<string> {
      const { major, encoding } = await installation(db);
      return insist(major >= OLDEST_POSTGRES && encoding === 'UTF8', `PostgreSQL ${major}, in ${encoding}`);
    },
  };
  const migrations: Examination = {
    name: 'postgres migrations',
    fix: 'Run: msgexchange migrate',
    async look(): Promise<string> {
      const { applied, known } = await installation(db);
      return insist(applied >= known, `${applied} of ${known} applied`);
    },
  };

  return {
    name: 'postgres',
    alert: 'DATABASE_UNAVAILABLE',
    probe: () => postgresFailures.probe(probeDatabase(db)),
    greet: () => databaseNow(db),
    settings: 'DATABASE_URL and DATABASE_TLS',
    whenItRefuses: 'Point DATABASE_URL at the writable primary, and check its disk and its synchronous standby.',
    examinations: [version, migrations, identity, clock('postgres', () => databaseNow(db))],
  };
}

export function redisCheck({ redis }: Needs, probe: RedisProbe): ServerCheck {
  const eviction: Examination = {
    name: 'redis eviction policy',
    fix: 'Set maxmemory-policy to noeviction, or Redis may drop jobs and flights.',
    async look(): Promise<string> {
      const policy = /maxmemory_policy:(\S+)/.exec(await onRedis(redis.info('memory')))?.[1];
      return insist(policy === 'noeviction', policy ?? 'not reported');
    },
  };

  return {
    name: 'redis',
    alert: 'REDIS_UNAVAILABLE',
    probe: () => probe.run(),
    greet: () => redis.ping(),
    settings: 'REDIS_URL, REDIS_SENTINELS and REDIS_TLS',
    whenItRefuses:
      'Point REDIS_URL at the primary, and check its maxmemory and its disk. Our user needs its keys, its channels and +@all -@dangerous +info.',
    examinations: [eviction],
  };
}

export function kafkaCheck({ topics, kafkaFailures, postgres }: Needs): ServerCheck {
  const bothTopics: Examination = {
    name: 'kafka topics',
    fix: 'Have the Kafka administrator create them, or let us do so.',
    async look(): Promise<string> {
      const missing = (await topics.survey()).topics.filter(({ replicas }) => replicas === 0).map(({ name }) => name);
      if (missing.length === 0) return 'both exist';

      // A poller creates them as it starts, so they are a problem only while one runs.
      const leases = await leaseStates(postgres.db).catch(() => undefined);
      return insist(!leases?.get('poller')?.isHeld, `to be created by the poller: ${missing.join(', ')}`);
    },
  };
  const replication: Examination = {
    name: 'kafka replicas',
    fix: 'Have the Kafka administrator add replicas, with kafka-reassign-partitions.',
    async look(): Promise<string> {
      const survey = await topics.survey();
      const wanted = Math.min(MAX_REPLICAS, survey.liveBrokers);
      const short = survey.topics.find(({ replicas }) => replicas > 0 && replicas < wanted);

      return insist(!short, short ? `${short.name} has ${short.replicas} of ${wanted}` : `at least ${wanted}`);
    },
  };

  return {
    name: 'kafka',
    alert: 'KAFKA_UNAVAILABLE',
    probe: () => kafkaFailures.probe(topics.probe()),
    greet: () => topics.survey(),
    settings: 'KAFKA_BROKERS, KAFKA_TLS and the KAFKA_SASL settings',
    whenItRefuses: "Have the Kafka administrator check our topics' leaders, replicas in sync and rights.",
    examinations: [bothTopics, replication],
  };
}

export function historyCheck(history: History): ServerCheck {
  return {
    name: 'elasticsearch',
    alert: 'HISTORY_UNAVAILABLE',
    probe: () => history.probe(),
    greet: () => history.mappings(),
    settings: 'ELASTICSEARCH_URL and its credentials',
    whenItRefuses:
      "If the index is another system's, set HISTORY_INDEX to a new name. Else check its blocks and our rights.",
    examinations: [],
  };
}
