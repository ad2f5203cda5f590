/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../texts/words.js';

export const RULE_TEXTS = {
  // Why a message is dead
  'it timed out by itself after {0} s, while other work went through': '单独处理 {0} 秒后超时，而其他任务均正常',
  'it failed {0} times by itself; the last time, {1}': '单独处理失败 {0} 次；最后一次：{1}',
  'the worker died': 'worker 进程意外退出',

  // Why a message is skipped
  'flight {0} was not known at this point': '当时尚无航班 {0}',
  'flight {0} had been removed or archived': '航班 {0} 当时已删除或已归档',
  'flight {0} has been archived since': '航班 {0} 此后已归档',
  'the change to flight {0} has no tag that we know': '航班 {0} 的变更中没有可识别的标签',
  'a later snapshot has been applied': '已应用更新的全量计划',
  'a later full list of {0} has been applied': '已应用更新的 {0} 全量列表',
  'the snapshot has no flights, and would have removed them all': '全量计划中没有航班，若应用会删除全部航班',
  'the list has no records, and would have emptied {0}': '列表中没有记录，若应用会清空 {0}',
  'no request for {0} was open when this answer arrived': '此应答到达时，没有未结束的{0}请求',
  'it answers request {0}, which a newer request has replaced': '它应答的请求 {0} 已被更新的请求取代',
  'the error matches no open request': '该错误与任何未结束的请求都不对应',
  'the messages that followed it have been pruned': '其后的报文已被清理',
  'it is from before the place where we began': '它早于本系统开始读取的位置',
  '{0}/{1} is not supported': '不支持 {0}/{1}',

  // The details of alerts
  'have never been proven current': '从未被确认为最新',
  'are as of {0} ago': '截至 {0}前',
  '{0}, message {1}': '{0}，报文 {1}',
  'flight {0}, message {1}': '航班 {0}，报文 {1}',
  'message {0}: {1}': '报文 {0}：{1}',
  'message {0} lacks {1} of {2} upcoming flights': '报文 {0} 缺少 {2} 个未执行航班中的 {1} 个',
  'message {0} removed {1} of {2} flights': '报文 {0} 删除了 {2} 个航班中的 {1} 个',
  'invalid answer: {0}': '应答无效：{0}',

  // Why a call is refused
  'this is a shadow, which writes nothing into the mailbox': '这是影子系统，不会向信箱写入任何内容',

  // What is wrong with an input
  'must be a day or a time, such as 2027-01-14, 2027-01-14T08:30 or 2027-01-14T08:30:00+08:00':
    '须为日期或时间，例如 2027-01-14、2027-01-14T08:30 或 2027-01-14T08:30:00+08:00',
};

export const words: WordsFrom<typeof RULE_TEXTS> = wordsByKey;
