/** Keeps the open alerts in step with their causes, and announces each onset and recovery. */
import type { Services } from '../processors/services.js';
import { probeServers, readStatus } from '../processors/status.js';
import { ALERTS, type AlertKind } from '../rules/alerts.js';
import { conditionsOf, durationText } from '../rules/status.js';
import type { Server } from '../stores/failure.js';
import * as store from '../stores/postgres/alerts.js';
import { idleTimes, type Lease } from '../stores/postgres/leases.js';
import { postWebhook } from '../stores/webhook.js';
import { repeatableIntervals } from './queues.js';

const OUTAGE_ALERTS: Record<Server, AlertKind> = {
  mailbox: 'MAILBOX_UNAVAILABLE',
  postgres: 'DATABASE_UNAVAILABLE',
  redis: 'REDIS_UNAVAILABLE',
  kafka: 'KAFKA_UNAVAILABLE',
  elasticsearch: 'HISTORY_UNAVAILABLE',
};

type Alert = Pick<store.AlertRow, 'kind' | 'detail' | 'openedAt' | 'onsetSent'> & { resolvedAt?: Date | null };

export class Monitor {
  readonly #startedAt: number = performance.now();
  #failedLastProbe = new Set<Server>();

  /** By kind: why the server is away, or null if it answers. A server that is absent has not been judged yet. */
  readonly #outages = new Map<AlertKind, string | null>();

  /** PostgreSQL's own outage cannot be stored while it lasts, so the last leader keeps it here. */
  #unstored: Alert | undefined;

  constructor(
    private readonly services: Services,
    private readonly lease: Lease,
  ) {}

  /** One failed probe is not an outage; two in a row are. */
  async probe(): Promise<void> {
    if (this.lease.heldElsewhere) {
      // PostgreSQL is back, and another poller won the lease. It resolves the alert that we hand over.
      if (this.#unstored) await this.#handleUnstored(this.#unstored, false);
      return this.#outages.clear();
    }
    const states = await probeServers(this.services);

    for (const { server, problem } of states) {
      if (!problem || this.#failedLastProbe.has(server)) this.#outages.set(OUTAGE_ALERTS[server], problem);
    }
    this.#failedLastProbe = new Set(states.filter(({ problem }) => problem).map(({ server }) => server));

    const detail = this.#outages.get('DATABASE_UNAVAILABLE');
    if (detail && !this.#unstored) {
      this.#unstored = { kind: 'DATABASE_UNAVAILABLE', detail, openedAt: new Date(), onsetSent: false };
      this.#logOnset(this.#unstored);
    }
    if (this.#unstored) await this.#handleUnstored(this.#unstored, Boolean(detail));
  }

  async reconcile(): Promise<void> {
    const { postgres, log } = this.services;
    if (this.#unstored) return;

    const open = await store.openAlerts(postgres.db);
    const wanted = await this.#wanted(open);

    for (const { id, kind, detail } of open) {
      const now = wanted.get(kind);
      wanted.delete(kind);

      if (now !== undefined && now !== detail) await store.updateAlert(postgres.db, id, { detail: now });
      if (now === undefined && (await store.resolveAlert(postgres.db, id))) {
        log.info({ alert: kind }, `resolved: ${ALERTS[kind].title}`);
      }
    }
    for (const [kind, detail] of wanted) {
      if (await store.openAlert(postgres.db, { kind, detail })) this.#logOnset({ kind, detail });
    }
  }

  /** In order, and at least once: what the webhook does not take is tried again. */
  async announce(): Promise<void> {
    const { db } = this.services.postgres;

    for (const alert of await store.unannouncedAlerts(db)) {
      if (!alert.onsetSent) await this.#post(alert, 'firing');
      await store.updateAlert(db, alert.id, { onsetSent: true });

      if (!alert.resolvedAt) continue;
      await this.#post(alert, 'resolved');
      await store.updateAlert(db, alert.id, { recoverySent: true });
    }
  }

  async #handleUnstored(alert: Alert, isStillAway: boolean): Promise<void> {
    if (!isStillAway) {
      await store.openAlert(this.services.postgres.db, alert);
      this.#unstored = undefined;
    } else if (!alert.onsetSent) {
      await this.#post(alert, 'firing');
      alert.onsetSent = true;
    }
  }

  async #wanted(open: readonly store.AlertRow[]): Promise<Map<AlertKind, string>> {
    const { postgres, settings, history, pings } = this.services;
    const limits = {
      alertAfterMs: settings.ALERT_AFTER_MS,
      schdIntervalMs: settings.SCHD_INTERVAL_MS,
      silenceMs: settings.AODB_SILENCE_MS,
    };
    const wanted = new Map([
      ...conditionsOf(await readStatus(this.services), limits),
      ...(await store.reportedCauses(postgres.db)),
    ]);
    const standing = (kind: AlertKind): string | undefined => open.find((alert) => alert.kind === kind)?.detail;

    // What a new leader has not judged yet stays as its predecessor left it.
    for (const kind of [...pings.keys()].map((server) => OUTAGE_ALERTS[server])) {
      const problem = this.#outages.has(kind) ? this.#outages.get(kind) : standing(kind);
      if (problem) wanted.set(kind, problem);
    }

    const stopped = await this.#stoppedJobs(standing('REPEATABLE_JOB_STOPPED') !== undefined);
    if (stopped.length > 0) wanted.set('REPEATABLE_JOB_STOPPED', stopped.join('; '));
    if (!history) wanted.set('HISTORY_NOT_CONFIGURED', 'ELASTICSEARCH_URL is not set, so finished flights stay live');

    return wanted;
  }

  /** Just after a start every job is overdue, so they get the usual time to run. */
  async #stoppedJobs(isOpen: boolean): Promise<string[]> {
    const { postgres, settings } = this.services;
    const uptime = performance.now() - this.#startedAt;
    if (!isOpen && uptime < settings.ALERT_AFTER_MS) return [];

    const idle = await idleTimes(postgres.db);
    return [...repeatableIntervals(settings)]
      .map(([name, every]) => ({ name, every, idleMs: idle.get(name) ?? uptime }))
      .filter(({ every, idleMs }) => idleMs > every + settings.ALERT_AFTER_MS)
      .map(({ name, idleMs }) => `${name} has not finished a run for ${durationText(idleMs)}`);
  }

  #logOnset({ kind, detail }: Pick<Alert, 'kind' | 'detail'>): void {
    this.services.log.error({ alert: kind }, `alert: ${ALERTS[kind].title}: ${detail}`);
  }

  async #post({ kind, detail, openedAt, resolvedAt }: Alert, status: 'firing' | 'resolved'): Promise<void> {
    const { ALERT_WEBHOOK_URL, NAMESPACE } = this.services.settings;
    if (!ALERT_WEBHOOK_URL) return;

    // Chat services read `text` as markup, so the AODB's words stay in `detail`.
    const { title } = ALERTS[kind];
    const text = `msgexchange ${status}: ${title} (${kind})`;
    const times = { openedAt, resolvedAt: status === 'resolved' ? resolvedAt : null };

    await postWebhook(ALERT_WEBHOOK_URL, { status, kind, title, detail, ...times, namespace: NAMESPACE, text });
  }
}
