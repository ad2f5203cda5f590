/** What a notification says: as fields for a program, and as a text for a chat. */
import { DateTime } from 'luxon';
import type { AlertRule } from '../../../../rules/alerts.js';
import { inChinese } from '../../../../texts/translate.js';
import type { Text } from '../../../../texts/words.js';
import { CHINESE } from '../../../../texts/zh.js';

/** The shortest limit among the chat services. */
const MAX_TEXT_BYTES = 2048;

export type Language = 'en' | 'zh';

export type Occasion = 'onset' | 'new cause' | 'recovery';

export interface Notification {
  occasion: Occasion;
  kind: string;
  rule: AlertRule;
  /** It may quote the AODB, a screen or a server. */
  detail: string;
  openedAt: Date;
  resolvedAt: Date | null;
}

/** Which site speaks, and how. */
export interface Sender {
  language: Language;
  namespace: string;
  timeZone: string;
}

export function testNotification(now: Date): Notification {
  return {
    occasion: 'onset',
    kind: 'TEST_ALERT',
    rule: { title: 'This is a test of the alerts', effect: 'None on the boards.', remedy: 'Nothing needs doing.' },
    detail: 'msgexchange doctor --test-alert',
    openedAt: now,
    resolvedAt: null,
  };
}

const textIn = (language: Language, text: Text): string => (language === 'zh' ? CHINESE[text] : text);

const detailIn = (language: Language, detail: string): string => (language === 'zh' ? inChinese(detail) : detail);

export function fieldsOf(notification: Notification, { language, namespace }: Sender): object {
  const { occasion, kind, rule, detail, openedAt, resolvedAt } = notification;
  const status = occasion === 'recovery' ? 'resolved' : 'firing';
  const title = textIn(language, rule.title);

  return {
    status,
    kind,
    severity: rule.isCritical ? 'critical' : 'warning',
    title,
    detail: detailIn(language, detail),
    effect: textIn(language, rule.effect),
    remedy: textIn(language, rule.remedy),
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

  const room = new Uint8Array(Math.max(0, bytes - Buffer.byteLength('…')));
  const { read } = new TextEncoder().encodeInto(text, room);

  return `${text.slice(0, read)}…`;
}

export function chatTextOf(notification: Notification, { language, namespace, timeZone }: Sender): string {
  const { occasion, kind, rule, detail, openedAt, resolvedAt } = notification;
  const say = (text: Text): string => textIn(language, text);
  const line = (label: Text, value: string): string => `${say(label)}${language === 'zh' ? '：' : ': '}${value}`;
  const timeOf = (at: Date): string => DateTime.fromJSDate(at, { zone: timeZone }).toFormat('yyyy-MM-dd HH:mm:ss');

  const tags: Text[] = [rule.isCritical ? 'Critical' : 'Warning'];
  if (occasion === 'new cause') tags.push('New cause');
  if (occasion === 'recovery') tags.unshift('Resolved');

  const heading = `[${tags.map(say).join(', ')}] ${say(rule.title)}`;
  const since = line('Since', timeOf(openedAt));
  const body =
    occasion === 'recovery' && resolvedAt
      ? [since, line('Resolved at', timeOf(resolvedAt))]
      : [line('Effect', say(rule.effect)), line('What to do', say(rule.remedy)), since];

  // A robot that demands a keyword can be given `msgexchange`, which is in every text.
  const signature = ['msgexchange', namespace, kind].filter(Boolean).join(' ');
  const textWith = (shown: string): string => [heading, line('Detail', shown), ...body, signature].join('\n');

  const room = MAX_TEXT_BYTES - Buffer.byteLength(textWith(''));
  return textWith(cutToBytes(withoutMarkup(detailIn(language, detail)), room));
}
