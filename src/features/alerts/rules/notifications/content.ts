/** What a notification says: as fields for a program, and as a text for a chat. */
import { DateTime } from 'luxon';
import type { AlertRule } from '../../../../rules/alerts.js';
import { type Language, type Texts, translator, type Value, verbatim, type Words } from '../../../../texts/words.js';
import { words } from '../../texts.js';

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

/** Which site speaks, and how. */
export interface Sender {
  language: Language;
  texts: Texts;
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

export function fieldsOf(notification: Notification, { language, texts, namespace }: Sender): object {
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

  const room = new Uint8Array(Math.max(0, bytes - Buffer.byteLength('…')));
  const { read } = new TextEncoder().encodeInto(text, room);

  return `${text.slice(0, read)}…`;
}

export function chatTextOf(notification: Notification, { language, texts, namespace, timeZone }: Sender): string {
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

  const room = MAX_TEXT_BYTES - Buffer.byteLength(textWith(''));
  return textWith(cutToBytes(withoutMarkup(say(detail)), room));
}
