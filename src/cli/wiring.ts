/** The one place where settings become connections and parts. Nothing connects until it is used, except Redis. */

import type { ConnectionOptions } from 'node:tls';
import type { SASLOptions } from 'kafkajs';
import type { Logger } from 'pino';
import { type Settings, type SettingsOf, topicPrefixOf } from '../config.js';
import { LiveFlights } from '../features/displays/live-flights.js';
import type { Installed } from '../features/feature.js';
import { identityExamination } from '../features/going-live/identity.js';
import { NamespaceOwner } from '../features/going-live/stores/namespace.js';
import { EventStreams } from '../http/event-streams.js';
import { MessageMemory } from '../http/limits.js';
import { Port } from '../http/port.js';
import { Heroku } from '../operations/scaler.js';
import {
  historyCheck,
  kafkaCheck,
  mailboxCheck,
  postgresCheck,
  redisCheck,
  type ServerCheck,
} from '../operations/servers.js';
import { outputsOf } from '../outputs/index.js';
import { recoverRepeatable } from '../queues/lost-jobs.js';
import { startMessageJobs } from '../queues/message-jobs.js';
import { Queues } from '../queues/queues.js';
import { repeatableJobsOf, startRepeatableJobs } from '../queues/repeatable-jobs.js';
import { MAILBOX_CONNECTIONS, POSTGRES_CONNECTIONS } from '../rules/connections.js';
import type { Role } from '../rules/status.js';
import { Heartbeat } from '../runtime/heartbeat.js';
import { Loop, type Stoppable, together } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { AirportZone } from '../sis/zone.js';
import type { History } from '../stores/history.js';
import { type KafkaOptions, Topics } from '../stores/kafka.js';
import { Mailbox } from '../stores/mailbox.js';
import { type Db, Postgres } from '../stores/postgres/connection.js';
import { FlightCache } from '../stores/postgres/flight-cache.js';
import { LEASE_MS } from '../stores/postgres/leases.js';
import { ProfileCache } from '../stores/postgres/profiles.js';
import { EXCHANGE_PRUNES } from '../stores/postgres/pruning.js';
import { Projection } from '../stores/projection.js';
import { connectRedis, type RedisAddress } from '../stores/redis.js';
import { RedisProbe } from '../stores/redis-probe.js';
import { Signals } from '../stores/signals.js';
import { tlsOptions } from '../stores/sockets.js';
import { WorkFailures } from '../stores/work-failures.js';
import { words } from '../texts/words.js';
import { scaled } from '../timers.js';
import { ACTIONS, ALERTS, FEATURES, TEXTS } from './features.js';
import { startPoller } from './poller.js';

type Use = 'pipeline' | 'callers';

export function openMailbox(settings: SettingsOf<'MAILBOX'>, use: Use = 'pipeline'): Mailbox {
  return new Mailbox({
    url: settings.MAILBOX_URL,
    tls: tlsOptions(settings.MAILBOX_TLS, settings.MAILBOX_CA_FILE),
    inTable: settings.MAILBOX_IN_TABLE,
    outTable: settings.MAILBOX_OUT_TABLE,
    encoding: settings.MAILBOX_ENCODING,
    connections: MAILBOX_CONNECTIONS[use],
  });
}

export function openPostgres(settings: SettingsOf<'DATABASE'>, use: Use = 'pipeline'): Postgres {
  const { DATABASE_URL: url, DATABASE_POOL_SIZE } = settings;
  const tls = tlsOptions(settings.DATABASE_TLS, settings.DATABASE_CA_FILE);

  // The console's calls take turns, and the reserve serves what has to answer meanwhile.
  if (use === 'callers') {
    const reserve = new Postgres(url, tls, { connections: POSTGRES_CONNECTIONS.promptCalls });
    return new Postgres(url, tls, { connections: POSTGRES_CONNECTIONS.console, waitMs: 8000, reserve });
  }

  // The reserve renews leases, and leaves a silent connection in time to try another.
  const reserve = new Postgres(url, tls, { connections: POSTGRES_CONNECTIONS.leases, answerMs: LEASE_MS / 2 });
  return new Postgres(url, tls, { connections: DATABASE_POOL_SIZE, reserve });
}

export function redisAddress(settings: SettingsOf<'REDIS'>): RedisAddress {
  return {
    url: settings.REDIS_URL,
    tls: tlsOptions(settings.REDIS_TLS, settings.REDIS_CA_FILE),
    sentinels: settings.REDIS_SENTINELS,
    sentinelPassword: settings.REDIS_SENTINEL_PASSWORD,
  };
}

function kafkaTls(settings: SettingsOf<'KAFKA'>): ConnectionOptions | undefined {
  const { KAFKA_BROKERS, KAFKA_TRUSTED_CERT, KAFKA_CA_FILE } = settings;
  const ca = KAFKA_TRUSTED_CERT ?? KAFKA_CA_FILE;
  const cert = settings.KAFKA_CLIENT_CERT ?? settings.KAFKA_CERT_FILE;
  const key = settings.KAFKA_CLIENT_CERT_KEY ?? settings.KAFKA_KEY_FILE;

  // Heroku sets this variable, and its brokers' certificates do not have their names.
  const mode = settings.KAFKA_TLS ?? (KAFKA_TRUSTED_CERT ? 'verify-ca' : undefined);
  if (!mode && !ca && !cert && !KAFKA_BROKERS.some((broker) => broker.startsWith('kafka+ssl:'))) return undefined;

  const anyName = mode === 'verify-ca' && { checkServerIdentity: () => undefined };
  return { rejectUnauthorized: mode !== 'no-verify', ca, cert, key, ...anyName };
}

export function kafkaAddress(settings: SettingsOf<'KAFKA'>): Pick<KafkaOptions, 'brokers' | 'ssl' | 'sasl'> {
  const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password } = settings;

  return {
    brokers: settings.KAFKA_BROKERS.map((broker) => broker.replace(/^.*:\/\//, '')),
    ssl: kafkaTls(settings),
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

export interface Connections extends Services {
  queues: Queues;
  namespaceOwner: NamespaceOwner;
  liveFlights: LiveFlights;
  messageMemory: MessageMemory;
  eventStreams: EventStreams;
}

/** One side of a process: its connections, and the parts that were built on them. */
export interface Side extends Connections {
  installed: Installed;
}

export interface App extends Side {
  start(role: Role): Promise<Stoppable>;
  /** Until the web role starts, its port answers `/health` and refuses the rest. */
  answerWhileMigrating(): Promise<void>;
  close(): Promise<void>;
}

/** What both sides share. */
type Common = Pick<Services, 'settings' | 'log' | 'zone' | 'flightCache' | 'profileCache' | 'topics' | 'history'>;

function connect(common: Common, use: Use): Connections {
  const { settings } = common;
  const { NAMESPACE: namespace } = settings;
  const postgres = openPostgres(settings, use);
  const redis = connectRedis(redisAddress(settings), 'fail');
  const projection = new Projection(redis, namespace);

  return {
    ...common,
    mailbox: openMailbox(settings, use),
    postgres,
    heartbeat: new Heartbeat(postgres, common.log),
    postgresFailures: new WorkFailures(redis, namespace, 'postgres', { apply: words('no message can be applied') }),
    kafkaFailures: new WorkFailures(redis, namespace, 'kafka', {
      msg: words('sending to msg fails'),
      schd: words('sending to schd fails'),
    }),
    redis,
    projection,
    signals: new Signals(redis, namespace),
    queues: new Queues(connectRedis(redisAddress(settings), 'wait'), namespace),
    namespaceOwner: new NamespaceOwner(redis),
    liveFlights: new LiveFlights(projection, promptDb(postgres, use), common.profileCache, common.zone),
    messageMemory: new MessageMemory(settings.MAX_MESSAGE_BYTES),
    eventStreams: new EventStreams(),
  };
}

/** A busy console must not pass for an outage, nor keep names from the boards. The pipeline's reserve is for leases alone. */
function promptDb(postgres: Postgres, use: Use): Db {
  return use === 'callers' ? postgres.reserve.db : postgres.db;
}

function serversOf(connections: Connections, use: Use): ServerCheck[] {
  const { settings, postgres, redis, projection, signals, history } = connections;
  const redisProbe = new RedisProbe(redis, settings.NAMESPACE, projection, signals, {
    keys: FEATURES.flatMap(({ redis }) => redis?.keys ?? []),
    signals: FEATURES.flatMap(({ redis }) => redis?.signals ?? []),
  });

  return [
    mailboxCheck(connections),
    postgresCheck(connections, promptDb(postgres, use), identityExamination(connections)),
    redisCheck(connections, redisProbe),
    kafkaCheck(connections),
    ...(history ? [historyCheck(history)] : []),
  ];
}

/** Each call gives connections of its own to the mailbox, PostgreSQL and Redis. */
async function openSide(common: Common, use: Use): Promise<Side> {
  const connections = connect(common, use);
  const features = await Promise.all(
    FEATURES.map(async (feature) => ({ ...(await feature.open?.(connections)), alerts: feature.alerts })),
  );

  const outputs = [...outputsOf(connections), ...features.flatMap(({ outputs }) => outputs ?? [])];
  const prunes = [...EXCHANGE_PRUNES, ...FEATURES.flatMap(({ prunes }) => prunes ?? [])];

  const installed: Installed = {
    alerts: ALERTS,
    texts: TEXTS,
    actions: ACTIONS,
    stored: FEATURES.flatMap(({ stored }) => stored ?? []),
    pages: FEATURES.flatMap(({ pages }) => pages ?? []),
    servers: [...serversOf(connections, use), ...features.flatMap(({ servers }) => servers ?? [])],
    outputs,
    jobs: repeatableJobsOf(connections, outputs, prunes),
    features,
  };
  return { ...connections, installed };
}

async function closeSide({ signals, redis, queues, mailbox, postgres, installed }: Side): Promise<void> {
  signals.close();
  redis.disconnect();
  queues.redis.disconnect();

  const closingFeatures = installed.features.map(async (feature) => feature.close?.());
  await Promise.allSettled([mailbox.close(), postgres.close(), ...closingFeatures]);
}

function startWorker(side: Side): Stoppable {
  const { queues, installed, log } = side;

  return together([
    startMessageJobs(side, queues),
    startRepeatableJobs(side, queues, installed.jobs),
    new Loop('the recovery of repeatable jobs', log, scaled(6000), () =>
      recoverRepeatable(side, queues, installed.jobs),
    ),
  ]);
}

async function startWebOn(side: Side, port: Port): Promise<Stoppable> {
  const { installed } = side;
  const { startWeb } = await import('../http/app.js');
  const routes = await Promise.all(installed.features.flatMap((feature) => feature.routes?.(installed) ?? []));

  return startWeb(side, routes, port);
}

export async function wire(settings: Settings, log: Logger): Promise<App> {
  const { HEROKU_API_URL, HEROKU_APP, HEROKU_API_TOKEN = '' } = settings;
  const heroku = HEROKU_APP ? new Heroku(HEROKU_API_URL, HEROKU_APP, HEROKU_API_TOKEN) : undefined;
  const common: Common = {
    settings,
    log,
    zone: new AirportZone(settings.AIRPORT_TZ),
    flightCache: new FlightCache(),
    profileCache: new ProfileCache(),
    topics: new Topics({
      ...kafkaAddress(settings),
      prefix: topicPrefixOf(settings),
      partitions: settings.KAFKA_PARTITIONS,
    }),
    history: await openHistory(settings),
  };
  const pipeline = await openSide(common, 'pipeline');
  const sides = [pipeline];
  const port = new Port(settings, log);

  return {
    ...pipeline,

    async start(role: Role): Promise<Stoppable> {
      if (role === 'poller') return startPoller(pipeline, heroku);
      if (role === 'worker') return startWorker(pipeline);

      // However many callers there are and however long they wait, they hold no connection that the pipeline needs.
      const callers = await openSide(common, 'callers');
      sides.push(callers);
      return startWebOn(callers, port);
    },

    async answerWhileMigrating(): Promise<void> {
      const { appWhileMigrating } = await import('../http/app.js');

      await port.serveFirst(appWhileMigrating(pipeline));
    },

    async close(): Promise<void> {
      await Promise.allSettled([...sides.map(closeSide), common.topics.close(), common.history?.close()]);
    },
  };
}
