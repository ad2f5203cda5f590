/** The state of the whole pipeline at one moment, and the alerts that it calls for. */

import type { Text, Words } from '../texts/words.js';
import { verbatim, words } from '../texts/words.js';
import type { AlertKind } from './alerts.js';
import { PHASE_NOTES, type Phase } from './phase.js';

export interface Backlog {
  count: number;
  /** How long the oldest has waited. Null when nothing waits. */
  oldestMs: number | null;
}

/** A place where work can wait: the mailbox, the ledger, or an output. Its name is the `stage` of the metrics. */
export interface Stage {
  name: string;
  label: Text;
  /** Opens when something has waited here for too long. The default is `OUTPUT_STUCK`. */
  alert?: AlertKind;
  /** For an output that gathers changes and sends them at this interval. */
  everyMs?: number;
}

export const LEDGER_STAGES: readonly Stage[] = [
  { name: 'mailbox', label: 'Unread in the mailbox', alert: 'BACKLOG' },
  { name: 'processing', label: 'Queued', alert: 'BACKLOG' },
];

export const ROLES = ['web', 'poller', 'worker'] as const;

export type Role = (typeof ROLES)[number];

/** A role, or a repeatable job, as its lease in PostgreSQL shows it. */
export interface LeaseState {
  isHeld: boolean;
  sinceHeldMs: number;
  sinceFinishedMs: number;
  /** How many runs have begun since the last one that finished. */
  tries: number;
}

export type Leases = ReadonlyMap<string, LeaseState>;

/** How late a repeatable job may be, and how long it rests after a failure, before it is started by other means. */
const JOB_GRACE_MS = 5000;

export function isOverdue(job: LeaseState | undefined, everyMs: number): boolean {
  return !!job && !job.isHeld && job.sinceFinishedMs > everyMs + JOB_GRACE_MS && job.sinceHeldMs > JOB_GRACE_MS;
}

export interface PipelineStatus {
  /** Redis shows all that had reached the mailbox by this time. Both are null until that has been proven once. */
  asOf: Date | null;
  dataAgeMs: number | null;
  missingRoles: Role[];
  isShadow: boolean;
  isPaused: boolean;
  phase: Phase;
  /** Nothing is published until the swap. */
  isCatchingUp: boolean;
  /** By name, in the pipeline's order. `mailbox` is null while the mailbox cannot be asked. */
  stages: Record<string, Backlog | null>;
  /** By name. */
  stageLabels: Record<string, Text>;
  deadLetters: number;
  hasSnapshot: boolean;
  /** Without one, nothing is read. */
  hasPoller: boolean;
  /** Since the last row that the AODB sent was read. */
  silentMs: number;
}

/** Messages that are unread or queued. Undefined when part of that is unknown. */
export function backlogOf({ stages }: PipelineStatus): number | undefined {
  return stages.mailbox && stages.processing ? stages.mailbox.count + stages.processing.count : undefined;
}

export interface Limits {
  alertAfterMs: number;
  silenceMs: number;
}

export function durationText(milliseconds: number): Words {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 120) return words('{0} s', seconds);

  return seconds < 7200 ? words('{0} min', Math.round(seconds / 60)) : words('{0} h', Math.round(seconds / 3600));
}

/** What is unusual about the site, in sentences. */
export function modeNotes({
  isShadow,
  isPaused,
  phase,
}: Pick<PipelineStatus, 'isShadow' | 'isPaused' | 'phase'>): Text[] {
  const notes: (Text | false)[] = [
    isShadow && 'This is a shadow: it marks no row and sends no request.',
    isPaused && 'The reading of the mailbox is paused.',
    phase !== 'live' && PHASE_NOTES[phase],
  ];
  return notes.filter((note) => note !== false);
}

export const dataAgeText = (dataAgeMs: number | null): Words =>
  dataAgeMs === null ? words('have never been proven current') : words('are as of {0} ago', durationText(dataAgeMs));

export function conditionsOf(
  status: PipelineStatus,
  pipeline: readonly Stage[],
  limits: Limits,
): Map<AlertKind, Words> {
  const { stages, deadLetters, hasSnapshot, silentMs } = status;
  const found = new Map<AlertKind, Words>();

  // Until the swap, the outputs are meant to stand still.
  const running = status.phase === 'live' ? pipeline : LEDGER_STAGES;

  // Where stages share an alert, it names the first that is slow.
  for (const { name, label, alert = 'OUTPUT_STUCK', everyMs = 0 } of running.toReversed()) {
    const { count = 0, oldestMs } = stages[name] ?? {};

    if (oldestMs && oldestMs > limits.alertAfterMs + everyMs) {
      found.set(alert, words('{0}: {1}; the oldest has waited {2}', label, count, durationText(oldestMs)));
    }
  }

  if (status.isPaused) found.set('PAUSED', words('to go on, run: msgexchange unpause'));
  if (deadLetters > 0) found.set('DEAD_LETTERS', words('{0} to replay or dismiss', deadLetters));
  if (!hasSnapshot) found.set('NO_SNAPSHOT', words('the list of flights may be incomplete until the AODB sends one'));
  if (silentMs > limits.silenceMs && !stages.mailbox?.count) {
    found.set('AODB_SILENT', words('no message for {0}', durationText(silentMs)));
  }
  return found;
}

export const MISSING: Record<Role, [kind: AlertKind, effect: Words]> = {
  web: ['WEB_MISSING', words('nothing answers HTTP')],
  poller: ['POLLER_MISSING', words('nothing is read or published')],
  worker: ['WORKER_MISSING', words('no message is applied')],
};

/** What has shown no sign of life for too long. For what has never shown one, that time is `watchedMs`. */
export function absencesOf(
  { dataAgeMs }: PipelineStatus,
  leases: Leases,
  jobs: readonly { name: string; everyMs: number }[],
  { alertAfterMs, watchedMs, isJobAlertOpen }: { alertAfterMs: number; watchedMs: number; isJobAlertOpen: boolean },
): Map<AlertKind, Words> {
  const found = new Map<AlertKind, Words>();

  for (const role of ROLES) {
    const { isHeld = false, sinceHeldMs = watchedMs } = leases.get(role) ?? {};
    const [kind, effect] = MISSING[role];
    if (!isHeld && sinceHeldMs > alertAfterMs)
      found.set(kind, words('for {0}, so {1}', durationText(sinceHeldMs), effect));
  }

  // A job's first try may take as long as it needs. But only a run that finishes ends an alert.
  const stopped = jobs.flatMap(({ name, everyMs }) => {
    const { isHeld = false, tries = 0, sinceFinishedMs = watchedMs } = leases.get(name) ?? {};
    const isStopped = sinceFinishedMs > everyMs + alertAfterMs && (isJobAlertOpen || !isHeld || tries > 1);

    return isStopped ? words('{0} has not finished a run for {1}', name, durationText(sinceFinishedMs)) : [];
  });
  if (stopped.length > 0) found.set('REPEATABLE_JOB_STOPPED', verbatim(stopped.join('; ')));

  if ((dataAgeMs ?? watchedMs) > alertAfterMs)
    found.set('DATA_STALE', words('the flights {0}', dataAgeText(dataAgeMs)));
  return found;
}
