/** Every feature. `browser/console.ts` lists those that have console pages. */
import { alerts } from '../features/alerts/index.js';
import { compare } from '../features/compare/index.js';
import { webConsole } from '../features/console/index.js';
import { displays } from '../features/displays/index.js';
import type { Feature } from '../features/feature.js';
import { goingLive } from '../features/going-live/index.js';
import { screens } from '../features/screens/index.js';
import { survey } from '../features/survey/index.js';
import { type AlertCatalogue, EXCHANGE_ALERTS } from '../rules/alerts.js';
import type { Texts } from '../texts/words.js';
import { EXCHANGE_TEXTS } from '../texts/zh-exchange.js';
import type { Connections } from './wiring.js';

export const FEATURES: readonly Feature<Connections>[] = [
  alerts,
  displays,
  webConsole,
  screens,
  survey,
  compare,
  goingLive,
];

/** Every kind of alert. */
export const ALERTS: AlertCatalogue = Object.fromEntries(
  [EXCHANGE_ALERTS, ...FEATURES.map(({ alerts }) => alerts ?? {})].flatMap((catalogue) => Object.entries(catalogue)),
);

/** The Chinese of every sentence of the service's. */
export const TEXTS: Texts = Object.fromEntries(
  [EXCHANGE_TEXTS, ...FEATURES.map(({ texts }) => texts ?? {})].flatMap((some) => Object.entries(some)),
);
