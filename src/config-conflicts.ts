/** Settings that are valid one by one, but not together. */
import { isIP } from 'node:net';
import { createSecureContext } from 'node:tls';
import type { SettingName, Settings } from './config.js';
import { type Words, words } from './texts/words.js';

const TOGETHER: SettingName[][] = [
  ['KAFKA_SASL_MECHANISM', 'KAFKA_SASL_USERNAME', 'KAFKA_SASL_PASSWORD'],
  ['KAFKA_CERT_FILE', 'KAFKA_KEY_FILE'],
  ['KAFKA_CLIENT_CERT', 'KAFKA_CLIENT_CERT_KEY'],
  ['ELASTICSEARCH_USERNAME', 'ELASTICSEARCH_PASSWORD'],
  ['MQTT_CERT_FILE', 'MQTT_KEY_FILE'],
  ['HEROKU_APP', 'HEROKU_API_TOKEN'],
];

function serverConflicts(settings: Partial<Settings>): Words[] {
  const { MIN_WORKERS = 1, MAX_WORKERS = 100, NAMESPACE = '', DATABASE_URL = '', ELASTICSEARCH_URL } = settings;
  const { MAILBOX_URL = '', MAILBOX_TLS, MAILBOX_CA_FILE } = settings;
  const verifiesMailbox = MAILBOX_TLS ? MAILBOX_TLS === 'verify' : MAILBOX_CA_FILE !== undefined;
  const problems = TOGETHER.filter((names) => new Set(names.map((name) => name in settings)).size > 1).map((names) =>
    words('{0}: set all of these, or none', names.join(', ')),
  );

  if (settings.SHADOW && !NAMESPACE) {
    problems.push(words("SHADOW needs a NAMESPACE, or it would write over the legacy system's flights and topics"));
  }
  if (MIN_WORKERS > MAX_WORKERS)
    problems.push(words('MIN_WORKERS={0} is above MAX_WORKERS={1}', MIN_WORKERS, MAX_WORKERS));
  if (ELASTICSEARCH_URL && /[A-Z]/.test(NAMESPACE)) {
    problems.push(words('NAMESPACE="{0}" must be in lower case, as Elasticsearch requires of index names', NAMESPACE));
  }
  if (ELASTICSEARCH_URL?.startsWith('http:') && (settings.ELASTICSEARCH_TLS || settings.ELASTICSEARCH_CA_FILE)) {
    problems.push(
      words('ELASTICSEARCH_URL must start with https: when ELASTICSEARCH_TLS or ELASTICSEARCH_CA_FILE is set'),
    );
  }
  if (isIP(URL.parse(MAILBOX_URL)?.hostname.replace(/[[\]]/g, '') ?? '') && verifiesMailbox) {
    problems.push(
      words(
        'MAILBOX_URL must give a host name when TLS is verified: the driver cannot check a certificate against an address',
      ),
    );
  }
  if (/[?&]ssl\w*=/.test(DATABASE_URL) && (settings.DATABASE_TLS || settings.DATABASE_CA_FILE)) {
    problems.push(
      words('DATABASE_URL has ssl parameters, which would override DATABASE_TLS and DATABASE_CA_FILE: keep one'),
    );
  }
  return problems;
}

function isPair(cert: string, key: string): boolean {
  try {
    createSecureContext({ cert, key });
    return true;
  } catch {
    return false;
  }
}

function kafkaConflicts(settings: Partial<Settings>): Words[] {
  const { KAFKA_TLS, KAFKA_TRUSTED_CERT, KAFKA_CA_FILE, KAFKA_CLIENT_CERT, KAFKA_CERT_FILE } = settings;
  const [cert, key] = [KAFKA_CLIENT_CERT ?? KAFKA_CERT_FILE, settings.KAFKA_CLIENT_CERT_KEY ?? settings.KAFKA_KEY_FILE];
  const problems: Words[] = [];

  if (KAFKA_TRUSTED_CERT && KAFKA_CA_FILE)
    problems.push(words('{0}: set only one', 'KAFKA_TRUSTED_CERT, KAFKA_CA_FILE'));
  if (KAFKA_CLIENT_CERT && KAFKA_CERT_FILE)
    problems.push(words('{0}: set only one', 'KAFKA_CLIENT_CERT, KAFKA_CERT_FILE'));
  if (KAFKA_TLS === 'verify-ca' && !KAFKA_TRUSTED_CERT && !KAFKA_CA_FILE) {
    problems.push(
      words('KAFKA_TLS=verify-ca needs KAFKA_CA_FILE or KAFKA_TRUSTED_CERT, or any public certificate would pass'),
    );
  }
  if (cert && key && !isPair(cert, key)) {
    problems.push(words("Kafka's client certificate and its key are not a pair in PEM form"));
  }
  return problems;
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

function accessConflicts(settings: Partial<Settings>): Words[] {
  const { HOST = 'localhost', ALLOW_ANONYMOUS, ALLOWED_CIDRS, TRUST_PROXY, API_TOKEN, DISPLAY_TOKEN } = settings;
  const instead = words('Unset ALLOW_ANONYMOUS, and make accounts and tokens');
  const isApiOpen = !API_TOKEN && (ALLOW_ANONYMOUS || ALLOWED_CIDRS !== undefined);
  const problems: Words[] = [];

  if (ALLOW_ANONYMOUS && !isLoopback(HOST)) {
    problems.push(
      words('ALLOW_ANONYMOUS is for this machine alone, but HOST="{0}" is not loopback. {1}', HOST, instead),
    );
  }
  if (ALLOW_ANONYMOUS && TRUST_PROXY) {
    problems.push(
      words('ALLOW_ANONYMOUS is for this machine alone, but TRUST_PROXY says that a proxy is in front. {0}', instead),
    );
  }
  if (DISPLAY_TOKEN && (isApiOpen || DISPLAY_TOKEN === API_TOKEN)) {
    problems.push(
      words('DISPLAY_TOKEN needs an API_TOKEN that differs from it, or a display could read and post everything'),
    );
  }
  return problems;
}

export function conflictsIn(settings: Partial<Settings>): Words[] {
  return [...serverConflicts(settings), ...kafkaConflicts(settings), ...accessConflicts(settings)];
}
