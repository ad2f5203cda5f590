import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { serveHttp } from '../support/proxy.js';
import { flop, range, record, snapshot } from '../support/sis.js';

test('a burst scales workers up and back down, through a 429 and a 503, and loses nothing', async ({ open }) => {
  const scaling = {
    MAX_WORKERS: '3',
    BACKLOG_PER_WORKER: '500',
    SCALE_DOWN_AFTER_MS: '1500',
    HEROKU_APP: 'airport',
    HEROKU_API_TOKEN: 'secret',
  };
  const site = await open(scaling, []);
  const dynos: ReturnType<typeof site.processes.spawn>[] = [];
  const refusals = [429, 503];
  const calls: string[] = [];

  // A stand-in for Heroku's API, which really starts and stops workers.
  site.settings.HEROKU_API_URL = await serveHttp(({ method, url, headers }, body, response) => {
    const isProper =
      url === '/apps/airport/formation/worker' &&
      headers.authorization === 'Bearer secret' &&
      headers.accept?.endsWith('version=3');
    const refusal = isProper ? method === 'PATCH' && refusals.shift() : 404;
    calls.push(`${method} ${body} ${refusal || 200}`);
    if (refusal) return response.writeHead(refusal).end();

    const { quantity = dynos.length } = JSON.parse(body || '{}');
    while (dynos.length < quantity) dynos.push(site.processes.spawn('worker'));
    while (dynos.length > quantity) dynos.pop()!.child.kill('SIGTERM');
    return response.end(JSON.stringify({ quantity }));
  });

  const flids = range(100);
  await site.mailbox.insert(
    snapshot(...flids.map((flid) => record(flid))),
    range(100).flatMap((PAXC) => flids.map((flid) => flop(flid, { PAXC }))),
  );
  await site.run('web', 'poller');
  await site.mailbox.settle();
  await eventually(() => expect([...site.processes.running].filter(({ role }) => role === 'worker')).toHaveLength(1));

  expect(calls.filter((call) => call.startsWith('PATCH'))).toEqual(
    ['3} 429', '3} 503', '3} 200', '2} 200', '1} 200'].map((end) => `PATCH {"quantity":${end}`),
  );
  expect(calls).toHaveLength(8);
  expect(Object.values(await site.web.flights()).map(({ PAXC, version }) => `${PAXC} ${version}`)).toEqual(
    flids.map(() => '100 101'),
  );
});
