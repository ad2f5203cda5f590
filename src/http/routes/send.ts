/** `POST /cminmsgs/send`: a message goes into the mailbox, and from there takes the same path as any other. */

import express, { type Request, type RequestHandler, type Response } from 'express';
import { z } from 'zod';
import { messageSender, REFUSAL_CODES } from '../../operations/send-message.js';
import type { Services } from '../../runtime/services.js';
import { words } from '../../texts/words.js';
import { actorOf } from '../callers.js';
import { charsetOf, type Endpoint } from '../endpoint.js';
import { HttpError, succeed } from '../errors.js';
import type { MessageMemory, Share } from '../limits.js';

const MEDIA_TYPES: readonly string[] = ['text/xml', 'application/xml', 'text/plain'];

/** By content encoding: the most that a body can grow. */
const EXPANSION: Readonly<Record<string, number>> = { identity: 1, gzip: 1032, deflate: 1032 };

/** The most that a body can take, as far as its headers tell. */
function announcedBytes(request: Request, most: number): number {
  const expansion = EXPANSION[(request.get('content-encoding') ?? 'identity').toLowerCase()] ?? most;
  const length = Number(request.get('content-length') ?? (expansion > 1 ? most : 0));

  // One that is announced as too large is refused without being kept.
  return expansion === 1 && length > most ? 0 : Math.min(most, length * expansion);
}

export function sendEndpoint(
  web: Pick<Services, 'settings' | 'log' | 'mailbox' | 'postgres'>,
  memory: MessageMemory,
): Endpoint {
  const limit = web.settings.MAX_MESSAGE_BYTES;
  const sender = messageSender(web);
  const parser = express.raw({ type: () => true, limit });

  const readBody = (request: Request, response: Response, share: Share): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      parser(request, response, (error?: unknown) =>
        error ? reject(error) : resolve(Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0)),
      );

      // The parser never calls back for a compressed body whose sender has left.
      request.once('close', () => {
        if (!request.complete) reject(new HttpError('BAD_REQUEST', words('the body was cut short')));
      });

      // A body with no announced length takes its share of memory as it comes. The parser gives up at the request's error.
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

  // The share is held until the work ends, even if the caller leaves sooner.
  const post: RequestHandler = async (request, response) => {
    const charset = charsetOf(request, MEDIA_TYPES);
    const share = memory.take(announcedBytes(request, limit));

    try {
      const mailboxId = await sender.send(await readBody(request, response, share), charset);

      await sender.record(actorOf(request), mailboxId);
      succeed(response, mailboxId);
    } finally {
      request.body = undefined;
      share.release();
    }
  };

  return {
    method: 'post',
    needs: 'post',
    path: '/cminmsgs/send',
    summary: 'Put one XML message into the mailbox',
    accepts: MEDIA_TYPES,
    answer: z.int().describe('The mailbox id'),
    errors: [...REFUSAL_CODES, 'SHADOW', 'UNSUPPORTED_MEDIA_TYPE', 'MAILBOX_UNAVAILABLE'],
    handlers: [post],
  };
}
