/** Keeps the open alerts in step with their causes. */
import { isDeepStrictEqual } from 'node:util';
import { probeServer, type ServerState } from '../../operations/servers.js';
import { type AlertFinding, type AlertFindings, ruleOf } from '../../rules/alerts.js';
import type { PipelineStatus } from '../../rules/status.js';
import { Loop, type Stoppable, together } from '../../runtime/loop.js';
import { scheduleReach } from '../../stores/postgres/flights.js';
import { Lease } from '../../stores/postgres/leases.js';
import { scaled } from '../../timers.js';
import { Announcer } from './announcer.js';
import { readStored, type StoredHealth } from './health.js';
import type { AlertServices } from './index.js';
import { type Facts, hasNewCause, measuredFindings, RecentConditions, slowStageFindings } from './rules/measured.js';
import * as store from './stores/alerts.js';

/** A longer gap between two checks means that PostgreSQL was away, so the roles could not renew their leases either. */
const LONGEST_GAP_MS = 20_000;

/** As of is never this old while messages flow. */
const STALLING_MS = 4000;

const CHECK_MS = scaled(4000);

/** While all is well the probes run only this often. So does the check, if no message is coming in either. */
const CALM_CHECK_MS = scaled(12_000);

/** A PostgreSQL that is only slow must not keep alerts from opening. */
const PATIENCE_MS = 12_000;

type Alert = Pick<store.AlertRow, 'kind' | 'detail' | 'openedAt' | 'onsetSent'>;

/** The findings that leave these alerts as they are. */
function unchanged(alerts: readonly store.AlertRow[]): AlertFindings {
  return new Map(alerts.map(({ kind, detail, causes }) => [kind, { detail, causes: causes ?? {} }]));
}

class Monitor {
  #watchingSince = 0;
  #lastCheckAt = -Infinity;
  #status: PipelineStatus | undefined;
  #failedLastProbe = new Set<string>();

  /** A server that is absent has not been judged yet. */
  readonly #servers = new Map<string, ServerState>();

  readonly #recent: RecentConditions;

  /** PostgreSQL's own outage cannot be stored while it takes no writes, so the last leader keeps it here. */
  #unstored: Alert | undefined;

  constructor(
    private readonly services: AlertServices,
    private readonly lease: Lease,
    private readonly announcer: Announcer,
  ) {
    this.#recent = new RecentConditions(services.settings.ALERT_AFTER_MS);
  }

  /** Every server is up, and the flights are current. */
  get isCalm(): boolean {
    return this.#failedLastProbe.size === 0 && (this.#status?.dataAgeMs ?? Infinity) < STALLING_MS;
  }

  get isIdle(): boolean {
    return this.isCalm && (this.#status?.silentMs ?? 0) > CALM_CHECK_MS;
  }

  /** One failed probe is not an outage; two in a row are. */
  async probe(): Promise<void> {
    if (this.lease.heldElsewhere) {
      // PostgreSQL is back, and another process won the lease. It resolves the alert that we hand over.
      await this.#storeUnstored();
      return this.#servers.clear();
    }
    const states = await Promise.all(this.services.installed.servers.map(probeServer));

    for (const state of states) {
      if (!state.problem || this.#failedLastProbe.has(state.server)) this.#servers.set(state.server, state);
    }
    this.#failedLastProbe = new Set(states.filter(({ problem }) => problem).map(({ server }) => server));
    await this.#watchDatabase();
  }

  async #watchDatabase(): Promise<void> {
    const detail = this.#servers.get('postgres')?.problem;
    if (!detail) return this.#storeUnstored();

    const canStore = this.lease.held && performance.now() - this.#lastCheckAt < LONGEST_GAP_MS;
    if (!this.#unstored && !canStore) {
      this.#unstored = { kind: 'DATABASE_UNAVAILABLE', detail, openedAt: new Date(), onsetSent: false };
      this.#logOnset(this.#unstored);
    }

    const alert = this.#unstored;
    if (alert && !alert.onsetSent) alert.onsetSent = await this.announcer.announceUnstored(alert);
  }

  async #storeUnstored(): Promise<void> {
    if (this.#unstored) await store.openAlert(this.services.postgres.db, this.#unstored);
    this.#unstored = undefined;
  }

  async reconcile(): Promise<void> {
    const { postgres, installed, log } = this.services;
    if (!this.lease.held || this.#unstored) return;

    const health = await readStored(this.services, PATIENCE_MS).catch((error: unknown) => {
      this.#status = undefined;
      throw error;
    });
    this.#status = health.status;
    this.announcer.noteMutes(health.mutes);

    const open = health.alerts;
    const wanted = new Map([
      ...this.#withRecentlyTrue(await this.#measure(health, open), open),
      ...(await store.raisedAlerts(postgres.db, installed.alerts)),
    ]);

    for (const alert of open) {
      const { id, kind } = alert;
      const finding = wanted.get(kind);
      wanted.delete(kind);

      if (finding) {
        await this.#update(alert, finding);
      } else if (await store.resolveAlert(postgres.db, id)) {
        log.info({ alert: kind }, `resolved: ${ruleOf(installed.alerts, kind).title.en}`);
      }
    }
    for (const [kind, { detail, causes }] of wanted) {
      if (await store.openAlert(postgres.db, { kind, detail, causes })) this.#logOnset({ kind, detail });
    }
  }

  async #update(alert: store.AlertRow, { detail, causes }: AlertFinding): Promise<void> {
    if (isDeepStrictEqual([detail.stored, causes], [alert.detail.stored, alert.causes])) return;

    const gains = alert.causes && hasNewCause(alert.causes, causes) ? alert.gains + 1 : alert.gains;
    await store.updateAlert(this.services.postgres.db, alert.id, { detail, causes, gains });
  }

  async #measure({ status, leases, now }: StoredHealth, open: readonly store.AlertRow[]): Promise<AlertFindings> {
    const { postgres, settings, zone, installed } = this.services;
    const soonest = zone.localOfInstant(now + settings.SCHEDULE_AHEAD_MS);

    const facts: Facts = {
      settings,
      status,
      leases,
      jobs: installed.jobs,
      schedule: await scheduleReach(postgres.db, soonest),
      newestDeadLetterAt: status.deadLetters > 0 ? await store.newestDeadLetterAt(postgres.db) : 0,
      lastingRefusal: await this.announcer.lastingRefusal(),
      watchedMs: this.#watchedMs(),
      openKinds: new Set(open.map(({ kind }) => kind)),
    };

    return new Map([
      ...slowStageFindings(status, installed.outputs, settings.ALERT_AFTER_MS),
      ...measuredFindings(facts),
      ...this.#outages(open),
      ...(await this.#featuresFindings(open)),
    ]);
  }

  /** What a new leader has not judged yet stays as its predecessor left it. */
  #outages(open: readonly store.AlertRow[]): AlertFindings {
    const findings = new Map<string, AlertFinding>();

    for (const server of this.services.installed.servers) {
      const before = { alert: server.alert, problem: open.find(({ kind }) => kind === server.alert)?.detail };
      const { alert, problem } = this.#servers.get(server.name) ?? before;

      if (alert && problem) findings.set(alert, { detail: problem, causes: {} });
    }
    return findings;
  }

  /** While a feature cannot tell, its alerts stay as they are. That about its own server is not one of them. */
  async #featuresFindings(open: readonly store.AlertRow[]): Promise<AlertFindings> {
    const findings: [string, AlertFinding][] = [];

    for (const feature of this.services.installed.features) {
      const isItsOwn = ({ kind }: store.AlertRow): boolean =>
        kind in (feature.alerts ?? {}) && !feature.servers?.some(({ alert }) => alert === kind);

      findings.push(...((await feature.findAlerts?.().catch(() => unchanged(open.filter(isItsOwn)))) ?? []));
    }
    return new Map(findings);
  }

  #watchedMs(): number {
    const now = performance.now();
    if (now - this.#lastCheckAt > LONGEST_GAP_MS) this.#watchingSince = now;
    this.#lastCheckAt = now;

    return now - this.#watchingSince;
  }

  /** The conditions that hold, and the open alerts whose conditions held a moment ago. */
  #withRecentlyTrue(measured: AlertFindings, open: readonly store.AlertRow[]): AlertFindings {
    const isRecent = this.#recent.afterCheck(measured.keys(), performance.now(), this.#watchingSince);
    const recent = open.filter(({ kind }) => isRecent(kind));

    return new Map([...unchanged(recent), ...measured]);
  }

  #logOnset({ kind, detail }: Pick<Alert, 'kind' | 'detail'>): void {
    const { log, installed } = this.services;
    const level = this.announcer.isMuted(kind) ? 'info' : 'error';

    log[level]({ alert: kind }, `alert: ${ruleOf(installed.alerts, kind).title.en}: ${detail.english}`);
  }
}

/** Every process stands by for this, whatever its roles, so any one that is left can say that the others are gone. */
export function startMonitor(services: AlertServices): Stoppable {
  const { heartbeat, settings, log } = services;
  const lease = new Lease('monitor');
  const announcer = new Announcer(services, lease);
  const monitor = new Monitor(services, lease, announcer);
  const checkMs = Math.min(CHECK_MS, settings.ALERT_AFTER_MS);
  const calmMs = Math.min(CALM_CHECK_MS, settings.ALERT_AFTER_MS);

  const announcing = new Loop(
    'the announcement of alerts',
    log,
    () => announcer.restMs(),
    () => announcer.announceNext(),
  );
  const checkRestMs = (): number => (monitor.isIdle ? calmMs : checkMs);
  const checking = new Loop('the check for alerts', log, checkRestMs, async () => {
    await monitor.reconcile();
    announcing.wake();
  });

  const probeRestMs = (): number => (monitor.isCalm ? calmMs : checkMs);
  const probing = new Loop('the probing of servers', log, probeRestMs, async () => {
    const wasIdle = monitor.isIdle;
    await monitor.probe();

    // The check may have just begun its long rest, which would hold back the alert about a server that has failed.
    if (wasIdle && !monitor.isIdle) checking.wake();
  });

  const keeping = heartbeat.keep(lease, () => {
    announcer.takeLead();
    probing.wake();
    checking.wake();
  });

  return {
    async stop(): Promise<void> {
      await together([probing, checking, announcing]).stop();
      await keeping.stop();
    },
  };
}
