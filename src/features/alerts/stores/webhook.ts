/** The receiver of alerts. Its URL is a secret, so no error repeats any of it. */
import { unescape as decoded } from 'node:querystring';
import type { Settings } from '../../../config.js';
import { wordsOf } from '../../../stores/failure.js';
import { type Texts, verbatim, WordedError, type Words } from '../../../texts/words.js';
import { answerOf, callOf, type Format, formatOf, type Notification, type Receiver } from '../rules/notification.js';
import { words } from '../texts.js';

const TIMEOUT_MS = 10_000;
const MAX_REPLY_BYTES = 65_536;
const MAX_SUMMARY_LENGTH = 300;

/** Shorter parts of a URL are words such as `send`, or a `1` that any error code may contain. */
const SHORTEST_KEY = 6;

async function startOfBody({ body }: Response): Promise<string> {
  let bytes = Buffer.alloc(0);

  for await (const chunk of body ?? []) {
    bytes = Buffer.concat([bytes, chunk as Uint8Array]);
    if (bytes.length >= MAX_REPLY_BYTES) break;
  }
  return bytes.toString();
}

export class Webhook {
  constructor(
    private readonly address: string,
    private readonly receiver: Receiver,
    private readonly timeoutMs: number = TIMEOUT_MS,
  ) {}

  get format(): Format {
    return this.receiver.format;
  }

  /** Says what the receiver answered, and throws that unless it took the notification. */
  async send(notification: Notification): Promise<Words> {
    const { body, query } = callOf(notification, this.receiver, Date.now());
    const url = new URL(this.address);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);

    const reply = await this.#post(url, body).catch((error: unknown) => {
      throw new WordedError(
        words('the webhook cannot be reached: {0}', this.#withoutSecrets(this.#reasonOf(error), url)),
      );
    });
    const { isTaken, summary } = answerOf(this.format, reply.status, reply.body);
    const answer = words('the webhook answered {0}', this.#withoutSecrets(verbatim(summary), url));

    if (!isTaken) throw new WordedError(answer);
    return answer;
  }

  /** Credentials in the URL go as HTTP Basic. A redirect is not followed: it could turn the POST into a GET that succeeds. */
  async #post(address: URL, body: object): Promise<{ status: number; body: string }> {
    const url = new URL(address);
    const headers = new Headers({ 'content-type': 'application/json' });

    if (url.username) {
      const credentials = Buffer.from(decoded(`${url.username}:${url.password}`));
      headers.set('authorization', `Basic ${credentials.toString('base64')}`);
      url.username = url.password = '';
    }

    const signal = AbortSignal.timeout(this.timeoutMs);
    const response = await fetch(url, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
      redirect: 'manual',
      signal,
    });

    return { status: response.status, body: await startOfBody(response) };
  }

  #reasonOf(error: unknown): Words {
    if (!(error instanceof Error)) return wordsOf(error);
    if (error.name === 'TimeoutError') return words('no answer within {0} s', this.timeoutMs / 1000);

    return wordsOf(error.cause ?? error.name);
  }

  /** A receiver may quote what it was sent. */
  #withoutSecrets(reason: Words, url: URL): Words {
    const parts = [...url.pathname.split('/'), ...url.searchParams.values(), url.username];
    const keys = parts.filter((part) => part.length >= SHORTEST_KEY);
    const secrets = [...keys, url.password, this.receiver.secret ?? ''].filter(Boolean);
    const spellings = secrets.flatMap((secret) => [secret, decoded(secret), encodeURIComponent(secret)]);

    spellings.sort((a, b) => b.length - a.length);

    const hide = (text: string): string => spellings.reduce((safe, spelling) => safe.replaceAll(spelling, '***'), text);
    return reason.map(hide).cut(MAX_SUMMARY_LENGTH);
  }
}

export function receiverOf(url: string, settings: Settings, texts: Texts): Receiver {
  const format = settings.ALERT_WEBHOOK_FORMAT ?? formatOf(url);

  return {
    format,
    secret: settings.ALERT_WEBHOOK_SECRET,
    language: settings.ALERT_LANGUAGE ?? (format === 'json' ? 'en' : 'zh'),
    texts,
    namespace: settings.NAMESPACE,
    timeZone: settings.AIRPORT_TZ,
  };
}

export function openWebhook(settings: Settings, texts: Texts): Webhook | undefined {
  const url = settings.ALERT_WEBHOOK_URL;

  return url ? new Webhook(url, receiverOf(url, settings, texts)) : undefined;
}
