/** Tells the webhook of each onset, new cause and recovery: at least once, and in order for each kind of alert. */

import { ruleOf } from '../../rules/alerts.js';
import { FailureLog } from '../../runtime/loop.js';
import { wordsOf } from '../../stores/failure.js';
import type { Lease } from '../../stores/postgres/leases.js';
import type { Words } from '../../texts/words.js';
import type { AlertServices } from './index.js';
import { isDropped, lastingRefusalOf, nextOf, Pace } from './rules/delivery.js';
import type { Notification, Occasion } from './rules/notification.js';
import * as store from './stores/alerts.js';
import { openWebhook, type Webhook } from './stores/webhook.js';

/** The monitor wakes it after each check. */
const LONGEST_REST_MS = 30_000;

function occasionOf({ onsetSent, resolvedAt }: store.AlertRow): Occasion {
  if (!onsetSent) return 'onset';

  return resolvedAt ? 'recovery' : 'new cause';
}

export class Announcer {
  readonly #webhook: Webhook | undefined;
  readonly #pace: Pace;
  readonly #failures: FailureLog;

  /** By this process's clock. It is kept here so that planned work on PostgreSQL itself can be muted. */
  #mutedUntil = new Map<string, number>();

  constructor(
    private readonly services: AlertServices,
    private readonly lease: Lease,
  ) {
    this.#webhook = openWebhook(services.settings, services.installed.texts);
    this.#pace = new Pace(this.#webhook?.format ?? 'json');
    this.#failures = new FailureLog(services.log, 'the delivery of an alert');
  }

  readonly isMuted = (kind: string): boolean => performance.now() < (this.#mutedUntil.get(kind) ?? 0);

  noteMutes(mutes: readonly store.ActiveMute[]): void {
    this.#mutedUntil = new Map(mutes.map(({ kind, leftMs }) => [kind, performance.now() + leftMs]));
  }

  /** The last leader may have called the webhook a moment ago, so a new one begins with a gap. */
  takeLead(): void {
    this.#pace.keepGap(performance.now());
  }

  /** How long to rest before `announceNext` is called again. */
  restMs(): number {
    const now = performance.now();
    const waitMs = this.#pace.waitMs(now, false) || this.#pace.waitMs(now, true);

    return waitMs > 0 ? Math.ceil(waitMs) + 1 : LONGEST_REST_MS;
  }

  /** Deals with one notification. True if another may follow at once. */
  async announceNext(): Promise<boolean> {
    const { db } = this.services.postgres;
    if (!this.lease.held) return false;

    const due = await this.#due();
    if (due.length === 0) return false;
    this.noteMutes(await store.activeMutes(db));

    const dropped = due.find((alert) => isDropped(alert, this.#webhook?.format ?? 'json', this.isMuted));
    if (dropped) {
      await store.markAnnounced(db, dropped, 'recovery');
      return true;
    }

    const alert = nextOf(due, this.services.installed.alerts, this.isMuted);

    // The lease may have run out during the queries.
    return alert !== undefined && this.lease.held && this.#announce(alert);
  }

  async #announce(alert: store.DueRow): Promise<boolean> {
    const { postgres, log } = this.services;
    const isRetry = alert.refusal !== null;
    if (!this.#mayCall(isRetry)) return false;

    const occasion = occasionOf(alert);
    const rule = ruleOf(this.services.installed.alerts, alert.kind);
    if (occasion === 'new cause' && !isRetry)
      log.error({ alert: alert.kind }, `new cause: ${rule.title.en}: ${alert.detail.english}`);

    const refusal = await this.#send({ ...alert, occasion, rule }, isRetry);

    if (refusal) await store.markRefused(postgres.db, alert.id, refusal);
    else await store.markAnnounced(postgres.db, alert, occasion);

    return !refusal;
  }

  /**
   * For PostgreSQL's own outage, which has no row. False if it has yet to be announced. There is no lease either, so
   * several processes may be at it, and each keeps to the slower pace of retries.
   */
  async announceUnstored(alert: Pick<store.AlertRow, 'kind' | 'detail' | 'openedAt'>): Promise<boolean> {
    if (this.isMuted(alert.kind) || !this.#mayCall(true)) return false;

    const rule = ruleOf(this.services.installed.alerts, alert.kind);
    const refusal = await this.#send({ ...alert, occasion: 'onset', rule, resolvedAt: null }, true);
    return !refusal;
  }

  /** The webhook's reason, if it has refused a notification for longer than `ALERT_AFTER_MS`. */
  async lastingRefusal(): Promise<Words | undefined> {
    if (!this.#webhook) return undefined;

    return lastingRefusalOf(await this.#due(), this.isMuted, this.services.settings.ALERT_AFTER_MS);
  }

  #due(): Promise<store.DueRow[]> {
    const { postgres, settings } = this.services;

    return store.dueAlerts(postgres.db, settings.ALERT_REPEAT_MS);
  }

  #mayCall(isRetry: boolean): boolean {
    return this.#pace.waitMs(performance.now(), isRetry) === 0;
  }

  /** Returns the reason if it was not taken. With no webhook there is nobody to refuse it. */
  async #send(notification: Notification, isRetry: boolean): Promise<Words | undefined> {
    try {
      await this.#webhook?.send(notification);
      this.#pace.taken(performance.now());
      this.#failures.succeeded();
      return undefined;
    } catch (error) {
      const reason = wordsOf(error);

      this.#pace.refused(performance.now(), isRetry);
      this.#failures.failed(reason);
      return reason;
    }
  }
}
