/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const CONSOLE_TEXTS = {
  // Why a call is refused
  'there is no history: ELASTICSEARCH_URL is not set': '没有历史库：未设置 ELASTICSEARCH_URL',
  'live flight {0}': '动态航班 {0}',
  'someone else has decided, or a newer snapshot has come, so nothing was changed':
    '已有他人作出决定，或已收到更新的全量计划，因此未作任何更改',
  'message {0} is {1}; it must be {2}': '报文 {0} 的状态为 {1}，而此操作要求{2}',
  'message {0} has been dismissed meanwhile': '报文 {0} 在此期间已被忽略',
  'dead or skipped': '死信或已跳过',
  'dead or pending, and not yet dismissed': '死信或待处理，且尚未忽略',
  'earlier messages are still waiting; try again once they are applied': '此前的报文仍在等待处理，请待其生效后重试',
  'this value has changed meanwhile; look at it again': '该值在此期间已变更，请重新查看',
  'not applied, as another message changed the value first': '未生效，该值已先被另一条报文更改',
  '{0} cannot be cleared': '{0} 为必填项，不能清空',
  'that time has not come yet': '该时刻尚未到来',
  '{0} is no tag that can be corrected': '{0} 不是可以更正的标签',
  'this would change nothing': '没有任何改动',
  'the history cannot give some flights of that time': '历史库目前无法提供该时刻的部分航班',
  'messages are kept for only {0}': '报文仅保留 {0}',

  // What is wrong with an input
  'is after to': '晚于结束时间',
  'must be a day such as 2027-01-14': '须为日期，例如 2027-01-14',
  'only the first {0} flights can be paged through; narrow the days': '只能翻阅前 {0} 个航班，请缩小日期范围',

  // The states of a message
  pending: '待处理',
  applied: '已生效',
  unchanged: '无变化',
  dismissed: '已忽略',

  // The names of fields
  seq: '序号',
  flid: '航班标识',
  type: '类型',
  state: '状态',
  before: '此前',
  after: '此后',
  at: '时刻',
  page: '页码',
  size: '每页条数',
  action: '操作',
  tag: '字段',
  value: '值',
};

export const words: WordsFrom<typeof CONSOLE_TEXTS> = wordsByKey;
