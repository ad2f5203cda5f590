/** Every setting, validated once. `docs/settings.md` describes them. */
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { IANAZone } from 'luxon';
import { z } from 'zod';
import { conflictsIn } from './config-conflicts.js';
import { isMailboxEncoding } from './sis/encoding.js';
import { decoded, type Words, words } from './texts/words.js';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** Node's timers cannot wait longer than this. */
const LONGEST_TIMER = 24 * DAY;

const SECRET = /PASSWORD|TOKEN|KEY|SECRET|WEBHOOK_URL|CERT$/;

const text = z.string({ error: words('is required').encoded });

function url(...schemes: [string, ...string[]]): z.ZodString {
  const fits = (value: string): boolean => {
    const parsed = URL.parse(value);
    return parsed !== null && parsed.hostname !== '' && schemes.includes(parsed.protocol.slice(0, -1));
  };
  return text.refine(
    fits,
    words('must be a URL such as {0}://host, with any special character percent-encoded', schemes[0]).encoded,
  );
}

function whole(least: number, most: number): z.ZodType<number, string> {
  const fits = (value: string): boolean => /^\d+$/.test(value) && Number(value) >= least && Number(value) <= most;

  return text.refine(fits, words('must be a whole number from {0} to {1}', least, most).encoded).transform(Number);
}

function oneOf<const T extends string>(...choices: [T, ...T[]]): z.ZodType<T, string> {
  return text.toLowerCase().pipe(z.enum(choices, { error: words('must be one of {0}', choices.join(', ')).encoded }));
}

function list(fits: (item: string) => boolean, expected: Words): z.ZodType<string[], string> {
  return text
    .transform((value) => value.split(/[\s,]+/).filter(Boolean))
    .refine(
      (items) => items.length > 0 && items.every(fits),
      words('must be {0}, separated by commas', expected).encoded,
    );
}

function isNetwork(item: string): boolean {
  const [, address = '', prefix = '0'] = /^([^/]+)(?:\/(\d+))?$/.exec(item) ?? [];

  return isIP(address) > 0 && Number(prefix) <= (isIP(address) === 4 ? 32 : 128);
}

const interval = whole(10, LONGEST_TIMER);
const age = whole(100, 3650 * DAY);
const flag = z.stringbool({ error: words('must be true or false').encoded });
const table = text.regex(/^[\w$]{1,64}$/, words('must be a plain table name').encoded);
const networks = list(isNetwork, words('networks such as 10.1.0.0/16'));
const addresses = list((item) => /^[\w.-]+:\d{1,5}$/.test(item), words('host:port pairs'));
const brokers = list((item) => /^(kafka(\+ssl)?:\/\/)?[\w.-]+:\d{1,5}$/.test(item), words('host:port pairs'));

function isOrigin(item: string): boolean {
  const parsed = URL.parse(item);

  return /^https?:\/\/[^*]+$/i.test(item) && parsed?.href === `${parsed?.origin}/`;
}

/** They end up as a browser sends them: in lower case, with no slash and no default port. */
const origins = list(
  (item) => item === '*' || isOrigin(item),
  words('origins such as https://boards.example, with no path'),
).transform((items) => items.map((item) => (item === '*' ? item : new URL(item).origin)));

/** A Chinese keyboard types its own colons and commas. */
const timesOfDay = text
  .transform((value) => value.normalize('NFKC').replace(/[、;]/g, ','))
  .pipe(list((item) => /^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/.test(item), words('local times such as 03:30')))
  .transform((times) => times.map((time) => time.padStart(5, '0').replace('24:00', '00:00')));

/** Wrong guesses never lock a token out, so it must be too long to guess. */
const token = text.min(16, words('must have at least {0} characters', 16).encoded);

const tls = oneOf('verify', 'no-verify').optional();

/** The setting names a file, and its value becomes the file's text. */
const fileText = text
  .transform((path, context) => {
    try {
      return readFileSync(path, 'utf8');
    } catch {
      context.addIssue({ code: 'custom', message: words('must name a readable file').encoded });
      return z.NEVER;
    }
  })
  .optional();

function works(call: () => unknown): boolean {
  try {
    call();
    return true;
  } catch {
    return false;
  }
}

/** A form that takes only one line gets its line breaks typed as `\n`. */
const pem = text.transform((value) => value.replaceAll('\\n', '\n'));

const certificate = pem
  .refine((value) => works(() => new X509Certificate(value)), words('must be a certificate, as PEM text').encoded)
  .optional();

const privateKey = pem
  .refine(
    (value) => works(() => createPrivateKey(value)),
    words('must be a private key, as PEM text with no passphrase').encoded,
  )
  .optional();

const namePrefix = text
  .regex(/^[a-z0-9][a-z0-9._-]{0,63}$/i, words('must be letters, digits, dots, dashes or underscores').encoded)
  .default('');

const FIELDS = {
  MAILBOX_URL: url('mysql', 'mariadb').refine(
    (value) => URL.parse(value)?.pathname.slice(1),
    words('must name a database').encoded,
  ),
  DATABASE_URL: url('postgres', 'postgresql'),
  DATABASE_POOL_SIZE: whole(3, 100).default(9),
  REDIS_URL: url('redis', 'rediss'),
  REDIS_SENTINELS: addresses.optional(),
  KAFKA_BROKERS: brokers,
  AIRPORT_TZ: text.refine(
    (value) => IANAZone.isValidZone(value),
    words('must be a time zone such as Asia/Shanghai').encoded,
  ),
  ELASTICSEARCH_URL: url('http', 'https').optional(),
  NAMESPACE: namePrefix,

  SHADOW: flag.default(false),

  HOST: text.default('127.0.0.1'),
  PORT: whole(1, 65_535).default(3000),
  ADMIN_PASSWORD: text.optional(),
  API_TOKEN: token.optional(),
  DISPLAY_TOKEN: token.optional(),
  SESSION_MS: whole(SECOND, 365 * DAY).default(12 * HOUR),
  REQUIRE_TOTP: flag.default(false),
  ALLOW_ANONYMOUS: flag.default(false),
  ALLOWED_ORIGINS: origins.default([]),
  ALLOWED_CIDRS: networks.optional(),
  ALLOWED_HOSTS: list((item) => /^[\w.-]+$/.test(item), words('host names')).default([]),
  TRUST_PROXY: z
    .union(
      [whole(0, 10), flag.transform(Number), networks],
      words('must be a number of proxies, or their networks').encoded,
    )
    .default(0),

  MAILBOX_IN_TABLE: table.default('CMINMSGS'),
  MAILBOX_OUT_TABLE: table.default('COUTMSGS'),
  MAILBOX_ENCODING: text
    .toLowerCase()
    .refine(isMailboxEncoding, words('must be an encoding such as utf-8, gbk or latin1').encoded)
    .optional(),
  MESSAGE_TIME_LIMIT_MS: whole(5 * SECOND, DAY).default(5 * MINUTE),
  MAX_MESSAGE_BYTES: whole(1024, 64 * 2 ** 20).default(15 * 2 ** 20),
  POLL_INTERVAL_MS: interval.default(60),
  LATE_ROW_WINDOW_MS: interval.default(MINUTE),
  PROVISIONAL_FLIGHTS: flag.default(false),
  SNAPSHOT_HOLD_PERCENT: whole(0, 100).default(20),

  SCHD_INTERVAL_MS: interval.default(2 * SECOND),
  KAFKA_PREFIX: namePrefix,
  KAFKA_PARTITIONS: whole(1, 1000).default(6),

  REQUEST_TIMEOUT_MS: interval.default(2 * MINUTE),
  REQUEST_ATTEMPTS: whole(1, 100).default(1),
  REQUEST_BACKOFF_MS: interval.default(5 * SECOND),
  SCHEDULE_SYNC_AT: timesOfDay.optional(),
  SCHEDULE_AHEAD_MS: age.default(3 * HOUR),
  AODB_SILENCE_MS: age.default(30 * MINUTE),

  HISTORY_INDEX: text
    .regex(
      /^[a-z0-9][a-z0-9._-]{0,127}$/,
      words('must be lower-case letters, digits, dots, dashes or underscores').encoded,
    )
    .default('flight_hts'),
  ARCHIVE_INTERVAL_MS: interval.default(10 * MINUTE),
  ARCHIVE_AFTER_MS: age.default(DAY),
  PRUNE_INTERVAL_MS: interval.default(10 * MINUTE),
  MESSAGE_RETENTION_MS: age.default(14 * DAY),
  SCREEN_RETENTION_MS: age.default(3 * DAY),
  LOG_RETENTION_MS: age.default(200 * DAY),

  MQTT_URL: url('mqtts', 'mqtt').optional(),
  SCREEN_OFFLINE_MS: interval.default(5 * MINUTE),
  SCREEN_ACK_MS: whole(100, HOUR).default(5 * SECOND),
  SCREEN_ATTEMPTS: whole(1, 100).default(5),
  SCREEN_MAX_UNASSIGNED: whole(1, 100_000).default(10_000),

  ALERT_AFTER_MS: interval.default(30 * SECOND),
  ALERT_REPEAT_MS: interval.default(10 * MINUTE),
  ALERT_WEBHOOK_URL: url('https', 'http').optional(),
  ALERT_WEBHOOK_FORMAT: oneOf('json', 'dingtalk', 'wecom', 'feishu').optional(),
  ALERT_WEBHOOK_SECRET: text.optional(),
  ALERT_LANGUAGE: oneOf('en', 'zh').optional(),
  LOG_LEVEL: oneOf('debug', 'info', 'warn', 'error').default('info'),
  LOG_FORMAT: oneOf('json', 'pretty').optional(),

  MAILBOX_TLS: tls,
  MAILBOX_CA_FILE: fileText,
  DATABASE_TLS: tls,
  DATABASE_CA_FILE: fileText,
  REDIS_TLS: tls,
  REDIS_CA_FILE: fileText,
  REDIS_SENTINEL_PASSWORD: text.optional(),
  KAFKA_TLS: oneOf('verify', 'verify-ca', 'no-verify').optional(),
  KAFKA_CA_FILE: fileText,
  KAFKA_CERT_FILE: fileText,
  KAFKA_KEY_FILE: fileText,
  KAFKA_TRUSTED_CERT: certificate,
  KAFKA_CLIENT_CERT: certificate,
  KAFKA_CLIENT_CERT_KEY: privateKey,
  KAFKA_SASL_MECHANISM: oneOf('plain', 'scram-sha-256', 'scram-sha-512').optional(),
  KAFKA_SASL_USERNAME: text.optional(),
  KAFKA_SASL_PASSWORD: text.optional(),
  ELASTICSEARCH_TLS: tls,
  ELASTICSEARCH_CA_FILE: fileText,
  ELASTICSEARCH_USERNAME: text.optional(),
  ELASTICSEARCH_PASSWORD: text.optional(),
  ELASTICSEARCH_API_KEY: text.optional(),
  ELASTICSEARCH_FLAVOUR: oneOf('elasticsearch', 'opensearch').default('elasticsearch'),
  MQTT_TLS: tls,
  MQTT_CA_FILE: fileText,
  MQTT_CERT_FILE: fileText,
  MQTT_KEY_FILE: fileText,

  MIN_WORKERS: whole(1, 100).default(1),
  MAX_WORKERS: whole(1, 100).default(4),
  BACKLOG_PER_WORKER: whole(1, 10_000_000).default(5000),
  SCALE_DOWN_AFTER_MS: interval.default(5 * MINUTE),
  HEROKU_APP: text.optional(),
  HEROKU_API_TOKEN: text.optional(),
  HEROKU_API_URL: url('https', 'http').default('https://api.heroku.com'),
};

export type Settings = z.infer<z.ZodObject<typeof FIELDS>>;
export type SettingName = keyof Settings;

export const SETTING_NAMES = Object.keys(FIELDS) as SettingName[];

export type SettingsOf<Server extends string> = Pick<Settings, Extract<SettingName, `${Server}_${string}`>>;

/** The names of one server's settings, for a command that needs no others. */
export function namesFor<Server extends string>(server: Server): Extract<SettingName, `${Server}_${string}`>[] {
  return SETTING_NAMES.filter((name): name is Extract<SettingName, `${Server}_${string}`> => name.startsWith(server));
}

/** What goes in front of the names of Kafka's topics and consumer groups. */
export function topicPrefixOf({ KAFKA_PREFIX, NAMESPACE }: Pick<Settings, 'KAFKA_PREFIX' | 'NAMESPACE'>): string {
  return KAFKA_PREFIX + NAMESPACE;
}

export class SettingsError extends Error {
  constructor(readonly problems: Words[]) {
    super(`The settings are not valid:\n${problems.map((problem) => `  ${problem.english}`).join('\n')}`);
  }
}

/** A value as an error may show it: never a secret, nor a URL that may hold one. */
function shown(name: string, value: string): string {
  if (SECRET.test(name)) return '(hidden)';

  const isBare = /^([a-z]+:\/\/)?[\w.-]*(:\d*)?(\/[\w/.-]*)?$/i.test(value);

  return JSON.stringify(
    (name.endsWith('_URL') || value.includes('@')) && !isBare ? `${/^[a-z]+:\/\//i.exec(value)?.[0] ?? ''}***` : value,
  );
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** Heroku gives the brokers as `KAFKA_URL`. */
function variableOf(name: SettingName, env: Environment): string {
  return name === 'KAFKA_BROKERS' && !env.KAFKA_BROKERS?.trim() && env.KAFKA_URL?.trim() ? 'KAFKA_URL' : name;
}

/** Reads the named settings, or all of them. An empty value counts as unset. */
export function loadSettings<Name extends SettingName = SettingName>(
  env: Environment,
  names: readonly Name[] = SETTING_NAMES as Name[],
): Pick<Settings, Name> {
  const settings: Record<string, unknown> = {};
  const problems: Words[] = [];

  for (const name of names) {
    const variable = variableOf(name, env);
    const value = env[variable]?.trim() || undefined;
    const result = FIELDS[name].safeParse(value);
    const subject = value === undefined ? name : `${variable}=${shown(variable, value)}`;

    if (!result.success) problems.push(words('{0} {1}', subject, decoded(result.error.issues[0]?.message ?? '')));
    else if (result.data !== undefined) settings[name] = result.data;
  }

  if (problems.length === 0) problems.push(...conflictsIn(settings));
  if (problems.length > 0) throw new SettingsError(problems);

  return settings as Pick<Settings, Name>;
}
