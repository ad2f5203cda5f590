import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'vitest';
import { KAFKA } from '../../src/sandbox/brokers.js';
import { MARIADB } from '../../src/sandbox/databases.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { behindTls, certFile, problemWith, startAltered } from '../support/tls.js';

test('a certificate is verified unless a setting says otherwise', async ({ open, historyUrl }) => {
  const site = await open({ ELASTICSEARCH_URL: historyUrl }, []);
  const prefixes = ['DATABASE', 'REDIS', 'ELASTICSEARCH'];
  for (const name of prefixes) site.settings[`${name}_URL`] = await behindTls(site.settings[`${name}_URL`]);

  const unreachable = async (mode: string, caFile = '') => {
    for (const name of prefixes) Object.assign(site.settings, { [`${name}_TLS`]: mode, [`${name}_CA_FILE`]: caFile });
    const checks = JSON.parse((await site.processes.command('doctor', '--json')).stdout);

    return checks.filter(({ name, ok }: any) => name.endsWith('connection') && !ok).map(({ name }: any) => name);
  };

  expect(await unreachable('verify')).toEqual(['postgres connection', 'redis connection', 'elasticsearch connection']);
  expect(await unreachable('', certFile)).toEqual([]);
  expect(await unreachable('no-verify')).toEqual([]);
});

test('the mailbox is reached over TLS, and only by a name that can be checked', async ({ open }) => {
  const site = await open({}, []);
  const place = await startAltered(MARIADB, { args: ['--ssl-key=../identity.pem', '--ssl-cert=../identity.pem'] });
  await eventually(() => MARIADB.check(place));
  const { MAILBOX_URL } = MARIADB.settings(place);

  expect(
    await problemWith(site, 'mailbox', {
      MAILBOX_URL: MAILBOX_URL.replace('127.0.0.1', 'localhost'),
      MAILBOX_TLS: 'verify',
    }),
  ).toMatch(/self.signed/);
  expect(await problemWith(site, 'mailbox', { MAILBOX_CA_FILE: certFile })).toBeNull();

  site.settings.MAILBOX_URL = MAILBOX_URL;
  expect((await site.processes.command('doctor', '--json')).stdout).toContain('must give a host name');
});

test('Kafka is reached over TLS with SASL', async ({ open, realKafka: _ }) => {
  const site = await open({}, []);
  const secured = (lines: string[]) => [
    ...lines.map((line) =>
      line.replace('PLAINTEXT:PLAINTEXT', 'PLAINTEXT:SASL_SSL').replace(/(?<=^advertised.*)127.0.0.1/, 'localhost'),
    ),
    'inter.broker.listener.name=PLAINTEXT',
    'sasl.enabled.mechanisms=PLAIN',
    'sasl.mechanism.inter.broker.protocol=PLAIN',
    'listener.name.plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="u" password="p" user_u="p";',
    ...['keystore', 'truststore'].flatMap((store) => [`ssl.${store}.type=PEM`, `ssl.${store}.location=identity.pem`]),
  ];
  const { ports } = await startAltered(KAFKA, { lines: secured });
  const login = {
    KAFKA_BROKERS: `localhost:${ports[0]}`,
    KAFKA_CA_FILE: certFile,
    KAFKA_SASL_MECHANISM: 'plain',
    KAFKA_SASL_USERNAME: 'u',
    KAFKA_SASL_PASSWORD: 'p',
  };

  // Each try of `doctor` starts a process, so the first one waits for the broker's port.
  await eventually(() => once(connect(ports[0], '127.0.0.1').end(), 'connect'), 60_000);
  await eventually(async () => expect(await problemWith(site, 'kafka', login)).toBeNull(), 60_000);
  expect(await problemWith(site, 'kafka', { KAFKA_SASL_PASSWORD: 'wrong' })).toMatch(/authentication failed/i);
});
