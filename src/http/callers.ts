/** A `Guard` says who is calling. Each route then checks that the caller has what it needs. */
import type { Request, RequestHandler } from 'express';
import { type Grant, isRole, meets, type Need } from '../rules/needs.js';
import type { Actor } from '../stores/postgres/actions.js';
import { words } from '../texts/words.js';
import { HttpError } from './errors.js';

export interface Caller {
  actor: Actor;
  grants: readonly Grant[];
}

export interface Guard {
  /** For `/admin`. Like `programs`, it calls `admit` or refuses the call. */
  people: RequestHandler;
  /** For the rest. */
  programs: RequestHandler;
  /** For OpenAPI: the kinds of credentials by name, and those that open a route. */
  securitySchemes: object;
  securityOf(need: Grant): object[];
}

const callers = new WeakMap<Request, Caller>();

export function admit(request: Request, caller: Caller): void {
  callers.set(request, caller);
}

export function callerOf(request: Request): Caller {
  const caller = callers.get(request);
  if (!caller) throw new Error('a route that needs no credentials asked for its caller');

  return caller;
}

export const actorOf = (request: Request): Actor => callerOf(request).actor;

/** Refuses the callers who lack it. */
export function requires(need: Need): RequestHandler {
  return (request, _response, next) => {
    if (need === 'nothing' || meets(callerOf(request).grants, need)) return next();

    const lack = isRole(need)
      ? words('this needs the role {0}', words(need))
      : words('this needs a token with the scope {0}', need);
    throw new HttpError('FORBIDDEN', lack);
  };
}
