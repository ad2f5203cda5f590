/** Who may call: by network, by credentials, and never through a browser on another site's behalf. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import type { Request, RequestHandler } from 'express';
import { isLoopback, type Settings } from '../config.js';
import { HttpError } from './errors.js';
import { Guesses } from './guesses.js';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

export function allowedNetworks(cidrs: readonly string[] | undefined): RequestHandler {
  const allowed = new BlockList();

  for (const [address = '', prefix] of (cidrs ?? []).map((cidr) => cidr.split('/'))) {
    if (prefix === undefined) allowed.addAddress(address, familyOf(address));
    else allowed.addSubnet(address, Number(prefix), familyOf(address));
  }

  return ({ ip = '' }, _response, next) => {
    if (cidrs && !allowed.check(ip, familyOf(ip)))
      throw new HttpError('FORBIDDEN', 'your network is not in ALLOWED_CIDRS');
    next();
  };
}

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

function requireCredentials(scheme: 'Basic' | 'Bearer', secret: string): RequestHandler {
  const expected = digestOf(secret);
  const guesses = new Guesses();

  return (request, response, next) => {
    const { ip = '' } = request;
    const [, givenScheme, token = ''] = /^(\w+) +(.*)$/.exec(request.get('authorization') ?? '') ?? [];
    const isOffered = givenScheme?.toLowerCase() === scheme.toLowerCase();
    const given = digestOf(scheme === 'Basic' ? Buffer.from(token, 'base64').toString() : token);

    // The right secret is refused too, or a guesser would still learn which one it is.
    const wait = guesses.secondsToWait(ip);
    if (wait > 0) throw new HttpError('TOO_MANY_ATTEMPTS', `too many wrong credentials; try again in ${wait} s`, wait);

    if (!isOffered || !timingSafeEqual(given, expected)) {
      if (isOffered) guesses.noteWrong(ip, given);
      response.set('www-authenticate', `${scheme} realm="msgexchange", charset="UTF-8"`);
      throw new HttpError(
        'UNAUTHORIZED',
        scheme === 'Basic' ? 'sign in as admin, with ADMIN_PASSWORD' : 'send API_TOKEN as a bearer token',
      );
    }
    next();
  };
}

const isChange = ({ method }: Request): boolean => method !== 'GET' && method !== 'HEAD';

/** Browsers say where a request comes from, and a page cannot alter that. Other clients say nothing, and pass. */
export const sameSiteChanges: RequestHandler = (request, _response, next) => {
  const [site, origin] = [request.get('sec-fetch-site'), request.get('origin')];
  const isOwn = site ? site === 'same-origin' || site === 'none' : !origin || URL.parse(origin)?.host === request.host;

  if (isChange(request) && !isOwn)
    throw new HttpError('FORBIDDEN', 'a page from another site may not change anything here');
  next();
};

/** Another site can point its own name at our address, and so pass for us. Without credentials, only the name tells. */
function knownHosts({ ALLOWED_HOSTS }: Settings, applies: (request: Request) => boolean): RequestHandler {
  return (request, _response, next) => {
    const name = (request.hostname ?? '').toLowerCase().replace(/^\[|\]$/g, '');
    const isKnown = isIP(name) > 0 || isLoopback(name) || ALLOWED_HOSTS.some((host) => host.toLowerCase() === name);

    if (applies(request) && !isKnown) throw new HttpError('FORBIDDEN', 'this host name is not in ALLOWED_HOSTS');
    next();
  };
}

export function adminAccess(settings: Settings): RequestHandler {
  const { ADMIN_PASSWORD } = settings;

  return ADMIN_PASSWORD ? requireCredentials('Basic', `admin:${ADMIN_PASSWORD}`) : knownHosts(settings, () => true);
}

export function apiAccess(settings: Settings): RequestHandler {
  const fromBrowser = (request: Request): boolean => isChange(request) && request.get('origin') !== undefined;

  return settings.API_TOKEN ? requireCredentials('Bearer', settings.API_TOKEN) : knownHosts(settings, fromBrowser);
}
