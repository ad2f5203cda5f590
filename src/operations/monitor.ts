/** Keeps the open alerts in step with their causes, and announces each onset and recovery. */

import { outputsOf } from '../outputs/index.js';
import { repeatableJobsOf } from '../queues/repeatable-jobs.js';
import { ALERTS, type AlertKind } from '../rules/alerts.js';
import { screenAlertsOf } from '../rules/screens/condition.js';
import { absencesOf, conditionsOf, durationText, LEDGER_STAGES } from '../rules/status.js';
import { Loop, type Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';
import type { Server } from '../stores/failure.js';
import * as store from '../stores/postgres/alerts.js';
import { databaseNow } from '../stores/postgres/connection.js';
import { scheduleReach } from '../stores/postgres/flights.js';
import { LEASE_MS, Lease, leaseStates } from '../stores/postgres/leases.js';
import { postWebhook } from '../stores/webhook.js';
import { words } from '../texts/words.js';
import { readScreens } from './screens/overview.js';
import { OUTAGE_ALERTS, probeServers, readStatus, type ServerState } from './status.js';

/** A measured condition must stay away this long, at most, before its alert is resolved. So it does not flap. */
const LONGEST_CALM_MS = 10_000;

/** A longer gap between two checks means that PostgreSQL was away, so the roles could not renew their leases either. */
const LONGEST_GAP_MS = 15_000;

type Alert = Pick<store.AlertRow, 'kind' | 'detail' | 'openedAt' | 'onsetSent'> & { resolvedAt?: Date | null };

class Monitor {
  #watchingSince = 0;
  #lastCheckAt = -Infinity;
  #failedLastProbe = new Set<Server>();

  /** A server that is absent has not been judged yet. */
  readonly #servers = new Map<Server, ServerState>();

  /** When each measured condition last held. */
  readonly #lastHeldAt = new Map<AlertKind, number>();

  /** PostgreSQL's own outage cannot be stored while it takes no writes, so the last leader keeps it here. */
  #unstored: Alert | undefined;

  /** By this process's clock. It is kept here so that planned work on PostgreSQL itself can be muted. */
  #mutedUntil = new Map<AlertKind, number>();

  constructor(
    private readonly services: Services,
    private readonly lease: Lease,
  ) {}

  /** One failed probe is not an outage; two in a row are. */
  async probe(): Promise<void> {
    if (this.lease.heldElsewhere) {
      // PostgreSQL is back, and another process won the lease. It resolves the alert that we hand over.
      if (this.#unstored) await this.#handleUnstored(this.#unstored, false);
      return this.#servers.clear();
    }
    const states = await probeServers(this.services);

    for (const state of states) {
      if (!state.problem || this.#failedLastProbe.has(state.server)) this.#servers.set(state.server, state);
    }
    this.#failedLastProbe = new Set(states.filter(({ problem }) => problem).map(({ server }) => server));

    const detail = this.#servers.get('postgres')?.problem;
    if (detail && !this.#unstored && !this.lease.held) {
      this.#unstored = { kind: 'DATABASE_UNAVAILABLE', detail, openedAt: new Date(), onsetSent: false };
      this.#logOnset(this.#unstored);
    }
    if (this.#unstored) await this.#handleUnstored(this.#unstored, Boolean(detail));
  }

  async reconcile(): Promise<void> {
    const { postgres, log } = this.services;
    if (this.#unstored) return;

    await this.#loadMutes();
    const open = await store.openAlerts(postgres.db);
    const wanted = new Map([
      ...this.#withRecentlyTrue(await this.#measured(open), open),
      ...(await store.raisedAlerts(postgres.db)),
    ]);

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

    const alerts = await store.unannouncedAlerts(db);
    if (alerts.length > 0) await this.#loadMutes();

    for (const alert of alerts) {
      // A muted alert is announced only if it outlasts its mute.
      if (!alert.onsetSent && this.#isMuted(alert.kind)) {
        if (alert.resolvedAt) await store.updateAlert(db, alert.id, { onsetSent: true, recoverySent: true });
        continue;
      }

      if (!alert.onsetSent) await this.#callWebhook(alert, 'firing');
      await store.updateAlert(db, alert.id, { onsetSent: true });

      if (!alert.resolvedAt) continue;
      await this.#callWebhook(alert, 'resolved');
      await store.updateAlert(db, alert.id, { recoverySent: true });
    }
  }

  async #loadMutes(): Promise<void> {
    const mutes = await store.activeMutes(this.services.postgres.db);

    this.#mutedUntil = new Map(mutes.map(({ kind, leftMs }) => [kind, performance.now() + leftMs]));
  }

  #isMuted(kind: AlertKind): boolean {
    return performance.now() < (this.#mutedUntil.get(kind) ?? 0);
  }

  async #handleUnstored(alert: Alert, isStillAway: boolean): Promise<void> {
    if (!isStillAway) {
      await store.openAlert(this.services.postgres.db, alert);
      this.#unstored = undefined;
    } else if (!alert.onsetSent && !this.#isMuted(alert.kind)) {
      await this.#callWebhook(alert, 'firing');
      alert.onsetSent = true;
    }
  }

  async #measured(open: readonly store.AlertRow[]): Promise<Map<AlertKind, string>> {
    const { postgres, settings, history, probes } = this.services;
    const { ALERT_AFTER_MS: alertAfterMs, AODB_SILENCE_MS: silenceMs } = settings;
    const standing = (kind: AlertKind): string | undefined => open.find((alert) => alert.kind === kind)?.detail;

    const status = await readStatus(this.services);
    const leases = await leaseStates(postgres.db);
    const found: Map<AlertKind, string> = conditionsOf(status, [...LEDGER_STAGES, ...outputsOf(this.services)], {
      alertAfterMs,
      silenceMs,
    });

    // Just after a start or an outage everything is overdue, so each gets the usual time before a new alert opens.
    const watchedMs = this.#watchedMs();
    const jobs = repeatableJobsOf(this.services);
    const isJobAlertOpen = standing('REPEATABLE_JOB_STOPPED') !== undefined;
    for (const [kind, detail] of absencesOf(status, leases, jobs, { alertAfterMs, watchedMs, isJobAlertOpen })) {
      if (watchedMs > alertAfterMs || standing(kind)) found.set(kind, detail);
    }

    // What a new leader has not judged yet stays as its predecessor left it.
    for (const server of probes.keys()) {
      const kind = OUTAGE_ALERTS[server];
      const { alert, problem } = this.#servers.get(server) ?? { alert: kind, problem: standing(kind) };
      if (alert && problem) found.set(alert, problem);
    }

    const runningOut = await this.#runningOut(status.hasSnapshot);
    if (runningOut) found.set('SCHEDULE_RUNNING_OUT', runningOut);

    for (const [kind, detail] of await this.#screenAlerts(open)) found.set(kind, detail);

    if (!history)
      found.set('HISTORY_NOT_CONFIGURED', words('ELASTICSEARCH_URL is not set, so finished flights stay live'));
    return found;
  }

  /** While Redis cannot say who is online, these alerts stay as they are. */
  async #screenAlerts(open: readonly store.AlertRow[]): Promise<Map<AlertKind, string>> {
    const { broker, settings } = this.services;
    const limits = { alertAfterMs: settings.ALERT_AFTER_MS, maxUnassigned: settings.SCREEN_MAX_UNASSIGNED };
    if (!broker) return new Map();

    return readScreens(this.services).then(
      (screens) => screenAlertsOf(screens, limits),
      () => new Map(open.filter(({ kind }) => kind.startsWith('SCREEN')).map(({ kind, detail }) => [kind, detail])),
    );
  }

  /** A new site, which has had no flight yet, has `NO_SNAPSHOT` instead. */
  async #runningOut(hasSnapshot: boolean): Promise<string | undefined> {
    const { postgres, settings, zone } = this.services;
    const horizon = zone.localOfInstant((await databaseNow(postgres.db)) + settings.SCHEDULE_AHEAD_MS);
    const { hasFlights, hasLater } = await scheduleReach(postgres.db, horizon);

    if (hasLater || !(hasFlights || hasSnapshot)) return undefined;
    return words('no flight is scheduled more than {0} from now', durationText(settings.SCHEDULE_AHEAD_MS));
  }

  #watchedMs(): number {
    const now = performance.now();
    if (now - this.#lastCheckAt > LONGEST_GAP_MS) this.#watchingSince = now;
    this.#lastCheckAt = now;

    return now - this.#watchingSince;
  }

  /** The conditions that hold, and the open alerts whose conditions held a moment ago. */
  #withRecentlyTrue(measured: Map<AlertKind, string>, open: readonly store.AlertRow[]): Map<AlertKind, string> {
    const calmMs = Math.min(LONGEST_CALM_MS, this.services.settings.ALERT_AFTER_MS);
    const now = performance.now();
    for (const kind of measured.keys()) this.#lastHeldAt.set(kind, now);

    const recent = open.filter(({ kind }) => now - (this.#lastHeldAt.get(kind) ?? this.#watchingSince) < calmMs);
    return new Map([...recent.map(({ kind, detail }): [AlertKind, string] => [kind, detail]), ...measured]);
  }

  #logOnset({ kind, detail }: Pick<Alert, 'kind' | 'detail'>): void {
    this.services.log[this.#isMuted(kind) ? 'info' : 'error'](
      { alert: kind },
      `alert: ${ALERTS[kind].title}: ${detail}`,
    );
  }

  async #callWebhook({ kind, detail, openedAt, resolvedAt }: Alert, status: 'firing' | 'resolved'): Promise<void> {
    const { ALERT_WEBHOOK_URL, NAMESPACE } = this.services.settings;
    if (!ALERT_WEBHOOK_URL) return;

    // Chat services read `text` as markup, so the AODB's words stay in `detail`.
    const { title } = ALERTS[kind];
    const text = `msgexchange ${status}: ${title} (${kind})`;
    const times = { openedAt, resolvedAt: status === 'resolved' ? resolvedAt : null };

    await postWebhook(ALERT_WEBHOOK_URL, { status, kind, title, detail, ...times, namespace: NAMESPACE, text });
  }
}

/** Every process stands by for this, whatever its roles, so any one that is left can say that the others are gone. */
export function startMonitor(services: Services): Stoppable {
  const { postgres, settings, log } = services;
  const lease = new Lease(postgres.db, 'monitor');
  const monitor = new Monitor(services, lease);

  const loops = [
    new Loop("the renewal of the monitor's lease", log, LEASE_MS / 3, () => lease.renew().then(() => false)),
    new Loop('the probing of servers', log, Math.min(5000, settings.ALERT_AFTER_MS), () => monitor.probe()),
    new Loop(
      'the check for alerts',
      log,
      Math.min(4000, settings.ALERT_AFTER_MS),
      async () => lease.held && monitor.reconcile(),
    ),
    new Loop('the announcement of alerts', log, 4000, async () => lease.held && monitor.announce()),
  ];

  return {
    async stop(): Promise<void> {
      await Promise.all(loops.map((loop) => loop.stop()));
      await lease.release();
    },
  };
}
