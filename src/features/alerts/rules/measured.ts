/** The alerts that follow from a reading of the site's health. Each entry has its own condition. */
import type { Settings } from '../../../config.js';
import {
  type AlertFinding,
  type AlertFindings,
  type AlertRule,
  type Causes,
  causesNamed,
  STANDS_STILL,
  STAYS_LIVE,
} from '../../../rules/alerts.js';
import {
  dataAgeText,
  durationText,
  LEDGER_STAGES,
  type Leases,
  type PipelineStatus,
  type Role,
  type Stage,
} from '../../../rules/status.js';
import { verbatim, type Words, words } from '../../../texts/words.js';

export interface Facts {
  settings: Settings;
  status: PipelineStatus;
  leases: Leases;
  jobs: readonly { name: string; everyMs: number }[];
  schedule: { hasFlights: boolean; hasLater: boolean };
  newestDeadLetterAt: number;
  /** The webhook's reason, if it has refused a notification for long. */
  lastingRefusal: string | undefined;
  /** How long the monitor has been reading without a gap. What has never shown a sign of life is that late. */
  watchedMs: number;
  openKinds: ReadonlySet<string>;
}

interface MeasuredAlert extends AlertRule {
  /** The detail, or false while all is well. */
  when(facts: Facts): Words | AlertFinding | false;
  /** Just after a start or an outage this always holds, so it opens only after `ALERT_AFTER_MS` of watching. */
  needsTime?: true;
}

function missing(role: Role, effect: Words): MeasuredAlert['when'] {
  return ({ leases, watchedMs, settings }) => {
    const { isHeld = false, sinceHeldMs = watchedMs } = leases.get(role) ?? {};
    if (isHeld || sinceHeldMs <= settings.ALERT_AFTER_MS) return false;

    return words('for {0}, so {1}', durationText(sinceHeldMs), effect);
  };
}

function stoppedJobs({ jobs, leases, watchedMs, openKinds, settings }: Facts): AlertFinding | false {
  const stopped = new Map<string, Words>();

  for (const { name, everyMs } of jobs) {
    const { isHeld = false, tries = 0, sinceFinishedMs = watchedMs } = leases.get(name) ?? {};

    // A job's first try may take as long as it needs. But only a run that finishes ends an open alert.
    const isOnFirstTry = isHeld && tries <= 1 && !openKinds.has('REPEATABLE_JOB_STOPPED');
    if (isOnFirstTry || sinceFinishedMs <= everyMs + settings.ALERT_AFTER_MS) continue;

    stopped.set(name, words('{0} has not finished a run for {1}', name, durationText(sinceFinishedMs)));
  }
  if (stopped.size === 0) return false;

  return { detail: [...stopped.values()].join('; '), causes: causesNamed([...stopped.keys()]) };
}

export const MEASURED_ALERTS: Readonly<Record<string, MeasuredAlert>> = {
  WEB_MISSING: {
    title: 'No web process is running',
    effect: 'Displays on HTTP stand still.',
    remedy: 'Start one: msgexchange web',
    isCritical: true,
    touchesBoards: true,
    needsTime: true,
    when: missing('web', words('nothing answers HTTP')),
  },
  POLLER_MISSING: {
    title: 'No poller is running',
    effect: STANDS_STILL,
    remedy: 'Start one: msgexchange poller',
    isCritical: true,
    touchesBoards: true,
    needsTime: true,
    when: missing('poller', words('nothing is read or published')),
  },
  WORKER_MISSING: {
    title: 'No worker is running',
    effect: STANDS_STILL,
    remedy: 'Start one: msgexchange worker',
    isCritical: true,
    touchesBoards: true,
    needsTime: true,
    when: missing('worker', words('no message is applied')),
  },
  DATA_STALE: {
    title: 'The boards may be out of date',
    effect: 'The boards are behind.',
    remedy: 'Another alert, or the top of the console, names the cause.',
    isCritical: true,
    touchesBoards: true,
    needsTime: true,
    when: ({ status: { dataAgeMs }, watchedMs, settings }) =>
      (dataAgeMs ?? watchedMs) > settings.ALERT_AFTER_MS && words('the flights {0}', dataAgeText(dataAgeMs)),
  },
  AODB_SILENT: {
    title: 'The AODB is silent',
    effect: 'The boards may lack what it has not sent.',
    remedy: "Call the adapter's operator. Afterwards, ask for the schedule.",
    isCritical: true,
    touchesBoards: true,
    note: 'What you post or `send` does not clear it.',
    when: ({ status: { silentMs, stages }, settings }) =>
      silentMs > settings.AODB_SILENCE_MS &&
      !stages.mailbox?.count &&
      words('no message for {0}', durationText(silentMs)),
  },
  DEAD_LETTERS: {
    title: 'Dead letters need attention',
    effect: 'A change was not applied.',
    remedy: 'Read its reason, and correct the flight or have the AODB do so. Then dismiss it.',
    touchesBoards: true,
    note: 'See [correcting a flight](console.md#correcting-a-flight). Replay only if the cause was on our side.',
    page: '/messages?state=dead&dismissed=false',
    when: ({ status: { deadLetters }, newestDeadLetterAt }) =>
      deadLetters > 0 && {
        detail: words('{0} to replay or dismiss', deadLetters),
        causes: { newest: newestDeadLetterAt },
      },
  },
  REPEATABLE_JOB_STOPPED: {
    title: 'A repeatable job has stopped',
    effect: 'The job that is named is not being done.',
    remedy: 'See that a worker runs, and read its log.',
    note: 'The job is tried again every few seconds.',
    needsTime: true,
    when: stoppedJobs,
  },
  PAUSED: {
    title: 'The reading of the mailbox is paused',
    effect: STANDS_STILL,
    remedy: 'Once nothing else reads the mailbox, run: msgexchange unpause',
    isCritical: true,
    touchesBoards: true,
    when: ({ status }) => status.isPaused && words('to go on, run: msgexchange unpause'),
  },
  NO_SNAPSHOT: {
    title: 'No schedule snapshot has been applied yet',
    effect: 'Flights may be missing.',
    remedy: 'Ask for the schedule.',
    touchesBoards: true,
    page: '/requests',
    when: ({ status }) =>
      !status.hasSnapshot && words('the list of flights may be incomplete until the AODB sends one'),
  },
  SCHEDULE_RUNNING_OUT: {
    title: 'The schedule is running out',
    effect: 'The boards will soon be empty.',
    remedy: 'Ask for the schedule, and set SCHEDULE_SYNC_AT.',
    note: "At an airport that closes at night, check that the next day's schedule comes in time.",
    page: '/requests',
    // A new site, which has had no flight yet, has `NO_SNAPSHOT` instead.
    when: ({ status, schedule, settings }) =>
      !schedule.hasLater &&
      (schedule.hasFlights || status.hasSnapshot) &&
      words('no flight is scheduled more than {0} from now', durationText(settings.SCHEDULE_AHEAD_MS)),
  },
  HISTORY_NOT_CONFIGURED: {
    title: 'No flight is archived',
    effect: STAYS_LIVE,
    remedy: 'Set ELASTICSEARCH_URL.',
    when: ({ settings }) =>
      !settings.ELASTICSEARCH_URL && words('ELASTICSEARCH_URL is not set, so finished flights stay live'),
  },
  ALERTS_UNDELIVERED: {
    title: 'Alerts are not reaching the webhook',
    effect: 'Nobody may have been told of other alerts.',
    remedy: 'Read the detail, mend the webhook or its settings, and run: msgexchange doctor --test-alert',
    isCritical: true,
    note: 'It clears once what was refused has been taken.',
    when: ({ lastingRefusal }) => lastingRefusal !== undefined && verbatim(lastingRefusal),
  },
};

export function measuredFindings(facts: Facts): AlertFindings {
  const findings = new Map<string, AlertFinding>();
  const hasWatchedEnough = facts.watchedMs > facts.settings.ALERT_AFTER_MS;

  for (const [kind, alert] of Object.entries(MEASURED_ALERTS)) {
    if (alert.needsTime && !hasWatchedEnough && !facts.openKinds.has(kind)) continue;

    const found = alert.when(facts);
    if (found) findings.set(kind, typeof found === 'string' ? { detail: found, causes: {} } : found);
  }
  return findings;
}

/** Each stage names its own alert. Where slow stages share one, its detail is about the first. */
export function slowStageFindings(
  status: PipelineStatus,
  outputs: readonly Stage[],
  alertAfterMs: number,
): AlertFindings {
  const findings = new Map<string, AlertFinding>();

  // Until the site is live, the outputs are meant to stand still.
  const stages = status.phase === 'live' ? [...LEDGER_STAGES, ...outputs] : LEDGER_STAGES;

  for (const { name, label, alert = 'OUTPUT_STUCK', everyMs = 0 } of stages) {
    const { count = 0, oldestMs } = status.stages[name] ?? {};
    if (!oldestMs || oldestMs <= alertAfterMs + everyMs) continue;

    const earlier = findings.get(alert);
    const detail =
      earlier?.detail ?? words('{0}: {1}; the oldest has waited {2}', label, count, durationText(oldestMs));
    findings.set(alert, { detail, causes: { ...earlier?.causes, [name]: 0 } });
  }
  return findings;
}

export function hasNewCause(before: Causes, now: Causes): boolean {
  const known = new Map(Object.entries(before));

  return Object.entries(now).some(([name, aroseAt]) => aroseAt > (known.get(name) ?? -1));
}
