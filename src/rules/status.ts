/** The state of the whole pipeline at one moment, and the alerts that it calls for. */
import type { AlertKind } from './alerts.js';

export interface Stage {
  count: number;
  /** How long the oldest has waited. Null when nothing waits. */
  oldestMs: number | null;
}

export const STAGE_NAMES = ['mailbox', 'processing', 'projection', 'writeBack', 'msg', 'schd'] as const;

export type StageName = (typeof STAGE_NAMES)[number];

export const STAGE_LABELS: Record<StageName, string> = {
  mailbox: 'Unread in the mailbox',
  processing: 'Queued',
  projection: 'Going to Redis',
  writeBack: 'To write back',
  msg: 'Going to msg',
  schd: 'Going to schd',
};

export interface PipelineStatus {
  /** `mailbox` is null while the mailbox cannot be asked. */
  stages: Record<Exclude<StageName, 'mailbox'>, Stage> & { mailbox: Stage | null };
  deadLetters: number;
  hasSnapshot: boolean;
  /** Without one, nothing is read and the alerts are not kept up to date. */
  hasPoller: boolean;
  /** Since the last row came from the mailbox. */
  silentMs: number;
}

/** Messages that are unread or queued. Undefined when part of that is unknown. */
export function backlogOf({ stages }: PipelineStatus): number | undefined {
  return stages.mailbox ? stages.mailbox.count + stages.processing.count : undefined;
}

export interface Limits {
  alertAfterMs: number;
  schdIntervalMs: number;
  silenceMs: number;
}

export function durationText(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 120) return `${seconds} s`;

  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export function conditionsOf(status: PipelineStatus, limits: Limits): Map<AlertKind, string> {
  const { stages, deadLetters, hasSnapshot, silentMs } = status;
  const found = new Map<AlertKind, string>();

  const watch = (kind: AlertKind, stage: Stage | null, what: string, graceMs = 0): void => {
    if (stage?.oldestMs && stage.oldestMs > limits.alertAfterMs + graceMs) {
      found.set(kind, `${stage.count} ${what}; the oldest has waited ${durationText(stage.oldestMs)}`);
    }
  };

  watch('BACKLOG', stages.projection, 'changed flights are not in Redis yet');
  watch('BACKLOG', stages.processing, 'messages are queued');
  watch('BACKLOG', stages.mailbox, 'rows are unread in the mailbox');
  watch('WRITE_BACK_STUCK', stages.writeBack, 'messages are not written back');
  watch('EVENTS_STUCK', stages.msg, 'events are unsent');
  watch('SCHD_STUCK', stages.schd, 'changes are unsent', limits.schdIntervalMs);

  if (deadLetters > 0) found.set('DEAD_LETTERS', `${deadLetters} to replay or dismiss`);
  if (!hasSnapshot) found.set('NO_SNAPSHOT', 'the list of flights may be incomplete until the AODB sends one');
  if (silentMs > limits.silenceMs && !stages.mailbox?.count) {
    found.set('AODB_SILENT', `no message for ${durationText(silentMs)}`);
  }
  return found;
}
