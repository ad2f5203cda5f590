import type { Request } from 'express';
import { Operator, type OperatorServices } from '../operations/operator.js';
import { type Words, words } from '../texts/words.js';

/** There is one admin account and one API token, so the address is all that tells two callers apart. */
export function actorOf(request: Request): Words {
  return words(
    request.path.toLowerCase().startsWith('/admin/') ? 'admin at {0}' : 'API client at {0}',
    request.ip ?? '',
  );
}

export function operatorOf(web: OperatorServices, request: Request): Operator {
  return new Operator(web, actorOf(request));
}
