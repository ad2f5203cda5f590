/** What `doctor` looks at, and the fix for each problem. */
import { probeServers } from '../processors/status.js';
import { describe, type Server } from '../stores/failure.js';
import { mailboxProbes } from '../stores/mailbox-probes.js';
import { databaseNow } from '../stores/postgres/connection.js';
import { installation } from '../stores/postgres/installation.js';
import { onRedis } from '../stores/redis.js';
import type { App } from './wiring.js';

const MAX_SKEW_MS = 2000;
const OLDEST_POSTGRES = 14;

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
  fix: string | null;
}

/** `look` says what it found, and throws when that is a problem. */
type Examination = [name: string, fix: string, look: () => Promise<string>];

function insist(isSound: boolean, finding: string): string {
  if (!isSound) throw new Error(finding);
  return finding;
}

const ADDRESSES: Record<Server, string> = {
  mailbox: 'MAILBOX_URL, MAILBOX_IN_TABLE and MAILBOX_TLS',
  postgres: 'DATABASE_URL and DATABASE_TLS',
  redis: 'REDIS_URL and REDIS_TLS',
  kafka: 'KAFKA_BROKERS, KAFKA_TLS and the KAFKA_SASL settings',
  elasticsearch: 'ELASTICSEARCH_URL and its credentials',
};

function clock(server: Server, readClock: () => Promise<number>): Examination {
  const look = async (): Promise<string> => {
    const before = Date.now();
    const theirs = await readClock();
    const skew = Math.round(theirs - (before + Date.now()) / 2);

    return insist(
      Math.abs(skew) <= MAX_SKEW_MS,
      `${Math.abs(skew)} ms ${skew < 0 ? 'behind' : 'ahead of'} this machine`,
    );
  };
  return [`${server} clock`, 'Run NTP on that server and on this machine.', look];
}

function examinationsOf({ mailbox, postgres, redis, topics }: App): Record<Server, Examination[]> {
  const migrations = async (): Promise<string> => {
    const { applied, known } = await installation(postgres.db);
    return insist(applied >= known, `${applied} of ${known} applied`);
  };
  const version = async (): Promise<string> => {
    const { major, encoding } = await installation(postgres.db);
    return insist(major >= OLDEST_POSTGRES && encoding === 'UTF8', `PostgreSQL ${major}, in ${encoding}`);
  };
  const eviction = async (): Promise<string> => {
    const policy = /maxmemory_policy:(\S+)/.exec(await onRedis(redis.info('memory')))?.[1];
    return insist(policy === 'noeviction', policy ?? 'not reported');
  };
  const bothTopics = async (): Promise<string> => {
    const missing = (await topics.missing()).map((topic) => topics.nameOf(topic));
    return insist(missing.length === 0, missing.length > 0 ? `missing: ${missing.join(', ')}` : 'both exist');
  };

  return {
    mailbox: [
      ...mailboxProbes(mailbox).map(
        ({ name, fix, run }): Examination => [name, fix, () => run().then(() => 'in place')],
      ),
      clock('mailbox', async () => (await mailbox.moment()).now),
    ],
    postgres: [
      [
        'postgres version',
        `Use PostgreSQL ${OLDEST_POSTGRES} or later, and a database created with ENCODING 'UTF8'.`,
        version,
      ],
      ['postgres migrations', 'Run: msgexchange migrate', migrations],
      clock('postgres', () => databaseNow(postgres.db)),
    ],
    redis: [
      ['redis eviction policy', 'Set maxmemory-policy to noeviction, or Redis may drop jobs and flights.', eviction],
    ],
    kafka: [['kafka topics', 'Start a poller, which creates them, or have the Kafka administrator do so.', bothTopics]],
    elasticsearch: [],
  };
}

export async function examine(app: App): Promise<Check[]> {
  const examinations = examinationsOf(app);
  const checks: Check[] = [];

  for (const { server, problem } of await probeServers(app)) {
    const advice = `Check that it is running, and check ${ADDRESSES[server]}.`;
    checks.push({ name: `${server} connection`, ok: !problem, detail: problem ?? 'answers', fix: problem && advice });

    for (const [name, fix, look] of problem ? [] : examinations[server]) {
      checks.push(
        await look().then(
          (detail) => ({ name, ok: true, detail, fix: null }),
          (error: unknown) => ({ name, ok: false, detail: describe(error), fix }),
        ),
      );
    }
  }
  return checks;
}
