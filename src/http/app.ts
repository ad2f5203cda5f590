/** The web role: every route, behind its guards. */

import { createHash } from 'node:crypto';
import express, { type Express, type RequestHandler, type Router } from 'express';
import helmet from 'helmet';
import { topicPrefixOf } from '../config.js';
import type { OperatorServices } from '../operations/operator.js';
import { isRole, type Need } from '../rules/needs.js';
import type { Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import { type Texts, words } from '../texts/words.js';
import { BULL_BOARD_PATH, bullBoard, errorsForBullBoard } from './bull-board.js';
import { type Guard, requires } from './callers.js';
import { asyncApiOf, type Channel, descriptionEndpoint, openApiOf } from './descriptions.js';
import { type Endpoint, routerOf } from './endpoint.js';
import { answerErrors, consoleLanguage, HttpError } from './errors.js';
import type { EventStreams } from './event-streams.js';
import { fewAtATime, limitPipelining, MessageMemory } from './limits.js';
import { allowedNetworks, allowedOrigins, sameSiteChanges } from './origins.js';
import type { Port } from './port.js';
import { readPrefix } from './prefix.js';
import { ALIVE, allFlightsEndpoint, type Flights, healthEndpoints } from './routes/flights.js';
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

/** Lets any site frame a page, which may hold this one script of its own. It is for pages with nothing to click. */
export function frameable(inlineScript: string): RequestHandler[] {
  const scriptSrc = ["'self'", `'sha256-${createHash('sha256').update(inlineScript).digest('base64')}'`];

  return [
    helmet.contentSecurityPolicy({ useDefaults: false, directives: { ...CONTENT_POLICY, scriptSrc } }),
    (_request, response, next) => {
      response.removeHeader('x-frame-options');
      next();
    },
  ];
}

const notFound: RequestHandler = () => {
  throw new HttpError('NOT_FOUND', words('there is no such endpoint'));
};

/** Pages and their files, with all that lies below their path. */
interface PageRoute {
  path: string;
  needs: Need;
  handler: RequestHandler;
}

/** What a feature adds to the web role. */
export interface Routes {
  endpoints: Endpoint[];
  pages?: PageRoute[];
  /** For the description of our topics. */
  channels?: Channel[];
  /** One feature gives this. */
  guard?: Guard;
  stop?(): Promise<void>;
}

interface WebServices extends OperatorServices, Pick<Services, 'mailbox' | 'zone' | 'profileCache'> {
  installed: { texts: Texts };
  messageMemory: MessageMemory;
  eventStreams: EventStreams;
  liveFlights: Flights;
}

/** Those of the exchange that programs call, and all that the features add. */
function endpointsOf(web: WebServices, added: readonly Routes[], guard: Guard): Endpoint[] {
  const channels = added.flatMap((routes) => routes.channels ?? []);

  const endpoints: Endpoint[] = [
    // A post must be answered while the console's connections are all in use.
    sendEndpoint({ ...web, postgres: web.postgres.reserve }, web.messageMemory),
    allFlightsEndpoint(web.liveFlights, web.zone),
    ...syncEndpoints(web, '', 'post'),
    ...added.flatMap((routes) => routes.endpoints),
    descriptionEndpoint(web, { path: '/openapi.json', summary: 'This description', needs: 'flights' }, (tags, prefix) =>
      openApiOf([...healthEndpoints(web.liveFlights), ...endpoints], guard, tags, prefix),
    ),
    descriptionEndpoint(
      web,
      { path: '/asyncapi.json', summary: 'The description of the Kafka and MQTT topics', needs: 'flights' },
      (tags) => asyncApiOf(topicPrefixOf(web.settings), channels, tags),
    ),
  ];
  return endpoints;
}

function pageRouterOf(pages: readonly PageRoute[]): Router {
  const router = express.Router();
  for (const { path, needs, handler } of pages) router.use(path, requires(needs), handler, notFound);

  return router;
}

function buildApp(web: WebServices, added: readonly Routes[]): Express {
  const { settings } = web;
  const guard = added.find((routes) => routes.guard)?.guard;
  if (!guard) throw new Error('no feature says who the callers are');

  const endpoints = endpointsOf(web, added, guard);
  const pages: PageRoute[] = [
    { path: BULL_BOARD_PATH, needs: 'viewer', handler: bullBoard(web) },
    ...added.flatMap((routes) => routes.pages ?? []),
  ];

  const isOpen = ({ needs }: Endpoint | PageRoute): boolean => needs === 'nothing';
  const forPeople = endpoints.filter(({ needs }) => isRole(needs));
  const forPrograms = endpoints.filter((each) => !isOpen(each) && !isRole(each.needs));

  // Each guard stands before all its routes, so that without credentials an unknown path gets 401 too.
  return express()
    .set('trust proxy', settings.TRUST_PROXY)
    .use(limitPipelining(), readPrefix)
    .use('/admin/api', consoleLanguage(web.installed.texts))
    .use(`${BULL_BOARD_PATH}/api`, errorsForBullBoard)
    .use(SAFE_HEADERS, routerOf(healthEndpoints(web.liveFlights)))
    .use(allowedNetworks(settings.ALLOWED_CIDRS), sameSiteChanges)
    .use(routerOf(endpoints.filter(isOpen)), pageRouterOf(pages.filter(isOpen)))
    .use('/admin', guard.people)
    .use(routerOf(forPeople.filter(({ isUrgent }) => isUrgent)))
    .use(['/admin/api', `${BULL_BOARD_PATH}/api`], fewAtATime())
    .use(routerOf(forPeople.filter(({ isUrgent }) => !isUrgent)), pageRouterOf(pages.filter((each) => !isOpen(each))))
    .use('/admin', notFound)
    .use(['/flights', '/all/flights'], allowedOrigins(settings))
    .use(guard.programs)
    .use(['/schd', '/refdata'], fewAtATime())
    .use(routerOf(forPrograms), notFound)
    .use(answerErrors(web.log, web.installed.texts));
}

/** Stands in for the web role while a migration runs, so that an orchestrator does not take the process for dead. */
export function appWhileMigrating({ log, installed }: Pick<WebServices, 'log' | 'installed'>): Express {
  const refuse = (): never => {
    throw new HttpError('DATABASE_UNAVAILABLE', words('the service is being upgraded; try again shortly'), 5);
  };

  return express()
    .use(limitPipelining(), SAFE_HEADERS, routerOf([ALIVE]), refuse)
    .use(answerErrors(log, installed.texts));
}

export async function startWeb(web: WebServices, added: readonly Routes[], port: Port): Promise<Stoppable> {
  await port.serve(buildApp(web, added));

  return {
    async stop(): Promise<void> {
      web.eventStreams.endAll();
      await Promise.all([port.stop(), ...added.map(async (routes) => routes.stop?.())]);
    },
  };
}
