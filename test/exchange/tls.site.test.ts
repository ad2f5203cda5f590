import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { promisify } from 'node:util';
import mqtt from 'mqtt';
import { afterAll, expect, onTestFinished } from 'vitest';
import { KAFKA } from '../../src/sandbox/brokers.js';
import { MARIADB } from '../../src/sandbox/databases.js';
import { MOSQUITTO } from '../../src/sandbox/mosquitto.js';
import { program } from '../../src/sandbox/programs.js';
import type { Recipe } from '../../src/sandbox/recipe.js';
import { atGate } from '../features/screens/support.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { type Alterations, OwnServer } from '../support/server.js';
import { snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

const folder = await mkdtemp(join(tmpdir(), 'msgexchange-tls-'));
const [keyFile, certFile] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost';

await promisify(execFile)('openssl', [...request.split(' '), '-keyout', keyFile, '-out', certFile]);
const identity = { isServer: true, key: await readFile(keyFile), cert: await readFile(certFile) };
const servers: OwnServer[] = [];

afterAll(async () => {
  await Promise.all(servers.map((server) => server.destroy()));
  await rm(folder, { recursive: true });
});

/** Ends TLS in front of a sandbox server, as a managed service's proxy does. PostgreSQL's client asks for it first. */
async function behindTls(url: string) {
  const { port, protocol } = new URL(url);

  const secure = async (client: Socket) => {
    if (protocol === 'postgres:') await once(client, 'data').then(() => client.write('S'));
    const [inside, server] = [new TLSSocket(client, identity), connect(Number(port), '127.0.0.1')];

    for (const socket of [client, inside, server]) socket.on('error', () => server.destroy());
    inside.pipe(server).pipe(inside);
  };

  const proxy = createServer((client) => void secure(client))
    .listen(0, '127.0.0.1')
    .unref();
  await once(proxy, 'listening');
  return url
    .replace(`127.0.0.1:${port}`, `localhost:${(proxy.address() as AddressInfo).port}`)
    .replace('http:', 'https:');
}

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

/** Starts one more server, which finds its key and certificate in `identity.pem`. */
async function startAltered(recipe: Recipe, alterations: Alterations) {
  const server = await OwnServer.of(recipe, alterations);
  servers.push(server);

  await server.daemon.write('identity.pem', [String(identity.key), String(identity.cert)]);
  await server.launch();
  return server.place;
}

async function problemWith(site: Site, server: string, settings: Record<string, string>) {
  Object.assign(site.settings, settings);
  const checks = JSON.parse((await site.processes.command('doctor', '--json')).stdout);
  const { ok, detail } = checks.find(({ name }: any) => name === `${server} connection`);

  return ok ? null : detail;
}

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

  await eventually(async () => expect(await problemWith(site, 'kafka', login)).toBeNull(), 60_000);
  expect(await problemWith(site, 'kafka', { KAFKA_SASL_PASSWORD: 'wrong' })).toMatch(/authentication failed/i);
});

/** Mosquitto on the configuration that we ship, with its paths, ports and namespace filled in. */
const shippedMosquitto = (namespace: string): Recipe => ({
  ...MOSQUITTO,

  async prepare({ folder, ports }, tools) {
    const shipped = (name: string) => readFile(`deploy/mosquitto/${name}`, 'utf8');
    const passwords = await tools.write('passwords', ['msgexchange:p@ss', 'g1:one', 'g2:two']);
    const tool = (name: string) => program(name, ['mosquitto'], 'mosquitto', tools.say);
    await tools.run({ ...(await tool('mosquitto_passwd')), args: ['-U', passwords] });

    const configuration = (await shipped('mosquitto.conf'))
      .replace(/\S+\.(crt|key)$/gm, `${folder}/identity.pem`)
      .replace(/\/etc\/mosquitto\/msgexchange|\/var\/lib\/mosquitto/g, folder)
      .replace(/listener 888(\d)/g, (_, last) => `listener ${ports[last - 3]} 127.0.0.1`);
    await tools.write('acl', [(await shipped('acl')).replaceAll('screens/', `${namespace}screens/`)]);

    return { ...(await tool('mosquitto')), args: ['-c', await tools.write('mosquitto.conf', [configuration])] };
  },
});

test('on the shipped broker configuration we connect over verified TLS, and a screen has only its own topics', async ({
  open,
  brokerUrl: _,
}) => {
  const site = await open({}, []);
  const { ports } = await startAltered(shippedMosquitto(site.settings.NAMESPACE), {});
  const url = `mqtts://msgexchange:p%40ss@localhost:${ports[1]}`;
  const good = { MQTT_URL: url, MQTT_CA_FILE: certFile, MQTT_CERT_FILE: certFile, MQTT_KEY_FILE: keyFile };
  const problem = (altered: object) => problemWith(site, 'mqtt', { ...good, ...altered });

  await eventually(async () => expect(await problem({})).toBeNull());
  expect(await problem({ MQTT_CA_FILE: '' })).toMatch(/self.signed/);
  expect(await problem({ MQTT_URL: url.replace('localhost', '127.0.0.1') })).toMatch(/does not match/);
  expect(await problem({ MQTT_CERT_FILE: '', MQTT_KEY_FILE: '' })).toMatch(/mqtt: /);
  expect(await problem({ MQTT_URL: url.replace('p%40ss', 'wrong') })).toMatch(/Not authorized/);

  Object.assign(site.settings, good, { MQTT_URL: url.replace('msgexchange:p%40ss', 'g1:one') });
  expect((await site.processes.json('doctor')).json).toContainEqual(
    expect.objectContaining({ name: 'mqtt commands', ok: false }),
  );

  Object.assign(site.settings, good);
  await site.run('start');
  await site.deliver(snapshot(atGate(1, '01'), atGate(2, '02')));
  await site.web.assign('deviceNo,gate\ng1,01\ng2,02');

  const topic = (name: string) => `${site.settings.NAMESPACE}screens/${name}`;
  const [one, two] = await Promise.all(
    ['g1:one', 'g2:two'].map(async (login) => {
      const client = await mqtt.connectAsync(`mqtts://${login}@localhost:${ports[0]}`, {
        ca: identity.cert,
        protocolVersion: 5,
      });
      const heard: string[] = [];
      onTestFinished(() => client.endAsync(true));

      await client.on('message', (name) => heard.push(name)).subscribeAsync('#', { qos: 1 });
      return { heard, say: (name: string) => client.publishAsync(topic(name), '{"online":true}', { qos: 1 }) };
    }),
  );

  await eventually(async () => {
    await Promise.all([one.say('g1/status'), two.say('g2/status')]);
    expect([new Set(one.heard), new Set(two.heard)]).toEqual([
      new Set([topic('g1/command')]),
      new Set([topic('g2/command')]),
    ]);
  });
  for (const name of ['g2/status', 'g2/ack', 'g2/command', 'g1/command'])
    await expect(one.say(name)).rejects.toThrow(/Not authorized/);
});
