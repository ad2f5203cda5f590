import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { Settings } from '../config.js';
import type { AirportZone } from '../sis/zone.js';
import type { History } from '../stores/history.js';
import type { Topic, Topics } from '../stores/kafka.js';
import type { Mailbox } from '../stores/mailbox.js';
import type { Postgres } from '../stores/postgres/connection.js';
import type { FlightCache } from '../stores/postgres/flight-cache.js';
import type { ProfileCache } from '../stores/postgres/profiles.js';
import type { Projection } from '../stores/projection.js';
import type { Signals } from '../stores/signals.js';
import type { WorkFailures } from '../stores/work-failures.js';
import type { Heartbeat } from './heartbeat.js';

/** The exchange's connections. `cli/wiring.ts` builds them, and each part picks those that it uses. */
export interface Services {
  settings: Settings;
  log: Logger;
  zone: AirportZone;
  mailbox: Mailbox;
  postgres: Postgres;
  postgresFailures: WorkFailures<'apply'>;
  heartbeat: Heartbeat;
  flightCache: FlightCache;
  profileCache: ProfileCache;
  redis: Redis;
  projection: Projection;
  signals: Signals;
  topics: Topics;
  kafkaFailures: WorkFailures<Topic>;
  /** Undefined without `ELASTICSEARCH_URL`. */
  history: History | undefined;
}
