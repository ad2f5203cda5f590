/** Managed screens: the register, and the commands that keep each screen showing its view, over MQTT. */
import type { LiveFlights } from '../displays/live-flights.js';
import type { Feature, Parts, Uses } from '../feature.js';
import { SCREEN_ALERTS } from './rules/alerts.js';
import { confirmationsOf, PRUNE_RULES } from './stores/history.js';
import { ScreenStates } from './stores/states.js';
import { SCREEN_TEXTS } from './texts.js';

type Needs = Uses<'settings' | 'log' | 'zone' | 'postgres' | 'redis' | 'signals'> & { liveFlights: LiveFlights };

export interface ScreenServices extends Needs {
  /** False without `MQTT_URL`, and in a shadow. The register can be kept even then. */
  isDriven: boolean;
  screenStates: ScreenStates;
}

async function open(needs: Needs): Promise<Parts> {
  const { postgres, redis, settings } = needs;
  const isDriven = Boolean(settings.MQTT_URL) && !settings.SHADOW;
  const services = { ...needs, isDriven, screenStates: new ScreenStates(redis, settings.NAMESPACE) };

  return {
    routes: async () => (await import('./routes/screens.js')).screenRoutes(services),
    confirmationsOf: (flid) => confirmationsOf(postgres.db, flid),
    // A site without screens does not load the MQTT client.
    ...(isDriven && (await import('./driven.js')).drivenParts(services)),
  };
}

export const screens: Feature<Needs> = {
  alerts: SCREEN_ALERTS,
  texts: SCREEN_TEXTS,
  actions: {
    assign: { en: 'assign', zh: '分配屏幕' },
    notice: { en: 'notice', zh: '发送通知' },
    retire: { en: 'retire', zh: '注销屏幕' },
  },
  pages: ['/screens{/:deviceNo}'],
  prunes: PRUNE_RULES,
  redis: { keys: ['screens'], signals: ['screens'] },
  open,
};
