/** Keeps the open alerts in step with their causes. */

import { isDeepStrictEqual } from 'node:util';
import { outputsOf } from '../../outputs/index.js';
import { repeatableJobsOf } from '../../queues/repeatable-jobs.js';
import { type Finding, findingsOf, hasNewCause } from './rules/causes.js';
import { ALERTS, type AlertKind } from '../../rules/alerts.js';
import { screenAlertsOf } from '../screens/rules/condition.js';
import { absencesOf, conditionsOf, durationText, LEDGER_STAGES } from '../../rules/status.js';
import { Loop, type Stoppable } from '../../runtime/loop.js';
import type { Services } from '../../runtime/services.js';
import type { Server } from '../../stores/failure.js';
import * as store from './stores/alerts.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { scheduleReach } from '../../stores/postgres/flights.js';
import { LEASE_MS, Lease, leaseStates } from '../../stores/postgres/leases.js';
import { words } from '../../texts/words.js';
import { Announcer } from './announcer.js';
import { readScreens } from '../screens/overview.js';
import { OUTAGE_ALERTS, probeServers, readStatus, type ServerState } from '../../operations/status.js';

/** A measured condition must stay away this long, at most, before its alert is resolved. So it does not flap. */
const LONGEST_CALM_MS = 10_000;

/** A longer gap between two checks means that PostgreSQL was away, so the roles could not renew their leases either. */
const LONGEST_GAP_MS = 15_000;

type Alert = Pick<store.AlertRow, 'kind' | 'detail' | 'openedAt' | 'onsetSent'>;

type Findings = Map<AlertKind, Finding>;

function unchanged(alerts: readonly store.AlertRow[]): Findings {
  return new Map(alerts.map(({ kind, detail, causes }) => [kind, { detail, causes: causes ?? {} }]));
}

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

  constructor(
    private readonly services: Services,
    private readonly lease: Lease,
    private readonly announcer: Announcer,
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
    const canStore = this.lease.held && performance.now() - this.#lastCheckAt < LONGEST_GAP_MS;
    if (detail && !this.#unstored && !canStore) {
      this.#unstored = { kind: 'DATABASE_UNAVAILABLE', detail, openedAt: new Date(), onsetSent: false };
      this.#logOnset(this.#unstored);
    }
    if (this.#unstored) await this.#handleUnstored(this.#unstored, Boolean(detail));
  }

  async reconcile(): Promise<void> {
    const { postgres, log } = this.services;
    if (this.#unstored) return;

    await this.announcer.loadMutes();
    const open = await store.openAlerts(postgres.db);
    const wanted = new Map([
      ...this.#withRecentlyTrue(await this.#measured(open), open),
      ...(await store.raisedAlerts(postgres.db)),
    ]);

    for (const alert of open) {
      const { id, kind } = alert;
      const finding = wanted.get(kind);
      wanted.delete(kind);

      if (finding) await this.#update(alert, finding);
      else if (await store.resolveAlert(postgres.db, id)) log.info({ alert: kind }, `resolved: ${ALERTS[kind].title}`);
    }
    for (const [kind, { detail, causes }] of wanted) {
      if (await store.openAlert(postgres.db, { kind, detail, causes })) this.#logOnset({ kind, detail });
    }
  }

  async #update(alert: store.AlertRow, { detail, causes }: Finding): Promise<void> {
    if (detail === alert.detail && isDeepStrictEqual(causes, alert.causes)) return;

    const gains = alert.causes && hasNewCause(alert.causes, causes) ? alert.gains + 1 : alert.gains;
    await store.updateAlert(this.services.postgres.db, alert.id, { detail, causes, gains });
  }

  async #handleUnstored(alert: Alert, isStillAway: boolean): Promise<void> {
    if (!isStillAway) {
      await store.openAlert(this.services.postgres.db, alert);
      this.#unstored = undefined;
    } else if (!alert.onsetSent) {
      alert.onsetSent = await this.announcer.announceUnstored(alert);
    }
  }

  async #measured(open: readonly store.AlertRow[]): Promise<Findings> {
    const { postgres, settings, history, probes } = this.services;
    const { ALERT_AFTER_MS: alertAfterMs, AODB_SILENCE_MS: silenceMs } = settings;
    const standing = (kind: AlertKind): string | undefined => open.find((alert) => alert.kind === kind)?.detail;

    const status = await readStatus(this.services);
    const leases = await leaseStates(postgres.db);
    const found: Findings = findingsOf(
      [...LEDGER_STAGES, ...outputsOf(this.services)],
      ({ name }) => name,
      (stages) => conditionsOf(status, stages, { alertAfterMs, silenceMs }),
    );
    const add = (kind: AlertKind, detail: string | null | undefined): void => {
      if (detail) found.set(kind, { detail, causes: {} });
    };

    const deadLetters = found.get('DEAD_LETTERS');
    if (deadLetters) deadLetters.causes = await store.deadLetterCauses(postgres.db);

    // Just after a start or an outage everything is overdue, so each gets the usual time before a new alert opens.
    const watchedMs = this.#watchedMs();
    const isJobAlertOpen = standing('REPEATABLE_JOB_STOPPED') !== undefined;
    const absences = findingsOf(
      repeatableJobsOf(this.services),
      ({ name }) => name,
      (jobs) => absencesOf(status, leases, jobs, { alertAfterMs, watchedMs, isJobAlertOpen }),
    );
    for (const [kind, finding] of absences) {
      if (watchedMs > alertAfterMs || standing(kind)) found.set(kind, finding);
    }

    // What a new leader has not judged yet stays as its predecessor left it.
    for (const server of probes.keys()) {
      const kind = OUTAGE_ALERTS[server];
      const { alert, problem } = this.#servers.get(server) ?? { alert: kind, problem: standing(kind) };
      if (alert) add(alert, problem);
    }

    add('SCHEDULE_RUNNING_OUT', await this.#runningOut(status.hasSnapshot));
    add('ALERTS_UNDELIVERED', await this.announcer.lastingRefusal());
    if (!history) add('HISTORY_NOT_CONFIGURED', words('ELASTICSEARCH_URL is not set, so finished flights stay live'));

    return new Map([...found, ...(await this.#screenAlerts(open))]);
  }

  /** While Redis cannot say who is online, these alerts stay as they are. */
  async #screenAlerts(open: readonly store.AlertRow[]): Promise<Findings> {
    const { broker, settings } = this.services;
    const limits = { alertAfterMs: settings.ALERT_AFTER_MS, maxUnassigned: settings.SCREEN_MAX_UNASSIGNED };
    if (!broker) return new Map();

    const screens = await readScreens(this.services).catch(() => undefined);
    if (!screens) return unchanged(open.filter(({ kind }) => kind.startsWith('SCREEN')));

    return findingsOf(
      screens,
      ({ deviceNo }) => deviceNo,
      (some) => screenAlertsOf(some, limits),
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
  #withRecentlyTrue(measured: Findings, open: readonly store.AlertRow[]): Findings {
    const calmMs = Math.min(LONGEST_CALM_MS, this.services.settings.ALERT_AFTER_MS);
    const now = performance.now();
    for (const kind of measured.keys()) this.#lastHeldAt.set(kind, now);

    const recent = open.filter(({ kind }) => now - (this.#lastHeldAt.get(kind) ?? this.#watchingSince) < calmMs);
    return new Map([...unchanged(recent), ...measured]);
  }

  #logOnset({ kind, detail }: Pick<Alert, 'kind' | 'detail'>): void {
    this.services.log[this.announcer.isMuted(kind) ? 'info' : 'error'](
      { alert: kind },
      `alert: ${ALERTS[kind].title}: ${detail}`,
    );
  }
}

/** Every process stands by for this, whatever its roles, so any one that is left can say that the others are gone. */
export function startMonitor(services: Services): Stoppable {
  const { postgres, settings, log } = services;
  const lease = new Lease(postgres.reserve.db, 'monitor');
  const announcer = new Announcer(services, lease);
  const monitor = new Monitor(services, lease, announcer);

  const loops = [
    new Loop("the renewal of the monitor's lease", log, LEASE_MS / 3, async () => {
      if (postgres.isServing) await lease.renew();
    }),
    new Loop('the probing of servers', log, Math.min(5000, settings.ALERT_AFTER_MS), () => monitor.probe()),
    new Loop(
      'the check for alerts',
      log,
      Math.min(4000, settings.ALERT_AFTER_MS),
      async () => lease.held && monitor.reconcile(),
    ),
    new Loop(
      'the announcement of alerts',
      log,
      () => announcer.restMs(),
      () => announcer.announceNext(),
    ),
  ];

  return {
    async stop(): Promise<void> {
      await Promise.all(loops.map((loop) => loop.stop()));
      await lease.release();
    },
  };
}
