import type { Routes } from '../../../http/app.js';
import { requestEndpoints, syncEndpoints } from '../../../http/routes/requests.js';
import type { ConsoleServices } from '../index.js';
import { consolePages } from '../page.js';
import { correctionEndpoints } from './corrections.js';
import { flightListEndpoint } from './flight-list.js';
import { flightEndpoints } from './flights.js';
import { historyEndpoint } from './history.js';
import { holdEndpoints } from './hold.js';
import { listEndpoints } from './lists.js';
import { messageSearchEndpoints } from './message-search.js';
import { messageEndpoints } from './messages.js';

export function consoleRoutes(services: ConsoleServices): Routes {
  const { settings, history, installed } = services;

  return {
    admin: [
      ...messageSearchEndpoints(services),
      ...messageEndpoints(services, services.messageMemory),
      flightListEndpoint(services),
      ...flightEndpoints(services),
      ...correctionEndpoints(services),
      ...listEndpoints(services),
      ...holdEndpoints(services),
      ...requestEndpoints(services),
      ...syncEndpoints(services, '/admin/api'),
      historyEndpoint(history),
    ],
    adminPages: consolePages(installed, settings.AIRPORT_TZ),
  };
}
