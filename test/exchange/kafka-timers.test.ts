import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { slowKafkaTimers } from '../../src/stores/kafka-cluster.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function connection() {
  slowKafkaTimers();
  const logger = { debug() {}, warn() {} };
  const queue = new RequestQueue({ maxInFlightRequests: 1, requestTimeout: 8000, enforceRequestTimeout: true, logger });
  const seen: string[] = [];

  const ask = (correlationId: number) =>
    queue.push({
      entry: { correlationId, resolve() {}, reject: (error) => seen.push(`${correlationId} ${error.message}`) },
      expectResponse: true,
      sendRequest: () => seen.push(`${correlationId} sent`),
    });
  return { queue, seen, ask };
}

test('a Kafka connection that has had its answer sets no timer', () => {
  const { queue, ask } = connection();
  ask(1);
  queue.fulfillRequest({ correlationId: 1, payload: Buffer.alloc(0), size: 0 });

  expect(vi.getTimerCount()).toBe(0);
});

test('a request to Kafka still times out, and the one queued behind it is still sent', () => {
  const { queue, seen, ask } = connection();
  queue.scheduleRequestTimeoutCheck();
  ask(1);
  ask(2);
  vi.advanceTimersByTime(9000);

  expect(seen).toEqual(['1 sent', '2 sent', expect.stringMatching(/^1 .*timed out/)]);
});
