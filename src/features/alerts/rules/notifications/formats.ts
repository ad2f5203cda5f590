/** How each kind of receiver wants a notification, and how it says no. */
import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { chatTextOf, fieldsOf, type Notification, type Sender } from './content.js';

export type Format = 'json' | 'dingtalk' | 'wecom' | 'feishu';

const FORMATS_BY_HOST: ReadonlyMap<string, Format> = new Map([
  ['oapi.dingtalk.com', 'dingtalk'],
  ['qyapi.weixin.qq.com', 'wecom'],
  ['open.feishu.cn', 'feishu'],
  ['open.larksuite.com', 'feishu'],
]);

export const formatOf = (url: string): Format => FORMATS_BY_HOST.get(new URL(url).hostname) ?? 'json';

export interface Receiver extends Sender {
  format: Format;
  secret: string | undefined;
}

export interface WebhookCall {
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

export interface Answer {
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
