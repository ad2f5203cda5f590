/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const ALERT_TEXTS = {
  // The details of alerts
  '{0}: {1}; the oldest has waited {2}': '{0}：{1} 条；最久的已等待 {2}',
  '{0} to replay or dismiss': '{0} 条待重放或忽略',
  'no message for {0}': '已有 {0}没有报文',
  'for {0}, so {1}': '已持续 {0}，{1}',
  'nothing answers HTTP': 'HTTP 无人应答',
  'nothing is read or published': '不再读取和发布',
  'no message is applied': '报文得不到处理',
  '{0} has not finished a run for {1}': '{0} 已有 {1}未完成运行',
  'the flights {0}': '航班数据{0}',
  'to go on, run: msgexchange unpause': '如需继续，请运行：msgexchange unpause',
  'the list of flights may be incomplete until the AODB sends one': '在 AODB 发来全量计划之前，航班可能不全',
  'no flight is scheduled more than {0} from now': '{0}之后没有任何计划航班',
  'ELASTICSEARCH_URL is not set, so finished flights stay live': '未设置 ELASTICSEARCH_URL，已结束的航班不会归档',

  // What is wrong with a server
  'the webhook answered {0}': 'Webhook 的应答为 {0}',
  'the webhook cannot be reached: {0}': '无法连接 Webhook：{0}',

  // Who did what
  '{0} ({1})': '{0}（{1}）',
  '{0} until {1}: "{2}"': '{0}，至 {1}：“{2}”',

  // Notifications
  Critical: '严重',
  Warning: '警告',
  'New cause': '新增原因',
  Resolved: '已恢复',
  Since: '起始时间',
  'Resolved at': '恢复时间',
  Effect: '影响',
  'What to do': '处理方法',

  // The status command
  Server: '服务器',
  State: '状态',
  up: '正常',
  Stage: '环节',
  Waiting: '积压',
  Oldest: '最久等待',
  unknown: '未知',
  'The flights {0}.': '航班数据{0}。',
  'The AODB has been quiet for {0}.': 'AODB 已有 {0}无报文。',
  'NO {0} PROCESS IS RUNNING.': '没有运行中的 {0} 进程。',
  'Nothing keeps the alerts up to date.': '告警目前无人更新。',
  'No alert is open.': '当前没有告警。',
  Alert: '告警',
  'Open for': '已持续',

  // The names of fields
  kind: '告警类别',
  minutes: '静默时长',
  reason: '原因',
};

export const words: WordsFrom<typeof ALERT_TEXTS> = wordsByKey;
