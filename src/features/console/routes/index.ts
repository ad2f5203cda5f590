/** What the console serves: its endpoints, and one HTML page, whose script picks the view from the address. */
import { type RequestHandler, Router } from 'express';
import type { Routes } from '../../../http/app.js';
import { builtPages, pageHtml } from '../../../http/built-pages.js';
import { callerOf } from '../../../http/callers.js';
import { prefixFor } from '../../../http/prefix.js';
import { requestEndpoints, syncEndpoints } from '../../../http/routes/requests.js';
import { type AlertCatalogue, type AlertRule, ruleOf } from '../../../rules/alerts.js';
import type { Grant } from '../../../rules/needs.js';
import type { ProfileTerms } from '../../../rules/profile.js';
import type { Label } from '../../../texts/words.js';
import type { ConsoleServices } from '../index.js';
import { correctionEndpoints } from './corrections.js';
import { flightEndpoint } from './flight.js';
import { flightListEndpoints } from './flights.js';
import { holdEndpoints } from './hold.js';
import { listEndpoints } from './lists.js';
import { messageEndpoints, messageSearchEndpoints } from './messages.js';

/** What the script needs before its first call. */
export interface SiteFacts {
  /** The console's path as the browser sees it: `/admin`, after the proxy's own path if it has one. */
  root: string;
  /** The reader's role. It can change while the page is open. */
  grants: readonly Grant[];
  timeZone: string;
  profile: ProfileTerms;
  alerts: AlertCatalogue;
  /** For a kind that is not among those. `{0}` stands for its name. */
  unknownAlert: AlertRule;
  /** By name. */
  actions: Readonly<Record<string, Label>>;
  servers: Readonly<Record<string, Label>>;
}

export function consoleRoutes(services: ConsoleServices): Routes {
  const { installed, settings, liveFlights } = services;
  const withoutNotes = Object.entries(installed.alerts).map(([kind, { note, ...rule }]) => [kind, rule] as const);

  const sendPage: RequestHandler = async (request, response) => {
    await liveFlights.refreshLookups();

    const site: SiteFacts = {
      root: `${prefixFor(response)}/admin`,
      grants: callerOf(request).grants,
      timeZone: settings.AIRPORT_TZ,
      profile: liveFlights.lookups.profile.terms,
      alerts: Object.fromEntries(withoutNotes),
      unknownAlert: ruleOf({}, '{0}'),
      actions: installed.actions,
      servers: Object.fromEntries(installed.servers.map(({ name, label }) => [name, label])),
    };
    response.type('html').send(pageHtml(`${site.root}/assets`, site));
  };

  const pages = Router()
    .use('/assets', builtPages('console'))
    .get([...installed.pages], sendPage);

  return {
    endpoints: [
      ...messageSearchEndpoints(services),
      ...messageEndpoints(services),
      ...flightListEndpoints(services),
      flightEndpoint(services),
      ...correctionEndpoints(services),
      ...listEndpoints(services),
      ...holdEndpoints(services),
      ...requestEndpoints(services),
      ...syncEndpoints(services, '/admin/api', 'operator'),
    ],
    pages: [{ path: '/admin', needs: 'viewer', handler: pages }],
  };
}
