/** Managed screens: the register, and the commands that keep each screen showing its view, over MQTT. */
import { tlsOptions } from '../../stores/tls.js';
import { WorkFailures } from '../../stores/work-failures.js';
import type { LiveFlights } from '../displays/live-flights.js';
import type { Feature, Parts, Uses } from '../feature.js';
import { SCREEN_ALERTS } from './rules/alerts.js';
import type { Broker } from './stores/broker.js';
import { confirmationsOf } from './stores/history.js';
import { PRUNE_RULES } from './stores/pruning.js';
import { ScreenStates } from './stores/states.js';
import { SCREEN_TEXTS, words } from './texts.js';

type Needs = Uses<'settings' | 'log' | 'zone' | 'postgres' | 'redis' | 'signals'> & { liveFlights: LiveFlights };

export interface ScreenServices extends Needs {
  /** Undefined without `MQTT_URL`, and in a shadow. The register can be kept even then. */
  broker: Broker | undefined;
  screenStates: ScreenStates;
  brokerFailures: WorkFailures<'commands' | 'reports'>;
}

/** A site without screens does not load the client. */
async function openBroker({ settings }: Needs): Promise<Broker | undefined> {
  const { MQTT_URL: url, MQTT_CERT_FILE: cert, MQTT_KEY_FILE: key, NAMESPACE: namespace } = settings;
  if (!url || settings.SHADOW) return undefined;

  const { Broker } = await import('./stores/broker.js');
  const tls = tlsOptions(settings.MQTT_TLS ?? (cert ? 'verify' : undefined), settings.MQTT_CA_FILE);

  return new Broker({ url, tls: tls && { ...tls, cert, key }, namespace });
}

async function open(needs: Needs): Promise<Parts> {
  const { postgres, redis, settings } = needs;
  const broker = await openBroker(needs);
  const services: ScreenServices = {
    ...needs,
    broker,
    screenStates: new ScreenStates(redis, settings.NAMESPACE),
    brokerFailures: new WorkFailures(redis, settings.NAMESPACE, 'mqtt', {
      commands: words('sending to screens fails'),
      reports: words('listening to screens fails'),
    }),
  };

  return {
    routes: async () => (await import('./routes/index.js')).screenRoutes(services),
    confirmationsOf: (flid) => confirmationsOf(postgres.db, flid),
    ...(broker && (await import('./driven.js')).drivenParts(services, broker)),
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
