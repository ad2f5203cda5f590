import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { serveHttp } from '../support/proxy.js';
import { flop, range, record, snapshot } from '../support/sis.js';

test('a refusal to scale down keeps its alert open until Heroku agrees', async ({ open }) => {
  let [quantity, refusals, mayWrite] = [2, 0, false];
  const HEROKU_API_URL = await serveHttp(({ method }, body, response) => {
    if (method === 'PATCH' && !mayWrite) {
      refusals += 1;
      return response.writeHead(403).end('{"message": "This token may only read."}');
    }
    if (method === 'PATCH') quantity = JSON.parse(body).quantity;
    return response.end(JSON.stringify({ quantity }));
  });
  const site = await open({ HEROKU_API_URL, HEROKU_APP: 'a', HEROKU_API_TOKEN: 't', SCALE_DOWN_AFTER_MS: '1000' });

  await site.web.alertOpens('SCALING_FAILS');
  await eventually(() => expect(refusals).toBeGreaterThanOrEqual(3));
  expect(await site.db.query("select detail, resolved_at from alert where kind = 'SCALING_FAILS'")).toEqual([
    { detail: 'Heroku answered 403: This token may only read.', resolved_at: null },
  ]);

  mayWrite = true;
  await site.web.alertClears('SCALING_FAILS');
  expect(quantity).toBe(1);
});

test('the smallest pool is enough for all three roles in one process', async ({ open }) => {
  const site = await open({ DATABASE_POOL_SIZE: '3' });
  const flids = range(50);

  await site.deliver(
    snapshot(...flids.map((flid) => record(flid))),
    range(20).flatMap((PAXC) => flids.map((flid) => flop(flid, { PAXC }))),
  );
  await Promise.all(['msg', 'schd'].map((output) => site.db.untilDelivered(output)));

  expect(Object.values(await site.web.flights()).map(({ version }) => version)).toEqual(flids.map(() => 21));
});
