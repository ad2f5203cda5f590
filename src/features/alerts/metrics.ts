/**
 * `GET /metrics`. Every figure comes from the servers and none from this process, so any web process gives the same
 * answer.
 */

import type { RequestHandler } from 'express';
import pTimeout from 'p-timeout';
import { AggregatorRegistry, Counter, Gauge, Registry } from 'prom-client';
import type { Endpoint } from '../../http/endpoint.js';
import { MESSAGE_STATES } from '../../rules/message.js';
import { desiredWorkers } from '../../rules/scaling.js';
import { type Backlog, backlogOf, ROLES } from '../../rules/status.js';
import { shared } from '../../runtime/loop.js';
import { isOutage, within } from '../../stores/failure.js';
import { DELAY_BOUNDS, type DelayName, loadCounters } from '../../stores/postgres/counters.js';
import { type Health, openAlertsOf, type StoredHealth } from './health.js';
import type { AlertServices } from './index.js';

const PATIENCE_MS = 4000;

type Totals = (name: string, label: string) => number;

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

async function fromDatabase(services: AlertServices, health: Health, stored: StoredHealth): Promise<Registry> {
  const { status, mutes } = stored;
  const alerts = openAlertsOf(health, stored);
  const kinds = Object.keys(services.installed.alerts);

  const counters = await within('postgres', PATIENCE_MS, loadCounters(services.postgres.db));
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
  for (const kind of kinds) open.set({ kind }, Number(alerts.some((alert) => alert.kind === kind)));

  const muted = gauge('muted_alerts', '1 while this kind of alert is muted', 'kind');
  for (const kind of kinds) muted.set({ kind }, Number(mutes.some((mute) => mute.kind === kind)));

  const running = gauge('role_up', '1 while a process of this role runs', 'role');
  for (const role of ROLES) running.set({ role }, Number(!status.missingRoles.includes(role)));

  const messages = new Counter({
    name: 'msgexchange_messages_total',
    help: 'Outcomes of messages, replays included',
    labelNames: ['state'],
    registers: [registry],
  });
  for (const state of MESSAGE_STATES) if (state !== 'pending') messages.inc({ state }, total('messages', state));

  for (const feature of services.installed.features) {
    await pTimeout(Promise.resolve(feature.addMetrics?.(registry)), {
      milliseconds: PATIENCE_MS,
      message: false,
    }).catch(unlessOutage);
  }
  return registry;
}

/** What a server that is away would have said is left out. */
function unlessOutage(error: unknown): undefined {
  if (!isOutage(error)) throw error;
  return undefined;
}

/** While PostgreSQL cannot be read, the figures that say so are still given. */
async function collect(services: AlertServices, health: Health): Promise<string> {
  const { stored, servers, dataAgeMs } = health;
  const figures =
    stored instanceof Error ? undefined : await fromDatabase(services, health, stored).catch(unlessOutage);
  const registry = figures ?? new Registry();
  const gauge = gaugesIn(registry);

  gauge('data_age_seconds', 'Redis shows all that had reached the mailbox this long ago').set(
    (dataAgeMs ?? Infinity) / 1000,
  );

  const up = gauge('server_up', '1 while the server does our work, writes included', 'server');
  for (const { server, problem } of servers) up.set({ server }, Number(problem === null));

  return registry.metrics();
}

export function metricsEndpoint(services: AlertServices, readHealth: () => Promise<Health>): Endpoint {
  const latest = shared(async () => collect(services, await readHealth()));

  const answer: RequestHandler = async (_request, response) => {
    const text = await latest();
    response.set('content-type', Registry.PROMETHEUS_CONTENT_TYPE).end(text);
  };

  return {
    method: 'get',
    needs: 'metrics',
    path: '/metrics',
    summary: 'Prometheus metrics',
    answer: 'text/plain',
    errors: [],
    handlers: [answer],
  };
}
