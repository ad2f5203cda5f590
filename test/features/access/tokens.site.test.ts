import { expect } from 'vitest';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { TcpProxy } from '../../support/proxy.js';
import { adft, flop, range } from '../../support/sis.js';
import { TIMER_SCALE } from '../../support/site/processes.js';
import type { Site } from '../../support/site.js';
import {
  actionsOf,
  addAccount,
  addToken,
  anotherWeb,
  bearer,
  CLOSED,
  loggedActions,
  send,
  signIn,
  statusOf,
} from './support.js';

const post = (site: Site, token: string, xml = adft(1)) =>
  site.web.http('/cminmsgs/send', {
    method: 'POST',
    body: xml,
    headers: { ...bearer(token), 'content-type': 'text/xml' },
  });

test('a token is replaced with no gap, and its removal ends its streams', async ({ open }) => {
  const site = await open(CLOSED);
  const other = await anotherWeb(site);
  const add = async (...words: string[]) => (await site.processes.json('token', 'add', ...words)).json.token as string;
  const [old, wide] = [await add('boards-2026', '--scope', 'rows'), await add('wide', '--scope', 'Rows，metrics')];
  const next = (await site.processes.command('token', 'add', 'boards-2027', '--scope', 'rows')).stdout.trim();

  expect(await site.processes.json('token', 'add', 'x', '--scope', 'row')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('must be one of rows, flights, post, metrics'),
  });
  expect(JSON.stringify(await site.db.query('select * from access_token'))).not.toContain(old.slice(3));
  expect((await site.web.http(`/flights?token=${wide}`)).message).toContain('rows alone');

  // Wrong guesses from behind the same proxy bar nobody.
  for (const n of range(30)) expect(await statusOf(site.web, {}, `/flights?token=wrong-${n}`)).toBe(401);

  const ending = [
    await site.web.listen(`/flights/stream?token=${old}`),
    await other.listen(`/screens/s1/command?session=1&token=${old}`),
  ];
  const staying = await site.web.listen(`/flights/stream?token=${next}`);

  const lastUses = () => site.db.query('select used_at, used_from from access_token where name = $1', 'boards-2026');
  const [first] = await eventually(async () => {
    const uses = await lastUses();
    expect(uses).toMatchObject([{ used_from: '127.0.0.1' }]);
    return uses;
  });
  await eventually(async () => expect((await lastUses())[0].used_at - first.used_at).toBeGreaterThan(5000));

  expect((await site.processes.command('token', 'remove', 'BOARDS-2026')).code).toBe(0);
  const removedAt = performance.now();
  await Promise.all(ending.map(({ ended }) => ended));
  expect(performance.now() - removedAt).toBeLessThan(10_000 * TIMER_SCALE);
  expect(await statusOf(other, bearer(old), '/flights')).toBe(401);

  await site.mailbox.insert(adft(1));
  await eventually(() => expect(staying.events.at(-1).event).toBe('upsert'));
  expect(site.processes.log.match(/a token that is wrong, or was removed/g)).toHaveLength(2);
});

test('every post is in Actions under its token, and in the log alone while PostgreSQL is away', async ({ open }) => {
  const site = await open(CLOSED, []);
  const postgres = await TcpProxy.before(site.settings.DATABASE_URL);
  site.settings.DATABASE_URL = postgres.url;
  const token = await addToken(site, 'bridge', 'post');
  await site.run('web');

  const ids = (await Promise.all(range(300).map(() => post(site, token)))).map(({ body }) => body);
  const lines = ids.map((id) => `token bridge at 127.0.0.1 | send | message ${id}`);
  await eventually(async () => expect((await actionsOf(site)).toSorted()).toEqual(lines.toSorted()));

  postgres.hang();
  const { body: id } = await post(site, token);
  await eventually(() =>
    expect(loggedActions(site.processes.log).at(-1)).toMatchObject({
      who: 'bridge',
      action: 'send',
      detail: `message ${id}`,
    }),
  );

  // A process that has never read the tokens must not tell a display that its token is wrong.
  postgres.cut();
  const late = await anotherWeb(site);
  expect(await statusOf(late, bearer(token), '/metrics')).toBe(503);
  postgres.mend();
  await eventually(async () => expect(await statusOf(late, bearer(token), '/metrics')).toBe(403));
});

test('a flood of posts cannot put off the removal of its own token, with PostgreSQL far away', async ({ open }) => {
  const site = await open(CLOSED, []);
  const postgres = await TcpProxy.before(site.settings.DATABASE_URL);
  site.settings.DATABASE_URL = postgres.url;
  const token = await addToken(site, 'bridge', 'post');
  await site.run('web');
  postgres.latencyMs = 100;

  let [posts, isOver] = [0, false];
  const flood = range(100).map(async () => {
    while (!isOver && (await post(site, token)).status === 200) posts += 1;
  });
  await eventually(() => expect(posts).toBeGreaterThan(500));

  await site.db.query('delete from access_token');
  await eventually(
    async () => expect(await statusOf(site.web, bearer(token), '/metrics')).toBe(401),
    10_000 * TIMER_SCALE,
  ).finally(() => (isOver = true));
  await Promise.all(flood);
  await eventually(async () => expect(await site.db.count('operator_action')).toBe(posts));
});

test('stored tokens leave an allowed network open, and name those who send one', async ({ open }) => {
  const site = await open({ ALLOW_ANONYMOUS: '', ALLOWED_CIDRS: '127.0.0.1' }, ['web']);

  await post(site, await addToken(site, 'bridge', 'post'));
  await post(site, 'unknown');
  await eventually(async () =>
    expect(await actionsOf(site)).toEqual([
      'token bridge at 127.0.0.1 | send | message 1',
      'anonymous at 127.0.0.1 | send | message 2',
    ]),
  );

  await addAccount(site, 'duty', 'viewer');
  const session = await signIn(site.web, 'duty');
  const found = async (text: string) =>
    (await send(site.web, 'GET', `/actions?action=send&text=${text}`, session)).body.map(({ id }: any) => id);

  expect(await Promise.all(['2', '报文 1', 'Bridge', '127.0.0.1', '127.0.0.2'].map(found))).toEqual([
    [2],
    [1],
    [1],
    [2, 1],
    [],
  ]);
});

test("a retry in Bull Board is recorded once under the operator's name, and a change that is rolled back is not logged", async ({
  open,
}) => {
  const site = await open(CLOSED);
  await addAccount(site, 'duty', 'operator');
  const headers = await signIn(site.web, 'duty');
  const retry = (path: string) =>
    site.web.http(`/admin/queues/api/queues/messages/${path}`, { method: 'PUT', headers });
  const hasFailedJobs = (...ids: string[]) =>
    eventually(async () =>
      expect((await site.redis.zrange(`${site.name}_bull:messages:failed`, '0', '-1')).toSorted()).toEqual(ids),
    );

  await site.mailbox.insert(adft(1), flop(1, { PAXC: 'x' }), flop(1, { PAXC: 'y' }), flop(9, { PAXC: 1 }));
  await hasFailedJobs('m-2', 'm-3');
  expect((await retry('m-2/retry')).status).toBe(204);
  await hasFailedJobs('m-2', 'm-3');
  expect((await retry('retry/failed')).status).toBe(200);
  await hasFailedJobs('m-2-replay-1', 'm-3-replay-1');

  // A notice is recorded before it is issued.
  await site.web.http('/admin/api/screens/assignments', {
    method: 'POST',
    body: 'deviceNo,direction\ns1,departure',
    headers: { ...headers, 'content-type': 'text/csv' },
  });
  await site.db.query("alter table screen_command add constraint refuses check (type <> 'notice')");
  expect((await send(site.web, 'POST', '/screens/s1/notice', headers, { text: 'x', until: '2099-01-01' })).status).toBe(
    500,
  );

  expect((await actionsOf(site)).slice(1)).toEqual([
    'duty at 127.0.0.1 | replay | message 2',
    'duty at 127.0.0.1 | replay | 2 messages: 2, 3',
    'duty at 127.0.0.1 | assign | s1',
  ]);
  await eventually(() => expect(site.processes.log).toContain('a request failed'));
  expect(loggedActions(site.processes.log).map(({ action }) => action)).toEqual([
    'sign in',
    'replay',
    'replay',
    'assign',
  ]);
});
