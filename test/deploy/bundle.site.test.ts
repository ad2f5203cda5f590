import { execFile } from 'node:child_process';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect } from 'vitest';
import { POSTGRES } from '../../src/sandbox/databases.js';
import { shows, test } from '../support/browser.js';
import { eventually } from '../support/eventually.js';
import { commandsOn } from '../support/manual.js';
import { flop, gate, hoursAgo, record, snapshot } from '../support/sis.js';
import { freePort, type Site } from '../support/site.js';
import { certFile, keyFile } from '../support/tls.js';
import { OfflineServer } from './offline-server.js';

const GUIDE = 'docs/operations.zh-CN.md';

const run = async (program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { maxBuffer: 2 ** 26 })).stdout;
const readJson = async (path: string) => JSON.parse(await readFile(path, 'utf8'));

let folder: string;
let archive: string;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'msgexchange-archive-'));
  archive = (await run('npx', 'tsx', 'scripts/bundle.ts', folder)).trimEnd().split('\n').at(-1)!;
}, 300_000);

afterAll(() => rm(folder, { recursive: true }));

test('the bundle has the locked version of all that the source uses, for both processors, and lists each', async () => {
  const { version, packages } = await readJson('package-lock.json');
  const files = (await run('tar', '-tzf', archive)).trimEnd().split('\n');
  const sbom = JSON.parse(await run('tar', '-xzOf', archive, `msgexchange-${version}/sbom.cdx.json`));
  const listed = sbom.components.map((each: any) => `${each.name}@${each.version}`);

  const lockedAs = (path: string) => `${path.split('node_modules/').at(-1)}@${packages[path].version}`;
  const bundled = files.flatMap(
    (file) => /^[^/]+\/(.*node_modules\/(?:@[^/]+\/)?[^/@.][^/]*)\/$/.exec(file)?.[1] ?? [],
  );
  expect(new Set(listed)).toEqual(new Set(bundled.map(lockedAs)));

  // The pages' libraries are compiled into them, and must be listed all the same.
  const sources = (await readdir('src', { recursive: true })).filter((file) => /\.tsx?$/.test(file));
  const code = (await Promise.all(sources.map((file) => readFile(join('src', file), 'utf8')))).join();
  const imported = [
    ...code.matchAll(/(?:^(?:import .*|export .*|\}) from |import\()'((?:@[\w-]+\/)?[\w-]+)['/]/gm),
  ].map(([, name]) => name);
  expect(listed).toEqual(expect.arrayContaining(imported.map((name) => lockedAs(`node_modules/${name}`))));

  expect(new Set(files.map((file) => file.split('/')[0]))).toEqual(new Set([`msgexchange-${version}`]));
  for (const cpu of ['x64', 'arm64']) expect(files.join()).toContain(`lz4-napi.linux-${cpu}-gnu.node`);
});

/** Gives the template's settings these values, and adds those that it lacks. */
const filledWith = (values: Record<string, string>) => (template: string) =>
  Object.entries(values).reduce((text, [name, value]) => {
    const line = new RegExp(`^${name}=.*`, 'm');
    return line.test(text) ? text.replace(line, `${name}=${value}`) : `${text}${name}=${value}\n`;
  }, template);

/** A server with the bundle in its user's home, and ways to go through the guide on it. */
async function serverFor(site: Site, postgresPort: number) {
  const server = await OfflineServer.with({ [basename(archive)]: archive, 'cert.pem': certFile, 'key.pem': keyFile });
  const [httpPort, httpsPort] = [await freePort(), await freePort()];
  const { MAILBOX_URL, REDIS_URL, KAFKA_BROKERS, NAMESPACE, PORT } = site.settings;

  Object.assign(server.env, { PGHOST: '127.0.0.1', PGPORT: postgresPort, PGPASSWORD: 'p', LEGACY_URL: REDIS_URL });
  server.edits['msgexchange.conf'] = (text) =>
    text
      .replaceAll('exchange.example', 'localhost')
      .replace('listen 80', `listen 127.0.0.1:${httpPort}`)
      .replace('listen 443', `listen 127.0.0.1:${httpsPort}`)
      .replace(':3000', `:${PORT}`);

  const willFillIn = (database: string, more: Record<string, string> = {}) => {
    const urlOf = (user: string) => `postgres://${user}:p@127.0.0.1:${postgresPort}/${database}`;
    const values = { MAILBOX_URL, REDIS_URL, KAFKA_BROKERS, NAMESPACE, PORT, SHADOW: '', ...more };

    server.edits['settings.env'] = filledWith({ ...values, DATABASE_URL: urlOf('msgexchange') });
    server.edits['owner.env'] = filledWith({ DATABASE_URL: urlOf('msgexchange_owner') });
  };

  // This site has a legacy system. Its steps include those for a site without one.
  const lines = commandsOn(GUIDE);
  const withoutLegacy = commandsOn(GUIDE, '没有原系统时');
  lines.splice(lines.indexOf(withoutLegacy[0]), withoutLegacy.length);
  expect(lines).toEqual(expect.arrayContaining(withoutLegacy));

  /** Goes on through the next line that has this text, and returns what that line printed. */
  const through = async (text: string) => {
    for (;;) {
      const line = lines.shift()!.replace('--key flightInfo', `--key ${NAMESPACE}flightInfo`);
      const output = await server.type(line, 'p\n'.repeat(4));
      if (line.includes(text)) return output;
    }
  };
  return { server, lines, url: `https://127.0.0.1:${httpsPort}`, willFillIn, through };
}

const showsGate = (board: Page, code: string) =>
  eventually(() => shows(board, new RegExp(`CA1\\s[^]*\\b${code}\\b`)), 90_000);

test('the guide leads from the bundle to a live board, through a restore and an upgrade', { timeout: 600_000 }, async ({
  emptySite,
  startServer,
  page: board,
}) => {
  const site = await emptySite();
  const { server, lines, url, willFillIn, through } = await serverFor(site, (await startServer(POSTGRES)).port);
  const moveTo = (code: string) => site.mailbox.insert(flop(1, gate(code))).then(() => showsGate(board, code));

  await site.mailbox.insert(snapshot(record(1, { SODT: hoursAgo(-2) }, gate('G1'))));
  site.processes.spawn('simulate-legacy');
  await site.mailbox.settle();

  willFillIn('msgexchange');
  const [password] = (await through('user add')).match(/^\S{12,}$/m)!;
  const [token] = (await through('token add')).match(/^\S{16,}$/m)!;
  await through('restart nginx');

  // The board is switched on while the service is away, and nobody touches it again.
  await eventually(async () => expect((await board.goto(`${url}/board?token=${token}`))!.status()).toBe(502));
  await shows(board, '稍后将自动恢复', 'body');

  willFillIn('msgexchange', { SHADOW: 'true', NAMESPACE: `${site.name}_shadow_` });
  await through('enable --now');
  await showsGate(board, 'G1');
  await through('compare');

  await site.processes.stop();
  willFillIn('msgexchange');
  await through('systemctl start');
  await moveTo('G2');

  await through('unpause');
  await through('systemctl start');
  await moveTo('G3');
  await through('pg_dump');
  server.env.DUMP = (await readdir(server.env.HOME)).find((file) => file.endsWith('.dump'))!;
  await moveTo('G4');

  willFillIn('msgexchange_restored');
  await through('systemctl start');
  await moveTo('G5');

  await through('msgexchange doctor');
  await moveTo('G6');
  expect(lines).toEqual([]);

  // The service learns from nginx that the caller has TLS, and takes no forwarded header from the caller.
  const headers = { 'x-forwarded-for': '10.9.9.9', 'x-forwarded-prefix': '/elsewhere' };
  const signIn = await board.request.post(`${url}/admin/api/session`, {
    data: { name: 'duty.chief', password },
    headers,
  });
  expect(signIn.headers()['set-cookie']).toMatch(/Path=\/admin;.*Secure/);
  expect(server.log).toContain('duty.chief at 127.0.0.1');

  const [poster] = (await server.type('msgexchange token add adapter --scope post')).match(/^\S{16,}$/m)!;
  const post = async (bytes: number) => {
    const headers = { authorization: `Bearer ${poster}`, 'content-type': 'text/xml' };
    const data = Buffer.from('<MSG/>'.padEnd(bytes));

    return (await board.request.post(`${url}/cminmsgs/send`, { data, headers })).json();
  };
  await eventually(async () => expect(await post(15 * 2 ** 20)).toMatchObject({ is_success: true }));
  expect(await post(15 * 2 ** 20 + 1)).toMatchObject({ err_code: 'TOO_LARGE' });

  await expect(server.type('psql -U msgexchange -c "create table t ()"')).rejects.toThrow('permission denied');

  const nginxLogs = await Promise.all(['', '-error'].map((end) => server.read(`/var/log/nginx/msgexchange${end}.log`)));
  expect(nginxLogs.join()).toContain('GET /board 502');
  expect(nginxLogs.join() + server.log).not.toContain(token);
});
