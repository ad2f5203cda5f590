/** An endpoint is declared once. The router checks input with its schemas, and OpenAPI is made from the same ones. */

import contentType from 'content-type';
import express, { type Request, type RequestHandler, type Response, type Router } from 'express';
import { z } from 'zod';
import { Operator, type OperatorServices } from '../operations/operator.js';
import type { Need } from '../rules/needs.js';
import { plainText } from '../rules/spelling.js';
import { fieldName, inputFault } from '../texts/libraries.js';
import { excerpt, verbatim, type Words, words } from '../texts/words.js';
import { actorOf, requires } from './callers.js';
import { type ErrorCode, HttpError, succeed } from './errors.js';
import { unlessCallerLeft } from './limits.js';

export interface Endpoint {
  method: 'get' | 'post' | 'put' | 'delete';
  path: string;
  summary: string;
  needs: Need;
  /** For the console's calls, which otherwise take turns: it answers at once, however many others wait. */
  isUrgent?: true;
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The media types of a body that is not JSON. */
  accepts?: readonly string[];
  /** The envelope's `body`, or the media type of an answer that has no envelope. */
  answer: z.ZodType | string;
  /** For a stream: the data of each kind of event. */
  events?: Record<string, z.ZodType>;
  errors: readonly ErrorCode[];
  handlers: RequestHandler[];
}

interface JsonEndpoint<
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Answer extends z.ZodType,
> extends Pick<Endpoint, 'method' | 'path' | 'summary' | 'needs' | 'isUrgent' | 'errors'> {
  params?: Params;
  query?: Query;
  body?: Body;
  maxBodyBytes?: number;
  answer: Answer;
  handle(
    input: z.output<Params> & z.output<Query> & z.output<Body>,
    request: Request,
    response: Response,
  ): Promise<z.input<Answer>>;
}

const valueAt = (value: unknown, path: readonly PropertyKey[]): unknown =>
  path.reduce((outer, name) => (outer as Record<PropertyKey, unknown> | null | undefined)?.[name], value);

/** A Chinese keyboard types `１２`. Only the fields that failed as numbers are respelled, so other text stays as typed. */
function withPlainDigits(value: unknown, issues: readonly z.core.$ZodIssue[]): unknown {
  const respelled = issues.flatMap((issue) => {
    const given = valueAt(value, issue.path);
    const isNumberField = issue.code === 'invalid_type' && issue.expected === 'number' && issue.path.length === 1;

    return isNumberField && typeof given === 'string' ? [[issue.path[0], plainText(given)]] : [];
  });

  return respelled.length > 0 ? { ...(value as object), ...Object.fromEntries(respelled) } : value;
}

export function checked<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  code: ErrorCode = 'BAD_REQUEST',
): z.output<Schema> {
  const asGiven = schema.safeParse(value);
  const result = asGiven.success ? asGiven : schema.safeParse(withPlainDigits(value, asGiven.error.issues));
  if (result.success) return result.data;

  const problems = result.error.issues.slice(0, 5).map((issue) => {
    const fault = inputFault(issue, valueAt(value, issue.path));

    return issue.path.length > 0 ? words('{0}: {1}', fieldName(issue.path), fault) : fault;
  });
  throw new HttpError(code, verbatim(problems).cut(600));
}

/** The charset of a body that must have one of these media types. The default is UTF-8. */
export function charsetOf(request: Request, mediaTypes: readonly string[]): string {
  try {
    const { type, parameters } = contentType.parse((request.get('content-type') ?? '').replace(/[;\s]+$/, ''));
    if (mediaTypes.includes(type)) return new TextDecoder(parameters.charset).encoding;
  } catch {
    // A header that cannot be read, or an unknown charset, gets the same answer as a wrong type.
  }
  const given = excerpt(request.get('content-type') ?? '');
  throw new HttpError(
    'UNSUPPORTED_MEDIA_TYPE',
    words('send {0} in a known charset, not "{1}"', mediaTypes.join(', '), given),
  );
}

type Nothing = z.ZodObject<Record<never, never>, z.core.$strip>;

export function json<
  Answer extends z.ZodType,
  Params extends z.ZodObject = Nothing,
  Query extends z.ZodObject = Nothing,
  Body extends z.ZodType = Nothing,
>(declared: JsonEndpoint<Params, Query, Body, Answer>): Endpoint {
  const { params, query, body, maxBodyBytes = 64 * 1024, errors } = declared;

  // Whatever its media type says: a body that was ignored would silently mean "all".
  const readJson = express.json({ type: () => true, limit: maxBodyBytes });

  const answer = async (request: Request, response: Response): Promise<void> => {
    // A form sends its empty fields too.
    const filled = Object.fromEntries(Object.entries(request.query).filter(([, value]) => value !== ''));
    const input = {
      ...(params && checked(params, request.params, 'NOT_FOUND')),
      ...(query && checked(query, filled)),
      ...(body && (checked(body, request.body ?? {}) as object)),
    };

    succeed(response, await declared.handle(input as Parameters<typeof declared.handle>[0], request, response));
  };

  const inputErrors: ErrorCode[] = [];
  if (query ?? body) inputErrors.push('BAD_REQUEST');
  if (params) inputErrors.push('NOT_FOUND');

  return { ...declared, errors: [...inputErrors, ...errors], handlers: body ? [readJson, answer] : [answer] };
}

/** An endpoint of the console that takes no input, reads PostgreSQL, and is for viewers. */
export function adminView<Answer extends z.ZodType>(
  name: string,
  summary: string,
  answer: Answer,
  handle: () => Promise<z.input<Answer>>,
): Endpoint {
  return json({
    method: 'get',
    path: `/admin/api/${name}`,
    summary,
    needs: 'viewer',
    answer,
    handle,
    errors: ['DATABASE_UNAVAILABLE'],
  });
}

export function routerOf(endpoints: readonly Endpoint[]): Router {
  const router = express.Router();
  for (const { method, path, needs, handlers } of endpoints) {
    router[method](path, requires(needs), unlessCallerLeft, ...handlers);
  }

  return router;
}

/** An id in a path or a query. */
export const idSchema = z.coerce.number().int().positive();

/** The console shows a list's first rows, and exports them all. */
export const listLimit = idSchema.max(100_000).default(200);

/** Text that people type. PostgreSQL cannot hold a NUL. */
export const sentence = z
  .string()
  .trim()
  .min(1, words('is empty').encoded)
  .max(500)
  .refine((text) => !text.includes('\0') && text.isWellFormed(), words('holds a character that is not text').encoded);

export const typedText = sentence.max(200);

export function found<T>(thing: T | undefined, what: Words): T {
  if (thing === undefined) throw new HttpError('NOT_FOUND', words('there is no {0}', what));
  return thing;
}

export function operatorOf(web: OperatorServices, request: Request): Operator {
  return new Operator(web, actorOf(request));
}
