/** What a notification says, how each kind of receiver wants it, and how a receiver says no. */

import { createHmac } from 'node:crypto';
import { DateTime } from 'luxon';
import { z } from 'zod';
import type { AlertRule } from '../../../rules/alerts.js';
import { type Language, type Texts, translator, type Value, verbatim, type Words } from '../../../texts/words.js';
import { words } from '../texts.js';

/** The shortest limit among the chat services. */
const MAX_TEXT_BYTES = 2048;

export type Occasion = 'onset' | 'new cause' | 'recovery';

export interface Notification {
  occasion: Occasion;
  kind: string;
  rule: AlertRule;
  /** It may quote the AODB, a screen or a server. */
  detail: Words;
  openedAt: Date;
  resolvedAt: Date | null;
}

export type Format = 'json' | 'dingtalk' | 'wecom' | 'feishu';

const FORMATS_BY_HOST: ReadonlyMap<string, Format> = new Map([
  ['oapi.dingtalk.com', 'dingtalk'],
  ['qyapi.weixin.qq.com', 'wecom'],
  ['open.feishu.cn', 'feishu'],
  ['open.larksuite.com', 'feishu'],
]);

export const formatOf = (url: string): Format => FORMATS_BY_HOST.get(new URL(url).hostname) ?? 'json';

export interface Receiver {
  format: Format;
  secret: string | undefined;
  language: Language;
  texts: Texts;
  /** Says which site speaks. */
  namespace: string;
  timeZone: string;
}

export function testNotification(now: Date): Notification {
  return {
    occasion: 'onset',
    kind: 'TEST_ALERT',
    rule: {
      title: { en: 'This is a test of the alerts', zh: '这是一条测试告警' },
      effect: { en: 'None on the boards.', zh: '不影响航显。' },
      remedy: { en: 'Nothing needs doing.', zh: '无需处理。' },
    },
    detail: verbatim('msgexchange doctor --test-alert'),
    openedAt: now,
    resolvedAt: null,
  };
}

function fieldsOf(notification: Notification, { language, texts, namespace }: Receiver): object {
  const { occasion, kind, rule, detail, openedAt, resolvedAt } = notification;
  const status = occasion === 'recovery' ? 'resolved' : 'firing';
  const title = rule.title[language];

  return {
    status,
    kind,
    severity: rule.isCritical ? 'critical' : 'warning',
    title,
    detail: translator(language, texts)(detail),
    effect: rule.effect[language],
    remedy: rule.remedy[language],
    hasNewCause: occasion === 'new cause',
    openedAt,
    resolvedAt: occasion === 'recovery' ? resolvedAt : null,
    namespace,
    // Some receivers show this as markup, so other people's words stay in `detail`.
    text: `msgexchange ${status}: ${title} (${kind})`,
  };
}

const LOOKALIKES: Readonly<Record<string, string>> = {
  '@': '＠',
  '<': '＜',
  '>': '＞',
  '[': '［',
  ']': '］',
  '&': '＆',
};

/** Keeps a text readable, while a chat can find no mention, tag, link or line of its own in it. */
function withoutMarkup(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+/gu, ' ')
    .replace(/[@<>[\]&]/g, (character) => LOOKALIKES[character] ?? '')
    .replaceAll('://', '[:]//')
    .replace(/\.(?=\p{L})/gu, '[.]')
    .replace(/\d+(\.\d+){3,}/g, (address) => address.replaceAll('.', '[.]'));
}

/** The cut falls between two characters. */
function cutToBytes(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;

  const buffer = new Uint8Array(Math.max(0, bytes - Buffer.byteLength('…')));
  const { read } = new TextEncoder().encodeInto(text, buffer);

  return `${text.slice(0, read)}…`;
}

export function chatTextOf(notification: Notification, { language, texts, namespace, timeZone }: Receiver): string {
  const { occasion, kind, rule, detail, openedAt, resolvedAt } = notification;
  const say = translator(language, texts);
  const line = (label: Words, value: Value): string => say(words('{0}: {1}', label, value));
  const timeOf = (at: Date): string => DateTime.fromJSDate(at, { zone: timeZone }).toFormat('yyyy-MM-dd HH:mm:ss');

  const tags = [words(rule.isCritical ? 'Critical' : 'Warning')];
  if (occasion === 'new cause') tags.push(words('New cause'));
  if (occasion === 'recovery') tags.unshift(words('Resolved'));

  const heading = `[${tags.map(say).join(', ')}] ${say(rule.title)}`;
  const since = line(words('Since'), timeOf(openedAt));
  const body =
    occasion === 'recovery' && resolvedAt
      ? [since, line(words('Resolved at'), timeOf(resolvedAt))]
      : [line(words('Effect'), rule.effect), line(words('What to do'), rule.remedy), since];

  // A robot that demands a keyword can be given `msgexchange`, which is in every text.
  const signature = ['msgexchange', namespace, kind].filter(Boolean).join(' ');
  const textWith = (shown: string): string => [heading, line(words('Detail'), shown), ...body, signature].join('\n');

  const bytesLeft = MAX_TEXT_BYTES - Buffer.byteLength(textWith(''));
  return textWith(cutToBytes(withoutMarkup(say(detail)), bytesLeft));
}

interface WebhookCall {
  body: object;
  /** To be added to the URL's own. */
  query: Record<string, string>;
}

const hmacOf = (key: string, text: string): string => createHmac('sha256', key).update(text).digest('base64');

function dingTalkSignature(secret: string, now: number): Record<string, string> {
  const timestamp = String(now);

  return { timestamp, sign: hmacOf(secret, `${timestamp}\n${secret}`) };
}

function feishuSignature(secret: string, now: number): Record<string, string> {
  const timestamp = String(Math.floor(now / 1000));

  return { timestamp, sign: hmacOf(`${timestamp}\n${secret}`, '') };
}

export function callOf(notification: Notification, receiver: Receiver, now: number): WebhookCall {
  const { format, secret } = receiver;
  if (format === 'json') return { body: fieldsOf(notification, receiver), query: {} };

  const text = chatTextOf(notification, receiver);

  if (format === 'feishu') {
    const signature = secret ? feishuSignature(secret, now) : {};
    return { body: { ...signature, msg_type: 'text', content: { text } }, query: {} };
  }

  const query = format === 'dingtalk' && secret ? dingTalkSignature(secret, now) : {};
  return { body: { msgtype: 'text', text: { content: text } }, query };
}

const codeSchema = z.union([z.number(), z.string()]).optional().catch(undefined);
const messageSchema = z.string().optional().catch(undefined);
const replySchema = z.object({ errcode: codeSchema, errmsg: messageSchema, code: codeSchema, msg: messageSchema });

function replyIn(body: string): z.infer<typeof replySchema> {
  try {
    return replySchema.parse(JSON.parse(body));
  } catch {
    return {};
  }
}

interface Answer {
  isTaken: boolean;
  /** Such as `200, errcode 40008: invalid message type`. */
  summary: string;
}

/** The chat services refuse inside a 200. Any format looks for `errcode`, since a robot may stand behind another host. */
export function answerOf(format: Format, status: number, body: string): Answer {
  const { errcode, errmsg, code, msg } = replyIn(body);
  const refusal = (what: string, why: string | undefined): Answer => ({
    isTaken: false,
    summary: why ? `${status}, ${what}: ${why}` : `${status}, ${what}`,
  });

  if (Number(errcode ?? 0) !== 0) return refusal(`errcode ${errcode}`, errmsg);
  if (format === 'feishu' && Number(code ?? 0) !== 0) return refusal(`code ${code}`, msg);

  return { isTaken: status >= 200 && status < 300, summary: String(status) };
}
