/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const GOING_LIVE_TEXTS = {
  // The details of alerts
  "the mailbox's rows are not those in the ledger, so nothing is read or published. Check MAILBOX_URL and DATABASE_URL, or see msgexchange resume":
    '信箱中的报文与台账不符，已停止读取和发布。请检查 MAILBOX_URL 和 DATABASE_URL。若信箱已被重置，请运行：msgexchange resume',
  'going live waits until nobody else has marked a row for {0} s':
    '需等到连续 {0} 秒没有其他系统标记报文，才会切换上线',
  'an entry was added, changed or deleted, so we build the hash afresh':
    '有条目被添加、修改或删除，本系统随即重建航班数据',
  'nothing is published yet, because {0}. A whole schedule settles it. To decide yourself, run: msgexchange held':
    '尚未发布，因为{0}。收到完整的航班计划后即可解决。如需人工决定，请运行：msgexchange held',
  'these are as they were at {0}: {1}': '以下内容已回到{0}的状态：{1}',
  'about {0}': '大约 {0} 时',
  'the time of the backup': '备份时',
  'replays, dismissals, decisions on a hold, a pause, and Actions': '重放、忽略、对暂缓删除的决定、暂停，以及操作记录',
  'unless another system has read the mailbox meanwhile, {0}': '除非其间有其他系统读取过信箱，否则{0}',
  'the mailbox has no snapshot': '信箱中没有全量计划',
  'we lack {0} of the {1} flights in Redis': 'Redis 现有的 {1} 个航班中，本系统缺少 {0} 个',

  // Who did what
  'catch-up': '上线追平',
  'the reading of the mailbox': '信箱读取',
  'the schedule and all reference lists': '航班计划和全部参考数据',
  'the swap, without {0} flights: {1}': '切换上线，不含 {0} 个航班：{1}',
  '{0} flights, and {1} deleted': '{0} 个航班，另删除 {1} 个',
  'keep the database {0}': '保持数据库为{0}',
  'change the database from {0} to {1}': '将数据库由{0}改为{1}',
  '{0}, in place of the database {1}': '{0}，取代数据库 {1}',
  new: '全新状态',
  'a shadow in the namespace "{0}"': '命名空间“{0}”中的影子',
  'live in the namespace "{0}"': '命名空间“{0}”中的正式系统',

  // Why a call is refused
  'a held swap can only be confirmed. To give it up, pause, stop the service and start the legacy system':
    '暂缓的切换只能确认。如需放弃，请暂停读取、停止本服务并启动原系统',

  // Doctor
  'If that is on purpose, run: msgexchange takeover': '若确需如此，请运行：msgexchange takeover',
  '{0}. Nothing was changed. {1}': '{0}。未作任何更改。{1}',
  "the database is a shadow's, but SHADOW is false": '数据库属于影子系统，但 SHADOW 为 false',
  'the database is live, but SHADOW is true': '数据库属于正式系统，但 SHADOW 为 true',
  'the database belongs to the namespace "{0}", but NAMESPACE is "{1}"':
    '数据库属于命名空间“{0}”，但 NAMESPACE 为“{1}”',
  'in Redis, the namespace "{0}" belongs to the database {1}, but DATABASE_URL leads to the database {2}':
    '在 Redis 中，命名空间“{0}”属于数据库 {1}，但 DATABASE_URL 指向数据库 {2}',
  'the mailbox has marked rows, so another system has served it and may still be running':
    '信箱中有已标记的报文，说明曾有其他系统读取，且可能仍在运行',
  'To replace that system, stop it and run: msgexchange takeover --yes. To run beside it, set SHADOW and NAMESPACE':
    '如需取代该系统，请将其停止并运行：msgexchange takeover --yes。如需与其并行，请设置 SHADOW 和 NAMESPACE',
  identity: '站点身份',
  'Correct the settings, or run: msgexchange takeover': '更正设置，或运行：msgexchange takeover',
  'the database and the namespace belong together': '数据库与命名空间相符',
  'cannot be checked yet': '暂时无法检查',
};

export const words: WordsFrom<typeof GOING_LIVE_TEXTS> = wordsByKey;
