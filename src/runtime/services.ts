import type { Logger } from 'pino';
import type { Settings } from '../config.js';
import type { AirportZone } from '../sis/zone.js';
import type { Broker } from '../features/screens/stores/broker.js';
import type { Server } from '../stores/failure.js';
import type { Heroku } from '../stores/heroku.js';
import type { History } from '../stores/history.js';
import type { Topics } from '../stores/kafka.js';
import { LiveFlights } from '../features/displays/live-flights.js';
import type { Mailbox } from '../stores/mailbox.js';
import type { NamespaceOwner } from '../features/going-live/stores/namespace.js';
import type { Postgres } from '../stores/postgres/connection.js';
import type { FlightCache } from '../stores/postgres/flight-cache.js';
import type { Projection } from '../stores/projection.js';
import type { Signal } from '../stores/redis.js';
import type { ScreenStates } from '../features/screens/stores/states.js';
import type { WorkFailures } from '../stores/work-failures.js';

/** What the product's parts are given. `cli/wiring.ts` builds it. */
export interface Services {
  settings: Settings;
  log: Logger;
  zone: AirportZone;
  mailbox: Mailbox;
  postgres: Postgres;
  flightCache: FlightCache;
  projection: Projection;
  namespaceOwner: NamespaceOwner;
  liveFlights: LiveFlights;
  /** The change log has grown. */
  commitSignal: Signal;
  /** The projection has changed. */
  shownSignal: Signal;
  topics: Topics;
  workFailures: WorkFailures;
  history: History | undefined;
  /** Undefined without `MQTT_URL`, and in a shadow. */
  broker: Broker | undefined;
  screenStates: ScreenStates;
  /** The register of screens has changed, or commands are due. */
  screenSignal: Signal;
  heroku: Heroku | undefined;
  /** For each configured server, a cheap call that fails unless it does our work, writes included. */
  probes: ReadonlyMap<Server, () => Promise<unknown>>;
}
