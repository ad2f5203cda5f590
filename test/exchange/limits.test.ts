import { once } from 'node:events';
import { IncomingMessage } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import express, { type RequestHandler } from 'express';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { json, routerOf } from '../../src/http/endpoint.js';
import { fewAtATime, limitPipelining, startReading } from '../../src/http/limits.js';
import { eventually } from '../support/eventually.js';
import { range } from '../support/sis.js';

async function serve(...handlers: RequestHandler[]) {
  const server = express().use(handlers).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');

  return (server.address() as AddressInfo).port;
}

/** Makes 60 calls at once. Returns how many were running as each began, itself included. */
async function runningAtEachStart(work: () => unknown) {
  const counts: number[] = [];
  let running = 0;

  const port = await serve(fewAtATime(), async (_request, response) => {
    counts.push((running += 1));
    await sleep(1);
    await work();
    running -= 1;
    response.end();
  });

  await Promise.all(range(60).map(() => fetch(`http://127.0.0.1:${port}`)));
  return counts;
}

function workFor(milliseconds: number) {
  const end = performance.now() + milliseconds;
  while (performance.now() < end);
}

test('calls that wait run 16 at a time, and calls that keep the process busy 2 at a time', async () => {
  expect(Math.max(...(await runningAtEachStart(() => sleep(400))))).toBe(16);
  expect(Math.max(...(await runningAtEachStart(() => workFor(25))).slice(-20))).toBe(2);
});

test('past 96 MiB of lists that are being read, the readers of the oldest are disconnected', () => {
  const disconnected: string[] = [];
  const read = (name: string, list: Buffer) =>
    startReading(list, { req: { socket: { destroy: () => disconnected.push(name) } } } as any);
  const [first, second, third, fourth] = range(4).map(() => Buffer.allocUnsafe(40 * 2 ** 20));

  const finishFirst = read('a', first);
  const finishSecond = read('b', second);
  read('c', first);
  read('finished', first)();
  expect(disconnected).toEqual([]);

  read('d', third);
  expect(disconnected).toEqual(['a', 'c']);

  // A list counts no longer once its last reader has finished.
  finishFirst();
  finishSecond();
  read('e', fourth);
  expect(disconnected).toEqual(['a', 'c']);
});

/** Sends posts with the bodies 1, 2, … on one connection, without waiting for any answer. */
function pipeline(port: number, count: number) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());

  const post = (body: string) =>
    `POST / HTTP/1.1\r\nhost: localhost\r\ncontent-type: text/plain\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
  socket.resume().write(range(count).map(String).map(post).join(''));
  return socket;
}

test('pipelined calls run one after another, however slow the first is', async () => {
  const finished: number[] = [];
  const port = await serve(limitPipelining(), express.text(), async ({ body }, response) => {
    if (body === '1') await sleep(100);
    finished.push(Number(body));
    response.end();
  });

  pipeline(port, 11);
  await eventually(() => expect(finished).toEqual(range(11)));
});

test('a connection with more than 10 calls waiting is closed, and its further calls are not even parsed', async () => {
  const port = await serve(limitPipelining(), () => {});
  const parsing = vi.spyOn(IncomingMessage.prototype, 'push');
  onTestFinished(() => parsing.mockRestore());

  const socket = pipeline(port, 500);
  await eventually(() => expect(socket.destroyed).toBe(true));

  // Node pushes null at the end of each call's body. One call ran, ten waited, and the next was one too many.
  // Only Node 20 finishes reading that one.
  expect([11, 12]).toContain(parsing.mock.calls.filter(([chunk]) => chunk === null).length);
});

test('the limit holds for calls that would be answered at once, and none starts on the closed connection', async () => {
  const started: string[] = [];
  const port = await serve(limitPipelining(), ({ method }, response) => {
    started.push(method);
    response.end();
  });

  const socket = pipeline(port, 50);
  await eventually(() => expect(socket.destroyed).toBe(true));

  await fetch(`http://127.0.0.1:${port}`);
  expect(started).toEqual(['GET']);
});

test('a call whose caller leaves during the check of its credentials is not run without its body', async () => {
  const inputs: object[] = [];
  const endpoint = json({
    method: 'post',
    path: '/',
    summary: '',
    needs: 'nothing',
    body: z.object({ categories: z.string().array().optional() }),
    answer: z.number(),
    errors: [],
    handle: async (input) => inputs.push(input),
  });
  const slowGuard: RequestHandler = async (request, _response, next) => {
    if (request.query.leaves) await once(request.socket, 'end');
    next();
  };
  const port = await serve(slowGuard, routerOf([endpoint]));

  const body = '{"categories":["AIRL"]}';
  const leaving = connect(port, '127.0.0.1').resume();
  leaving.end(`POST /?leaves=1 HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
  await once(leaving, 'close');

  await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body });
  expect(inputs).toEqual([{ categories: ['AIRL'] }]);
});

test('1,000 calls may wait in all, and those of a closed connection count no longer', async () => {
  const connections: Socket[] = [];
  const note: RequestHandler = ({ socket }, _response, next) => {
    connections.push(socket);
    next();
  };
  const port = await serve(note, limitPipelining(), () => {});

  const [first] = range(100).map(() => pipeline(port, 11));
  await eventually(() => expect(connections).toHaveLength(1100));
  const closed = () => new Set(connections.filter((socket) => socket.closed)).size;

  pipeline(port, 2);
  await eventually(() => expect(closed()).toBe(1));

  first.destroy();
  await eventually(() => expect(closed()).toBe(2));

  pipeline(port, 11);
  await eventually(() => expect(connections).toHaveLength(1113));
  expect(connections.at(-1)!.destroyed).toBe(false);
});
