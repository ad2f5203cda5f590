/** The ceiling: BullMQ alone, adding and running empty jobs in one process. It prints jobs a second. */
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';

const COUNT = 20_000;
const BATCH = 1000;

const options = {
  connection: new Redis(process.env.REDIS_URL ?? '', { maxRetriesPerRequest: null }),
  prefix: `${process.env.NAMESPACE}bull`,
};
const queue = new Queue('empty', { ...options, streams: { events: { maxLen: 100 } } });
const worker = new Worker('empty', () => Promise.resolve(), {
  ...options,
  concurrency: 1000,
  removeOnComplete: { count: 1000 },
});

let completed = 0;
const finished = new Promise<void>((resolve) => worker.on('completed', () => ++completed === COUNT && resolve()));

await worker.waitUntilReady();
const started = performance.now();

for (let first = 0; first < COUNT; first += BATCH) {
  await queue.addBulk(
    Array.from({ length: BATCH }, (_, at) => ({ name: 'empty', data: {}, opts: { jobId: `m-${first + at}` } })),
  );
}
await finished;

console.log(COUNT / ((performance.now() - started) / 1000));
process.exit();
