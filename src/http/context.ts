import type { Request } from 'express';
import { Operator } from '../operations/operator.js';
import type { Queues } from '../queues/queues.js';
import type { Services } from '../runtime/services.js';
import { words } from '../texts/words.js';

export interface Web extends Services {
  queues: Queues;
}

/** There is one admin account and one API token, so the address is all that tells two callers apart. */
export function actorOf(request: Request): string {
  return words(
    request.path.toLowerCase().startsWith('/admin/') ? 'admin at {0}' : 'API client at {0}',
    request.ip ?? '',
  );
}

export function operatorOf(web: Web, request: Request): Operator {
  return new Operator(web, web.queues, actorOf(request));
}
