/** The Chinese of the survey's report. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const SURVEY_TEXTS = {
  // The summary
  'Survey of the mailbox': '信箱调查报告',
  'The survey is incomplete: {0}. To go on, add: --from {1}': '调查未完成：{0}。如需继续，请加上：--from {1}',
  'it was stopped': '被中止',
  'No messages were found.': '未找到报文。',
  '{0} messages, {1} of them marked: rows {2} to {3}, from {4} to {5}.':
    '共 {0} 条报文，其中 {1} 条已标记为已处理：第 {2} 至 {3} 行，时间从 {4} 到 {5}。',
  'We would have made of them: {0} applied, {1} unchanged, {2} skipped, {3} dead.':
    '若由本系统处理：{0} 条生效，{1} 条无变化，{2} 条跳过，{3} 条成为死信。',
  'The mean size is {0} bytes, and the largest {1} (row {2}).': '平均大小 {0} 字节，最大 {1} 字节（第 {2} 行）。',
  'The busiest {0} had {1}, from {2}.': '最繁忙的{0}有 {1} 条，自 {2} 起。',
  second: '一秒',
  minute: '一分钟',
  hour: '一小时',
  'an unknown time': '未知时间',
  'The examples quote the messages.': '示例中引用了报文内容。',
  'The page names tags, rows and statuses, and quotes no message.': '本页只列出标签、行号和状态，不引用报文内容。',
  'The draft of a profile is in {0}.': '站点配置的草稿已写入 {0}。',

  // The tables
  Assumptions: '本系统的假设',
  Verdict: '结论',
  Assumption: '假设',
  Evidence: '依据',
  'Kinds of message': '报文种类',
  Kind: '种类',
  Applied: '生效',
  Unchanged: '无变化',
  Skipped: '已跳过',
  Dead: '死信',
  'A skipped message can be read but does not apply. A dead one cannot be read.':
    '“已跳过”指报文可以识别但不适用；“死信”指报文无法识别。',
  'Why messages would be skipped or dead': '报文被跳过或成为死信的原因',
  'UNSUPPORTED means a type of message that we do not read, or a change that has only unknown tags.':
    'UNSUPPORTED 指本系统不处理的报文类型，或只含未知标签的变更报文。',
  Outcome: '结果',
  Reason: '原因',
  Times: '次数',
  Examples: '示例',
  Path: '路径',
  'row {0}': '第 {0} 行',
  'row {0}: {1}': '第 {0} 行：{1}',
  'Unreadable values': '无法识别的值',
  'Unknown tags': '未知标签',
  "These reach no display until the site's profile declares them. --draft-profile drafts it.":
    '在站点配置声明之前，这些标签不会发给任何航显。可用 --draft-profile 起草站点配置。',
  'Unknown types': '未知报文类型',
  'Requests to the AODB': '发给 AODB 的请求',
  ROUTINGID: 'ROUTINGID',
  Answered: '已应答',
  Refused: '被拒绝',
  Slowest: '最慢',
  'Most records': '最多记录数',
  Tags: '标签',

  // The verdicts
  confirmed: '已证实',
  contradicted: '不成立',
  open: '待确认',
  'Confirmed: the traffic shows that it is so. There is nothing to do.': '已证实：报文表明该假设成立，无需处理。',
  "Contradicted: the rows named show that it is not so. Settle it with the AODB's supplier before going live.":
    '不成立：所列各行表明该假设与实际不符。请在上线前与 AODB 供应商商定处理办法。',
  "Open: this traffic cannot show whether it is so. Please ask the AODB's supplier to answer yes or no, or survey a longer stretch. Until then we act as if it were.":
    '待确认：仅凭这些报文无法判断该假设是否成立。请 AODB 供应商答复“是”或“否”，或调查更长时段的报文。在此之前，本系统按其成立处理。',

  // The assumptions, and their evidence
  '{0}: {1}.': '{0}：{1}。',
  none: '无',
  '{0} (see row {1})': '{0}（见第 {1} 行）',
  'A snapshot holds the whole schedule': '每份快照都包含全部航班计划',
  'Snapshots: {0}. Of one day only: {1}. Most days in one: {2}. Held for lacking upcoming flights':
    '快照共 {0} 份，其中只含一天的 {1} 份，单份最多含 {2} 天。因缺少未来航班而暂缓删除的',
  'An FLID is never used again': 'FLID 不会被重复使用',
  'Days of schedule seen: {0}. FLIDs used again': '所见航班计划共 {0} 天。被重复使用的 FLID',
  'Ids follow the time of arrival': '行号的顺序与到达时间一致',
  'Rows that arrived over a minute before the one below them': '比前一行早到一分钟以上的行',
  'CMINMSGS_STATUS can be ignored': 'CMINMSGS_STATUS 可以忽略',
  'Its values: {0}.': '其取值：{0}。',
  '(empty)': '（空）',
  '(other text)': '（其他文本）',
  'Every row gets marked, even a bad one': '每一行都会被标记为已处理，有误的报文也不例外',
  'Unmarked rows below a marked one: {0}.': '位于已标记行之前而未标记的行：{0}。',
  "Times are in the airport's zone": '时间均为机场当地时间',
  'DTTM keeps no steady distance from CMINMSGS_DATE_RECEIVED.': 'DTTM 与 CMINMSGS_DATE_RECEIVED 之间没有稳定的时差。',
  'In {0} messages, DTTM is {1} h ahead of CMINMSGS_DATE_RECEIVED.':
    '在 {0} 条报文中，DTTM 减去 CMINMSGS_DATE_RECEIVED 之差为 {1} 小时。',
  "{0} Check AIRPORT_TZ, and the mailbox server's time zone.": '{0}请检查 AIRPORT_TZ 和信箱服务器的时区。',
  'Values have the forms that we read': '各个值的格式都是本系统能识别的',
  Unreadable: '无法识别的值',
  'A full list has as many records as its RECS': '全量列表的记录数与其 RECS 一致',
  'Lists with fewer': '记录数不足的列表',
  'Schedule records do not carry CTOT or PSHT': '计划记录不含 CTOT 和 PSHT',
  '{0} changes carry them. Records that do': '{0} 条变更报文含有它们。含有它们的计划记录',
  'No other kind of SCHD changes flights': '没有其他种类的 SCHD 报文会改变航班',
  'Other kinds, such as SCHD/DEL': '其他种类（如 SCHD/DEL）',
  'Messages are within our limits': '报文大小在本系统的限制之内',
  'The largest has {0} bytes. Too large': '最大的有 {0} 字节。超限的',
  'A request for the schedule needs no dates': '请求航班计划时无需指定日期',
  'With dates: {0}. Without: {1}.': '带日期的：{0}。不带日期的：{1}。',
  '{0}, of which {1} were answered and {2} refused': '{0} 个，其中 {1} 个得到应答，{2} 个被拒绝',
  'Answers come within REQUEST_TIMEOUT_MS': '应答在 REQUEST_TIMEOUT_MS 之内到达',
  'No reply could be paired with a request.': '没有能与请求对应的应答。',
  'The slowest of {0} took {1}.': '{0} 个应答中最慢的用了 {1}。',
};

export type SurveyText = keyof typeof SURVEY_TEXTS;

export const words: WordsFrom<typeof SURVEY_TEXTS> = wordsByKey;
