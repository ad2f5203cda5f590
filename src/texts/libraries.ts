/** What our libraries say most often, in words that an operator can act on. The rest stays as they said it. */
import type { z } from 'zod';
import { decoded, excerpt, type Label, type Value, Words, words } from './words.js';

const orAsSaid = (en: string, zh: string | undefined): Value => (zh ? { en, zh } : en);

/** By Node's code. pg and ioredis give a lost connection no code, so their whole messages stand for one. */
const CONNECTION_FAULTS: ReadonlyMap<string, string> = new Map([
  ['ECONNREFUSED', '连接被拒绝'],
  ['ETIMEDOUT', '连接超时'],
  ['ECONNRESET', '连接被重置'],
  ['EPIPE', '连接意外中断'],
  ['PROTOCOL_CONNECTION_LOST', '连接意外中断'],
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

const TYPES: Partial<Record<string, Label>> = {
  number: { en: 'must be a number', zh: '须为数字' },
  int: { en: 'must be a whole number', zh: '须为整数' },
  string: { en: 'must be one text, given once', zh: '须为单个文本，且只出现一次' },
  boolean: { en: 'must be true or false', zh: '须为 true 或 false' },
  array: { en: 'must be a list', zh: '须为列表' },
  object: { en: 'must be a JSON object', zh: '须为 JSON 对象' },
};

/** What zod counts, for the values whose size is not the value itself. */
const UNITS: Partial<Record<string, Label>> = {
  string: { en: ' characters', zh: ' 个字符' },
  array: { en: ' items', zh: ' 项' },
};

const NOT_VALID: Label = { en: 'is not in a form that we can read', zh: '格式不正确' };

function boundOf(issue: z.core.$ZodIssueTooSmall | z.core.$ZodIssueTooBig): Label {
  const { en, zh } = UNITS[issue.origin] ?? { en: '', zh: '' };

  if (issue.code === 'too_big') {
    return issue.inclusive
      ? { en: `must be at most ${issue.maximum}${en}`, zh: `不能超过 ${issue.maximum}${zh}` }
      : { en: `must be less than ${issue.maximum}${en}`, zh: `须小于 ${issue.maximum}${zh}` };
  }
  return issue.inclusive
    ? { en: `must be at least ${issue.minimum}${en}`, zh: `不能少于 ${issue.minimum}${zh}` }
    : { en: `must be more than ${issue.minimum}${en}`, zh: `须大于 ${issue.minimum}${zh}` };
}

function withGiven({ en, zh }: Label, given: unknown): Label {
  if (given === undefined) return { en: 'is required', zh: '必须填写' };
  if (typeof given !== 'string') return { en, zh };

  const shown = excerpt(given, 40);
  return { en: `${en}, not "${shown}"`, zh: `${zh}，而不是“${shown}”` };
}

/**
 * zod's own messages are for programmers: "expected number, received NaN". `given` is the value as it came, before any
 * conversion. A schema gives zod a sentence of ours as `words(…).encoded`, and that is kept.
 */
export function inputFault(issue: z.core.$ZodIssue, given: unknown): Value {
  const ours = decoded(issue.message);
  if (ours.english !== issue.message) return ours;

  switch (issue.code) {
    case 'invalid_type':
      return withGiven(TYPES[issue.expected] ?? NOT_VALID, given);
    case 'invalid_value': {
      const values = issue.values.map(String);
      return withGiven({ en: `must be one of ${values.join(', ')}`, zh: `须为 ${values.join('、')} 之一` }, given);
    }
    case 'too_small':
    case 'too_big':
      return boundOf(issue);
    case 'unrecognized_keys':
      return { en: `there is no field "${issue.keys.join('", "')}"`, zh: `没有“${issue.keys.join('”、“')}”这一项` };
    case 'invalid_format':
      return { en: `is not a valid ${issue.format}`, zh: `不是有效的 ${issue.format}` };
    case 'invalid_union': {
      // Only the first form is explained, so a union lists its plainest form first.
      const first = issue.errors[0]?.[0];
      return first?.path.length === 0 ? inputFault(first, given) : NOT_VALID;
    }
    default:
      return NOT_VALID;
  }
}

/** The name of each field is a key. One that no folder lists stays as it is. */
export function fieldName(path: readonly PropertyKey[]): Words {
  return path.map((name) => new Words(String(name))).reduce((outer, inner) => words('{0}.{1}', outer, inner));
}
