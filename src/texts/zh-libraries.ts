/** The Chinese for what our libraries say most often. Their other sentences stay in English. */
export const LIBRARY_REASONS = {
  // saxes
  'unclosed tag: {0}': '标签 {0} 未闭合',
  'unmatched closing tag: {0}': '结束标签 {0} 没有对应的开始标签',
  'unexpected close tag': '结束标签与开始标签不符',
  'unexpected end': '报文意外结束',
  'text data outside of root node': '根标签之外有文本',
  'document must contain a root element': '缺少根标签',
  'documents may contain only one root': '根标签不止一个',
  'disallowed character': '含有不允许的字符',
  'disallowed character in tag name': '标签名中含有不允许的字符',
  'undefined entity': '未定义的实体',
  'malformed character entity': '字符实体格式错误',
  'duplicate attribute: {0}': '属性 {0} 重复',
  'attribute without value': '属性没有值',
  'unquoted attribute value': '属性值缺少引号',

  // zod
  'Invalid input: expected number, received NaN': '须为数字',
  'Invalid input: expected int, received number': '须为整数',
  'Invalid input: expected string, received undefined': '必填',
  'Invalid option: expected one of {0}': '须为以下之一：{0}',
  'Too small: expected number to be >{0}': '须大于 {0}',
  'Too big: expected number to be <={0}': '不能大于 {0}',
  'Too big: expected string to have <={0} characters': '不能超过 {0} 个字符',
  'Unrecognized key: "{0}"': '无法识别的条件“{0}”',

  // Node and the servers' clients
  'connect ECONNREFUSED {0}': '连接被拒绝（{0}）',
  'connect ETIMEDOUT{0}': '连接超时{0}',
  'read ECONNRESET': '连接被重置',
  'getaddrinfo ENOTFOUND {0}': '找不到主机 {0}',
  'Connection terminated unexpectedly': '连接意外中断',
  'Connection is closed.': '连接已关闭',
};
