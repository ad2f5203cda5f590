/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const ACCESS_TEXTS = {
  // Who did what
  '{0} at {1}': '{0}（{1}）',
  anonymous: '匿名',
  'account {0}': '账号 {0}',
  'token {0}': '令牌 {0}',
  'role {0}': '角色为{0}',
  'password reset': '密码已重置',
  'own password changed': '本人已修改密码',
  'second factor enrolled': '已绑定动态口令',
  'second factor removed': '已解除动态口令',
  'with a password': '凭密码',
  'with a password and a code': '凭密码和动态口令',
  '{0} more within an hour, which only the log lists': '一小时内另有 {0} 次，仅记入日志',

  // Why a call is refused
  'sign in first': '请先登录',
  'your session has ended; sign in again': '会话已结束，请重新登录',
  'this host name is not in ALLOWED_HOSTS': '此主机名不在 ALLOWED_HOSTS 之内',
  'send a bearer token, or for board rows ?token=': '请发送 Bearer 令牌；读取航显数据时也可用 ?token=',
  'this token is wrong, or was removed': '令牌有误或已被删除',
  'only a token with the scope rows alone may come as ?token=': '只有权限范围仅为 rows 的令牌才能以 ?token= 发送',
  'the tokens and sessions have not been read yet': '尚未读取令牌和会话',

  // Why a sign-in is refused
  'the name or the password is wrong': '账号或密码有误',
  'this account needs the code from its authenticator app': '此账号还需要输入验证器应用中的动态口令',
  'the present password is wrong': '当前密码有误',
  'the new password is the present one': '新密码与当前密码相同',
  'on changing their own account: {0}': '修改本人账号时：{0}',
  'role {0}, was {1}': '角色由{1}改为{0}',
  "the code is wrong. If the next is too, check the phone's clock": '动态口令有误。若下一个仍不对，请核对手机时间',
  'this code has been used; wait for the next': '此动态口令已用过，请等待下一个',
  "the code does not fit the key that is shown now. Scan it again, and check the phone's clock":
    '动态口令与当前显示的密钥不符，请重新扫描，并核对手机时间',
  'this site demands a second factor; enrol one to sign in': '本站点要求使用动态口令，请先绑定再登录',
  'the account has changed just now; try again': '账号刚刚发生了变更，请重试',
  'too many failed sign-ins; try again in {0} s': '登录失败次数过多，请 {0} 秒后重试',
  'PostgreSQL is unavailable, so only admin can sign in, with ADMIN_PASSWORD':
    'PostgreSQL 不可用，此时只能以 admin 和 ADMIN_PASSWORD 登录',
  'PostgreSQL is unavailable, so nobody can sign in until it is back': 'PostgreSQL 不可用，恢复之前无法登录',
  'sign-ins': '登录',

  // Why a change is refused
  'there is an account {0} already': '账号 {0} 已存在',
  'there is a token {0} already; give its successor another name': '令牌 {0} 已存在，请为新令牌另取名称',
  '{0} is the only admin; make another first': '{0} 是唯一的管理员，请先另设一名',
  'you are not signed in to an account': '您不是以个人账号登录的',
  'say what to change': '请指明要修改的内容',
  'is required, as text': '必须填写，且须为文本',
  'is reserved': '是保留名称',
  'must be one line of text': '须为一行文本',
  'must be 1 to 64 letters, digits or ._@·-, with no spaces, such as duty.officer':
    '须为 1 至 64 个汉字、字母、数字或 ._@·-，不含空格，例如 duty.officer',

  // The names of fields
  name: '名称',
  role: '角色',
  scopes: '权限范围',
  password: '密码',
  newPassword: '新密码',
  code: '动态口令',

  // `doctor`, and the log at a start
  'access to the console': '控制台的访问权限',
  'access to the API': 'API 的访问权限',
  'needs credentials ({0}), from {1}': '需要凭据（{0}），允许的来源：{1}',
  'accounts: {0}': '{0} 个账号',
  'tokens: {0}': '{0} 个令牌',
  'those in PostgreSQL, which cannot be read': 'PostgreSQL 中的凭据，目前无法读取',
  'any network': '任何网络',
  'needs no credentials from this machine, nor through a proxy on it (ALLOW_ANONYMOUS)':
    '来自本机或经本机代理的访问无需凭据（ALLOW_ANONYMOUS）',
  'needs no credentials from {0}, nor through a proxy there that TRUST_PROXY does not cover':
    '来自 {0} 的访问无需凭据，经其中未列入 TRUST_PROXY 的代理访问也是如此',
  'is closed to everyone': '不对任何人开放',
  'ADMIN_PASSWORD has under {0} characters, and no second factor. Make it longer, or unset it.':
    'ADMIN_PASSWORD 少于 {0} 个字符，且不受动态口令保护。请加长或取消该设置。',
  'To make the first account, run: msgexchange user add NAME --role admin':
    '如需创建第一个账号，请运行：msgexchange user add NAME --role admin',
  'To give a program a token, run: msgexchange token add NAME --scope flights. Or name the networks that need none in ALLOWED_CIDRS.':
    '如需为程序创建令牌，请运行：msgexchange token add NAME --scope flights；或在 ALLOWED_CIDRS 中列出无需令牌的网络。',
};

export const words: WordsFrom<typeof ACCESS_TEXTS> = wordsByKey;
