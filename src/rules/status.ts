/** The state of the whole pipeline at one moment. */

import { type Label, type Words, words } from '../texts/words.js';
import { scaled } from '../timers.js';
import { PHASE_NOTES, type Phase } from './phase.js';

export interface Backlog {
  count: number;
  /** How long the oldest has waited. Null when nothing waits. */
  oldestMs: number | null;
}

/** A place where work can wait: the mailbox, the ledger, or an output. Its name is the `stage` of the metrics. */
export interface Stage {
  name: string;
  label: Label;
  /** Opens when something has waited here for too long. The default is `OUTPUT_STUCK`. */
  alert?: string;
  /** For an output that gathers changes and sends them at this interval. */
  everyMs?: number;
}

export const LEDGER_STAGES: readonly Stage[] = [
  { name: 'mailbox', label: { en: 'Unread in the mailbox', zh: '信箱中未读' }, alert: 'BACKLOG' },
  { name: 'processing', label: { en: 'Queued', zh: '排队待处理' }, alert: 'BACKLOG' },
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
const OVERDUE_MS = scaled(5000);

export function isOverdue(job: LeaseState | undefined, everyMs: number): boolean {
  return !!job && !job.isHeld && job.sinceFinishedMs > everyMs + OVERDUE_MS && job.sinceHeldMs > OVERDUE_MS;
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
  stageLabels: Record<string, Words>;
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
}: Pick<PipelineStatus, 'isShadow' | 'isPaused' | 'phase'>): Label[] {
  const notes: (Label | false)[] = [
    isShadow && {
      en: 'This is a shadow: it marks no row and sends no request.',
      zh: '这是影子系统：不标记信箱，也不发送请求。',
    },
    isPaused && { en: 'The reading of the mailbox is paused.', zh: '信箱读取已暂停。' },
    phase !== 'live' && PHASE_NOTES[phase],
  ];
  return notes.filter((note) => note !== false);
}

export const dataAgeText = (dataAgeMs: number | null): Words =>
  dataAgeMs === null ? words('have never been proven current') : words('are as of {0} ago', durationText(dataAgeMs));
