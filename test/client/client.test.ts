import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { FlightSet } from '../../src/client/flight-set.js';
import { FlightFeed } from '../../src/client/index.js';
import { eventually } from '../support/eventually.js';
import { serveHttp } from '../support/proxy.js';

const run = promisify(execFile);
const update = (flid: string, version: number, isLive = true): any => ({
  flid,
  version,
  flight: isLive ? { FLID: flid, version } : undefined,
});

test('whatever the order and the repeats, the highest version wins', () => {
  const history = [update('a', 1), update('a', 2, false), update('a', 3), update('b', 1), update('b', 2, false)];

  fc.assert(
    fc.property(fc.shuffledSubarray([...history, ...history], { minLength: 10 }), (updates) => {
      const set = new FlightSet();
      for (const each of updates) set.apply(each);
      expect([...set.flights.values()]).toEqual([{ FLID: 'a', version: 3 }]);
    }),
    { seed: 1 },
  );
});

test('a listing removes what it lacks, for good, and reports only news', () => {
  const set = new FlightSet();
  for (const each of [update('a', 1), update('b', 1), update('c', 1)]) set.apply(each);

  const changes = set.replaceAll([update('a', 1).flight, update('b', 2).flight]);
  expect(changes.map(({ type, flid }) => `${type} ${flid}`)).toEqual(['delete c', 'upsert b']);
  expect(set.apply(update('c', 1))).toBeUndefined();
  expect(
    set.replaceAll([{ ...update('a', 1).flight, updatedAt: 'after a restore' }, update('b', 2).flight]),
  ).toMatchObject([{ flid: 'a' }]);
});

test('without Kafka, the feed is live only while the stream is connected', async () => {
  let accept: ((response: ServerResponse) => void) | undefined;
  const nextStream = () => new Promise<ServerResponse>((resolve) => (accept = resolve));
  const url = await serveHttp((request, _body, response) => {
    if (!accept || !request.url?.includes('stream')) return response.writeHead(503).end();

    accept(response);
    accept = undefined;
  });
  const opening = (version: number) =>
    `event: snapshot\ndata: ${JSON.stringify({ flights: [update('a', version).flight] })}\n\n` +
    `event: heartbeat\ndata: ${JSON.stringify({ asOf: new Date(), ageMs: 0 })}\n\n`;

  const warnings: string[] = [];
  const feed = new FlightFeed({
    url,
    // No broker answers there.
    kafka: { brokers: [new URL(url).host], retry: { initialRetryTime: 10 } },
    logger: { warn: (line) => warnings.push(line) },
  });
  onTestFinished(() => feed.stop());
  void feed.start();
  await eventually(() => expect(warnings[0]).toContain('the connection failed'));

  // The service goes away just after its first heartbeat, whose flights are still fresh.
  (await nextStream()).end(opening(1));
  await eventually(() => expect(feed.flights.get('a')?.version).toBe(1));
  expect(feed.state).toBe('connecting');

  const stream = await nextStream();
  stream.write(opening(2));
  await eventually(() => expect(feed.state).toBe('live'));
  expect(feed.flights.get('a')?.version).toBe(2);

  // Sooner than the 15 s after which its flights would be stale.
  stream.end();
  await eventually(() => expect(feed.state).toBe('reconnecting'), 8000);
});

test('importing the client loads no database driver', async () => {
  const hook =
    'export const resolve = (name, context, next) => (/^(pg|mysql2|ioredis|bullmq|drizzle|@elastic|express)/.test(name) ? Promise.reject(new Error(name)) : next(name, context))';
  const importing = (name: string) =>
    run(process.execPath, [
      '--input-type=module',
      '-e',
      `(await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)}); await import('${name}')`,
    ]);

  await expect(importing('msgexchange/client')).resolves.toBeDefined();
  await expect(importing('./dist/cli/wiring.js')).rejects.toThrow();
});

test("a flight's tags are typed for the client's users", async () => {
  const folder = await mkdtemp('test/.types-');
  await writeFile(
    `${folder}/use.ts`,
    `import type { Flight } from 'msgexchange/client';
     declare const flight: Flight;
     export const texts: (string | undefined)[] = [flight.GTDT?.[0]?.GATE, flight.FDIV?.DDES, flight.VIPF?.[0]?.VIPT?.[0]?.VSCD, flight.ESTT];
     // @ts-expect-error
     flight.GTDT?.[0]?.BELT;
     // @ts-expect-error
     flight.NOPE;`,
  );

  const checking = run('npx', [
    'tsc',
    '--ignoreConfig',
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    `${folder}/use.ts`,
  ]);
  expect((await checking.catch((error) => error).finally(() => rm(folder, { recursive: true }))).stdout).toBe('');
});
