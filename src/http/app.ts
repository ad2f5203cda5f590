/** The web role: every route, behind its guards. */

import { once } from 'node:events';
import express, { type Express, type RequestHandler, type Router } from 'express';
import helmet from 'helmet';
import type { OperatorServices } from '../operations/operator.js';
import type { Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { type Texts, words } from '../texts/words.js';
import { allowedNetworks, allowedOrigins, guardsOf, reportAdmissions, sameSiteChanges } from './access.js';
import { BULL_BOARD_PATH, bullBoard, errorsForBullBoard } from './bull-board.js';
import { asyncApiOf, type Channel, descriptionEndpoint, openApiOf } from './descriptions.js';
import { type Endpoint, routerOf } from './endpoint.js';
import { answerErrors, consoleLanguage, HttpError } from './errors.js';
import type { EventStreams } from './event-streams.js';
import { fewAtATime, limitConnections, MessageMemory } from './limits.js';
import { readPrefix } from './prefix.js';
import { allFlightsEndpoint, type Flights, healthEndpoints } from './routes/flights.js';
import { syncEndpoints } from './routes/requests.js';
import { sendEndpoint } from './routes/send.js';

/** Pages load nothing from elsewhere. */
const CONTENT_POLICY = {
  defaultSrc: ["'self'"],
  styleSrc: ["'self'", "'unsafe-inline'"],
  imgSrc: ["'self'", 'data:'],
  formAction: ["'self'"],
};

/** No other site may frame a page. TLS, and so HSTS, is the proxy's business. */
const SAFE_HEADERS: RequestHandler = helmet({
  strictTransportSecurity: false,
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
  referrerPolicy: { policy: 'same-origin' },
  contentSecurityPolicy: { useDefaults: false, directives: { ...CONTENT_POLICY, frameAncestors: ["'none'"] } },
});

/** Lets any site frame a page. It is for pages with nothing to click. */
export const FRAMEABLE: RequestHandler[] = [
  helmet.contentSecurityPolicy({ useDefaults: false, directives: CONTENT_POLICY }),
  (_request, response, next) => {
    response.removeHeader('x-frame-options');
    next();
  },
];

const notFound: RequestHandler = () => {
  throw new HttpError('NOT_FOUND', words('there is no such endpoint'));
};

/** What a feature adds to the web role. Each list of endpoints is behind its own guard. */
export interface Routes {
  /** For `DISPLAY_TOKEN` or `API_TOKEN`. */
  display?: Endpoint[];
  /** For `API_TOKEN`. */
  api?: Endpoint[];
  /** For the admin, below `/admin/api`. They take turns. */
  admin?: Endpoint[];
  /** The same, but they answer at once, however many other calls wait. */
  urgentAdmin?: Endpoint[];
  /** Mounted at `/admin`. */
  adminPages?: Router;
  /** By where they are mounted. They need no token, so they must hold no flight. */
  openPages?: Record<string, Router>;
  /** For the description of our topics. */
  channels?: Channel[];
  stop?(): Promise<void>;
}

interface WebServices extends OperatorServices, Pick<Services, 'mailbox' | 'zone' | 'profileCache'> {
  installed: { texts: Texts };
  messageMemory: MessageMemory;
  eventStreams: EventStreams;
  liveFlights: Flights;
}

function buildApp(web: WebServices, added: readonly Routes[]): Express {
  const { settings } = web;
  const guards = guardsOf(settings);
  const addedTo = (group: 'display' | 'api' | 'admin' | 'urgentAdmin'): Endpoint[] =>
    added.flatMap((routes) => routes[group] ?? []);

  const open = healthEndpoints(web.liveFlights);
  const [display, admin, urgentAdmin] = [addedTo('display'), addedTo('admin'), addedTo('urgentAdmin')];
  const channels = added.flatMap((routes) => routes.channels ?? []);
  const api: Endpoint[] = [
    // A post must be answered while the console's connections are all in use.
    sendEndpoint({ ...web, postgres: web.postgres.reserve }, web.messageMemory),
    allFlightsEndpoint(web.liveFlights, web.zone),
    ...syncEndpoints(web, ''),
    ...addedTo('api'),
    descriptionEndpoint(web, { path: '/openapi.json', summary: 'This description' }, (tags, prefix) =>
      openApiOf({ open, display, api, admin: [...urgentAdmin, ...admin] }, settings, tags, prefix),
    ),
    descriptionEndpoint(
      web,
      { path: '/asyncapi.json', summary: 'The description of the Kafka and MQTT topics' },
      (tags) => asyncApiOf(settings.NAMESPACE, channels, tags),
    ),
  ];

  const app = express()
    .set('trust proxy', settings.TRUST_PROXY)
    .use(readPrefix)
    .use('/admin/api', consoleLanguage(web.installed.texts))
    .use(`${BULL_BOARD_PATH}/api`, errorsForBullBoard)
    .use(SAFE_HEADERS, routerOf(open), allowedNetworks(settings.ALLOWED_CIDRS), sameSiteChanges)
    .use('/admin', guards.admin)
    .use(routerOf(urgentAdmin))
    .use(['/admin/api', `${BULL_BOARD_PATH}/api`], fewAtATime())
    .use(routerOf(admin))
    .use(BULL_BOARD_PATH, bullBoard(web))
    .use('/admin', ...added.flatMap(({ adminPages }) => adminPages ?? []), notFound);

  for (const { openPages = {} } of added) {
    for (const [path, pages] of Object.entries(openPages)) app.use(path, pages, notFound);
  }

  return app
    .use(['/flights', '/all/flights'], allowedOrigins(settings))
    .use(routerOf(display, guards.display), guards.api)
    .use(['/schd', '/refdata'], fewAtATime())
    .use(routerOf(api), notFound)
    .use(answerErrors(web.log, web.installed.texts));
}

export async function startWeb(web: WebServices, added: readonly Routes[]): Promise<Stoppable> {
  const { HOST, PORT } = web.settings;
  const server = limitConnections(buildApp(web, added).listen({ port: PORT, host: HOST, backlog: 4096 }));

  await once(server, 'listening').catch((error: Error) => {
    throw new Error(`cannot listen on HOST=${HOST} PORT=${PORT}: ${error.message}`);
  });
  web.log.info(`listening on http://${HOST}:${PORT}`);

  for (const { name, detail, fix } of reportAdmissions(web.settings)) {
    if (fix) web.log.warn(`${name.english} ${detail.english}. ${fix.english}`);
    else web.log.info(`${name.english} ${detail.english}`);
  }

  return {
    async stop(): Promise<void> {
      const draining = setInterval(() => server.closeIdleConnections(), 100);
      web.eventStreams.endAll();
      await Promise.all([once(server.close(), 'close'), ...added.map(async (routes) => routes.stop?.())]);
      clearInterval(draining);
    },
  };
}
