/** The one place where settings become connections and parts. Nothing connects until it is used, except Redis. */

import type { SASLOptions } from 'kafkajs';
import type { Logger } from 'pino';
import type { Settings, SettingsOf } from '../config.js';
import { LiveFlights } from '../features/displays/live-flights.js';
import type { Installed } from '../features/feature.js';
import { identityExamination } from '../features/going-live/identity.js';
import { NamespaceOwner } from '../features/going-live/stores/namespace.js';
import { EventStreams } from '../http/event-streams.js';
import { MessageMemory } from '../http/limits.js';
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
import type { Role } from '../rules/status.js';
import { Heartbeat } from '../runtime/heartbeat.js';
import { Loop, type Stoppable, together } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { AirportZone } from '../sis/zone.js';
import type { History } from '../stores/history.js';
import { type KafkaOptions, Topics } from '../stores/kafka.js';
import { Mailbox } from '../stores/mailbox.js';
import { type Db, type PoolOptions, Postgres } from '../stores/postgres/connection.js';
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
  close(): Promise<void>;
}

/** What both sides share. */
type Common = Pick<Services, 'settings' | 'log' | 'zone' | 'flightCache' | 'profileCache' | 'topics' | 'history'>;

function connect(common: Common, allowance: Allowance): Connections {
  const { settings } = common;
  const { NAMESPACE: namespace } = settings;
  const postgres = openPostgres(settings, allowance);
  const redis = connectRedis(redisAddress(settings), 'fail');
  const projection = new Projection(redis, namespace);

  return {
    ...common,
    mailbox: openMailbox(settings, allowance),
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
    liveFlights: new LiveFlights(projection, promptDb(postgres, allowance), common.profileCache, common.zone),
    messageMemory: new MessageMemory(settings.MAX_MESSAGE_BYTES),
    eventStreams: new EventStreams(),
  };
}

/** A busy console must not pass for an outage, nor keep names from the boards. The pipeline's reserve is for leases alone. */
function promptDb(postgres: Postgres, allowance: Allowance): Db {
  return allowance === CALLERS ? postgres.reserve.db : postgres.db;
}

function serversOf(connections: Connections, allowance: Allowance): ServerCheck[] {
  const { settings, postgres, redis, projection, signals, history } = connections;
  const redisProbe = new RedisProbe(redis, settings.NAMESPACE, projection, signals, {
    keys: FEATURES.flatMap(({ redis }) => redis?.keys ?? []),
    signals: FEATURES.flatMap(({ redis }) => redis?.signals ?? []),
  });

  return [
    mailboxCheck(connections),
    postgresCheck(connections, promptDb(postgres, allowance), identityExamination(connections)),
    redisCheck(connections, redisProbe),
    kafkaCheck(connections),
    ...(history ? [historyCheck(history)] : []),
  ];
}

/** Each call gives connections of its own to the mailbox, PostgreSQL and Redis. */
async function openSide(common: Common, allowance: Allowance): Promise<Side> {
  const connections = connect(common, allowance);
  const features = await Promise.all(
    FEATURES.map(async (feature) => ({ ...(await feature.open?.(connections)), alerts: feature.alerts })),
  );

  const outputs = [...outputsOf(connections), ...features.flatMap(({ outputs }) => outputs ?? [])];
  const prunes = [...EXCHANGE_PRUNES, ...FEATURES.flatMap(({ prunes }) => prunes ?? [])];

  const installed: Installed = {
    alerts: ALERTS,
    texts: TEXTS,
    actions: ACTIONS,
    pages: FEATURES.flatMap(({ pages }) => pages ?? []),
    servers: [...serversOf(connections, allowance), ...features.flatMap(({ servers }) => servers ?? [])],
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

async function startWebOn(side: Side): Promise<Stoppable> {
  const { installed } = side;
  const { startWeb } = await import('../http/app.js');
  const routes = await Promise.all(installed.features.flatMap((feature) => feature.routes?.(installed) ?? []));

  return startWeb(side, routes);
}

export async function wire(settings: Settings, log: Logger): Promise<App> {
  const { NAMESPACE: namespace, HEROKU_API_URL, HEROKU_APP, HEROKU_API_TOKEN = '' } = settings;
  const heroku = HEROKU_APP ? new Heroku(HEROKU_API_URL, HEROKU_APP, HEROKU_API_TOKEN) : undefined;
  const common: Common = {
    settings,
    log,
    zone: new AirportZone(settings.AIRPORT_TZ),
    flightCache: new FlightCache(),
    profileCache: new ProfileCache(),
    topics: new Topics({ ...kafkaAddress(settings), namespace, partitions: settings.KAFKA_PARTITIONS }),
    history: await openHistory(settings),
  };
  const pipeline = await openSide(common, PIPELINE);
  const sides = [pipeline];

  return {
    ...pipeline,

    async start(role: Role): Promise<Stoppable> {
      if (role === 'poller') return startPoller(pipeline, heroku);
      if (role === 'worker') return startWorker(pipeline);

      // However many callers there are and however long they wait, they hold no connection that the pipeline needs.
      const callers = await openSide(common, CALLERS);
      sides.push(callers);
      return startWebOn(callers);
    },

    async close(): Promise<void> {
      await Promise.allSettled([...sides.map(closeSide), common.topics.close(), common.history?.close()]);
    },
  };
}
