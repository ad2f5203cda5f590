/** Managed screens: the register, and the commands that keep each screen showing its view. */
import type { EventStreams } from '../../http/event-streams.js';
import type { LiveFlights } from '../displays/live-flights.js';
import type { Feature, Parts, Uses } from '../feature.js';
import { drivenParts } from './driven.js';
import { SCREEN_ALERTS } from './rules/alerts.js';
import { confirmationsOf, PRUNE_RULES } from './stores/history.js';
import { RELAY_SIGNALS } from './stores/relay.js';
import { ScreenStates } from './stores/states.js';
import { SCREEN_TEXTS } from './texts.js';

type Needs = Uses<'settings' | 'log' | 'zone' | 'postgres' | 'redis' | 'signals'> & {
  liveFlights: LiveFlights;
  eventStreams: EventStreams;
};

export interface ScreenServices extends Needs {
  screenStates: ScreenStates;
}

async function open(needs: Needs): Promise<Parts> {
  const { postgres, redis, settings } = needs;
  const services = { ...needs, screenStates: new ScreenStates(redis, settings.NAMESPACE) };

  return {
    routes: async () => (await import('./routes/screens.js')).screenRoutes(services),
    confirmationsOf: (flid) => confirmationsOf(postgres.db, flid),
    // A shadow drives no screens, though its register can be kept.
    ...(!settings.SHADOW && (await drivenParts(services))),
  };
}

export const screens: Feature<Needs> = {
  alerts: SCREEN_ALERTS,
  texts: SCREEN_TEXTS,
  actions: {
    assign: { en: 'assign', zh: '分配屏幕' },
    notice: { en: 'notice', zh: '发送通知' },
    'end notice': { en: 'end notice', zh: '结束通知' },
    retire: { en: 'retire', zh: '注销屏幕' },
  },
  stored: { en: "screens' views and notices", zh: '屏幕的显示范围和通知' },
  pages: ['/screens{/:deviceNo}'],
  prunes: PRUNE_RULES,
  redis: { keys: ['screens'], signals: ['screens', ...Object.values(RELAY_SIGNALS)] },
  open,
};
