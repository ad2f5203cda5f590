/** The web role: every route, behind its guards. */

import { once } from 'node:events';
import express, { type Express, type RequestHandler } from 'express';
import helmet from 'helmet';
import type { Stoppable } from '../runtime/loop.js';
import { words } from '../texts/words.js';
import { adminAccess, allowedNetworks, allowedOrigins, sameSiteChanges, tokenAccess } from './access.js';
import { reportAdmissions } from './admission.js';
import { BULL_BOARD_PATH, bullBoard } from './bull-board.js';
import type { Web } from './context.js';
import { asyncApiOf, descriptionEndpoint, openApiOf } from './descriptions.js';
import { type Endpoint, routerOf } from './endpoint.js';
import { answerErrors, HttpError } from './errors.js';
import { fewAtATime, limitConnections, MessageRoom } from './limits.js';
import { boardPages, consolePages } from '../features/console/page.js';
import { alertEndpoints } from '../features/alerts/routes/alerts.js';
import { comparisonEndpoint } from '../features/compare/routes.js';
import { correctionEndpoints } from '../features/console/routes/corrections.js';
import type { DisplayEndpoints } from '../features/displays/routes.js';
import { displayEndpoints } from '../features/displays/routes.js';
import { flightListEndpoint } from '../features/console/routes/flight-list.js';
import { flightEndpoints } from '../features/console/routes/flights.js';
import { healthEndpoints } from './routes/health.js';
import { historyEndpoint } from '../features/console/routes/history.js';
import { holdEndpoints } from '../features/console/routes/hold.js';
import { listEndpoints } from '../features/console/routes/lists.js';
import { messageSearchEndpoints } from '../features/console/routes/message-search.js';
import { messageEndpoints } from '../features/console/routes/messages.js';
import { metricsEndpoint } from '../features/alerts/routes/metrics.js';
import { overviewEndpoints, verdictEndpoint } from '../features/alerts/routes/overview.js';
import { requestEndpoints, syncEndpoints } from './routes/requests.js';
import { screenActionEndpoints } from '../features/screens/routes/actions.js';
import { screenEndpoints } from '../features/screens/routes/screens.js';
import { sendEndpoint } from './routes/send.js';

/** Pages load nothing from elsewhere, and no other site may frame them. TLS, and so HSTS, is the proxy's business. */
const SAFE_HEADERS: RequestHandler = helmet({
  strictTransportSecurity: false,
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
  referrerPolicy: { policy: 'same-origin' },
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: ["'self'"],
      styleSrc: ["'self'", "'unsafe-inline'"],
      imgSrc: ["'self'", 'data:'],
      frameAncestors: ["'none'"],
      formAction: ["'self'"],
    },
  },
});

const notFound: RequestHandler = () => {
  throw new HttpError('NOT_FOUND', words('there is no such endpoint'));
};

function buildApp(web: Web, displays: DisplayEndpoints): Express {
  const { settings, liveFlights } = web;
  const tokens = tokenAccess(settings);
  const room = new MessageRoom(settings.MAX_MESSAGE_BYTES);

  // These calls are short or share one run, and must answer while the console's connections are all in use.
  const onReserve: Web = { ...web, postgres: web.postgres.reserve };
  const verdict = verdictEndpoint(onReserve);

  const open = healthEndpoints(liveFlights);
  const api: Endpoint[] = [
    sendEndpoint(onReserve, room),
    ...displays.documents,
    ...syncEndpoints(web, ''),
    metricsEndpoint(onReserve),
    descriptionEndpoint('/openapi.json', 'This description', () =>
      openApiOf({ open, display: displays.rows, api, admin: [verdict, ...admin] }, settings),
    ),
    descriptionEndpoint('/asyncapi.json', 'The description of the Kafka and MQTT topics', () =>
      asyncApiOf(settings.NAMESPACE),
    ),
  ];
  const admin = [
    ...messageSearchEndpoints(web),
    ...messageEndpoints(web, room),
    flightListEndpoint(web),
    ...flightEndpoints(web),
    ...correctionEndpoints(web),
    ...overviewEndpoints(web),
    ...alertEndpoints(web),
    ...listEndpoints(web),
    ...holdEndpoints(web),
    ...screenActionEndpoints(web),
    ...screenEndpoints(web),
    comparisonEndpoint(web),
    ...requestEndpoints(web),
    ...syncEndpoints(web, '/admin/api'),
    historyEndpoint(web.history),
  ];

  return express()
    .set('trust proxy', settings.TRUST_PROXY)
    .use(SAFE_HEADERS, routerOf(open), allowedNetworks(settings.ALLOWED_CIDRS), sameSiteChanges)
    .use('/admin', adminAccess(settings))
    .use(routerOf([verdict]))
    .use(['/admin/api', `${BULL_BOARD_PATH}/api`], fewAtATime())
    .use(routerOf(admin))
    .use(BULL_BOARD_PATH, bullBoard(web.queues, settings.AIRPORT_TZ))
    .use('/admin', consolePages(settings.AIRPORT_TZ), notFound)
    .use('/board', boardPages(), notFound)
    .use(['/flights', '/all/flights'], allowedOrigins(settings))
    .use('/flights', tokens.display)
    .use(routerOf(displays.rows), tokens.api)
    .use(['/schd', '/refdata'], fewAtATime())
    .use(routerOf(api), notFound)
    .use(answerErrors(web.log));
}

export async function startWeb(web: Web): Promise<Stoppable> {
  const { HOST, PORT } = web.settings;
  const displays = displayEndpoints(web);
  const server = limitConnections(buildApp(web, displays).listen({ port: PORT, host: HOST, backlog: 4096 }));

  await once(server, 'listening').catch((error: Error) => {
    throw new Error(`cannot listen on HOST=${HOST} PORT=${PORT}: ${error.message}`);
  });
  web.log.info(`listening on http://${HOST}:${PORT}`);

  for (const { name, detail, fix } of reportAdmissions(web.settings)) {
    if (fix) web.log.warn(`${name} ${detail}. ${fix}`);
    else web.log.info(`${name} ${detail}`);
  }

  return {
    async stop(): Promise<void> {
      const draining = setInterval(() => server.closeIdleConnections(), 100);
      await Promise.all([once(server.close(), 'close'), displays.stop()]);
      clearInterval(draining);
    },
  };
}
