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
import { verbatim, Words } from '../../../texts/words.js';
import { words } from '../texts.js';

export interface Facts {
  settings: Settings;
  status: PipelineStatus;
  leases: Leases;
  jobs: readonly { name: string; everyMs: number }[];
  schedule: { hasFlights: boolean; hasLater: boolean };
  newestDeadLetterAt: number;
  /** The webhook's reason, if it has refused a notification for long. */
  lastingRefusal: Words | undefined;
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

/** What the alerts about a missing role have in common. */
function missing(role: Role, consequence: Words): Omit<MeasuredAlert, 'title' | 'effect'> {
  return {
    remedy: { en: `Start one: msgexchange ${role}`, zh: `启动该进程：msgexchange ${role}` },
    isCritical: true,
    touchesBoards: true,
    needsTime: true,
    when({ leases, watchedMs, settings }) {
      const { isHeld = false, sinceHeldMs = watchedMs } = leases.get(role) ?? {};
      if (isHeld || sinceHeldMs <= settings.ALERT_AFTER_MS) return false;

      return words('for {0}, so {1}', durationText(sinceHeldMs), consequence);
    },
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

  return { detail: verbatim([...stopped.values()]), causes: causesNamed([...stopped.keys()]) };
}

export const MEASURED_ALERTS: Readonly<Record<string, MeasuredAlert>> = {
  WEB_MISSING: {
    title: { en: 'No web process is running', zh: '没有运行中的 web 进程' },
    effect: { en: 'Displays on HTTP stand still.', zh: '通过 HTTP 接收的显示端停止更新。' },
    ...missing('web', words('nothing answers HTTP')),
  },
  POLLER_MISSING: {
    title: { en: 'No poller is running', zh: '没有运行中的 poller（读取）进程' },
    effect: STANDS_STILL,
    ...missing('poller', words('nothing is read or published')),
  },
  WORKER_MISSING: {
    title: { en: 'No worker is running', zh: '没有运行中的 worker（处理）进程' },
    effect: STANDS_STILL,
    ...missing('worker', words('no message is applied')),
  },
  DATA_STALE: {
    title: { en: 'The boards may be out of date', zh: '航显数据可能已过时' },
    effect: { en: 'The boards are behind.', zh: '航显数据滞后。' },
    remedy: { en: 'Another alert, or the top of the console, names the cause.', zh: '原因见其他告警或控制台顶部。' },
    isCritical: true,
    touchesBoards: true,
    needsTime: true,
    when: ({ status: { dataAgeMs }, watchedMs, settings }) =>
      (dataAgeMs ?? watchedMs) > settings.ALERT_AFTER_MS && words('the flights {0}', dataAgeText(dataAgeMs)),
  },
  AODB_SILENT: {
    title: { en: 'The AODB is silent', zh: 'AODB 长时间无报文' },
    effect: { en: 'The boards may lack what it has not sent.', zh: '航显可能缺少 AODB 未发出的变更。' },
    remedy: {
      en: "Call the adapter's operator. Afterwards, ask for the schedule.",
      zh: '联系适配器运维人员，恢复后请求航班计划。',
    },
    isCritical: true,
    touchesBoards: true,
    note: 'What you post or `send` does not clear it.',
    when: ({ status: { silentMs, stages }, settings }) =>
      silentMs > settings.AODB_SILENCE_MS &&
      !stages.mailbox?.count &&
      words('no message for {0}', durationText(silentMs)),
  },
  DEAD_LETTERS: {
    title: { en: 'Dead letters need attention', zh: '有死信待处理' },
    effect: { en: 'A change was not applied.', zh: '有变更未生效。' },
    remedy: {
      en: 'Read its reason, and correct the flight or have the AODB do so. Then dismiss it.',
      zh: '查看原因，更正航班或请 AODB 更正，然后将其忽略。',
    },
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
    title: { en: 'A repeatable job has stopped', zh: '定时任务已停止' },
    effect: { en: 'The job that is named is not being done.', zh: '所列任务未在执行。' },
    remedy: { en: 'See that a worker runs, and read its log.', zh: '确认 worker 进程在运行，并查看其日志。' },
    note: 'The job is tried again every few seconds.',
    needsTime: true,
    when: stoppedJobs,
  },
  PAUSED: {
    title: { en: 'The reading of the mailbox is paused', zh: '信箱读取已暂停' },
    effect: STANDS_STILL,
    remedy: {
      en: 'Once nothing else reads the mailbox, run: msgexchange unpause',
      zh: '确认没有其他系统读取信箱后，运行：msgexchange unpause',
    },
    isCritical: true,
    touchesBoards: true,
    when: ({ status }) => status.isPaused && words('to go on, run: msgexchange unpause'),
  },
  NO_SNAPSHOT: {
    title: { en: 'No schedule snapshot has been applied yet', zh: '尚未应用过全量航班计划' },
    effect: { en: 'Flights may be missing.', zh: '可能缺少航班。' },
    remedy: { en: 'Ask for the schedule.', zh: '请求航班计划。' },
    touchesBoards: true,
    page: '/requests',
    when: ({ status }) =>
      !status.hasSnapshot && words('the list of flights may be incomplete until the AODB sends one'),
  },
  SCHEDULE_RUNNING_OUT: {
    title: { en: 'The schedule is running out', zh: '后续航班计划不足' },
    effect: { en: 'The boards will soon be empty.', zh: '航显即将没有航班。' },
    remedy: { en: 'Ask for the schedule, and set SCHEDULE_SYNC_AT.', zh: '请求航班计划，并设置 SCHEDULE_SYNC_AT。' },
    note: "At an airport that closes at night, check that the next day's schedule comes in time.",
    page: '/requests',
    // A new site, which has had no flight yet, has `NO_SNAPSHOT` instead.
    when: ({ status, schedule, settings }) =>
      !schedule.hasLater &&
      (schedule.hasFlights || status.hasSnapshot) &&
      words('no flight is scheduled more than {0} from now', durationText(settings.SCHEDULE_AHEAD_MS)),
  },
  HISTORY_NOT_CONFIGURED: {
    title: { en: 'No flight is archived', zh: '航班不会归档' },
    effect: STAYS_LIVE,
    remedy: { en: 'Set ELASTICSEARCH_URL.', zh: '设置 ELASTICSEARCH_URL。' },
    when: ({ settings }) =>
      !settings.ELASTICSEARCH_URL && words('ELASTICSEARCH_URL is not set, so finished flights stay live'),
  },
  ALERTS_UNDELIVERED: {
    title: { en: 'Alerts are not reaching the webhook', zh: '告警未能送达 Webhook' },
    effect: { en: 'Nobody may have been told of other alerts.', zh: '其他告警可能无人知晓。' },
    remedy: {
      en: 'Read the detail, mend the webhook or its settings, and run: msgexchange doctor --test-alert',
      zh: '查看详情，修复 Webhook 或其设置，然后运行：msgexchange doctor --test-alert',
    },
    isCritical: true,
    note: 'It clears once what was refused has been taken.',
    when: ({ lastingRefusal }) => lastingRefusal ?? false,
  },
};

export function measuredFindings(facts: Facts): AlertFindings {
  const findings = new Map<string, AlertFinding>();
  const hasWatchedEnough = facts.watchedMs > facts.settings.ALERT_AFTER_MS;

  for (const [kind, alert] of Object.entries(MEASURED_ALERTS)) {
    if (alert.needsTime && !hasWatchedEnough && !facts.openKinds.has(kind)) continue;

    const found = alert.when(facts);
    if (found) findings.set(kind, found instanceof Words ? { detail: found, causes: {} } : found);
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

const LONGEST_RESOLVING_MS = 10_000;

/** So that an alert does not flap, its condition must stay away for a while, and for two checks in a row. */
export class RecentConditions {
  /** By kind. */
  readonly #heldAt = new Map<string, number>();
  #checkedAt = Infinity;

  constructor(private readonly alertAfterMs: number) {}

  /** Gives a test of whether a kind still counts. Any kind may have held, unseen by us, until `watchingSince`. */
  afterCheck(holding: Iterable<string>, now: number, watchingSince: number): (kind: string) => boolean {
    const since = Math.min(this.#checkedAt, now - Math.min(LONGEST_RESOLVING_MS, this.alertAfterMs));

    this.#checkedAt = now;
    for (const kind of holding) this.#heldAt.set(kind, now);

    return (kind) => Math.max(this.#heldAt.get(kind) ?? 0, watchingSince) >= since;
  }
}
