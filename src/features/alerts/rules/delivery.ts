/** Which notification goes next, and when. */

import { type AlertCatalogue, ruleOf } from '../../../rules/alerts.js';
import type { Words } from '../../../texts/words.js';
import type { Format } from './notification.js';

/** The chat services take 20 messages a minute. This allows 18, which leaves room for a test. */
const CHAT_GAP_MS = 3500;

/** The wait before a retry grows with each retry that is refused. */
const RETRY_MS: readonly number[] = [3500, 7000];
const LONGEST_RETRY_MS = 14_000;

const LONGEST_IN_THE_WAY_MS = 10 * 60_000;

/** An alert with something still to be announced. Only the oldest of each kind counts, so a kind's news stay in order. */
export interface DueAlert {
  id: number;
  kind: string;
  onsetSent: boolean;
  resolvedAt: Date | null;
  /** Whether this alert, or a later one of its kind, is open. */
  isKindOpen: boolean;
  hasSuccessor: boolean;
  lastRefusedAt: Date | null;
  /** Since the first refusal. */
  refusedMs: number | null;
  refusal: Words | null;
}

type IsMuted = (kind: string) => boolean;

/**
 * An alert that came and went unannounced is dropped if it is muted. For a chat it is dropped too once its kind has
 * opened again, or old news would use up the rate limit for hours after an outage. And one that is over and has long been
 * refused makes way for the next of its kind, since the receiver may object to that one text.
 */
export function isDropped(alert: DueAlert, format: Format, isMuted: IsMuted): boolean {
  if (!alert.resolvedAt) return false;
  if (alert.hasSuccessor && (alert.refusedMs ?? 0) > LONGEST_IN_THE_WAY_MS) return true;
  if (alert.onsetSent) return false;

  return isMuted(alert.kind) || (format !== 'json' && alert.hasSuccessor);
}

/** A mute holds an alert back, but not the recovery of one that people have heard of. */
function isHeldBack(alert: DueAlert, isMuted: IsMuted): boolean {
  return isMuted(alert.kind) && !(alert.onsetSent && alert.resolvedAt);
}

/** What is over, and nobody has heard of, can wait. A recovery cannot, since someone may be working on that alert. */
function urgencyOf({ kind, isKindOpen, onsetSent }: DueAlert, catalogue: AlertCatalogue): number {
  if (!isKindOpen && !onsetSent) return 0;

  return ruleOf(catalogue, kind).isCritical ? 2 : 1;
}

/** What was refused takes turns behind the rest, so that a text which is never taken holds up no other. */
export function nextOf<Alert extends DueAlert>(
  due: readonly Alert[],
  catalogue: AlertCatalogue,
  isMuted: IsMuted,
): Alert | undefined {
  const refusedAt = (alert: Alert): number => alert.lastRefusedAt?.getTime() ?? 0;

  return due
    .filter((alert) => !isHeldBack(alert, isMuted))
    .sort((a, b) => refusedAt(a) - refusedAt(b) || urgencyOf(b, catalogue) - urgencyOf(a, catalogue) || a.id - b.id)
    .at(0);
}

/** Why a notification has been refused for longer than the limit. */
export function lastingRefusalOf(due: readonly DueAlert[], isMuted: IsMuted, limitMs: number): Words | undefined {
  const overdue = due.find((alert) => !isHeldBack(alert, isMuted) && (alert.refusedMs ?? 0) > limitMs);
  return overdue?.refusal ?? undefined;
}

/** Spaces one process's calls to the webhook. Times are in milliseconds, by a clock that never goes back. */
export class Pace {
  readonly #gapMs: number;
  #nextCallAt = 0;
  #nextRetryAt = 0;
  #refusedRetries = 0;

  constructor(format: Format) {
    this.#gapMs = format === 'json' ? 0 : CHAT_GAP_MS;
  }

  waitMs(now: number, isRetry: boolean): number {
    const at = isRetry ? Math.max(this.#nextCallAt, this.#nextRetryAt) : this.#nextCallAt;

    return Math.max(0, at - now);
  }

  /** Someone's call has just ended, or may have. */
  keepGap(now: number): void {
    this.#nextCallAt = now + this.#gapMs;
  }

  taken(now: number): void {
    this.keepGap(now);
    this.#refusedRetries = 0;
    this.#nextRetryAt = now;
  }

  refused(now: number, wasRetry: boolean): void {
    if (wasRetry) this.#refusedRetries += 1;

    this.keepGap(now);
    this.#nextRetryAt = now + (RETRY_MS[this.#refusedRetries] ?? LONGEST_RETRY_MS);
  }
}
