/** Where calls may come from: which networks, and which other sites' pages. */
import { BlockList, isIP } from 'node:net';
import cors from 'cors';
import type { RequestHandler } from 'express';
import type { Settings } from '../config.js';
import { words } from '../texts/words.js';
import { HttpError } from './errors.js';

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

/** Browsers say where a request comes from, and a page cannot alter that. Other clients say nothing, and pass. */
export const sameSiteChanges: RequestHandler = (request, _response, next) => {
  if (['GET', 'HEAD', 'OPTIONS'].includes(request.method)) return next();

  const [site, origin] = [request.get('sec-fetch-site'), request.get('origin')];
  const isOwn = site ? site === 'same-origin' || site === 'none' : !origin || URL.parse(origin)?.host === request.host;

  if (!isOwn) throw new HttpError('FORBIDDEN', words('a page from another site may not change anything here'));
  next();
};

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
