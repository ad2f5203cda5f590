import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import express from 'express';
import { expect, onTestFinished, test } from 'vitest';
import { fewAtATime, startReading } from '../../src/http/limits.js';
import { range } from '../support/sis.js';

/** Makes 60 calls at once. Returns how many were running as each began, itself included. */
async function runningAtEachStart(work: () => unknown) {
  const counts: number[] = [];
  let running = 0;

  const app = express().use(fewAtATime(), async (_request, response) => {
    counts.push((running += 1));
    await sleep(1);
    await work();
    running -= 1;
    response.end();
  });
  const server = app.listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');

  await Promise.all(range(60).map(() => fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)));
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
