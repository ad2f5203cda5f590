/** What `doctor` looks at, and the fix for each problem. */

import { checkMayRun, IdentityConflict } from '../features/going-live/identity.js';
import { testNotification } from '../features/alerts/rules/notifications/content.js';
import { describe, type Server, within } from '../stores/failure.js';
import { MAX_REPLICAS } from '../stores/kafka.js';
import { mailboxProbes } from '../stores/mailbox-probes.js';
import { databaseNow } from '../stores/postgres/connection.js';
import { installation } from '../stores/postgres/installation.js';
import { leaseStates } from '../stores/postgres/leases.js';
import { onRedis } from '../stores/redis.js';
import { openWebhook } from '../features/alerts/stores/webhook.js';
import type { App } from '../cli/wiring.js';

const MAX_SKEW_MS = 2000;
const OLDEST_POSTGRES = 14;
const PATIENCE_MS = 5000;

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
  redis: 'REDIS_URL, REDIS_SENTINELS and REDIS_TLS',
  kafka: 'KAFKA_BROKERS, KAFKA_TLS and the KAFKA_SASL settings',
  elasticsearch: 'ELASTICSEARCH_URL and its credentials',
  mqtt: 'MQTT_URL with its password, the MQTT_TLS settings, and that the broker speaks MQTT 5',
};

const BROKER_RIGHTS = "Give our user the rights that deploy/mosquitto/acl lists, on every screen's topics.";

const WHEN_IT_REFUSES: Record<Server, string> = {
  mailbox: 'Point MAILBOX_URL at the writable primary, or do what the detail says.',
  postgres: 'Point DATABASE_URL at the writable primary, and check its disk and its synchronous standby.',
  redis:
    'Point REDIS_URL at the primary, and check its maxmemory and its disk. Our user needs its keys, its channels and +@all -@dangerous +info.',
  kafka: "Have the Kafka administrator check our topics' leaders, replicas in sync and rights.",
  elasticsearch:
    "If the index is another system's, set HISTORY_INDEX to a new name. Else check its blocks and our rights.",
  mqtt: BROKER_RIGHTS,
};

function clock(server: Server, readClock: () => Promise<number>): Examination {
  const look = async (): Promise<string> => {
    const before = Date.now();
    const theirs = await readClock();
    const skew = Math.round(theirs - (before + Date.now()) / 2);

    const side = skew < 0 ? 'behind' : 'ahead of';

    return insist(Math.abs(skew) <= MAX_SKEW_MS, `${Math.abs(skew)} ms ${side} this machine`);
  };
  return [`${server} clock`, 'Run NTP on that server and on this machine.', look];
}

function examinationsOf(app: App): Record<Server, Examination[]> {
  const { mailbox, postgres, redis, topics, settings } = app;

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
  // Whatever else keeps it from being checked has a line of its own.
  const identity = (): Promise<string> =>
    checkMayRun(app).then(
      () => 'the database and the namespace belong together',
      (error: unknown) => (error instanceof IdentityConflict ? Promise.reject(error) : 'cannot be checked yet'),
    );
  const bothTopics = async (): Promise<string> => {
    const missing = (await topics.survey()).topics.filter(({ replicas }) => replicas === 0).map(({ name }) => name);
    if (missing.length === 0) return 'both exist';

    // A poller creates them as it starts, so they are a problem only while one runs.
    const leases = await leaseStates(postgres.db).catch(() => undefined);
    return insist(!leases?.get('poller')?.isHeld, `to be created by the poller: ${missing.join(', ')}`);
  };
  const replication = async (): Promise<string> => {
    const survey = await topics.survey();
    const wanted = Math.min(MAX_REPLICAS, survey.liveBrokers);
    const short = survey.topics.find(({ replicas }) => replicas > 0 && replicas < wanted);

    return insist(!short, short ? `${short.name} has ${short.replicas} of ${wanted}` : `at least ${wanted}`);
  };

  return {
    mailbox: [
      ...mailboxProbes(mailbox, settings.SHADOW).map(
        ({ name, fix, run }): Examination => [name, fix, () => run().then(() => 'in place')],
      ),
      clock('mailbox', async () => (await mailbox.moment()).now),
    ],
    postgres: [
      ['postgres version', `Use PostgreSQL ${OLDEST_POSTGRES} or later, with ENCODING 'UTF8'.`, version],
      ['postgres migrations', 'Run: msgexchange migrate', migrations],
      ['identity', 'Correct the settings, or run: msgexchange takeover', identity],
      clock('postgres', () => databaseNow(postgres.db)),
    ],
    redis: [
      ['redis eviction policy', 'Set maxmemory-policy to noeviction, or Redis may drop jobs and flights.', eviction],
    ],
    kafka: [
      ['kafka topics', 'Have the Kafka administrator create them, or let us do so.', bothTopics],
      ['kafka replicas', 'Have the Kafka administrator add replicas, with kafka-reassign-partitions.', replication],
    ],
    elasticsearch: [],
    mqtt: [['mqtt commands', BROKER_RIGHTS, async () => (await app.broker?.probeRights()) ?? 'may be sent']],
  };
}

/** For each server, a call that needs only a connection. */
const GREETINGS: Record<Server, (app: App) => Promise<unknown> | undefined> = {
  mailbox: (app) => app.mailbox.moment(),
  postgres: (app) => databaseNow(app.postgres.db),
  redis: (app) => app.redis.ping(),
  kafka: (app) => app.topics.survey(),
  elasticsearch: (app) => app.history?.mappings(),
  mqtt: (app) => app.broker?.probe(),
};

function run([name, fix, look]: Examination): Promise<Check> {
  return look().then(
    (detail) => ({ name, ok: true, detail, fix: null }),
    (error: unknown) => ({ name, ok: false, detail: describe(error), fix }),
  );
}

async function examineServer(app: App, server: Server, probe: () => Promise<unknown>): Promise<Check[]> {
  const ask = (call: Promise<unknown> | undefined, finding: string): Promise<string> =>
    within(server, PATIENCE_MS, Promise.resolve(call)).then(() => finding);

  const work = await run([`${server} does our work`, WHEN_IT_REFUSES[server], () => ask(probe(), 'yes')]);
  const greet = (): Promise<string> => ask(work.ok ? undefined : GREETINGS[server](app), 'answers');
  const fix = `Check that it is running, and check ${ADDRESSES[server]}.`;

  const connection = await run([`${server} connection`, fix, greet]);
  if (!connection.ok) return [{ ...connection, detail: work.detail }];

  const checks = [connection, work];
  for (const examination of examinationsOf(app)[server]) checks.push(await run(examination));
  return checks;
}

export async function examine(app: App): Promise<Check[]> {
  return (await Promise.all([...app.probes].map(([server, probe]) => examineServer(app, server, probe)))).flat();
}

/** Sends one notification the way that alerts go. It needs none of the servers. */
export function sendTestAlert({ settings }: App): Promise<Check> {
  const send = async (): Promise<string> => {
    const webhook = openWebhook(settings);
    if (!webhook) throw new Error('ALERT_WEBHOOK_URL is not set');

    return `sent as ${webhook.format}, and ${await webhook.send(testNotification(new Date()))}`;
  };
  const fix =
    "Check ALERT_WEBHOOK_URL, ALERT_WEBHOOK_FORMAT and ALERT_WEBHOOK_SECRET, and a robot's keywords and allowed addresses.";

  return run(['test alert', fix, send]);
}
