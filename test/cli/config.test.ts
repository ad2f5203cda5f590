import { readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { expect, test } from 'vitest';
import { loadSettings, SETTING_NAMES } from '../../src/config.js';
import { openedBy } from '../../src/features/access/rules/admission.js';

const TOKEN = '0123456789abcdef';

const LEAST = {
  MAILBOX_URL: 'mysql://u:p@db/mailbox',
  DATABASE_URL: 'postgres://db/x',
  REDIS_URL: 'redis://cache',
  KAFKA_BROKERS: 'a:1, b:2',
  AIRPORT_TZ: 'Asia/Shanghai',
};

test('the defaults are the documented ones, and an empty value is unset', () => {
  expect(loadSettings({ ...LEAST, PORT: '', PROVISIONAL_FLIGHTS: ' TRUE\r' })).toMatchObject({
    KAFKA_BROKERS: ['a:1', 'b:2'],
    HOST: '127.0.0.1',
    PORT: 3000,
    PROVISIONAL_FLIGHTS: true,
    SCHD_INTERVAL_MS: 2000,
    REQUEST_TIMEOUT_MS: 120_000,
    ARCHIVE_AFTER_MS: 86_400_000,
    TRUST_PROXY: 0,
  });
});

test.for([
  [{ PORT: '80a', AIRPORT_TZ: 'Chengdu' }, /AIRPORT_TZ="Chengdu" must be.*\n.*PORT="80a" must be/],
  [{ REDIS_URL: '' }, /REDIS_URL is required/],
  [{ SCHD_INTERVAL_MS: '2s' }, /SCHD_INTERVAL_MS="2s"/],
  [{ MAILBOX_IN_TABLE: 'a`b' }, /MAILBOX_IN_TABLE/],
  [{ ALLOWED_CIDRS: '10.0.0.0/33' }, /ALLOWED_CIDRS/],
  [{ KAFKA_CA_FILE: '/no/such/file' }, /KAFKA_CA_FILE.*readable/],
  [{ KAFKA_BROKERS: '', KAFKA_URL: 'https://a:1' }, /KAFKA_URL="https:..a:1" must be host:port pairs/],
  [{ KAFKA_TRUSTED_CERT: '/etc/ca.pem' }, /KAFKA_TRUSTED_CERT=\(hidden\) must be a certificate, as PEM text/],
  [{ KAFKA_CLIENT_CERT_KEY: 'secret' }, /KAFKA_CLIENT_CERT_KEY=\(hidden\) must be a private key/],
  [{ KAFKA_CERT_FILE: 'Procfile', KAFKA_KEY_FILE: 'Procfile' }, /certificate and its key are not a pair/],
  [{ KAFKA_TLS: 'verify-ca' }, /verify-ca needs KAFKA_CA_FILE/],
  [{ DATABASE_POOL_SIZE: '2' }, /DATABASE_POOL_SIZE="2" must be a whole number from 3/],
  [{ KAFKA_SASL_USERNAME: 'u' }, /set all of these/],
  [{ ALLOW_ANONYMOUS: 'true', HOST: '0.0.0.0' }, /ALLOW_ANONYMOUS.*not loopback/],
  [{ ALLOW_ANONYMOUS: 'true', TRUST_PROXY: '127.0.0.1' }, /ALLOW_ANONYMOUS.*TRUST_PROXY/],
  [{ DISPLAY_TOKEN: TOKEN, ALLOWED_CIDRS: '10.0.0.0/8' }, /DISPLAY_TOKEN needs an API_TOKEN/],
  [{ DISPLAY_TOKEN: TOKEN, ALLOW_ANONYMOUS: 'true' }, /DISPLAY_TOKEN needs an API_TOKEN/],
  [{ DISPLAY_TOKEN: TOKEN, API_TOKEN: TOKEN }, /DISPLAY_TOKEN needs an API_TOKEN/],
  [{ API_TOKEN: TOKEN.slice(1) }, /API_TOKEN=\(hidden\) must have at least 16 characters/],
  [{ DISPLAY_TOKEN: TOKEN.slice(1) }, /DISPLAY_TOKEN=\(hidden\) must have at least 16 characters/],
  [{ MIN_WORKERS: '0' }, /MIN_WORKERS="0"/],
  [{ DATABASE_URL: 'postgres://db/x?sslmode=require', DATABASE_TLS: 'verify' }, /keep one/],
] as const)('bad setting %# is named', ([env, message]) => {
  expect(() => loadSettings({ ...LEAST, ...env })).toThrow(message);
});

test.for([
  'mysql://u:hunter2#@db/x',
  'u:hunter2@db',
  'host=db password=hunter2',
  'mysql://u:hunter2',
  'http://db/x?password=hunter2',
  'mysql://u:a@hunter2/#@db',
])('an error does not show the password in %s', (MAILBOX_URL) => {
  expect(() => loadSettings({ ...LEAST, MAILBOX_URL })).toThrow(/^(?!.*hunter2).*MAILBOX_URL/s);
});

test.for([
  [{}, null, null],
  [{ HOST: '0.0.0.0', DISPLAY_TOKEN: TOKEN }, null, null],
  [{ ALLOWED_CIDRS: '10.0.0.0/8' }, null, 'ALLOWED_CIDRS'],
  [{ ALLOWED_CIDRS: '10.0.0.0/8', API_TOKEN: TOKEN }, null, null],
  [{ ALLOW_ANONYMOUS: 'true', TRUST_PROXY: 'false' }, 'ALLOW_ANONYMOUS', 'ALLOW_ANONYMOUS'],
  [{ ALLOW_ANONYMOUS: 'true', ADMIN_PASSWORD: 'p' }, null, 'ALLOW_ANONYMOUS'],
  [{ ALLOW_ANONYMOUS: 'true', API_TOKEN: TOKEN }, 'ALLOW_ANONYMOUS', null],
] as const)('%o opens the console by %s, and the API by %s', ([env, admin, api]) => {
  const settings = loadSettings({ ...LEAST, ...env });

  expect([openedBy('admin', settings), openedBy('api', settings)]).toEqual([admin, api]);
});

test("a certificate's line breaks may be typed as \\n", () => {
  const [pem] = rootCertificates;

  expect(loadSettings({ ...LEAST, KAFKA_TRUSTED_CERT: pem.replaceAll('\n', '\\n') }).KAFKA_TRUSTED_CERT).toBe(pem);
});

test('the manual describes every setting', () => {
  const manual = readFileSync('docs/settings.md', 'utf8');

  expect(SETTING_NAMES.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
