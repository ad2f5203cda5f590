/** `POST /cminmsgs/send`: a message goes into the mailbox, and from there takes the same path as any other. */
import contentType from 'content-type';
import express, { type Request, type RequestHandler, type Response } from 'express';
import { z } from 'zod';
import { MessageRefused, postMessage } from '../../processors/post.js';
import { excerpt } from '../../sis/invalid.js';
import type { Web } from '../context.js';
import type { Endpoint } from '../endpoint.js';
import { HttpError, succeed } from '../errors.js';
import type { MessageRoom, Share } from '../limits.js';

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

/** What a body will take, as far as its headers tell. A compressed one may take anything. */
function announcedBytes(request: Request, most: number): number {
  const isCompressed = (request.get('content-encoding') ?? 'identity').toLowerCase() !== 'identity';
  const length = Number(request.get('content-length') ?? 0);

  // One that is announced as too large is refused without being kept.
  return isCompressed ? most : length > most ? 0 : length;
}

export function sendEndpoint(web: Web, room: MessageRoom): Endpoint {
  const limit = web.settings.MAX_MESSAGE_BYTES;
  const parser = express.raw({ type: () => true, limit });

  const readBody = (request: Request, response: Response, share: Share): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      parser(request, response, (error?: unknown) =>
        error ? reject(error) : resolve(Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0)),
      );

      // A body with no announced length takes its room as it comes. The parser gives up at the request's error.
      let received = 0;
      const count = ({ length }: Buffer): void => {
        try {
          share.growTo(Math.min(limit, (received += length)));
        } catch (error) {
          request.off('data', count).once('error', reject).emit('error', error);
        }
      };
      if (!request.get('content-length')) request.on('data', count);
    });

  // The room is held until the work ends, even if the caller leaves sooner.
  const post: RequestHandler = async (request, response) => {
    const charset = charsetOf(request);
    const share = room.take(announcedBytes(request, limit));

    try {
      succeed(response, await postMessage(web, await readBody(request, response, share), charset));
    } catch (error) {
      throw error instanceof MessageRefused ? new HttpError(error.code, error.message) : error;
    } finally {
      request.body = undefined;
      share.release();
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
    handlers: [post],
  };
}
