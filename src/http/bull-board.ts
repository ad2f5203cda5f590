/**
 * Bull Board, for looking and for retrying dead letters. Its own switches are not enforced, so routes are allowed here.
 */
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import express, { type RequestHandler, type Router } from 'express';
import { MESSAGES, type Queues } from '../queues/queues.js';
import { words } from '../texts/words.js';
import { HttpError } from './errors.js';

export const BULL_BOARD_PATH = '/admin/queues';

const RETRY = new RegExp(`^/api/queues/${MESSAGES}/(retry/failed|[\\w-]+/retry)$`);

export function bullBoard(queues: Queues, timeZone: string): Router {
  const format: Intl.DateTimeFormatOptions = { dateStyle: 'short', timeStyle: 'long', hourCycle: 'h23', timeZone };
  const dateFormats = { short: format, common: format, full: format };
  const serverAdapter = new ExpressAdapter().setBasePath(BULL_BOARD_PATH);

  createBullBoard({
    serverAdapter,
    queues: [
      new BullMQAdapter(queues.messages, { description: 'One job for each mailbox row' }),
      new BullMQAdapter(queues.repeatable, { readOnlyMode: true }),
    ],
    options: {
      uiConfig: { boardTitle: 'msgexchange', dateFormats, miscLinks: [{ text: '控制台 Console', url: '/admin' }] },
    },
  });

  const guard: RequestHandler = async ({ method, path }, _response, next) => {
    if (method !== 'GET' && method !== 'HEAD' && !(method === 'PUT' && RETRY.test(path))) {
      throw new HttpError('FORBIDDEN', words('Bull Board may only retry failed messages here'));
    }
    // The board would wait for Redis for ever.
    if (path.startsWith('/api/')) await queues.unfinishedJobs();
    next();
  };

  return express.Router().use(guard, serverAdapter.getRouter() as RequestHandler);
}
