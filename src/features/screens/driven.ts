/** What the feature adds on a site that has a broker. */
import { Counter, Gauge, type Registry } from 'prom-client';
import type { ServerCheck } from '../../operations/servers.js';
import { PROJECTION } from '../../outputs/projection.js';
import type { Output } from '../../outputs/shared/follower.js';
import type { AlertFindings } from '../../rules/alerts.js';
import { epochOf } from '../../stores/postgres/change-log.js';
import type { LeaderDuty, Parts } from '../feature.js';
import { ScreenDriver } from './driver/driver.js';
import type { Fence } from './driver/shows.js';
import type { ScreenServices } from './index.js';
import { expireNotices, resendCommands } from './jobs.js';
import { readScreens } from './overview.js';
import { screenAlertsOf } from './rules/alerts.js';
import { DROP_REASONS, REPORT_KINDS } from './rules/reports.js';
import { Broker } from './stores/broker.js';
import { words } from './texts.js';

function brokerCheck({ brokerFailures }: ScreenServices, broker: Broker): ServerCheck {
  const rights = words("Give our user the rights that deploy/mosquitto/acl lists, on every screen's topics.");

  return {
    name: 'mqtt',
    label: { en: 'mqtt', zh: 'MQTT' },
    alert: 'MQTT_UNAVAILABLE',
    probe: () => brokerFailures.probe(broker.probe()),
    greet: () => broker.probe(),
    settings: words('MQTT_URL with its password, the MQTT_TLS settings, and that the broker speaks MQTT 5'),
    whenItRefuses: rights,
    examinations: [
      { name: words('mqtt commands'), fix: rights, look: () => broker.probeRights().then(() => words('may be sent')) },
    ],
  };
}

async function findAlerts(services: ScreenServices): Promise<AlertFindings> {
  const { ALERT_AFTER_MS: alertAfterMs, SCREEN_MAX_UNASSIGNED: maxUnassigned } = services.settings;

  return screenAlertsOf(await readScreens(services), { alertAfterMs, maxUnassigned });
}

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

export function drivenParts(services: ScreenServices, broker: Broker): Parts {
  const { settings, liveFlights } = services;
  let driver: ScreenDriver | undefined;

  const output: Output<'flids'> = {
    name: 'screens',
    label: { en: 'Going to screens', zh: '待发往屏幕' },
    follows: 'flids',
    behind: PROJECTION,

    async deliver(changes): Promise<void> {
      if (changes.length > 0) await driver?.showChanges();
    },
  };

  return {
    servers: [brokerCheck(services, broker)],
    outputs: [output],
    jobs: [
      { name: 'screen-resends', everyMs: Math.min(1000, settings.SCREEN_ACK_MS), run: () => resendCommands(services) },
      { name: 'screen-expiry', everyMs: 5000, run: () => expireNotices(services) },
    ],

    lead(leadership): LeaderDuty {
      // Neither a former leader nor a former Redis primary may put older flights under a higher sequence.
      const fence: Fence = async (tx) =>
        (await leadership.isLeaderIn(tx)) && (await epochOf(tx, PROJECTION)) === liveFlights.build;

      driver = new ScreenDriver(services, broker, { isActive: () => leadership.mayPublish(), fence });
      return driver;
    },
    demo: async () => (await import('./demo.js')).playScreens(services),
    close: () => broker.close(),
    findAlerts: () => findAlerts(services),
    addMetrics: (registry) => addMetrics(services, registry),
  };
}
