/** Every feature. `browser/console.ts` lists those that have console pages. */
import { access } from '../features/access/index.js';
import { alerts } from '../features/alerts/index.js';
import { compare } from '../features/compare/index.js';
import { webConsole } from '../features/console/index.js';
import { displays } from '../features/displays/index.js';
import type { Feature, Installed } from '../features/feature.js';
import { goingLive } from '../features/going-live/index.js';
import { profile } from '../features/profile/index.js';
import { screens } from '../features/screens/index.js';
import { survey } from '../features/survey/index.js';
import { type AlertCatalogue, EXCHANGE_ALERTS } from '../rules/alerts.js';
import { EXCHANGE_ACTIONS } from '../stores/postgres/actions.js';
import type { Texts } from '../texts/words.js';
import { EXCHANGE_TEXTS } from '../texts/zh-exchange.js';
import type { Connections } from './wiring.js';

export const FEATURES: readonly Feature<Connections>[] = [
  access,
  alerts,
  displays,
  webConsole,
  screens,
  survey,
  profile,
  compare,
  goingLive,
];

/** The exchange's own table, with what each feature adds to it. */
function withFeatures<Table extends object>(
  own: Table,
  added: (feature: Feature<Connections>) => Table | undefined,
): Table {
  return Object.assign({}, own, ...FEATURES.map(added)) as Table;
}

export const ALERTS: AlertCatalogue = withFeatures(EXCHANGE_ALERTS, ({ alerts }) => alerts);
export const ACTIONS: Installed['actions'] = withFeatures(EXCHANGE_ACTIONS, ({ actions }) => actions);

/** The Chinese of every sentence of the service's. */
export const TEXTS: Texts = withFeatures<Texts>(EXCHANGE_TEXTS, ({ texts }) => texts);
