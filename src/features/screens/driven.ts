/** What the feature adds everywhere but in a shadow. */
import { Counter, Gauge, type Registry } from 'prom-client';
import type { Output } from '../../outputs/follower.js';
import { PROJECTION } from '../../outputs/projection.js';
import type { LeaderDuty, Parts } from '../feature.js';
import { ScreenDriver } from './driver/driver.js';
import type { ScreenServices } from './index.js';
import { readScreens } from './overview.js';
import { screenAlertsOf } from './rules/alerts.js';
import { DROP_REASONS, REPORT_KINDS } from './rules/protocol.js';
import { RelayTransport } from './stores/relay.js';

async function addMetrics(services: ScreenServices, registry: Registry): Promise<void> {
  const [screens, counts] = await Promise.all([readScreens(services), services.screenStates.counts()]);
  const assigned = screens.filter(({ isAssigned }) => isAssigned);
  const gauge = new Gauge({
    name: 'msgexchange_screens',
    help: 'Assigned screens that are online, offline or stale, and unassigned ones',
    labelNames: ['state'],
    registers: [registry],
  });

  gauge.set({ state: 'online' }, assigned.filter(({ isOnline }) => isOnline).length);
  gauge.set({ state: 'offline' }, assigned.filter(({ isOnline }) => !isOnline).length);
  gauge.set({ state: 'stale' }, assigned.filter(({ isStale }) => isStale).length);
  gauge.set({ state: 'unassigned' }, screens.length - assigned.length);

  for (const [name, help, label, values] of [
    ['screen_reports_total', 'What screens sent, and we took', 'kind', REPORT_KINDS],
    ['screen_reports_dropped_total', 'What screens sent, and we dropped', 'reason', DROP_REASONS],
  ] as const) {
    const counter = new Counter({ name: `msgexchange_${name}`, help, labelNames: [label], registers: [registry] });
    for (const value of values) counter.inc({ [label]: value }, Number(counts[value] ?? 0));
  }
}

export async function drivenParts(services: ScreenServices): Promise<Parts> {
  // A site without a broker does not load the MQTT client.
  const broker = services.settings.MQTT_URL ? new (await import('./stores/broker.js')).Broker(services) : undefined;
  const transports = [new RelayTransport(services), ...(broker ? [broker] : [])];
  const { ALERT_AFTER_MS: alertAfterMs, SCREEN_MAX_UNASSIGNED: maxUnassigned } = services.settings;
  let driver: ScreenDriver | undefined;

  // Its cursor says how far shows have been issued, for `status`, `pause` and the alert OUTPUT_STUCK.
  const output: Output<'flids'> = {
    name: 'screens',
    label: { en: 'Going to screens', zh: '待发往屏幕' },
    follows: 'flids',
    behind: PROJECTION,

    async deliver(changes): Promise<void> {
      if (changes.length > 0) await driver?.issueShows();
    },
  };

  return {
    servers: broker ? [broker.serverCheck()] : [],
    outputs: [output],
    lead(leadership): LeaderDuty {
      driver = new ScreenDriver(services, transports, leadership);
      return driver;
    },
    ...(broker && { demo: async () => (await import('./demo.js')).playScreens(services) }),
    close: async () => broker?.close(),
    findAlerts: async () => screenAlertsOf(await readScreens(services), { alertAfterMs, maxUnassigned }),
    addMetrics: (registry) => addMetrics(services, registry),
  };
}
