/** How callers over HTTP are named in Actions. */
import type { Request } from 'express';
import type { Logger } from 'pino';
import type { Actor } from '../../stores/postgres/actions.js';
import { excerpt } from '../../texts/words.js';
import { words } from './texts.js';

/** A trusted proxy may pass on any text as the address. */
export const addressOf = (request: Request): string => excerpt((request.ip ?? '').replace(/^::ffff:/, ''), 45);

/** An account, or a setting such as `API_TOKEN`. */
export function namedActor(log: Logger, name: string, address: string): Actor {
  return { name, words: words('{0} at {1}', name, address), log };
}

export function tokenActor(log: Logger, name: string, address: string): Actor {
  return { name, words: words('{0} at {1}', words('token {0}', name), address), log };
}

export function anonymousActor(log: Logger, address: string): Actor {
  return { name: 'anonymous', words: words('{0} at {1}', words('anonymous'), address), log };
}
