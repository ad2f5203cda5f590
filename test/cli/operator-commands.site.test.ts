import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, flop, record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

async function json(site: Site, ...words: string[]) {
  const { code, json } = await site.processes.json(...words);
  return [code, json];
}

test('doctor names each problem with its fix, and writes nothing', async ({ emptySite }) => {
  const site = await emptySite();
  const user = `'${site.name}'@'127.0.0.1'`;
  await site.mailbox.query(`GRANT SELECT ON ${site.name}.* TO ${user} IDENTIFIED BY 'p'`);
  await site.mailbox.query(`GRANT INSERT ON CMINMSGS TO ${user}`);
  await site.mailbox.query('ALTER TABLE COUTMSGS DROP ROUTINGID');
  site.settings.MAILBOX_URL = site.settings.MAILBOX_URL.replace(/root:\w+/, `${site.name}:p`);

  const [code, checks] = await json(site, 'doctor');
  expect(code).toBe(1);
  expect(checks.filter(({ ok }: any) => !ok)).toMatchObject([
    { name: 'mailbox does our work', detail: expect.stringContaining('UPDATE command denied') },
    { name: 'mailbox columns of `COUTMSGS`', detail: expect.stringContaining('ROUTINGID') },
    { fix: expect.stringContaining('GRANT UPDATE (CMINMSGS_DATE_PROCESSED) ON `CMINMSGS`') },
    { fix: expect.stringContaining('GRANT INSERT ON `COUTMSGS`') },
    { fix: 'Run: msgexchange migrate' },
  ]);
  expect(await site.mailbox.insert(adft(1))).toBe(1);
  await site.mailbox.query(`DROP USER ${user}`);
});

test('send, status, replay and dismiss report for scripts, and fail when they should', async ({ site }) => {
  const folder = await mkdtemp(join(tmpdir(), 'msgexchange-send-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const files = {
    gbk: Buffer.from(adft(1, { REMC: '\xd6\xd0' }), 'latin1'),
    dead: flop(1, { PAXC: 'x' }),
    broken: '<MSG>',
    last: adft(2),
  };
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);

  const [code, sent] = await json(
    site,
    'send',
    '--charset',
    'gbk',
    '--wait',
    ...Object.keys(files).map((name) => join(folder, name)),
  );
  expect([code, sent.map(({ state }: any) => state)]).toEqual([1, ['applied', 'dead', 'refused', 'not sent']]);
  expect((await site.web.flight(1)).REMC).toBe('中');

  expect(await json(site, 'status')).toMatchObject([0, { deadLetters: 1, stages: { processing: { count: 0 } } }]);
  expect(await json(site, 'replay', '1', '2')).toEqual([1, { count: 1, refused: ['message 1 is applied'] }]);
  await eventually(async () => expect(await site.web.message(2)).toMatchObject({ state: 'dead', replays: 1 }));
  expect(await json(site, 'dismiss', '--flight', 'ca1')).toEqual([0, { count: 1, refused: [] }]);

  expect(await json(site, 'replay', '--state', 'dead')).toEqual([0, { count: 0, refused: [] }]);

  await site.processes.kill();
  await site.db.query("update pipeline_lock set held_until = now() where name = 'poller'");
  expect(await json(site, 'status')).toMatchObject([1, { hasPoller: false }]);

  site.settings.REDIS_URL = 'redis://127.0.0.1:1';
  expect(await site.processes.command('status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('ECONNREFUSED'),
  });
});

test('verify reports and does not mend; rebuild mends, and can publish', async ({ site }) => {
  await site.deliver(snapshot(record(1), record(2), record(3)));
  await site.db.untilDelivered('schd');
  await site.redis
    .multi()
    .hset(`${site.name}_flightInfo`, 1, '{}', 9, '{}')
    .hdel(`${site.name}_flightInfo`, '2')
    .exec();

  const [code, { differences }] = await json(site, 'verify');
  expect([code, differences.map(({ flid, problem }: any) => `${flid} ${problem}`).sort()]).toEqual([
    1,
    ['1 differs', '2 missing from Redis', '9 should not be in Redis'],
  ]);
  expect(await site.redis.hget(`${site.name}_flightInfo`, '1')).toBe('{}');

  expect(await json(site, 'rebuild', '--publish')).toEqual([0, { flights: 3, published: 3, refused: [] }]);
  expect((await site.processes.command('verify')).code).toBe(0);

  const batches = await site.topics.follow('schd');
  await eventually(() => expect(batches.map(({ value }) => value.length)).toEqual([3, 3]));
});
