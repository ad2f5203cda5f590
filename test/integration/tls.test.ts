import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { promisify } from 'node:util';
import { afterAll, expect } from 'vitest';
import { test } from '../support/fixtures.js';

const folder = await mkdtemp(join(tmpdir(), 'msgexchange-tls-'));
const [keyFile, certFile] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost';

await promisify(execFile)('openssl', [...request.split(' '), '-keyout', keyFile, '-out', certFile]);
const identity = { isServer: true, key: await readFile(keyFile), cert: await readFile(certFile) };
afterAll(() => rm(folder, { recursive: true }));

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
  const servers = ['DATABASE', 'REDIS', 'ELASTICSEARCH'];
  for (const name of servers) site.settings[`${name}_URL`] = await behindTls(site.settings[`${name}_URL`]);

  const unreachable = async (mode: string, caFile = '') => {
    for (const name of servers) Object.assign(site.settings, { [`${name}_TLS`]: mode, [`${name}_CA_FILE`]: caFile });
    const checks = JSON.parse((await site.command('doctor', '--json')).stdout);

    return checks.filter(({ name, ok }: any) => name.endsWith('connection') && !ok).map(({ name }: any) => name);
  };

  expect(await unreachable('verify')).toEqual(['postgres connection', 'redis connection', 'elasticsearch connection']);
  expect(await unreachable('', certFile)).toEqual([]);
  expect(await unreachable('no-verify')).toEqual([]);
});

test('when TLS is asked for, the mailbox and Kafka are never reached without it', async ({ open }) => {
  const site = await open({ MAILBOX_TLS: 'no-verify', KAFKA_TLS: 'no-verify' }, []);
  const [{ Value }] = await site.mysql("SHOW VARIABLES LIKE 'have_ssl'");
  const checks = JSON.parse((await site.command('doctor', '--json')).stdout);

  expect(checks).toContainEqual(expect.objectContaining({ name: 'mailbox connection', ok: Value === 'YES' }));
  expect(checks).toContainEqual(expect.objectContaining({ name: 'kafka connection', ok: false }));
});
