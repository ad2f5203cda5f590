/** What the console serves: its endpoints, and one HTML page, whose script picks the view from the address. */
import { type RequestHandler, Router } from 'express';
import type { Routes } from '../../../http/app.js';
import { builtPages } from '../../../http/built-pages.js';
import { NOT_LOADED } from '../../../http/notices.js';
import { prefixFor } from '../../../http/prefix.js';
import { requestEndpoints, syncEndpoints } from '../../../http/routes/requests.js';
import { type AlertCatalogue, type AlertRule, ruleOf } from '../../../rules/alerts.js';
import type { ProfileTerms } from '../../../rules/profile.js';
import type { Label } from '../../../texts/words.js';
import type { Installed } from '../../feature.js';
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
  timeZone: string;
  profile: ProfileTerms;
  alerts: AlertCatalogue;
  /** For a kind that is not among those. `{0}` stands for its name. */
  unknownAlert: AlertRule;
  /** By name. */
  actions: Readonly<Record<string, Label>>;
  servers: Readonly<Record<string, Label>>;
}

function htmlFor(
  { alerts, actions, servers }: Installed,
  root: string,
  timeZone: string,
  profile: ProfileTerms,
): string {
  const withoutNotes = Object.entries(alerts).map(([kind, { note, ...rule }]) => [kind, rule] as const);
  const site: SiteFacts = {
    root,
    timeZone,
    profile,
    alerts: Object.fromEntries(withoutNotes),
    unknownAlert: ruleOf({}, '{0}'),
    actions,
    servers: Object.fromEntries(servers.map(({ name, label }) => [name, label])),
  };

  // Within a script element, only `<` can end the JSON early.
  const json = JSON.stringify(site).replaceAll('<', '\\u003c');

  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>msgexchange</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${root}/assets/style.css">
<script type="application/json" id="site">${json}</script>
<script type="module" src="${root}/assets/main.js"></script>
${NOT_LOADED}
</html>`;
}

export function consoleRoutes(services: ConsoleServices): Routes {
  const { installed, settings, liveFlights } = services;

  const sendPage: RequestHandler = async (_request, response) => {
    await liveFlights.refreshLookups();
    const root = `${prefixFor(response)}/admin`;

    response.type('html').send(htmlFor(installed, root, settings.AIRPORT_TZ, liveFlights.lookups.profile.terms));
  };

  return {
    admin: [
      ...messageSearchEndpoints(services),
      ...messageEndpoints(services),
      ...flightListEndpoints(services),
      flightEndpoint(services),
      ...correctionEndpoints(services),
      ...listEndpoints(services),
      ...holdEndpoints(services),
      ...requestEndpoints(services),
      ...syncEndpoints(services, '/admin/api'),
    ],
    adminPages: Router()
      .use('/assets', builtPages('console'))
      .get([...installed.pages], sendPage),
  };
}
