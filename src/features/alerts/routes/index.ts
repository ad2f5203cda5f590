import type { Routes } from '../../../http/app.js';
import { shared } from '../../../stores/shared-runs.js';
import { readHealth } from '../health.js';
import type { AlertServices } from '../index.js';
import { alertEndpoints } from './alerts.js';
import { metricsEndpoint } from './metrics.js';
import { overviewEndpoints, verdictEndpoint } from './overview.js';

export function alertRoutes(services: AlertServices): Routes {
  // All callers share one reading at a time. It must answer while the console's connections are all in use.
  const onReserve: AlertServices = { ...services, postgres: services.postgres.reserve };
  const health = shared(() => readHealth(onReserve));

  return {
    api: [metricsEndpoint(onReserve, health)],
    urgentAdmin: [verdictEndpoint(services, health)],
    admin: [...overviewEndpoints(services, health), ...alertEndpoints(services, health)],
  };
}
