/** `POST /cminmsgs/send`: a message goes into the mailbox, and from there takes the same path as any other. */
import contentType from 'content-type';
import express, { type Request, type RequestHandler } from 'express';
import { z } from 'zod';
import { MessageRefused, postMessage } from '../../processors/post.js';
import { excerpt } from '../../sis/invalid.js';
import type { Web } from '../context.js';
import type { Endpoint } from '../endpoint.js';
import { HttpError, succeed } from '../errors.js';

const MEDIA_TYPES: readonly string[] = ['text/xml', 'application/xml', 'text/plain'];

function charsetOf(request: Request): string {
  try {
    const { type, parameters } = contentType.parse((request.get('content-type') ?? '').replace(/[;\s]+$/, ''));
    if (MEDIA_TYPES.includes(type)) return new TextDecoder(parameters.charset).encoding;
  } catch {
    // A header that cannot be read, or an unknown charset, gets the same answer as a wrong type.
  }
  const given = excerpt(request.get('content-type') ?? '');
  throw new HttpError('UNSUPPORTED_MEDIA_TYPE', `send ${MEDIA_TYPES.join(', ')} in a known charset, not "${given}"`);
}

export function sendEndpoint(web: Web): Endpoint {
  const checkType: RequestHandler = (request, _response, next) => {
    charsetOf(request);
    next();
  };

  const post: RequestHandler = async (request, response) => {
    const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
    try {
      succeed(response, await postMessage(web, bytes, charsetOf(request)));
    } catch (error) {
      throw error instanceof MessageRefused ? new HttpError(error.code, error.message) : error;
    }
  };

  return {
    method: 'post',
    path: '/cminmsgs/send',
    summary: 'Put one XML message into the mailbox',
    accepts: MEDIA_TYPES,
    answer: z.int().describe('The mailbox id'),
    errors: [
      'EMPTY_MESSAGE',
      'MALFORMED_XML',
      'BAD_ENCODING',
      'TOO_LARGE',
      'UNSUPPORTED_MEDIA_TYPE',
      'MAILBOX_UNAVAILABLE',
    ],
    handlers: [checkType, express.raw({ type: () => true, limit: web.settings.MAX_MESSAGE_BYTES }), post],
  };
}
