/**
 * What an alert is, and the kinds that the exchange itself raises. A feature declares its own kinds in the same form.
 * The API, the console, notifications and `docs/alerts.md` all take their words from these entries.
 */
import type { Label, Words } from '../texts/words.js';

const HOUR_MS = 3_600_000;

export interface AlertRule {
  title: Label;
  effect: Label;
  remedy: Label;
  /** More for the manual, in Markdown. */
  note?: string;
  /** The console page to look at next, below `/admin`. */
  page?: string;
  /** Displays have stopped or fallen behind, or nobody would hear of it. Any other alert is a warning. */
  isCritical?: true;
  /** While it is open, some display may be wrong even though *as of* keeps up. */
  touchesBoards?: true;
  /** For a cause that nothing may ever put right: how long it stays open. */
  lapsesAfterMs?: number;
  /** One lasting cause is reported over and over, in changing words. So only a new subject is a new cause. */
  isReportedRepeatedly?: true;
}

/** By kind. */
export type AlertCatalogue = Readonly<Record<string, AlertRule>>;

/** An alert can outlast its kind, when a later release or a site's own build has dropped that. */
export function ruleOf(catalogue: AlertCatalogue, kind: string): AlertRule {
  const unknown: AlertRule = {
    title: { en: `${kind}, a kind of alert that no longer exists`, zh: `${kind}（此类告警已不存在）` },
    effect: { en: 'Not known.', zh: '不详。' },
    remedy: {
      en: 'Read the detail, or the manual of the release that raised it.',
      zh: '查看详情，或查阅发出此告警的版本的手册。',
    },
  };

  return catalogue[kind] ?? unknown;
}

/**
 * Why an alert is open: each cause by its name, with the time at which it arose, or 0 where the name is enough. Causes
 * that come by the thousand, such as dead letters, are one entry, with the time of the newest.
 */
export type Causes = Readonly<Record<string, number>>;

/** What calls for an alert. */
export interface AlertFinding {
  detail: Words;
  causes: Causes;
}

/** By kind. */
export type AlertFindings = ReadonlyMap<string, AlertFinding>;

export const causesNamed = (names: readonly string[]): Causes => Object.fromEntries(names.map((name) => [name, 0]));

export const STANDS_STILL: Label = { en: 'The boards stand still.', zh: '航显停止更新。' };
export const MEND_SERVER: Label = {
  en: 'Run msgexchange doctor, and mend the server. Do not restart the service: it catches up by itself.',
  zh: '运行 msgexchange doctor，修复该服务器。无需重启本服务，它会自动追平。',
};
export const STAYS_LIVE: Label = {
  en: 'Finished flights stay among the live ones.',
  zh: '已结束的航班仍留在动态航班中。',
};
const OLD_SCHEDULE: Label = { en: 'The old schedule stands.', zh: '继续沿用原有航班计划。' };
const ASK_FOR_SCHEDULE: Label = {
  en: "Tell the AODB's operator, then ask for the schedule.",
  zh: '通知 AODB 运维人员，然后请求航班计划。',
};
const KAFKA_MISSES: Label = { en: 'Displays on Kafka miss changes.', zh: '通过 Kafka 接收的显示端收不到变更。' };
const MEND_TOPIC: Label = {
  en: "If Kafka is up, the log names the refused flight. Raise the topic's max.message.bytes, or mend its rights.",
  zh: '若 Kafka 正常，日志会指出被拒收的航班。请调大该主题的 max.message.bytes，或修正其权限。',
};
const SEE_UNMAPPED: Label = {
  en: "Look at Unmapped, and ask the AODB's operator whether it matters. That page has the lines for the profile.",
  zh: '查看“未映射字段”，向 AODB 运维人员确认是否重要。该页列出了可加入站点配置的配置行。',
};

const RULES = {
  MAILBOX_UNAVAILABLE: {
    title: { en: 'The mailbox is unavailable', zh: '信箱不可用' },
    effect: {
      en: 'The boards stand still, unless it only refuses writes.',
      zh: '航显停止更新；若信箱只是拒绝写入，则不受影响。',
    },
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
  },
  DATABASE_UNAVAILABLE: {
    title: { en: 'PostgreSQL is unavailable', zh: 'PostgreSQL 不可用' },
    effect: STANDS_STILL,
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
  },
  REDIS_UNAVAILABLE: {
    title: { en: 'Redis is unavailable', zh: 'Redis 不可用' },
    effect: { en: 'The boards stand still, and HTTP gives no flights.', zh: '航显停止更新，HTTP 无法提供航班。' },
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
    note: 'An empty Redis is fine.',
  },
  KAFKA_UNAVAILABLE: {
    title: { en: 'Kafka is unavailable', zh: 'Kafka 不可用' },
    effect: KAFKA_MISSES,
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
    note: 'HTTP and Redis stay current.',
  },
  HISTORY_UNAVAILABLE: {
    title: { en: 'Elasticsearch is unavailable', zh: 'Elasticsearch 不可用' },
    effect: STAYS_LIVE,
    remedy: MEND_SERVER,
  },
  HISTORY_INDEX_FOREIGN: {
    title: { en: 'The history index belongs to another system', zh: '历史索引属于其他系统' },
    effect: STAYS_LIVE,
    remedy: { en: 'Set HISTORY_INDEX to a new name.', zh: '将 HISTORY_INDEX 设为新的名称。' },
  },
  BACKLOG: {
    title: { en: 'Messages are waiting too long', zh: '报文等待过久' },
    effect: { en: 'The boards are behind.', zh: '航显数据滞后。' },
    remedy: {
      en: 'If the backlog is falling, wait. If not, see that a worker runs and read its log, or give up the message that is stuck.',
      zh: '积压若在减少，请等待；否则确认 worker 进程在运行并查看其日志，或放弃卡住的报文。',
    },
    isCritical: true,
    touchesBoards: true,
    note: 'A message that keeps timing out ends by itself within about 10 minutes, and `dismiss` ends it sooner.',
    page: '/messages?state=pending',
  },
  WRITE_BACK_STUCK: {
    title: { en: 'Finished messages are not marked in the mailbox', zh: '已处理的报文未在信箱中标记' },
    effect: { en: 'None on the boards.', zh: '不影响航显。' },
    remedy: {
      en: 'msgexchange doctor shows a missing grant, and the log names a locked row.',
      zh: 'msgexchange doctor 会指出缺少的权限，日志会指出被锁住的行。',
    },
  },
  EVENTS_STUCK: {
    title: { en: 'Changes are not reaching the msg topic', zh: '变更未送达 msg 主题' },
    effect: KAFKA_MISSES,
    remedy: MEND_TOPIC,
    isCritical: true,
    touchesBoards: true,
  },
  SCHD_STUCK: {
    title: { en: 'Changes are not reaching the schd topic', zh: '变更未送达 schd 主题' },
    effect: KAFKA_MISSES,
    remedy: MEND_TOPIC,
    isCritical: true,
    touchesBoards: true,
  },
  OUTPUT_STUCK: {
    title: { en: 'Changes are not reaching an output', zh: '变更未送达某个输出' },
    effect: { en: 'The output that is named is behind.', zh: '所列输出的数据滞后。' },
    remedy: { en: "The poller's log says why.", zh: '原因见 poller 进程的日志。' },
    isCritical: true,
    touchesBoards: true,
  },
  MAILBOX_ID_REUSED: {
    title: {
      en: 'The mailbox has unmarked rows with ids that we have met before',
      zh: '信箱中有未标记的报文使用了曾出现过的编号',
    },
    effect: {
      en: 'Those rows are not applied. If it may be a reset, as of and archiving wait too.',
      zh: '这些报文不会被处理。若信箱可能已被重置，数据截至时间和归档也会暂停。',
    },
    remedy: {
      en: "Read the detail, and ask the adapter's operator what happened. After a real reset, run: msgexchange resume",
      zh: '查看详情，并向适配器运维人员了解情况。若确已重置，请运行：msgexchange resume',
    },
    touchesBoards: true,
    isReportedRepeatedly: true,
    note: 'See [a reset mailbox](operations.md#a-reset-mailbox).',
  },
  OTHER_READER: {
    title: { en: 'Another system is marking rows in the mailbox', zh: '有其他系统在标记信箱中的报文' },
    effect: {
      en: 'While we are live, that system misses messages. Before that, we publish nothing.',
      zh: '本系统已上线时，该系统会漏掉报文；尚未上线时，本系统不发布任何数据。',
    },
    remedy: { en: 'Find what else reads the mailbox, and stop it.', zh: '找出同时读取信箱的系统并将其停止。' },
    lapsesAfterMs: HOUR_MS / 6,
    isReportedRepeatedly: true,
    note: 'It may be the legacy system or a staging site. It clears when we go live, or ten minutes after the last such row.',
  },
  OTHER_WRITER: {
    title: { en: 'Another system has written into our flights in Redis', zh: '有其他系统改写了 Redis 中的航班' },
    effect: {
      en: 'Displays that read Redis may have shown its values, until we put ours back.',
      zh: '在本系统修复之前，直接读取 Redis 的显示端可能显示过被改写的内容。',
    },
    remedy: {
      en: 'Find what else writes to flightInfo, and stop it.',
      zh: '找出同时写入 flightInfo 的系统并将其停止。',
    },
    lapsesAfterMs: HOUR_MS / 6,
    isReportedRepeatedly: true,
    note: 'We put ours back within a minute. It clears ten minutes after the last such write.',
  },
  SNAPSHOT_INCOMPLETE: {
    title: { en: 'A snapshot had fewer flights than it announced', zh: '全量计划的航班数少于其声明的数量' },
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
    note: 'A good snapshot clears it.',
    page: '/messages?state=dead&dismissed=false',
  },
  SNAPSHOT_DUPLICATE_FLID: {
    title: { en: 'A snapshot named one flight twice', zh: '全量计划中有航班重复' },
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
    note: 'A good snapshot clears it.',
    page: '/messages?state=dead&dismissed=false',
  },
  SNAPSHOT_INVALID: {
    title: { en: 'A snapshot could not be read', zh: '全量计划无法解析' },
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
    note: 'A good snapshot clears it.',
    page: '/messages?state=dead&dismissed=false',
  },
  EMPTY_SNAPSHOT: {
    title: { en: 'A snapshot had no flights', zh: '全量计划中没有航班' },
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
    note: 'A good snapshot clears it.',
    page: '/messages?state=skipped',
  },
  SNAPSHOT_HELD: {
    title: {
      en: 'A snapshot lacked many upcoming flights, and has not removed them',
      zh: '全量计划缺少大量未执行航班，删除已暂缓',
    },
    effect: { en: 'Those flights are still shown.', zh: '这些航班仍在显示。' },
    remedy: {
      en: "The AODB's answer may settle it. If not, ask its operator, and confirm or discard on Held.",
      zh: 'AODB 的应答可能自动解决。否则请询问其运维人员，再到“暂缓删除”页确认或放弃。',
    },
    touchesBoards: true,
    note: 'It also opens when [going live](going-live.md#5-take-over) is held.',
    page: '/held',
  },
  MASS_REMOVAL: {
    title: {
      en: 'A snapshot removed more than half of the upcoming flights',
      zh: '全量计划删除了一半以上的未执行航班',
    },
    effect: { en: 'Those flights have left the boards.', zh: '这些航班已从航显撤下。' },
    remedy: {
      en: 'If that is wrong, ask for the schedule, which brings them back.',
      zh: '若有误，请求航班计划即可恢复。',
    },
    touchesBoards: true,
    lapsesAfterMs: 6 * HOUR_MS,
    note: 'It needs more than 20 flights too. The next snapshot clears it, or six hours.',
    page: '/requests',
  },
  UNREADABLE_VALUE: {
    title: { en: 'A schedule record had an unreadable value', zh: '计划记录中有无法识别的值' },
    effect: { en: 'One field keeps its old value.', zh: '该字段保留原值。' },
    remedy: {
      en: 'Correct the flight, and have the AODB correct its record.',
      zh: '更正该航班，并请 AODB 更正其记录。',
    },
    touchesBoards: true,
    isReportedRepeatedly: true,
    note: "The flight's next clean record clears it.",
    page: '/unmapped',
  },
  UNKNOWN_FLIGHT: {
    title: { en: 'A change named a flight that we have never seen', zh: '变更涉及未知航班' },
    effect: { en: 'A change was skipped, and that flight may be missing.', zh: '该变更已跳过，可能缺少该航班。' },
    remedy: { en: 'Ask for the schedule.', zh: '请求航班计划。' },
    touchesBoards: true,
    lapsesAfterMs: 24 * HOUR_MS,
    isReportedRepeatedly: true,
    note: "The flight's record clears it, or a snapshot, or a day.",
    page: '/messages?state=skipped',
  },
  NEW_TAG: {
    title: { en: 'The AODB sent a tag that we have never seen', zh: 'AODB 发来了从未见过的标签' },
    effect: { en: 'That part of the message is not used.', zh: '报文的这部分内容未被使用。' },
    remedy: SEE_UNMAPPED,
    lapsesAfterMs: 24 * HOUR_MS,
    note: 'Each tag raises it once, for a day or until the profile declares or ignores it.',
    page: '/unmapped',
  },
  NEW_TYPE: {
    title: { en: 'The AODB sent a type of message that we have never seen', zh: 'AODB 发来了从未见过的报文类型' },
    effect: { en: 'Such messages are skipped whole.', zh: '此类报文整条被跳过。' },
    remedy: SEE_UNMAPPED,
    lapsesAfterMs: 24 * HOUR_MS,
    note: 'Each type raises it once, for a day or until the profile ignores it.',
    page: '/unmapped',
  },
  REFERENCE_INVALID: {
    title: { en: 'A full reference list could not be read', zh: '全量参考数据无法解析' },
    effect: { en: 'The old list stands.', zh: '继续沿用原有列表。' },
    remedy: { en: "Tell the AODB's operator, then ask for that list.", zh: '通知 AODB 运维人员，然后重新请求该列表。' },
    page: '/messages?state=dead&dismissed=false',
  },
  EMPTY_REFERENCE_LIST: {
    title: { en: 'A full reference list had no records', zh: '全量参考数据中没有记录' },
    effect: { en: 'The old list stands.', zh: '继续沿用原有列表。' },
    remedy: { en: "Tell the AODB's operator, then ask for that list.", zh: '通知 AODB 运维人员，然后重新请求该列表。' },
    page: '/messages?state=skipped',
  },
  REQUEST_FAILED: {
    title: { en: 'The AODB refused a request, or answered it wrongly', zh: 'AODB 拒绝了请求，或应答有误' },
    effect: { en: 'Nothing was refreshed.', zh: '数据未得到更新。' },
    remedy: { en: 'Read the detail, and ask again.', zh: '查看详情，然后重新请求。' },
    note: 'An answer clears it.',
    page: '/requests',
  },
  REQUEST_TIMED_OUT: {
    title: { en: 'The AODB did not answer a request', zh: 'AODB 未应答请求' },
    effect: { en: 'Nothing was refreshed.', zh: '数据未得到更新。' },
    remedy: { en: 'Read the detail, and ask again.', zh: '查看详情，然后重新请求。' },
    note: 'An answer clears it.',
    page: '/requests',
  },
  REQUEST_UNCERTAIN: {
    title: { en: 'A request may or may not have reached the mailbox', zh: '无法确定请求是否已写入信箱' },
    effect: { en: 'The AODB may not have been asked.', zh: 'AODB 可能未收到请求。' },
    remedy: { en: 'Wait for the answer or the timeout.', zh: '等待应答或超时。' },
    page: '/requests',
  },
  REQUEST_NOT_WRITTEN: {
    title: { en: 'A request cannot be written to the mailbox', zh: '请求无法写入信箱' },
    effect: { en: 'The request stays queued.', zh: '该请求仍在排队。' },
    remedy: {
      en: 'msgexchange doctor shows the missing grant or column.',
      zh: 'msgexchange doctor 会指出缺少的权限或列。',
    },
    isReportedRepeatedly: true,
    page: '/requests',
  },
  UNMATCHED_ERROR: {
    title: { en: 'The AODB reported an error that matches no request', zh: 'AODB 报告的错误与任何请求都不对应' },
    effect: { en: 'None on the boards.', zh: '不影响航显。' },
    remedy: { en: "Show it to the AODB's operator.", zh: '将其转告 AODB 运维人员。' },
    lapsesAfterMs: 24 * HOUR_MS,
    note: 'It clears after a day.',
    page: '/messages?state=skipped',
  },
  ARCHIVE_FAILING: {
    title: { en: 'A flight cannot be written to the history', zh: '航班无法写入历史库' },
    effect: STAYS_LIVE,
    remedy: {
      en: "The detail has Elasticsearch's reason: often a full disk or a changed mapping.",
      zh: '详情中有 Elasticsearch 给出的原因，常见的是磁盘已满或映射被改动。',
    },
    isReportedRepeatedly: true,
  },
  SCALING_FAILS: {
    title: { en: 'The number of workers cannot be changed', zh: '无法调整 worker 的数量' },
    effect: { en: 'A backlog is left to the workers that run now.', zh: '积压的报文只能由现有的 worker 处理。' },
    remedy: {
      en: "The detail has Heroku's reason. Check HEROKU_APP and HEROKU_API_TOKEN, and use Standard dynos or larger.",
      zh: '详情中有 Heroku 给出的原因。请检查 HEROKU_APP 和 HEROKU_API_TOKEN，并使用 Standard 或更高规格的 dyno。',
    },
    lapsesAfterMs: HOUR_MS / 30,
    isReportedRepeatedly: true,
  },
  DATABASE_WENT_BACK: {
    title: { en: 'PostgreSQL has gone back to an earlier time', zh: 'PostgreSQL 已回到较早的时间点' },
    effect: {
      en: 'Flights are read again from the mailbox, but what people changed since then is lost.',
      zh: '航班会从信箱重新读取，但此后人工所作的更改已丢失。',
    },
    remedy: {
      en: "Make those changes again. The log's action lines list them. Begin with accounts and tokens that were removed, since they work again.",
      zh: '对照日志中的 action 记录，重做这些更改。已删除的账号和令牌会重新生效，请先处理。',
    },
    lapsesAfterMs: 24 * HOUR_MS,
    note: 'It follows a restore, or a failover to a replica that was behind, and clears after a day.',
    page: '/actions',
  },
} satisfies AlertCatalogue;

export type AlertKind = keyof typeof RULES;

export const EXCHANGE_ALERTS: AlertCatalogue = RULES;
