/** Bull Board, for looking and for retrying dead letters. Its own switches are not enforced, so routes are allowed here. */
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import express, { type RequestHandler, type Router } from 'express';
import type { OperatorServices } from '../operations/operator.js';
import { MESSAGES } from '../queues/queues.js';
import { meets } from '../rules/needs.js';
import { findMessage } from '../stores/postgres/messages.js';
import { words } from '../texts/words.js';
import { builtPages } from './built-pages.js';
import { callerOf, requires } from './callers.js';
import { operatorOf } from './endpoint.js';
import { HttpError } from './errors.js';
import { NOT_LOADED } from './notices.js';
import { prefixFor } from './prefix.js';

export const BULL_BOARD_PATH = '/admin/queues';

/** What we add to its page, from `browser/`. The addresses are relative to the page's `<base>`. */
const ADDITIONS = '<link rel="stylesheet" href="ours/style.css"><script type="module" src="ours/main.js"></script>';

/** Bull Board's own adapter has one base path for all callers, but each may come through another proxy. */
class PageAdapter extends ExpressAdapter {
  override setEntryRoute(entry: Parameters<ExpressAdapter['setEntryRoute']>[0]): this {
    this.app.get(entry.route, (_request, response, next) => {
      const prefix = prefixFor(response);
      const { name, params } = entry.handler({
        basePath: prefix + BULL_BOARD_PATH,
        uiConfig: { ...this.uiConfig, miscLinks: [{ text: '控制台 Console', url: `${prefix}/admin` }] },
      });

      response.render(name, params, (error, html) => {
        if (error) next(error);
        else response.send(html.replace('</head>', `${ADDITIONS}$&`).replace('<div id="root">', `$&${NOT_LOADED}`));
      });
    });
    return this;
  }
}

/** A retry is an operator's replay. Bull Board's own would only run the job again, and the message would stay dead. */
function retries(services: OperatorServices): Router {
  const { postgres, queues } = services;

  const retryAll: RequestHandler = async (request, response) => {
    const count = await operatorOf(services, request).remedyAll('replay', { state: 'dead' });
    if (count === 0) throw new HttpError('CONFLICT', words('no dead letter is open'));

    response.json({});
  };

  const retryOne: RequestHandler<{ id: string }> = async (request, _response, next) => {
    const job = (await queues.call(() => queues.messages.getJob(request.params.id)))?.data;
    if (!job) return next();

    // A dismissal leaves its job behind if Redis is away at that moment.
    if ((await findMessage(postgres.db, job.mailboxId, job.seq))?.dismissed) {
      await queues.remove([job]);
      throw new HttpError('CONFLICT', words('message {0} was dismissed; replay it in the console', job.mailboxId));
    }
    await operatorOf(services, request).reopenForRetry(job.seq);
    next();
  };

  return express
    .Router()
    .put('/retry/failed', requires('operator'), retryAll)
    .put('/:id/retry', requires('operator'), retryOne);
}

const RETRY = new RegExp(`^/api/queues/${MESSAGES}/(retry/failed|[\\w-]+/retry)$`);

function boardOf({ queues, settings }: OperatorServices, readOnlyMode: boolean): RequestHandler {
  const timeZone = settings.AIRPORT_TZ;
  const format: Intl.DateTimeFormatOptions = { dateStyle: 'short', timeStyle: 'long', hourCycle: 'h23', timeZone };
  const serverAdapter = new PageAdapter();

  // Its switch for completed jobs works, though its types leave it out.
  const messageOptions = {
    description: '信箱中每行一个作业 One job for each mailbox row',
    allowCompletedRetries: false,
    readOnlyMode,
  };

  createBullBoard({
    serverAdapter,
    queues: [
      new BullMQAdapter(queues.messages, messageOptions),
      new BullMQAdapter(queues.repeatable, { readOnlyMode: true }),
    ],
    options: {
      uiConfig: { boardTitle: 'msgexchange', dateFormats: { short: format, common: format, full: format } },
    },
  });
  return serverAdapter.getRouter() as RequestHandler;
}

export function bullBoard(services: OperatorServices): Router {
  const [forViewers, forOperators] = [boardOf(services, true), boardOf(services, false)];

  const board: RequestHandler = (request, response, next) =>
    (meets(callerOf(request).grants, 'operator') ? forOperators : forViewers)(request, response, next);

  const guard: RequestHandler = async ({ method, path }, _response, next) => {
    if (method !== 'GET' && method !== 'HEAD' && !(method === 'PUT' && RETRY.test(path))) {
      throw new HttpError('FORBIDDEN', words('Bull Board may only retry failed messages here'));
    }
    // The board would wait for Redis for ever.
    if (path.startsWith('/api/')) {
      await services.queues.unfinishedJobs().catch(() => {
        throw new HttpError('PROJECTION_UNAVAILABLE', words('Redis is unavailable'));
      });
    }
    next();
  };

  return express
    .Router()
    .use(guard)
    .use('/ours', builtPages('bull-board'))
    .use(`/api/queues/${MESSAGES}`, retries(services))
    .use(board);
}

/** Bull Board's page shows a refusal only if it has an `error`, and takes any other answer for a success. */
export const errorsForBullBoard: RequestHandler = (_request, response, next) => {
  response.locals.isForBullBoard = true;
  next();
};
