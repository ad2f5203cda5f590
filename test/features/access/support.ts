import { strict as assert } from 'node:assert';
import { TOTP } from 'otpauth';
import { digestOf, hashPassword, newToken } from '../../../src/features/access/secrets.js';
import { SiteWeb } from '../../support/site/web.js';
import { freePort, type Site } from '../../support/site.js';

export const PASSWORD = 'a long pass phrase 口令 42';
export const ADMIN_PASSWORD = 'admin-secret-0123456789';

/** The trusted proxy lets a test call from any address. */
export const CLOSED = { ALLOW_ANONYMOUS: '', TRUST_PROXY: '1' };

export type Headers = Record<string, string>;

export const from = (address: string): Headers => ({ 'x-forwarded-for': address });
export const bearer = (token: string): Headers => ({ authorization: `Bearer ${token}` });
export const basic = (password = ADMIN_PASSWORD): Headers => ({ authorization: `Basic ${btoa(`admin:${password}`)}` });

let hashing: ReturnType<typeof hashPassword> | undefined;

/** Straight into the table, which is quicker than the command. */
export async function addAccount(site: Site, name: string, role: string, totpSecret: string | null = null) {
  hashing ??= hashPassword(PASSWORD);

  await site.db.query(
    'insert into account (name, role, password, totp_secret) values ($1, $2, $3, $4)',
    name,
    role,
    await hashing,
    totpSecret,
  );
}

export async function addToken(site: Site, name: string, ...scopes: string[]) {
  const token = newToken();

  await site.db.query(
    'insert into access_token (digest, name, scopes) values ($1, $2, $3)',
    digestOf(token),
    name,
    scopes,
  );
  return token;
}

export function send(web: SiteWeb, method: string, path: string, headers: Headers, body?: object) {
  return web.http(`/admin/api${path}`, { method, headers, body: JSON.stringify(body) });
}

export const trySignIn = (web: SiteWeb, body: object, headers: Headers = {}) =>
  send(web, 'POST', '/session', headers, { password: PASSWORD, ...body });

export function cookieOf({ status, text, headers }: Awaited<ReturnType<SiteWeb['http']>>): Headers {
  assert.equal(status, 200, text);

  return { cookie: headers.getSetCookie()[0].split(';')[0] };
}

export const signIn = async (web: SiteWeb, name: string, more: object = {}) =>
  cookieOf(await trySignIn(web, { name, ...more }));

export const statusOf = async (web: SiteWeb, headers: Headers, path = '/admin/api/session') =>
  (await web.http(path, { headers })).status;

export const codeOf = (secret: string, stepsAhead = 0) =>
  new TOTP({ secret }).generate({ timestamp: Date.now() + stepsAhead * 30_000 });

/** One more web process of the site. */
export async function anotherWeb(site: Site, own: Record<string, string> = {}) {
  const settings = { ...own, PORT: String(await freePort()) };
  const web = new SiteWeb(settings);

  site.processes.spawnWith(settings, 'web');
  await web.answers('/health');
  return web;
}

export const actionsOf = async (site: Site): Promise<string[]> =>
  (await site.db.query("select concat_ws(' | ', actor, action, detail) as line from operator_action order by id")).map(
    ({ line }: any) => line.replace(/^system user .*? \|/, 'command |'),
  );

/** The actions among a log's JSON lines. */
export const loggedActions = (log: string): any[] =>
  (log.match(/^\{.*"msg":"action"\}$/gm) ?? []).map((line) => JSON.parse(line));
