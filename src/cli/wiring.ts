/** The one place where settings become connections and parts. Nothing connects until it is used, except Redis. */

import type { Redis } from 'ioredis';
import type { SASLOptions } from 'kafkajs';
import type { Logger } from 'pino';
import type { SettingName, Settings } from '../config.js';
import { Queues } from '../queues/queues.js';
import type { Role } from '../rules/status.js';
import type { Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { AirportZone } from '../sis/zone.js';
import type { Broker } from '../features/screens/stores/broker.js';
import type { Server } from '../stores/failure.js';
import { Heroku } from '../stores/heroku.js';
import type { History } from '../stores/history.js';
import type { KafkaOptions } from '../stores/kafka.js';
import { Topics } from '../stores/kafka.js';
import { LiveFlights } from '../features/displays/live-flights.js';
import { Mailbox } from '../stores/mailbox.js';
import { NamespaceOwner } from '../features/going-live/stores/namespace.js';
import { type PoolOptions, Postgres } from '../stores/postgres/connection.js';
import { FlightCache } from '../stores/postgres/flight-cache.js';
import { probeDatabase } from '../stores/postgres/health.js';
import { LEASE_MS } from '../stores/postgres/leases.js';
import { NameCache } from '../features/displays/name-cache.js';
import { Projection } from '../stores/projection.js';
import { connectRedis, type RedisAddress, Signal } from '../stores/redis.js';
import { RedisProbe } from '../stores/redis-probe.js';
import { ScreenStates } from '../features/screens/stores/states.js';
import { tlsOptions } from '../stores/tls.js';
import { WorkFailures } from '../stores/work-failures.js';
import { startPoller } from './poller.js';
import { startWorker } from './worker.js';

type SettingsOf<Server extends string> = Pick<Settings, Extract<SettingName, `${Server}_${string}`>>;

/** What one side of a process may take of the servers. `docs/deployment.md` adds these up. */
interface Allowance {
  mailbox: number;
  postgres: PoolOptions;
  reserve: PoolOptions;
}

/** Everything but HTTP. The reserve renews leases, and leaves a silent connection in time to try another. */
const PIPELINE: Allowance = {
  mailbox: 5,
  postgres: { connections: 9 },
  reserve: { connections: 1, answerMs: LEASE_MS / 2 },
};

/** HTTP callers. The console's calls take turns, and the reserve serves what has to answer meanwhile. */
const CALLERS: Allowance = {
  mailbox: 3,
  postgres: { connections: 3, waitMs: 8000 },
  reserve: { connections: 2 },
};

export function openMailbox(settings: SettingsOf<'MAILBOX'>, allowance: Allowance = PIPELINE): Mailbox {
  return new Mailbox({
    url: settings.MAILBOX_URL,
    tls: tlsOptions(settings.MAILBOX_TLS, settings.MAILBOX_CA_FILE),
    inTable: settings.MAILBOX_IN_TABLE,
    outTable: settings.MAILBOX_OUT_TABLE,
    encoding: settings.MAILBOX_ENCODING,
    connections: allowance.mailbox,
  });
}

export function openPostgres(settings: SettingsOf<'DATABASE'>, allowance: Allowance = PIPELINE): Postgres {
  const tls = tlsOptions(settings.DATABASE_TLS, settings.DATABASE_CA_FILE);
  const reserve = new Postgres(settings.DATABASE_URL, tls, allowance.reserve);

  return new Postgres(settings.DATABASE_URL, tls, { ...allowance.postgres, reserve });
}

export function redisAddress(settings: SettingsOf<'REDIS'>): RedisAddress {
  return {
    url: settings.REDIS_URL,
    tls: tlsOptions(settings.REDIS_TLS, settings.REDIS_CA_FILE),
    sentinels: settings.REDIS_SENTINELS,
    sentinelPassword: settings.REDIS_SENTINEL_PASSWORD,
  };
}

export function kafkaAddress(settings: SettingsOf<'KAFKA'>): Pick<KafkaOptions, 'brokers' | 'ssl' | 'sasl'> {
  const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password } = settings;

  return {
    brokers: settings.KAFKA_BROKERS,
    ssl: tlsOptions(settings.KAFKA_TLS, settings.KAFKA_CA_FILE),
    sasl: mechanism && ({ mechanism, username, password } as SASLOptions),
  };
}

/** The client is large, so a site without a history does not load it. */
async function openHistory(settings: Settings): Promise<History | undefined> {
  const { ELASTICSEARCH_URL: url, ELASTICSEARCH_API_KEY: apiKey } = settings;
  const { ELASTICSEARCH_USERNAME: username, ELASTICSEARCH_PASSWORD: password = '' } = settings;
  if (!url) return undefined;

  const { History } = await import('../stores/history.js');
  return new History({
    url,
    tls: tlsOptions(settings.ELASTICSEARCH_TLS, settings.ELASTICSEARCH_CA_FILE),
    auth: apiKey ? { apiKey } : username ? { username, password } : undefined,
    flavour: settings.ELASTICSEARCH_FLAVOUR,
    index: settings.NAMESPACE + settings.HISTORY_INDEX,
    timeZone: settings.AIRPORT_TZ,
  });
}

/** A site without screens does not load the client. */
async function openBroker(settings: Settings): Promise<Broker | undefined> {
  const { MQTT_URL: url, MQTT_CERT_FILE: cert, MQTT_KEY_FILE: key, NAMESPACE: namespace } = settings;
  if (!url || settings.SHADOW) return undefined;

  const { Broker } = await import('../features/screens/stores/broker.js');
  const tls = tlsOptions(settings.MQTT_TLS ?? (cert ? 'verify' : undefined), settings.MQTT_CA_FILE);

  return new Broker({ url, tls: tls && { ...tls, cert, key }, namespace });
}

interface Connected extends Services {
  redis: Redis;
  queues: Queues;
}

export interface App extends Connected {
  start(role: Role): Promise<Stoppable>;
  close(): Promise<void>;
}

/** The parts of which a process has one, whatever its roles. */
type Common = Pick<Services, 'settings' | 'log' | 'zone' | 'flightCache' | 'topics' | 'history' | 'broker' | 'heroku'>;

/** Each call gives connections of its own to the mailbox, PostgreSQL and Redis. */
function connect(common: Common, allowance: Allowance): Connected {
  const { settings, topics, history, broker } = common;
  const { NAMESPACE: namespace } = settings;
  const mailbox = openMailbox(settings, allowance);
  const postgres = openPostgres(settings, allowance);

  // A busy console must not pass for an outage, nor keep names from the boards. The pipeline's reserve is for leases alone.
  const { db } = allowance === CALLERS ? postgres.reserve : postgres;

  const address = redisAddress(settings);
  const redis = connectRedis(address, 'fail');
  const queueRedis = connectRedis(address, 'wait');

  const projection = new Projection(redis, namespace);
  const workFailures = new WorkFailures(redis, namespace);
  const signals = {
    commitSignal: new Signal(redis, `${namespace}msgexchange:commit`),
    shownSignal: new Signal(redis, `${namespace}msgexchange:shown`),
    screenSignal: new Signal(redis, `${namespace}msgexchange:screens`),
  };
  const redisProbe = new RedisProbe(redis, namespace, projection, Object.values(signals));
  const probes = new Map<Server, () => Promise<unknown>>([
    ['mailbox', () => mailbox.probe(!settings.SHADOW)],
    ['postgres', () => workFailures.probe('postgres', probeDatabase(db))],
    ['redis', () => redisProbe.run()],
    ['kafka', () => workFailures.probe('kafka', topics.probe())],
  ]);
  if (history) probes.set('elasticsearch', () => history.probe());
  if (broker) probes.set('mqtt', () => workFailures.probe('mqtt', broker.probe()));

  return {
    ...common,
    mailbox,
    postgres,
    projection,
    namespaceOwner: new NamespaceOwner(redis),
    liveFlights: new LiveFlights(projection, new NameCache(db)),
    ...signals,
    workFailures,
    screenStates: new ScreenStates(redis, namespace),
    probes,
    redis,
    queues: new Queues(queueRedis, namespace),
  };
}

async function disconnect(side: Connected): Promise<void> {
  for (const signal of [side.commitSignal, side.shownSignal, side.screenSignal]) signal.close();
  for (const client of [side.redis, side.queues.redis]) client.disconnect();
  await Promise.allSettled([side.mailbox.close(), side.postgres.close()]);
}

export async function wire(settings: Settings, log: Logger): Promise<App> {
  const { NAMESPACE: namespace, HEROKU_API_URL, HEROKU_APP, HEROKU_API_TOKEN = '' } = settings;
  const common: Common = {
    settings,
    log,
    zone: new AirportZone(settings.AIRPORT_TZ),
    flightCache: new FlightCache(),
    topics: new Topics({ ...kafkaAddress(settings), namespace, partitions: settings.KAFKA_PARTITIONS }),
    history: await openHistory(settings),
    broker: await openBroker(settings),
    heroku: HEROKU_APP ? new Heroku(HEROKU_API_URL, HEROKU_APP, HEROKU_API_TOKEN) : undefined,
  };
  const pipeline = connect(common, PIPELINE);
  const sides = [pipeline];

  return {
    ...pipeline,

    async start(role: Role): Promise<Stoppable> {
      if (role === 'poller') return startPoller(pipeline, pipeline.queues);
      if (role === 'worker') return startWorker(pipeline, pipeline.queues);

      // However many callers there are and however long they wait, they hold no connection that the pipeline needs.
      const callers = connect(common, CALLERS);
      sides.push(callers);

      return (await import('../http/app.js')).startWeb(callers);
    },

    async close(): Promise<void> {
      const { topics, history, broker } = common;

      await Promise.allSettled([...sides.map(disconnect), topics.close(), history?.close(), broker?.close()]);
    },
  };
}
