/** The Chinese of what `doctor` says about the settings and the exchange's servers. */
export const DOCTOR_TEXTS = {
  // The report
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

  // Access
  'access to the console': '控制台的访问权限',
  'Set ADMIN_PASSWORD, and sign in as admin.': '设置 ADMIN_PASSWORD，并以 admin 登录。',
  'access to the API': 'API 的访问权限',
  'Set API_TOKEN, and send it as a bearer token. Or name the networks that need none in ALLOWED_CIDRS.':
    '设置 API_TOKEN，并以 Bearer 令牌发送；或在 ALLOWED_CIDRS 中列出无需令牌的网络。',
  'needs {0}, from {1}': '需要 {0}，允许的来源：{1}',
  'any network': '任何网络',
  'needs no credentials from this machine, nor through a proxy on it (ALLOW_ANONYMOUS)':
    '来自本机或经本机代理的访问无需凭据（ALLOW_ANONYMOUS）',
  'needs no credentials from {0}, nor through a proxy there that TRUST_PROXY does not cover':
    '来自 {0} 的访问无需凭据，经其中未列入 TRUST_PROXY 的代理访问也是如此',
  'is closed, but for board rows': '除航显数据外均不开放',
  'is closed to everyone': '不对任何人开放',

  // Servers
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
  'KAFKA_BROKERS, KAFKA_TLS and the KAFKA_SASL settings': 'KAFKA_BROKERS、KAFKA_TLS 和 KAFKA_SASL 相关设置',
  "Have the Kafka administrator check our topics' leaders, replicas in sync and rights.":
    '请 Kafka 管理员检查本系统各主题的主副本、同步副本和权限。',
  'ELASTICSEARCH_URL and its credentials': 'ELASTICSEARCH_URL 及其凭据',
  "If the index is another system's, set HISTORY_INDEX to a new name. Else check its blocks and our rights.":
    '若该索引属于其他系统，请将 HISTORY_INDEX 设为新的名称；否则检查索引是否被锁定，以及本系统的权限。',

  // Settings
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
  'Unset ALLOW_ANONYMOUS, and set ADMIN_PASSWORD and API_TOKEN':
    '请取消 ALLOW_ANONYMOUS，并设置 ADMIN_PASSWORD 和 API_TOKEN',
  'ALLOW_ANONYMOUS is for this machine alone, but HOST="{0}" is not loopback. {1}':
    'ALLOW_ANONYMOUS 仅限本机使用，但 HOST="{0}" 不是回环地址。{1}',
  'ALLOW_ANONYMOUS is for this machine alone, but TRUST_PROXY says that a proxy is in front. {0}':
    'ALLOW_ANONYMOUS 仅限本机使用，但 TRUST_PROXY 表明前面有代理。{0}',
  'DISPLAY_TOKEN needs an API_TOKEN that differs from it, or a display could read and post everything':
    'DISPLAY_TOKEN 须配合与其不同的 API_TOKEN，否则显示端可以读取和提交全部内容',
};
