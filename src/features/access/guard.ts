/** Says who is calling, or refuses with 401. Whether that caller may use a route is the route's own `needs`. */
import { isIP } from 'node:net';
import type { Request, RequestHandler, Response } from 'express';
import { LRUCache } from 'lru-cache';
import { isLoopback } from '../../config-conflicts.js';
import { admit, type Caller } from '../../http/callers.js';
import { HttpError } from '../../http/errors.js';
import { wantsPage } from '../../http/notices.js';
import { SCOPES } from '../../rules/needs.js';
import { addressOf, anonymousActor, namedActor, tokenActor } from './actors.js';
import type { Access } from './index.js';
import { sendSignInPage } from './routes/sign-in-page.js';
import { openedBy, type Part } from './rules/admission.js';
import { digestOf, isSameSecret, mayBeStoredToken } from './secrets.js';
import { words } from './texts.js';

const challengeOf = (scheme: 'Basic' | 'Bearer'): string => `${scheme} realm="msgexchange", charset="UTF-8"`;

function offeredAs(scheme: 'Basic' | 'Bearer', request: Request): string | undefined {
  const [, givenScheme, token = ''] = /^(\w+) +(.*)$/.exec(request.get('authorization') ?? '') ?? [];
  if (givenScheme?.toLowerCase() !== scheme.toLowerCase()) return undefined;

  return scheme === 'Basic' ? Buffer.from(token, 'base64').toString() : token;
}

/**
 * Another site can point its own name at our address, and its page may then read and post as if it were ours. Where no
 * credentials are asked for, only the name in the request gives that away.
 */
function anonymousCaller({ settings, log }: Access, part: Part, request: Request): Caller | undefined {
  const opening = openedBy(part, settings);
  if (!opening) return undefined;

  const isKnown = (host: string | undefined): boolean => {
    const name = URL.parse(`http://${host ?? ''}`)?.hostname.replace(/^\[|\]$/g, '') ?? '';
    const isOwn = isLoopback(name) || (opening === 'ALLOWED_CIDRS' && isIP(name) > 0);

    return isOwn || settings.ALLOWED_HOSTS.some((allowed) => allowed.toLowerCase() === name);
  };

  // Behind a trusted proxy, `host` is the forwarded name, which a page can set itself. So the header counts too.
  if (!isKnown(request.host) || !isKnown(request.get('host'))) {
    throw new HttpError('FORBIDDEN', words('this host name is not in ALLOWED_HOSTS'));
  }
  return { actor: anonymousActor(log, addressOf(request)), grants: part === 'admin' ? ['admin'] : SCOPES };
}

async function basicCaller({ settings, log, guessing }: Access, request: Request): Promise<Caller | undefined> {
  const offered = offeredAs('Basic', request);
  if (offered === undefined || !settings.ADMIN_PASSWORD) return undefined;

  const address = addressOf(request);
  const isRight = isSameSecret(offered, `admin:${settings.ADMIN_PASSWORD}`);
  if (!(await guessing.tryAdminHeader(address, offered, isRight))) return undefined;

  return { actor: namedActor(log, 'ADMIN_PASSWORD', address), grants: ['admin'] };
}

export function guardOfPeople(access: Access): RequestHandler {
  const { settings, log, sessions, cache } = access;

  return async (request, response, next) => {
    // Without an `Authorization` header, nothing else would tell a shared cache to keep out.
    response.set('cache-control', 'private, no-cache');

    const session = await sessions.find(request);
    const caller = session
      ? { actor: namedActor(log, session.name, addressOf(request)), grants: session.grants }
      : ((await basicCaller(access, request)) ?? anonymousCaller(access, 'admin', request));

    if (caller) {
      admit(request, caller);
      return next();
    }

    if (wantsPage(request)) return sendSignInPage(access, response.status(401).vary('accept'));

    const hadSession = sessions.cookieIn(request) !== undefined;
    if (hadSession) cache.refuseUnlessLoaded();

    // Some scripts wait for the challenge. A browser must never get it: it would keep the password past any sign-out,
    // and make the next person at that desk an admin. Our pages' calls are known by their referrer.
    if (settings.ADMIN_PASSWORD && !request.get('referer')) response.set('www-authenticate', challengeOf('Basic'));

    throw new HttpError('UNAUTHORIZED', words(hadSession ? 'your session has ended; sign in again' : 'sign in first'));
  };
}

async function tokenCaller(access: Access, token: string, response: Response): Promise<Caller | undefined> {
  const { settings, log, cache, tokenUses } = access;
  const { API_TOKEN, DISPLAY_TOKEN } = settings;
  const address = addressOf(response.req);

  if (API_TOKEN && isSameSecret(token, API_TOKEN))
    return { actor: namedActor(log, 'API_TOKEN', address), grants: SCOPES };

  // A query turns an unescaped plus, as in a token of Base64, into a space.
  if (DISPLAY_TOKEN && isSameSecret(token.replaceAll(' ', '+'), DISPLAY_TOKEN.replaceAll(' ', '+'))) {
    return { actor: namedActor(log, 'DISPLAY_TOKEN', address), grants: ['rows'] };
  }
  if (!mayBeStoredToken(token)) return undefined;

  const found = await cache.find('token', digestOf(token));
  if (!found) return undefined;

  tokenUses.note(found.digest, address, response);
  return { actor: tokenActor(log, found.name, address), grants: found.grants };
}

/** Tokens are too long to guess, so wrong ones bar nobody. */
export function guardOfPrograms(access: Access): RequestHandler {
  const reported = new LRUCache<string, true>({ max: 10_000, ttl: 3_600_000 });

  // The log shows who still has an old token, once an hour for each address.
  const reportWrongToken = (address: string): void => {
    if (reported.has(address)) return;

    reported.set(address, true);
    access.log.warn({ address }, 'a caller has a token that is wrong, or was removed');
  };

  return async (request, response, next) => {
    const inHeader = offeredAs('Bearer', request);
    const token = inHeader ?? (typeof request.query.token === 'string' ? request.query.token : undefined);
    const holder = token ? await tokenCaller(access, token, response) : undefined;

    // An address ends up in histories and in proxies' logs, so it may only carry what passengers can see anyway.
    const isMisplaced = inHeader === undefined && holder?.grants.some((grant) => grant !== 'rows');
    const caller = (isMisplaced ? undefined : holder) ?? anonymousCaller(access, 'api', request);

    if (caller) {
      admit(request, caller);
      return next();
    }
    if (token && mayBeStoredToken(token)) access.cache.refuseUnlessLoaded();
    if (token && !holder) reportWrongToken(addressOf(request));

    response.set('www-authenticate', challengeOf('Bearer'));
    if (isMisplaced)
      throw new HttpError('UNAUTHORIZED', words('only a token with the scope rows alone may come as ?token='));

    throw new HttpError(
      'UNAUTHORIZED',
      words(token ? 'this token is wrong, or was removed' : 'send a bearer token, or for board rows ?token='),
    );
  };
}
