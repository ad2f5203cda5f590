/** The path that a proxy puts before ours, such as `/fids` where the console is at `/fids/admin`. */
import type { RequestHandler, Response } from 'express';

const HEADER = 'x-forwarded-prefix';

/** It is written into pages and links. So anything but a plain path counts as none: a host, a quote or `..`, say. */
export function plainPath(header: string): string {
  const path = header.replace(/\/$/, '');
  const isPlain = /^(\/[\w.~%-]+)+$/.test(path) && new URL(path, 'http://host').pathname === path;

  return isPlain ? path : '';
}

/** Trusts the same proxies as Express does for the other forwarded headers. */
export const readPrefix: RequestHandler = (request, response, next) => {
  const isTrusted = request.app.get('trust proxy fn') as (address: string | undefined, hop: number) => boolean;
  const header = request.get(HEADER);

  if (header && isTrusted(request.socket.remoteAddress, 0)) response.locals.prefix = plainPath(header);
  next();
};

/** Empty if there is none. It tells caches that this answer depends on it. */
export function prefixFor(response: Response): string {
  return (response.vary(HEADER).locals as { prefix?: string }).prefix ?? '';
}
