import type { ErrorRequestHandler, RequestHandler, Response } from 'express';
import type { Logger } from 'pino';
import { Refusal } from '../rules/refusal.js';
import { describe, ForeignIndex, isOutage, Outage } from '../stores/failure.js';
import { isPoolFull } from '../stores/postgres/connection.js';
import { type Texts, type Translate, translator, verbatim, WordedError, Words, words } from '../texts/words.js';
import { sendErrorPage, wantsPage } from './notices.js';

export const STATUS_OF = {
  BAD_REQUEST: 400,
  EMPTY_MESSAGE: 400,
  MALFORMED_XML: 400,
  BAD_ENCODING: 400,
  UNAUTHORIZED: 401,
  SECOND_FACTOR_MISSING: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  SHADOW: 409,
  TOO_LARGE: 413,
  UNSUPPORTED_MEDIA_TYPE: 415,
  TOO_MANY_ATTEMPTS: 429,
  INTERNAL_ERROR: 500,
  BUSY: 503,
  MAILBOX_UNAVAILABLE: 503,
  DATABASE_UNAVAILABLE: 503,
  PROJECTION_UNAVAILABLE: 503,
  HISTORY_UNAVAILABLE: 503,
} as const;

export type ErrorCode = keyof typeof STATUS_OF;

export class HttpError extends WordedError {
  constructor(
    readonly code: ErrorCode,
    message: Words,
    /** Sent with a 429 or a 503, which time will cure. */
    readonly retryAfterSeconds = 1,
  ) {
    super(message);
  }
}

const OUTAGES: Record<string, HttpError> = {
  mailbox: new HttpError('MAILBOX_UNAVAILABLE', words('the mailbox is unavailable')),
  postgres: new HttpError('DATABASE_UNAVAILABLE', words('PostgreSQL is unavailable')),
  redis: new HttpError(
    'PROJECTION_UNAVAILABLE',
    words('Redis is unavailable, or the flights in it are being rebuilt, or we are still catching up with the mailbox'),
  ),
  elasticsearch: new HttpError('HISTORY_UNAVAILABLE', words('Elasticsearch is unavailable')),
};

export const busy = (what: Words): HttpError =>
  new HttpError('BUSY', words('too many {0} at once; try again shortly', what));

/** The console names its language in this header. `Accept-Language` is ignored, so no other caller's texts change. */
const LANGUAGE_HEADER = 'console-language';

export function consoleLanguage(texts: Texts): RequestHandler {
  const inChinese = translator('zh', texts);

  return (request, response, next) => {
    response.vary(LANGUAGE_HEADER);
    if (request.get(LANGUAGE_HEADER) === 'zh') response.locals.translate = inChinese;
    next();
  };
}

function sendJson(response: Response, envelope: object): void {
  const { translate } = response.locals as { translate?: Translate };

  // By now `value` has been made English, so the sentence is taken from the object that holds it.
  function translated(this: Record<string, unknown>, name: string, value: unknown): unknown {
    const original = this[name];
    return original instanceof Words ? translate?.(original) : value;
  }
  response.type('json').send(JSON.stringify(envelope, translate && translated));
}

export function succeed(response: Response, body: unknown): void {
  sendJson(response, { is_success: true, err_code: null, err_msg: null, body });
}

/** Express and its body readers mark the caller's faults with a status. */
function callersFault(error: unknown): HttpError | undefined {
  if (error instanceof Refusal) return new HttpError(error.code, error.words);
  if (!(error instanceof Error && 'status' in error && Number(error.status) < 500)) return undefined;

  const limit = 'limit' in error ? Number(error.limit) : 0;
  if (error.status === 413) return new HttpError('TOO_LARGE', words('the body is over {0} bytes', limit));
  if (error.status === 415) return new HttpError('UNSUPPORTED_MEDIA_TYPE', verbatim(describe(error)));

  // The parser's own message quotes the body, which may hold a password.
  if (error instanceof SyntaxError) return new HttpError('BAD_REQUEST', verbatim('body: not JSON'));

  return new HttpError('BAD_REQUEST', verbatim(describe(error)));
}

function outageOf(error: unknown): HttpError | undefined {
  if (isPoolFull(error)) return busy(words('calls'));
  if (error instanceof ForeignIndex) return new HttpError('HISTORY_UNAVAILABLE', error.words);

  return isOutage(error) ? OUTAGES[error instanceof Outage ? error.server : 'postgres'] : undefined;
}

/** What a server said stays in the log: it may name hosts and users. */
export function answerErrors(log: Logger, texts: Texts): ErrorRequestHandler {
  const inChinese = translator('zh', texts);

  return (error: unknown, request, response, _next) => {
    const outage = outageOf(error);
    const known = error instanceof HttpError ? error : (outage ?? callersFault(error));
    const failure = known ?? new HttpError('INTERNAL_ERROR', words('something went wrong; the log has the details'));
    const status = STATUS_OF[failure.code];

    // Displays read all the time, so an outage would fill the log with their failures.
    const outageLevel = request.method === 'GET' ? 'debug' : 'warn';
    if (!known || outage) log[known ? outageLevel : 'error']({ error, path: request.path }, 'a request failed');
    if (response.headersSent) return;

    if (status === 429 || status === 503) response.set('retry-after', String(failure.retryAfterSeconds));
    response.status(status).vary('accept');

    const reason = { zh: inChinese(failure.words), en: failure.words.english };
    if (wantsPage(request)) return sendErrorPage(response, reason);

    sendJson(response, {
      is_success: false,
      err_code: failure.code,
      err_msg: failure.words,
      body: null,
      error: response.locals.isForBullBoard ? `${reason.zh} / ${reason.en}` : undefined,
    });
  };
}
