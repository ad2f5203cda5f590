/** What our libraries say most often, with a Chinese beside their own English. The rest stays as they said it. */
import type { z } from 'zod';
import { decoded, type Value, Words, words } from './words.js';

const orAsSaid = (en: string, zh: string | undefined): Value => (zh ? { en, zh } : en);

/** By Node's code. pg and ioredis give a lost connection no code, so their whole messages stand for one. */
const CONNECTION_FAULTS: ReadonlyMap<string, string> = new Map([
  ['ECONNREFUSED', '连接被拒绝'],
  ['ETIMEDOUT', '连接超时'],
  ['ECONNRESET', '连接被重置'],
  ['ENOTFOUND', '找不到主机'],
  ['Connection terminated unexpectedly', '连接意外中断'],
  ['Connection is closed.', '连接已关闭'],
]);

export function serverFault(error: Error, code: string | undefined): Value {
  const message = error.message || (code ?? error.name);
  const chinese = CONNECTION_FAULTS.get(code ?? message);
  const { hostname, broker, address, port } = error as Error & Partial<Record<string, string>>;
  const place = hostname ?? broker ?? (address && `${address}:${port}`);

  return orAsSaid(message, chinese && place ? `${chinese}（${place}）` : chinese);
}

/** saxes has no codes. It gives one of its fixed phrases, and for some a name after a colon. */
const XML_FAULTS: ReadonlyMap<string, string> = new Map([
  ['unclosed tag', '标签未闭合'],
  ['unmatched closing tag', '结束标签没有对应的开始标签'],
  ['unexpected close tag', '结束标签与开始标签不符'],
  ['unexpected end', '报文意外结束'],
  ['text data outside of root node', '根标签之外有文本'],
  ['document must contain a root element', '缺少根标签'],
  ['documents may contain only one root', '根标签不止一个'],
  ['disallowed character', '含有不允许的字符'],
  ['disallowed character in tag name', '标签名中含有不允许的字符'],
  ['undefined entity', '未定义的实体'],
  ['malformed character entity', '字符实体格式错误'],
  ['duplicate attribute', '属性重复'],
  ['attribute without value', '属性没有值'],
  ['unquoted attribute value', '属性值缺少引号'],
]);

export function xmlFault(message: string): Value {
  const [phrase = '', name] = message.split(': ', 2);
  const chinese = XML_FAULTS.get(phrase);

  return orAsSaid(message, chinese && name ? `${chinese}：${name}` : chinese);
}

const TYPES: Partial<Record<string, string>> = { number: '须为数字', int: '须为整数', string: '须填写文本' };

function chineseOf(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return TYPES[issue.expected] ?? '类型不对';
    case 'invalid_value':
      return `须为以下之一：${issue.values.map(String).join('、')}`;
    case 'too_small':
      return `${issue.inclusive ? '不能小于' : '须大于'} ${issue.minimum}`;
    case 'too_big':
      return issue.origin === 'string' ? `不能超过 ${issue.maximum} 个字符` : `不能大于 ${issue.maximum}`;
    case 'unrecognized_keys':
      return `无法识别的条件“${issue.keys.join('、')}”`;
    default:
      return '取值无效';
  }
}

/** A schema gives zod a sentence of ours as `words(…).encoded`. */
export function inputFault(issue: z.core.$ZodIssue): Value {
  const ours = decoded(issue.message);

  return ours.english === issue.message ? { en: issue.message, zh: chineseOf(issue) } : ours;
}

/** The name of each field is a key. One that no folder lists stays as it is. */
export function fieldName(path: readonly PropertyKey[]): Words {
  return path.map((name) => new Words(String(name))).reduce((outer, inner) => words('{0}.{1}', outer, inner));
}
