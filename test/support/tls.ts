/** A self-signed certificate for `localhost`, and servers that use it. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { promisify } from 'node:util';
import { afterAll, onTestFinished } from 'vitest';
import type { Recipe } from '../../src/sandbox/recipe.js';
import { type Alterations, OwnServer } from './server.js';
import type { Site } from './site.js';

const REQUEST = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost';

const folder = await mkdtemp(join(tmpdir(), 'msgexchange-tls-'));
afterAll(() => rm(folder, { recursive: true }));

export const keyFile = join(folder, 'key.pem');
export const certFile = join(folder, 'cert.pem');
await promisify(execFile)('openssl', [...REQUEST.split(' '), '-keyout', keyFile, '-out', certFile]);

export const identity = { isServer: true, key: await readFile(keyFile), cert: await readFile(certFile) };

/** Ends TLS in front of a sandbox server, as a managed service's proxy does. PostgreSQL's client asks for it first. */
export async function behindTls(url: string) {
  const { port, protocol } = new URL(url);

  const secure = async (client: Socket) => {
    if (protocol === 'postgres:') await once(client, 'data').then(() => client.write('S'));
    const [inside, server] = [new TLSSocket(client, identity), connect(Number(port), '127.0.0.1')];

    for (const socket of [client, inside, server]) socket.on('error', () => server.destroy());
    inside.on('close', () => server.destroy());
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

/** Starts one more server, which finds its key and certificate in `identity.pem`. It may not answer yet. */
export async function startAltered(recipe: Recipe, alterations: Alterations) {
  const server = await OwnServer.of(recipe, alterations);
  onTestFinished(() => server.destroy());

  await server.daemon.write('identity.pem', [String(identity.key), String(identity.cert)]);
  await server.launch();
  return server.place;
}

/** Why `doctor` cannot connect to the server with these settings, or null. The site keeps them. */
export async function problemWith(site: Site, server: string, settings: Record<string, string>) {
  Object.assign(site.settings, settings);
  const { json: checks } = await site.processes.json('doctor');
  const { ok, detail } = checks.find(({ name }: any) => name === `${server} connection`);

  return ok ? null : detail;
}
