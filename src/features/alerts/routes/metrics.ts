/**
 * `GET /metrics`. Every figure comes from the servers and none from this process, so any web process gives the same
 * answer.
 */

import type { RequestHandler } from 'express';
import pTimeout from 'p-timeout';
import { AggregatorRegistry, Counter, Gauge, Registry } from 'prom-client';
import { readScreens } from '../../screens/overview.js';
import { currentAlerts, probeServers, readStatus } from '../../../operations/status.js';
import { asOfInRedis } from '../health.js';
import { ALERTS } from '../../../rules/alerts.js';
import { MESSAGE_STATES } from '../../../rules/outcome.js';
import { desiredWorkers } from '../../../rules/scaling.js';
import { DROP_REASONS, REPORT_KINDS } from '../../screens/rules/reports.js';
import type { Backlog } from '../../../rules/status.js';
import { backlogOf, ROLES } from '../../../rules/status.js';
import type { Services } from '../../../runtime/services.js';
import { isOutage } from '../../../stores/failure.js';
import { activeMutes } from '../stores/alerts.js';
import { DELAY_BOUNDS, type DelayName, loadCounters } from '../../../stores/postgres/counters.js';
import { shared } from '../../../stores/shared-runs.js';
import type { Endpoint } from '../../../http/endpoint.js';

const PATIENCE_MS = 8000;

type Totals = (name: string, label: string) => number;

interface Figures {
  registry: Registry;
  dataAgeMs: number | null;
}

const DELAYS: Record<DelayName, string> = {
  processing_delay: 'From reaching the mailbox to being committed',
  publishing_delay: 'From being committed to being acknowledged by Kafka',
};

/** prom-client's `Histogram` cannot be given stored counts, but its aggregator takes them as data. */
function histograms(total: Totals): Registry {
  const metrics = Object.entries(DELAYS).map(([delay, help]) => {
    const name = `msgexchange_${delay}_seconds`;
    let count = 0;

    const buckets = [...DELAY_BOUNDS.map(String), '+Inf'].map((le) => ({
      metricName: `${name}_bucket`,
      labels: { le },
      value: (count += total(delay, le)),
    }));
    const sums = [
      { metricName: `${name}_sum`, labels: {}, value: total(delay, 'sum') },
      { metricName: `${name}_count`, labels: {}, value: count },
    ];
    return { name, help, type: 'histogram', aggregator: 'sum', values: [...buckets, ...sums] };
  });
  return AggregatorRegistry.aggregate([metrics]);
}

function gaugesIn(registry: Registry): (name: string, help: string, ...labelNames: string[]) => Gauge {
  return (name, help, ...labelNames) =>
    new Gauge({ name: `msgexchange_${name}`, help, labelNames, registers: [registry] });
}

async function fromDatabase(services: Services): Promise<Figures> {
  const [status, counters, alerts, mutes] = await Promise.all([
    readStatus(services),
    loadCounters(services.postgres.db),
    currentAlerts(services),
    activeMutes(services.postgres.db),
  ]);
  const total: Totals = (name, label) =>
    counters.find((each) => each.name === name && each.label === label)?.value ?? 0;
  const seconds = (stage?: Backlog | null): number => Math.max(0, stage?.oldestMs ?? 0) / 1000;

  const registry = histograms(total);
  const gauge = gaugesIn(registry);

  // An unknown backlog is left out, and not given as zero, so that an autoscaler holds steady.
  const backlog = backlogOf(status);
  if (backlog !== undefined) {
    gauge('backlog_messages', 'Messages that are queued, or unread in the mailbox').set(backlog);
    gauge('desired_workers', 'Workers that the backlog calls for').set(desiredWorkers(backlog, services.settings));
  }

  const waiting = gauge('stage_waiting', 'What waits at each stage', 'stage');
  const oldest = gauge('stage_oldest_seconds', 'The longest wait at each stage', 'stage');
  for (const [stage, figures] of Object.entries(status.stages)) {
    if (!figures) continue;
    waiting.set({ stage }, figures.count);
    oldest.set({ stage }, seconds(figures));
  }

  gauge('outbox_age_seconds', 'The age of the oldest event that is not on Kafka').set(seconds(status.stages.msg));
  gauge('write_back_age_seconds', 'The age of the oldest outcome that is not written back').set(
    seconds(status.stages.writeBack),
  );
  gauge('aodb_silence_seconds', 'Since the last message from the AODB').set(status.silentMs / 1000);
  gauge('dead_letters', 'Dead messages that are neither replayed nor dismissed').set(status.deadLetters);

  const open = gauge('open_alerts', '1 while an alert of this kind is open', 'kind');
  for (const kind of Object.keys(ALERTS)) open.set({ kind }, Number(alerts.some((alert) => alert.kind === kind)));

  const muted = gauge('muted_alerts', '1 while this kind of alert is muted', 'kind');
  for (const kind of Object.keys(ALERTS)) muted.set({ kind }, Number(mutes.some((mute) => mute.kind === kind)));

  const running = gauge('role_up', '1 while a process of this role runs', 'role');
  for (const role of ROLES) running.set({ role }, Number(!status.missingRoles.includes(role)));

  const messages = new Counter({
    name: 'msgexchange_messages_total',
    help: 'Outcomes of messages, replays included',
    labelNames: ['state'],
    registers: [registry],
  });
  for (const state of MESSAGE_STATES) if (state !== 'pending') messages.inc({ state }, total('messages', state));

  if (services.broker)
    await addScreens(services, registry).catch((error: unknown) => isOutage(error) || Promise.reject(error));

  return { registry, dataAgeMs: status.dataAgeMs };
}

async function addScreens(services: Services, registry: Registry): Promise<void> {
  const [screens, counts] = await Promise.all([readScreens(services), services.screenStates.counts()]);
  const assigned = screens.filter(({ isAssigned }) => isAssigned);
  const gauge = gaugesIn(registry)(
    'screens',
    'Assigned screens that are online, offline or stale, and unassigned ones',
    'state',
  );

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

async function withoutDatabase(services: Services): Promise<Figures> {
  return { registry: new Registry(), dataAgeMs: (await asOfInRedis(services)).ageMs };
}

/** While PostgreSQL cannot be read, the figures that say so are still given. */
async function collect(services: Services): Promise<string> {
  const figures = pTimeout(fromDatabase(services), {
    milliseconds: PATIENCE_MS,
    fallback: () => withoutDatabase(services),
  }).catch((error: unknown) => (isOutage(error) ? withoutDatabase(services) : Promise.reject(error)));
  const [{ registry, dataAgeMs }, servers] = await Promise.all([figures, probeServers(services)]);
  const gauge = gaugesIn(registry);

  gauge('data_age_seconds', 'Redis shows all that had reached the mailbox this long ago').set(
    (dataAgeMs ?? Infinity) / 1000,
  );

  const up = gauge('server_up', '1 while the server does our work, writes included', 'server');
  for (const { server, problem } of servers) up.set({ server }, Number(problem === null));

  return registry.metrics();
}

export function metricsEndpoint(services: Services): Endpoint {
  const latest = shared(() => collect(services));

  const answer: RequestHandler = async (_request, response) => {
    const text = await latest();
    response.set('content-type', Registry.PROMETHEUS_CONTENT_TYPE).end(text);
  };

  return {
    method: 'get',
    path: '/metrics',
    summary: 'Prometheus metrics',
    answer: 'text/plain',
    errors: [],
    handlers: [answer],
  };
}
