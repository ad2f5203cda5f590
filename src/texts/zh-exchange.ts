/** The Chinese of the exchange's sentences, which any folder may use. Each feature has more in its `texts.ts`. */
export const EXCHANGE_TEXTS = {
  // Joins and units
  '{0}: {1}': '{0}：{1}',
  '{0} or {1}': '{0} 或 {1}',
  '{0} s': '{0} 秒',
  '{0} min': '{0} 分钟',
  '{0} h': '{0} 小时',
  'flight {0}': '航班 {0}',
  'message {0}': '报文 {0}',
  'request {0}': '请求 {0}',
  '{0} {1}': '{0} {1}',
  '{0}.{1}': '{0}.{1}',

  // Outcomes
  skipped: '已跳过',
  dead: '死信',

  // Why a message is dead
  'the message is empty': '报文为空',
  'the message has {0} bytes, more than MAX_MESSAGE_BYTES': '报文有 {0} 字节，超过 MAX_MESSAGE_BYTES',
  'the bytes are not {0}; MAILBOX_ENCODING names what the mailbox holds':
    '内容不是 {0} 编码；请用 MAILBOX_ENCODING 指明信箱的编码',
  'an & must be written as &amp;': '字符 & 须写作 &amp;',
  'a DOCTYPE is not allowed': '不允许 DOCTYPE',
  'more than {0} attributes': '属性超过 {0} 个',
  'more than {0} levels of nesting': '嵌套超过 {0} 层',
  'more than {0} records': '记录超过 {0} 条',
  'the root tag is {0}, not MSG': '根标签是 {0}，而不是 MSG',
  'the records cannot be told apart': '无法区分各条记录',
  'one {0} is larger than {1} KiB': '有一个 {0} 超过 {1} KiB',
  'the list has no records, but has {0}': '列表中没有记录，却含有 {0}',
  'RECS is {0}, but the list holds {1}': 'RECS 为 {0}，但列表中有 {1} 条记录',
  '{0}, in record {1}': '第 {1} 条记录：{0}',
  '{0} is missing': '缺少 {0}',
  '{0} "{1}" comes twice': '{0}“{1}”出现了两次',
  '{0} comes twice, as "{1}" and "{2}"': '{0} 出现了两次，分别为“{1}”和“{2}”',
  '{0} comes twice, with different values': '{0} 出现了两次，且取值不同',
  '{0} "{1}" is longer than {2} characters': '{0}“{1}”超过 {2} 个字符',
  '{0} holds the text "{1}" where tags belong': '{0} 中应为标签，却是文本“{1}”',
  '{0} holds tags or attributes where a value belongs': '{0} 中应为取值，却是标签或属性',
  '{0} holds no field that we know': '{0} 中没有可识别的字段',
  '{0} "{1}" is not {2}': '{0}“{1}”不是{2}',
  text: '文本',
  'a whole number': '整数',
  'a flight id of at most 32 characters': '不超过 32 个字符的航班标识',
  'a number such as 1250.5': '形如 1250.5 的数字',
  'a time such as 14JAN270830': '形如 14JAN270830 的时间',
  'a duration such as 0130': '形如 0130 的时长',
  'an operator gave it up': '已被操作员放弃',
  'it timed out by itself after {0} s, while other work went through': '单独处理 {0} 秒后超时，而其他任务均正常',
  'it failed {0} times by itself; the last time, {1}': '单独处理失败 {0} 次；最后一次：{1}',
  'the worker died': 'worker 进程意外退出',

  // The details of alerts
  'flight {0}, message {1}: {2}': '航班 {0}，报文 {1}：{2}',
  'flight {0}: {1}': '航班 {0}：{1}',
  'request {0} for {1}': '请求 {0}（{1}）',
  '{0}, attempt {1} of {2}': '{0}，第 {1} 次，最多 {2} 次',
  '{0} will not be written again': '{0}不会再次写入',
  schedule: '航班计划',
  'row {0} was marked before we read it; it is applied all the same': '第 {0} 行在读取前已被标记，本系统仍照常处理',
  'row {0} has an id that another message had; to see what to do, run: msgexchange resume':
    '第 {0} 行的编号曾被其他报文使用；如何处理，请运行：msgexchange resume',
  'the old row {0} has no mark, and is not applied. The newest rows are in order, so only mark it':
    '较早的第 {0} 行没有处理标记，本系统不会处理它。最新的报文均正常，只需将该行标记为已处理',
  'have never been proven current': '从未被确认为最新',
  'are as of {0} ago': '截至 {0}前',
  '{0}, message {1}': '{0}，报文 {1}',
  'flight {0}, message {1}': '航班 {0}，报文 {1}',
  'message {0}: {1}': '报文 {0}：{1}',
  'message {0} lacks {1} of {2} upcoming flights': '报文 {0} 缺少 {2} 个未执行航班中的 {1} 个',
  'message {0} removed {1} of {2} flights': '报文 {0} 删除了 {2} 个航班中的 {1} 个',
  'invalid answer: {0}': '应答无效：{0}',

  // What is wrong with a server
  'cannot connect': '无法连接',
  'no answer within {0} s': '{0} 秒内无响应',
  'the work took more than {0} s': '任务耗时超过 {0} 秒',
  'the server is read-only': '服务器处于只读状态',
  'a slow message is being applied; try again when it has ended': '正在处理一条耗时较长的报文，请在其结束后重试',
  'it is read-only': '处于只读状态',
  'it is a standby, and not the primary': '这是备库，不是主库',
  'the projection is being rebuilt': '正在重建 Redis 中的航班',
  'the index {0} does not have our mapping, so it is left alone. Set HISTORY_INDEX to a new name':
    '索引 {0} 的映射不属于本系统，因此不作改动。请将 HISTORY_INDEX 设为新的名称',
  'sending to msg fails': '发往 msg 失败',
  'sending to schd fails': '发往 schd 失败',
  'no message can be applied': '所有报文都无法处理',
  'a row has disappeared': '有一行报文已消失',
  'the id {0} is above {1}, the highest that we can handle': '编号 {0} 超过了本系统支持的上限 {1}',
  'CMINMSGS_CLOB_MSG is a {0} column, which often holds other text. Nothing is read until MAILBOX_ENCODING names what its bytes are, such as utf-8, gbk or latin1':
    'CMINMSGS_CLOB_MSG 是 {0} 列，其中常存有其他编码的文本。用 MAILBOX_ENCODING 指明其编码（如 utf-8、gbk 或 latin1）之前，不会读取任何报文',
  'we may not use the topic {0}': '无权使用主题 {0}',
  'partition {0} of {1} has no leader': '{1} 的分区 {0} 没有主副本',
  'the topic {0} is missing, and cannot be created: {1}': '主题 {0} 不存在，且无法创建：{1}',
  'the transaction was rolled back': '事务已回滚',

  // Who did what
  'system user {0} on {1}': '系统用户 {0}（主机 {1}）',
  demo: '演示',
  '{0} messages: {1}': '{0} 条报文：{1}',
  'the projection': 'Redis 中的航班',
  'the projection, and publish it': 'Redis 中的航班，并重新发布',
  'the removal of {0} held flights: {1}': '{0} 个暂缓删除的航班：{1}',
  '{0} held flights stay on the boards: {1}': '在航显上保留 {0} 个航班：{1}',
  '{0} finished, {1} archived, {2} refused by the history.': '{0} 个已结束，{1} 个已归档，{2} 个被历史库拒收。',
  '{0} It stopped because messages are waiting: is the service running?': '{0}因有报文等待处理而中止：服务是否在运行？',
  'rows {0} to {1} as new messages, after all that came before ({2} of {3} are processed)':
    '将第 {0} 至 {1} 行作为新报文，排在此前所有报文之后（{3} 行中有 {2} 行已标记为处理过）',

  // Why a call is refused
  'your network is not in ALLOWED_CIDRS': '您的网络不在 ALLOWED_CIDRS 之内',
  'a page from another site may not change anything here': '其他网站的页面不得在此执行更改',
  'this needs the role {0}': '此操作需要{0}角色',
  'this needs a token with the scope {0}': '此调用需要权限范围含 {0} 的令牌',
  viewer: '查看员',
  operator: '操作员',
  admin: '管理员',
  'Bull Board may only retry failed messages here': '在 Bull Board 中只能重试失败的报文',
  'message {0} was dismissed; replay it in the console': '报文 {0} 已被忽略，如需重放请到控制台操作',
  'no dead letter is open': '没有待处理的死信',
  'too many {0} at once; try again shortly': '同时进行的{0}过多，请稍后重试',
  'this process is stopping': '此进程正在停止',
  streams: '推送连接',
  calls: '调用',
  'large messages': '大报文',
  'different lists': '不同列表查询',
  'the mailbox is unavailable': '信箱不可用',
  'PostgreSQL is unavailable': 'PostgreSQL 不可用',
  'Redis is unavailable': 'Redis 不可用',
  'Elasticsearch is unavailable': 'Elasticsearch 不可用',
  'Redis is unavailable, or the flights in it are being rebuilt, or we are still catching up with the mailbox':
    'Redis 不可用，或其中的航班正在重建，或仍在追平信箱',
  'something went wrong; the log has the details': '发生错误，详情见日志',
  'there is no such endpoint': '没有此接口',
  'there is no {0}': '找不到{0}',
  request: '请求',
  'this is a shadow, which writes nothing into the mailbox': '这是影子系统，不会向信箱写入任何内容',

  // What is wrong with an input
  '{0} is not one of {1}': '{0} 不在以下范围内：{1}',
  'is empty': '不能为空',
  'holds a character that is not text': '含有非文本字符',
  'must be true or false': '须为 true 或 false',
  'the body is over {0} bytes': '请求体超过 {0} 字节',
  'the body was cut short': '请求体不完整',
  'send {0} in a known charset, not "{1}"': '请以已知的字符集发送 {0}，而不是“{1}”',
  "the message has a character that the mailbox's character set lacks": '报文含有信箱字符集不支持的字符',
  'is empty; leave it out to ask for all': '不能为空；如需请求全部，请不要填写',
  'the bytes are not {0}: name their charset, or save them as UTF-8': '内容不是 {0} 编码：请指明字符集，或另存为 UTF-8',
  'the message is over {0} bytes as UTF-8': '报文按 UTF-8 计超过 {0} 字节',
  "the message is over the mailbox server's max_allowed_packet": '报文超过信箱服务器的 max_allowed_packet',
  "the message does not fit the mailbox's column": '报文超出信箱列的容量',
  'must be a day or a time, such as 2027-01-14, 2027-01-14T08:30 or 2027-01-14T08:30:00+08:00':
    '须为日期或时间，例如 2027-01-14、2027-01-14T08:30 或 2027-01-14T08:30:00+08:00',

  // What is wrong with a spreadsheet
  'line {0}: {1}': '第 {0} 行：{1}',
  '{0} (and {1} more)': '{0}（另有 {1} 处）',

  // The names of fields
  id: '编号',
  limit: '行数',
  category: '类别',
  categories: '类别',
  flight: '航班',
  from: '开始时间',
  to: '结束时间',

  // Why a message is skipped
  'flight {0} was not known at this point': '当时尚无航班 {0}',
  'flight {0} had been removed or archived': '航班 {0} 当时已删除或已归档',
  'flight {0} has been archived since': '航班 {0} 此后已归档',
  'another message changed this value of flight {0} first': '航班 {0} 的该值已先被另一条报文更改',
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

  // `migrate`
  'PostgreSQL is up to date.': 'PostgreSQL 的表结构已是最新。',
  'migrating for {0} s: {1}': '迁移已进行 {0} 秒：{1}',
  'step {0} of {1}': '第 {0} 步，共 {1} 步',
  'waiting for another migration to end': '正在等待另一次迁移结束',
  'held up by a lock of session {0} ({1})': '被会话 {0}（{1}）的锁阻塞',
  'the service is being upgraded; try again shortly': '服务正在升级，请稍后重试',
  'PostgreSQL was not migrated: {0}. {1}': 'PostgreSQL 未能迁移：{0}。{1}',
  'we cannot tell whether PostgreSQL is up to date. {0}': '无法判断 PostgreSQL 的表结构是否最新。{0}',
  'our user may not read which ones it has': '本系统的用户无权查看已执行了哪些迁移',
  'Have its owner run: GRANT USAGE ON SCHEMA drizzle TO our user, and GRANT SELECT ON drizzle.__drizzle_migrations likewise.':
    '请数据库属主向本系统的用户授权：GRANT USAGE ON SCHEMA drizzle，以及 GRANT SELECT ON drizzle.__drizzle_migrations。',
  'it has migrations that this release lacks': '其中有本版本没有的迁移',
  'A later release has migrated this database. Run that release, or restore a backup from before the upgrade.':
    '该数据库已由较新的版本迁移过。请运行那个版本，或恢复升级前的备份。',
  'This user may not change the schema. Run msgexchange migrate with the DATABASE_URL of the user who owns the database and its tables.':
    '此用户无权修改表结构。请改用数据库及其各表属主的 DATABASE_URL 运行 msgexchange migrate。',
  'Point DATABASE_URL at the writable primary.': '请将 DATABASE_URL 指向可写的主库。',
  'Correct the user and password in DATABASE_URL, and have pg_hba.conf admit this machine.':
    '请更正 DATABASE_URL 中的用户名和密码，并在 pg_hba.conf 中放行本机。',
  'Correct the name in DATABASE_URL, or create the database with deploy/postgres-roles.sql.':
    '请更正 DATABASE_URL 中的库名，或用 deploy/postgres-roles.sql 创建数据库。',
  "Free some of the server's disk. CHANGELOG.md says how much each upgrade needs.":
    '请为该服务器腾出磁盘空间。每次升级所需的空间见 CHANGELOG.md。',
  'Stop our other processes, or raise the limit on connections.': '请停止本系统的其他进程，或调高连接数上限。',
  'Stop our other processes and any backup, and run it again.': '请停止本系统的其他进程和正在进行的备份，然后重试。',
  "The database has tables that the schema drizzle does not account for. If they are another program's, use an empty database. After a restore, restore that schema too.":
    '数据库中有 drizzle 模式未记录的表。若属于其他程序，请改用空数据库；若刚恢复过备份，请把该模式一并恢复。',
  "Run msgexchange doctor, and read the server's log. Then run it again.":
    '请运行 msgexchange doctor 并查看该服务器的日志，然后重试。',

  // Scaling, and the connections that it takes
  'Heroku answered {0}: {1}': 'Heroku 返回 {0}：{1}',
  '{0} limit on connections': '{0} 连接数上限',
  '{0} allowed; start needs {1}, and the roles with {2} workers need {3}':
    '允许 {0} 个。一个 start 进程需要 {1} 个；分角色运行 {2} 个 worker 时共需 {3} 个',
  'Raise the limit or choose a larger plan, or lower MAX_WORKERS or DATABASE_POOL_SIZE.':
    '请调高上限或改用更大的套餐，或调低 MAX_WORKERS 或 DATABASE_POOL_SIZE。',
  'Raise the limit or choose a larger plan, or lower MAX_WORKERS.': '请调高上限或改用更大的套餐，或调低 MAX_WORKERS。',

  // `doctor`: the report
  Check: '检查项',
  Result: '结果',
  Detail: '详情',
  ok: '正常',
  PROBLEM: '有问题',
  'To fix {0}: {1}': '如何修复“{0}”：{1}',
  'Asking each server': '正在检查各服务器',
  '{0} does our work': '{0} 能否正常工作',
  yes: '是',
  '{0} connection': '{0} 连接',
  'Check that it is running, and check {0}.': '确认其在运行，并检查 {0}。',
  answers: '有响应',
  'test alert': '测试告警',
  "Check ALERT_WEBHOOK_URL, ALERT_WEBHOOK_FORMAT and ALERT_WEBHOOK_SECRET, and a robot's keywords and allowed addresses.":
    '检查 ALERT_WEBHOOK_URL、ALERT_WEBHOOK_FORMAT 和 ALERT_WEBHOOK_SECRET，以及机器人的关键词和 IP 白名单。',
  'ALERT_WEBHOOK_URL is not set': '未设置 ALERT_WEBHOOK_URL',
  'sent as {0}, and {1}': '已按 {0} 格式发送，{1}',
  settings: '设置',
  valid: '有效',
  'Correct it as docs/settings.md describes.': '请按 docs/settings.md 的说明更正。',

  // `doctor`: servers
  'in place': '已具备',
  'mailbox columns of {0}': '信箱表 {0} 的列',
  'Check {0}, ask for GRANT SELECT ON {1}, and compare the table with sql/sandbox-mailbox.sql.':
    '检查 {0}，申请 GRANT SELECT ON {1}，并对照 sql/sandbox-mailbox.sql 核对表结构。',
  'mailbox {0} on {1}': '信箱表 {1} 的 {0} 权限',
  "Ask the mailbox's owner for: GRANT {0} ON {1}": '请信箱管理员执行：GRANT {0} ON {1}',
  'mailbox index of {0}': '信箱表 {0} 的索引',
  "Ask the mailbox's owner for an index that starts with CMINMSGS_ID.": '请信箱管理员建立以 CMINMSGS_ID 开头的索引。',
  'without one, every poll reads the whole table': '没有索引时，每次轮询都会读取整张表',
  '{0} clock': '{0} 时钟',
  'Run NTP on that server and on this machine.': '在该服务器和本机上启用 NTP。',
  '{0} ms behind this machine': '比本机慢 {0} 毫秒',
  '{0} ms ahead of this machine': '比本机快 {0} 毫秒',
  'MAILBOX_URL, MAILBOX_IN_TABLE and MAILBOX_TLS': 'MAILBOX_URL、MAILBOX_IN_TABLE 和 MAILBOX_TLS',
  'Point MAILBOX_URL at the writable primary, or do what the detail says.':
    '将 MAILBOX_URL 指向可写的主库，或按详情处理。',
  'postgres version': 'PostgreSQL 版本',
  "Use PostgreSQL {0} or later, with ENCODING 'UTF8'.": "请使用 PostgreSQL {0} 或更高版本，并采用 ENCODING 'UTF8'。",
  'PostgreSQL {0}, in {1}': 'PostgreSQL {0}，编码 {1}',
  'postgres migrations': 'PostgreSQL 迁移',
  'Run: msgexchange migrate': '运行：msgexchange migrate',
  '{0} of {1} applied': '共 {1} 个，已执行 {0} 个',
  'DATABASE_URL and DATABASE_TLS': 'DATABASE_URL 和 DATABASE_TLS',
  'Point DATABASE_URL at the writable primary, and check its disk and its synchronous standby.':
    '将 DATABASE_URL 指向可写的主库，并检查其磁盘和同步备库。',
  'redis eviction policy': 'Redis 淘汰策略',
  'Set maxmemory-policy to noeviction, or Redis may drop jobs and flights.':
    '将 maxmemory-policy 设为 noeviction，否则 Redis 可能丢弃任务和航班。',
  'not reported': '未报告',
  'REDIS_URL, REDIS_SENTINELS and REDIS_TLS': 'REDIS_URL、REDIS_SENTINELS 和 REDIS_TLS',
  'Point REDIS_URL at the primary, and check its maxmemory and its disk. Our user needs its keys, its channels and +@all -@dangerous +info.':
    '将 REDIS_URL 指向主节点，并检查其 maxmemory 和磁盘。本系统的用户需要相应的键、频道以及 +@all -@dangerous +info 权限。',
  'kafka topics': 'Kafka 主题',
  'Have the Kafka administrator create them, or let us do so.': '请 Kafka 管理员创建，或授权本系统创建。',
  'both exist': '两个均已存在',
  'to be created by the poller: {0}': '待 poller 进程创建：{0}',
  'kafka replicas': 'Kafka 副本',
  'Have the Kafka administrator add replicas, with kafka-reassign-partitions.':
    '请 Kafka 管理员用 kafka-reassign-partitions 增加副本。',
  '{0} has {1} of {2}': '{0} 只有 {1} 个，应有 {2} 个',
  'at least {0}': '至少 {0} 个',
  'KAFKA_BROKERS or KAFKA_URL, KAFKA_TLS, and our certificates or the KAFKA_SASL settings':
    'KAFKA_BROKERS 或 KAFKA_URL、KAFKA_TLS，以及证书或 KAFKA_SASL 相关设置',
  "Have the Kafka administrator check our topics' leaders, replicas in sync and rights.":
    '请 Kafka 管理员检查本系统各主题的主副本、同步副本和权限。',
  'ELASTICSEARCH_URL and its credentials': 'ELASTICSEARCH_URL 及其凭据',
  "If the index is another system's, set HISTORY_INDEX to a new name. Else check its blocks and our rights.":
    '若该索引属于其他系统，请将 HISTORY_INDEX 设为新的名称；否则检查索引是否被锁定，以及本系统的权限。',

  // `doctor`: settings
  'is required': '必须设置',
  'must be a URL such as {0}://host, with any special character percent-encoded':
    '须为形如 {0}://host 的 URL，特殊字符须作百分号编码',
  'must be a whole number from {0} to {1}': '须为 {0} 到 {1} 之间的整数',
  'must be one of {0}': '须为以下之一：{0}',
  'must be {0}, separated by commas': '须为{0}，以逗号分隔',
  'must be a plain table name': '须为不带修饰的表名',
  'networks such as 10.1.0.0/16': '形如 10.1.0.0/16 的网段',
  'host:port pairs': '“主机:端口”',
  'origins such as https://boards.example, with no path': '形如 https://boards.example 且不带路径的来源',
  'local times such as 03:30': '形如 03:30 的当地时间',
  'host names': '主机名',
  'must name a readable file': '须为可读的文件',
  'must name a database': '须指明数据库',
  'must be a time zone such as Asia/Shanghai': '须为时区，例如 Asia/Shanghai',
  'must be letters, digits, dots, dashes or underscores': '只能由字母、数字、点、短横线或下划线组成',
  'must be a number of proxies, or their networks': '须为代理的层数，或代理所在的网段',
  'must be an encoding such as utf-8, gbk or latin1': '须为编码名称，例如 utf-8、gbk 或 latin1',
  'must be lower-case letters, digits, dots, dashes or underscores': '只能由小写字母、数字、点、短横线或下划线组成',
  'must be a certificate, as PEM text': '须为 PEM 文本格式的证书',
  'must be a private key, as PEM text with no passphrase': '须为 PEM 文本格式且未加密的私钥',
  '{0}: set only one': '{0}：只能设置其中一个',
  'KAFKA_TLS=verify-ca needs KAFKA_CA_FILE or KAFKA_TRUSTED_CERT, or any public certificate would pass':
    'KAFKA_TLS=verify-ca 须配合 KAFKA_CA_FILE 或 KAFKA_TRUSTED_CERT，否则任何公开签发的证书都能通过',
  "Kafka's client certificate and its key are not a pair in PEM form":
    'Kafka 的客户端证书与私钥不是一对，或不是 PEM 格式',
  '{0}: set all of these, or none': '{0}：须全部设置，或全部不设',
  "SHADOW needs a NAMESPACE, or it would write over the legacy system's flights and topics":
    'SHADOW 须与 NAMESPACE 一同设置，否则会覆盖原系统的航班和主题',
  'MIN_WORKERS={0} is above MAX_WORKERS={1}': 'MIN_WORKERS={0} 大于 MAX_WORKERS={1}',
  'NAMESPACE="{0}" must be in lower case, as Elasticsearch requires of index names':
    'NAMESPACE="{0}" 须为小写，这是 Elasticsearch 对索引名的要求',
  'ELASTICSEARCH_URL must start with https: when ELASTICSEARCH_TLS or ELASTICSEARCH_CA_FILE is set':
    '设置了 ELASTICSEARCH_TLS 或 ELASTICSEARCH_CA_FILE 时，ELASTICSEARCH_URL 须以 https: 开头',
  'MAILBOX_URL must give a host name when TLS is verified: the driver cannot check a certificate against an address':
    '校验 TLS 时，MAILBOX_URL 须使用主机名：驱动无法按 IP 地址校验证书',
  'DATABASE_URL has ssl parameters, which would override DATABASE_TLS and DATABASE_CA_FILE: keep one':
    'DATABASE_URL 中的 ssl 参数会覆盖 DATABASE_TLS 和 DATABASE_CA_FILE：请只保留一种',
  'must have at least {0} characters': '不能少于 {0} 个字符',
  'Unset ALLOW_ANONYMOUS, and make accounts and tokens': '请取消 ALLOW_ANONYMOUS，并创建账号和令牌',
  'ALLOW_ANONYMOUS is for this machine alone, but HOST="{0}" is not loopback. {1}':
    'ALLOW_ANONYMOUS 仅限本机使用，但 HOST="{0}" 不是回环地址。{1}',
  'ALLOW_ANONYMOUS is for this machine alone, but TRUST_PROXY says that a proxy is in front. {0}':
    'ALLOW_ANONYMOUS 仅限本机使用，但 TRUST_PROXY 表明前面有代理。{0}',
  'DISPLAY_TOKEN needs an API_TOKEN that differs from it, or a display could read and post everything':
    'DISPLAY_TOKEN 须配合与其不同的 API_TOKEN，否则显示端可以读取和提交全部内容',
};
