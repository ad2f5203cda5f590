/** What bounds the web role's memory and its share of the process, however many callers there are and however slow. */
import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestHandler, Response } from 'express';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { words } from '../texts/words.js';
import { busy } from './errors.js';

const MAX_CONNECTIONS = 8000;
const MAX_PIPELINED = 1000;
const MAX_PIPELINED_ON_ONE = 10;

/** A connection on which no byte moves for this long is closed, with whatever it held. */
const SILENCE_LIMIT_MS = 60_000;
const HEADERS_LIMIT_MS = 20_000;
const UPLOAD_LIMIT_MS = 120_000;

/**
 * A proxy that sends a call on a connection which we are just closing answers 502, so it must be the one to close.
 * Heroku's router waits 90 s. Without a proxy, Node's 5 s keep the idle connections of thousands of displays few.
 */
const KEEP_ALIVE_FOR_PROXY_MS = 95_000;

const CALLS_AT_ONCE = 16;
const CALLS_AT_ONCE_UNDER_LOAD = 2;
const CALLS_WAITING = 500;
const LONGEST_WAIT_MS = 20_000;

/** The process is under load when it has worked for more than this share of the last stretch of time. */
const HIGH_LOAD = 0.8;
const LOAD_STRETCH_MS = 250;

/** Even a small message costs this much while it is handled. */
const SMALLEST_SHARE_BYTES = 8 * 1024;

/** Small messages get this much, even while one of the largest size is handled. */
const SPARE_BYTES = 4 * 1024 * 1024;

const MAX_UNREAD_BYTES = 96 * 1024 * 1024;

export function limitConnections(server: Server, isBehindProxy: boolean): Server {
  if (isBehindProxy) server.keepAliveTimeout = KEEP_ALIVE_FOR_PROXY_MS;

  return Object.assign(server.setTimeout(SILENCE_LIMIT_MS), {
    maxConnections: MAX_CONNECTIONS,
    headersTimeout: HEADERS_LIMIT_MS,
    requestTimeout: UPLOAD_LIMIT_MS,
  });
}

/** Calls back once the answer has left or its caller has. */
export function onceOver(response: Response, callback: () => void): void {
  if (response.closed || response.req.socket.destroyed) callback();
  else response.once('close', callback);
}

/** Ends a call whose caller left while it waited. Express would skip its body, and a call without one can mean "all". */
export const unlessCallerLeft: RequestHandler = ({ socket }, _response, next) => {
  if (socket.readable) next();
  else socket.destroy();
};

/** Node would still parse and keep each further call in the bytes that it has read. An answer of -1 stops its parser. */
function dropConnection(socket: Socket & { parser?: { onIncoming: () => number } }): void {
  if (socket.parser) socket.parser.onIncoming = () => -1;
  socket.destroy();
}

/**
 * One connection can bring hundreds of calls before the first is answered, and Node would start them all at once. Here
 * a few wait, and each starts when the one before it has been answered. So posts keep their order too.
 */
export function limitPipelining(): RequestHandler {
  const waitingOn = new WeakMap<Socket, Set<Response>>();
  let waitingInAll = 0;

  return (request, response, next) => {
    // Only after Node has parsed what it has read. Otherwise calls that are answered at once would never count as waiting.
    const start = (): void => void setImmediate(unlessCallerLeft, request, response, next);

    // An answer gets its socket only when those before it on its connection have left.
    if (response.socket) return start();

    const { socket } = request;
    const waiting = waitingOn.get(socket) ?? new Set<Response>();
    if (waiting.size >= MAX_PIPELINED_ON_ONE || waitingInAll >= MAX_PIPELINED) return dropConnection(socket);

    waitingOn.set(socket, waiting.add(response));
    waitingInAll += 1;

    // An answer that has no socket yet gets no `close` of its own when the connection ends.
    const stopWaiting = (): void => {
      socket.off('close', stopWaiting);
      if (waiting.delete(response)) waitingInAll -= 1;
    };
    socket.setMaxListeners(0).on('close', stopWaiting);

    response.once('socket', () => {
      stopWaiting();
      start();
    });
  };
}

/**
 * The lists that the process's callers are still reading, each with its readers. Readers of one list share its bytes,
 * but each slow reader can keep another list alive. Past the limit, the readers of the oldest list are disconnected, so
 * that slow readers never keep others out.
 */
const unreadLists = new LRUCache<Buffer, Set<Response>>({
  maxSize: MAX_UNREAD_BYTES,
  sizeCalculation: (_readers, list) => Math.min(list.length, MAX_UNREAD_BYTES),
  dispose: (readers) => readers.forEach((response) => response.req.socket.destroy()),
});

/** Counts the caller among the readers of a list, until the returned function is called. */
export function startReading(list: Buffer, response: Response): () => void {
  const readers = unreadLists.peek(list) ?? new Set<Response>();
  if (readers.size === 0) unreadLists.set(list, readers);
  readers.add(response);

  return () => {
    readers.delete(response);
    if (readers.size === 0 && unreadLists.peek(list) === readers) unreadLists.delete(list);
  };
}

/**
 * A few calls run at a time, some more wait, and the rest are refused. The process has one thread, so each step of its
 * other work waits for a step of every running call. Under load, fewer calls are therefore let in.
 */
export function fewAtATime(): RequestHandler {
  const limit = pLimit(CALLS_AT_ONCE);
  let isWatching = false;

  // On a timer, since the limit must also rise again while the running calls only wait. It ends with the last call.
  const watchLoad = async (): Promise<void> => {
    isWatching = true;
    do {
      const stretchStart = performance.eventLoopUtilization();
      await sleep(LOAD_STRETCH_MS, undefined, { ref: false });

      const { utilization } = performance.eventLoopUtilization(stretchStart);
      limit.concurrency = utilization > HIGH_LOAD ? CALLS_AT_ONCE_UNDER_LOAD : CALLS_AT_ONCE;
    } while (limit.activeCount > 0 || limit.concurrency < CALLS_AT_ONCE);
    isWatching = false;
  };

  return (request, response, next) => {
    if (limit.pendingCount >= CALLS_WAITING) throw busy(words('calls'));
    if (!isWatching) void watchLoad();

    const givingUp = setTimeout(() => next(busy(words('calls'))), LONGEST_WAIT_MS);

    void limit(async () => {
      clearTimeout(givingUp);
      if (request.socket.destroyed || response.headersSent) return;

      next();
      await new Promise<void>((resolve) => onceOver(response, resolve));
    });
  };
}

/** One call's part of the `MessageMemory`. */
export interface Share {
  /** Throws `BUSY` when that much is not free. */
  growTo(bytes: number): void;
  release(): void;
}

/** Limits the bytes of the messages that are being posted or read. Handling one takes several times its size. */
export class MessageMemory {
  readonly #capacity: number;
  #used = 0;

  constructor(maxMessageBytes: number) {
    this.#capacity = maxMessageBytes + SPARE_BYTES;
  }

  take(bytes: number): Share {
    let held = 0;

    const growTo = (wanted: number): void => {
      const more = Math.min(this.#capacity, Math.max(wanted, SMALLEST_SHARE_BYTES)) - held;
      if (more <= 0) return;
      if (this.#used + more > this.#capacity) throw busy(words('large messages'));

      this.#used += more;
      held += more;
    };

    growTo(bytes);
    return {
      growTo,
      release: () => {
        this.#used -= held;
        held = 0;
      },
    };
  }
}
