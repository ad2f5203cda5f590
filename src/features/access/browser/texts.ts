/** The Chinese of the sign-in page, and of the pages about accounts and tokens. */
export const ACCESS_PAGE_TEXTS = {
  anonymous: '匿名',

  // Signing in
  'Sign in': '登录',
  'Sign out': '退出登录',
  Name: '名称',
  'Account name': '账号',
  Password: '密码',
  'Code, if you have a second factor': '动态口令（如已绑定）',
  'This site demands a second factor. Enrol one to go on.': '本站点要求使用动态口令，请先绑定。',
  'This site has no account yet. To make the first, run:': '本站点尚无账号。如需创建第一个账号，请运行：',
  'An admin can reset a forgotten password, or a lost second factor.': '忘记密码或丢失验证器时，请联系管理员重置。',
  'Your session has ended': '会话已结束',
  'Sign in to go on. Anything that you had typed is still on the page.':
    '请重新登录后继续。如有尚未提交的输入，仍保留在页面上。',

  // One's own account
  'Your account': '我的账号',
  'Present password': '当前密码',
  'Present code': '当前动态口令',
  'New password, of 12 characters or more': '新密码（至少 12 个字符）',
  'New password again': '再次输入新密码',
  'Change the password': '修改密码',
  'the two new passwords differ': '两次输入的新密码不一致',
  'Your password is changed, and your other sessions have ended.': '密码已修改，您的其他会话已结束。',
  'Second factor': '动态口令',
  'You have none.': '尚未绑定。',
  'You sign in with a code from your app.': '已绑定，登录时须输入验证器应用中的动态口令。',
  'Enrol one': '绑定验证器',
  'Move it to another phone': '换绑到另一部手机',
  Enrol: '绑定',
  'Open it in an app on this device': '在本机的验证器应用中打开',
  'QR code': '二维码',
  'Scan this with an authenticator app, or type the key into it. Then enter the code that it shows.':
    '请用验证器应用扫描二维码或输入密钥，然后填写应用中显示的动态口令。',
  'Code from the new app': '新验证器的动态口令',
  'The second factor is enrolled, and your other sessions have ended.': '验证器已绑定，您的其他会话已结束。',

  // Accounts
  Access: '账号与令牌',
  'Accounts and tokens': '账号与令牌',
  Accounts: '账号',
  "A viewer changes nothing. An operator does the day's work. An admin also manages this page and the profile.":
    '查看员不能作任何更改；操作员处理日常事务；管理员还可管理本页和站点配置。',
  Role: '角色',
  'Last sign-in': '最近登录',
  never: '从未',
  'Add the account': '添加账号',
  'Give {0} this password, and have them change it. It is shown only now:':
    '请将此密码交给 {0}，并请其自行修改。密码仅显示这一次：',
  'Make {0}': '设为{0}',
  'Make {0} {1}? They must sign in again.': '将 {0} 设为{1}？对方须重新登录。',
  '{0} is now {1}.': '{0} 现为{1}。',
  'Reset the password': '重置密码',
  'Reset the password of {0}? The present one stops working.': '重置 {0} 的密码？现有密码将失效。',
  'Remove the second factor': '解除动态口令',
  'Remove the second factor of {0}? Be sure that it is they who ask.': '解除 {0} 的动态口令？请确认是本人提出的。',
  '{0} can enrol a new second factor.': '{0} 可以重新绑定验证器。',
  'Remove the account {0}? What it did stays in Actions.': '删除账号 {0}？其操作记录会保留。',
  'Remove it': '删除',
  '{0} is removed.': '{0} 已删除。',

  // Tokens
  Tokens: '令牌',
  'To replace a token with no gap, add a new one, move its programs over, and remove the old one once it is no longer used.':
    '如需不间断地更换令牌：先添加新令牌，让各程序改用新令牌，待旧令牌不再被使用后将其删除。',
  Scopes: '权限范围',
  'boards and screens': '航显和屏幕',
  'those, and whole flights': '前者及完整航班数据',
  'sending messages and requests': '发送报文和请求',
  monitoring: '监控',
  Made: '创建时间',
  'Last used': '最近使用',
  'Add the token': '添加令牌',
  'tick at least one scope': '请至少勾选一项权限范围',
  'Copy the token {0}. It is shown only now:': '请复制令牌 {0}。令牌仅显示这一次：',
  'Remove the token {0}? Whatever still uses it is cut off.': '删除令牌 {0}？仍在使用它的程序将被断开。',
};

declare module '../../console/browser/language.js' {
  interface PageTexts extends Readonly<typeof ACCESS_PAGE_TEXTS> {}
}
