/** Who may call: by network, by credentials, and never through a browser on another site's behalf. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import cors from 'cors';
import type { Request, RequestHandler } from 'express';
import { LRUCache } from 'lru-cache';
import { isLoopback, type Settings } from '../config.js';
import { type Words, words } from '../texts/words.js';
import { HttpError } from './errors.js';

/** `admin` is all of `/admin`, and `api` is the rest. */
export type Part = 'admin' | 'api';

/** Being on loopback admits nobody by itself, since a proxy on the same host makes every caller local. */
type Admission = 'credentials' | 'anonymous' | 'networks' | 'nobody';

/** Who the settings let into a part. The guards, OpenAPI, the log and `doctor` all ask here. */
export function admissionTo(part: Part, settings: Settings): Admission {
  const secret = part === 'admin' ? settings.ADMIN_PASSWORD : settings.API_TOKEN;

  if (secret) return 'credentials';
  if (settings.ALLOW_ANONYMOUS) return 'anonymous';
  if (part === 'api' && settings.ALLOWED_CIDRS) return 'networks';

  return 'nobody';
}

const WORDING: Record<Part, { name: Words; secret: string; fix: Words }> = {
  admin: {
    name: words('access to the console'),
    secret: 'ADMIN_PASSWORD',
    fix: words('Set ADMIN_PASSWORD, and sign in as admin.'),
  },
  api: {
    name: words('access to the API'),
    secret: 'API_TOKEN',
    fix: words('Set API_TOKEN, and send it as a bearer token. Or name the networks that need none in ALLOWED_CIDRS.'),
  },
};

interface AdmissionReport {
  name: Words;
  detail: Words;
  /** How to make a way in. Null if the part has one. */
  fix: Words | null;
  /** Nobody can use any of it. */
  isClosed: boolean;
}

/** Whether `DISPLAY_TOKEN` still opens board rows in a part that admits nobody. */
const hasOnlyRows = (part: Part, { DISPLAY_TOKEN }: Settings): boolean => part === 'api' && DISPLAY_TOKEN !== undefined;

function detailOf(part: Part, settings: Settings): Words {
  const networks = settings.ALLOWED_CIDRS?.join(', ');

  switch (admissionTo(part, settings)) {
    case 'credentials':
      return words('needs {0}, from {1}', WORDING[part].secret, networks ?? words('any network'));
    case 'anonymous':
      return words('needs no credentials from this machine, nor through a proxy on it (ALLOW_ANONYMOUS)');
    case 'networks':
      return words(
        'needs no credentials from {0}, nor through a proxy there that TRUST_PROXY does not cover',
        networks ?? '',
      );
    case 'nobody':
      return words(hasOnlyRows(part, settings) ? 'is closed, but for board rows' : 'is closed to everyone');
  }
}

export function reportAdmissions(settings: Settings): AdmissionReport[] {
  return (['admin', 'api'] as const).map((part) => ({
    name: WORDING[part].name,
    detail: detailOf(part, settings),
    fix: admissionTo(part, settings) === 'nobody' ? WORDING[part].fix : null,
    isClosed: admissionTo(part, settings) === 'nobody' && !hasOnlyRows(part, settings),
  }));
}

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

export function allowedNetworks(cidrs: readonly string[] | undefined): RequestHandler {
  const allowed = new BlockList();

  for (const [address = '', prefix] of (cidrs ?? []).map((cidr) => cidr.split('/'))) {
    if (prefix === undefined) allowed.addAddress(address, familyOf(address));
    else allowed.addSubnet(address, Number(prefix), familyOf(address));
  }

  return ({ ip = '' }, _response, next) => {
    if (cidrs && !allowed.check(ip, familyOf(ip)))
      throw new HttpError('FORBIDDEN', words('your network is not in ALLOWED_CIDRS'));
    next();
  };
}

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/** What a caller offers as its secret, if anything. */
function offeredAs(scheme: 'Basic' | 'Bearer', request: Request): string | undefined {
  const [, givenScheme, token = ''] = /^(\w+) +(.*)$/.exec(request.get('authorization') ?? '') ?? [];
  if (givenScheme?.toLowerCase() !== scheme.toLowerCase()) return undefined;

  return scheme === 'Basic' ? Buffer.from(token, 'base64').toString() : token;
}

const isSecret = (offered: string | undefined, secret: string | undefined): boolean =>
  offered !== undefined && secret !== undefined && timingSafeEqual(digestOf(offered), digestOf(secret));

const MAX_GUESSES = 10;
const WINDOW_MS = 60_000;

/**
 * Wrong secrets, by the address that they came from. The same one again is no new guess, so a display with an old
 * token does not lock out its neighbours behind the same proxy.
 */
class Guesses {
  readonly #byAddress = new LRUCache<string, Set<string>>({ max: 10_000, ttl: WINDOW_MS });

  /** Zero unless the address has used up its guesses. */
  secondsToWait(address: string): number {
    const isBarred = (this.#byAddress.get(address)?.size ?? 0) >= MAX_GUESSES;

    return isBarred ? Math.max(1, Math.ceil(this.#byAddress.getRemainingTTL(address) / 1000)) : 0;
  }

  noteWrong(address: string, digest: Buffer): void {
    const known = this.#byAddress.get(address);

    if (known) known.add(digest.toString('base64'));
    else this.#byAddress.set(address, new Set([digest.toString('base64')]));
  }
}

interface Credentials {
  scheme: 'Basic' | 'Bearer';
  /** Any of these will do. While none is set, everyone is refused. */
  secrets: (string | undefined)[];
  /** One that may also come as `?token=`. */
  inQuery?: string;
  advice: Words;
}

function requireCredentials({ scheme, secrets, inQuery, advice }: Credentials, guesses: Guesses): RequestHandler {
  return (request, response, next) => {
    const { ip = '' } = request;
    const inHeader = offeredAs(scheme, request);
    const token = inQuery && typeof request.query.token === 'string' ? request.query.token : undefined;

    // The right secret is refused too, or a guesser would still learn which one it is.
    const wait = guesses.secondsToWait(ip);
    if (wait > 0)
      throw new HttpError('TOO_MANY_ATTEMPTS', words('too many wrong credentials; try again in {0} s', wait), wait);

    // A query turns an unescaped plus, as in a token of Base64, into a space.
    const isRightInQuery = isSecret(token?.replaceAll(' ', '+'), inQuery?.replaceAll(' ', '+'));
    if (inHeader === undefined ? isRightInQuery : secrets.some((secret) => isSecret(inHeader, secret))) return next();

    const offered = inHeader ?? token;
    if (offered !== undefined) guesses.noteWrong(ip, digestOf(offered));
    response.set('www-authenticate', `${scheme} realm="msgexchange", charset="UTF-8"`);
    throw new HttpError('UNAUTHORIZED', advice);
  };
}

/** Browsers say where a request comes from, and a page cannot alter that. Other clients say nothing, and pass. */
export const sameSiteChanges: RequestHandler = (request, _response, next) => {
  if (['GET', 'HEAD', 'OPTIONS'].includes(request.method)) return next();

  const [site, origin] = [request.get('sec-fetch-site'), request.get('origin')];
  const isOwn = site ? site === 'same-origin' || site === 'none' : !origin || URL.parse(origin)?.host === request.host;

  if (!isOwn) throw new HttpError('FORBIDDEN', words('a page from another site may not change anything here'));
  next();
};

/**
 * Another site can point its own name at our address, and its page may then read and post as if it were ours. Where no
 * credentials are asked for, only the name in the request gives that away.
 */
function knownHosts({ ALLOWED_HOSTS }: Settings, isOwn: (name: string) => boolean): RequestHandler {
  const isKnown = (host: string | undefined): boolean => {
    const name = URL.parse(`http://${host ?? ''}`)?.hostname.replace(/^\[|\]$/g, '') ?? '';

    return isOwn(name) || ALLOWED_HOSTS.some((allowed) => allowed.toLowerCase() === name);
  };

  return (request, _response, next) => {
    // Behind a trusted proxy, `host` is the forwarded name, which a page can set itself. So the header counts too.
    if (!isKnown(request.host) || !isKnown(request.get('host'))) {
      throw new HttpError('FORBIDDEN', words('this host name is not in ALLOWED_HOSTS'));
    }
    next();
  };
}

function guardOf(part: Part, settings: Settings, credentials: Credentials, guesses: Guesses): RequestHandler {
  switch (admissionTo(part, settings)) {
    case 'anonymous':
      return knownHosts(settings, isLoopback);
    case 'networks':
      // `allowedNetworks` has already turned the other networks away.
      return knownHosts(settings, (name) => isLoopback(name) || isIP(name) > 0);
    case 'credentials':
    case 'nobody':
      return requireCredentials(credentials, guesses);
  }
}

/** The guards of the console, of board rows, and of the rest of the API. Wrong tokens at the last two count together. */
export function guardsOf(settings: Settings): Record<'admin' | 'display' | 'api', RequestHandler> {
  const { ADMIN_PASSWORD, API_TOKEN, DISPLAY_TOKEN } = settings;
  const guesses = new Guesses();
  const admin: Credentials = {
    scheme: 'Basic',
    secrets: ADMIN_PASSWORD ? [`admin:${ADMIN_PASSWORD}`] : [],
    advice: words('sign in as admin, with ADMIN_PASSWORD'),
  };
  const api: Credentials = {
    scheme: 'Bearer',
    secrets: [API_TOKEN],
    advice: words('send API_TOKEN as a bearer token'),
  };
  const display: Credentials = {
    scheme: 'Bearer',
    secrets: [API_TOKEN, DISPLAY_TOKEN],
    inQuery: DISPLAY_TOKEN,
    advice: words('send DISPLAY_TOKEN as a bearer token, or as ?token='),
  };

  return {
    admin: guardOf('admin', settings, admin, new Guesses()),
    display: guardOf('api', settings, DISPLAY_TOKEN ? display : api, guesses),
    api: guardOf('api', settings, api, guesses),
  };
}

/** Lets pages of these origins read an answer, a refusal too. It stands before the tokens, as a preflight has none. */
export function allowedOrigins({ ALLOWED_ORIGINS }: Settings): RequestHandler {
  return cors({
    origin: ALLOWED_ORIGINS.includes('*') ? '*' : ALLOWED_ORIGINS,
    methods: ['GET'],
    allowedHeaders: ['authorization', 'cache-control', 'if-none-match', 'last-event-id'],
    exposedHeaders: ['data-as-of', 'etag', 'retry-after'],
    maxAge: 7200,
  });
}
