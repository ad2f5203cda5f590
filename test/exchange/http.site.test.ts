import { once } from 'node:events';
import { get } from 'node:http';
import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { nginxBefore } from '../support/nginx.js';
import { adft, flop, record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

const send = (site: Site, body: string | Buffer, type = 'text/xml', headers = {}) =>
  site.web.http('/cminmsgs/send', { method: 'POST', body, headers: { 'content-type': type, ...headers } });

async function statusForHost(site: Site, path: string, host: string, more = {}) {
  const [response] = await once(get(site.web.url + path, { headers: { host, ...more } }), 'response');
  return response.resume().statusCode;
}

test('a posted message is read in the charset of its header, and a bad one writes nothing', async ({ site }) => {
  const refusals = [
    [await send(site, ''), 'EMPTY_MESSAGE'],
    [await send(site, '\n<MSG>\n<A></MSG>'), 'MALFORMED_XML'],
    [await send(site, '<A>'.repeat(40)), 'MALFORMED_XML'],
    [await send(site, Buffer.from([0x3c, 0xff, 0x3e])), 'BAD_ENCODING'],
    [await send(site, adft(1), 'text/xml; charset=klingon'), 'UNSUPPORTED_MEDIA_TYPE'],
    [await send(site, adft(1), 'application/x-www-form-urlencoded'), 'UNSUPPORTED_MEDIA_TYPE'],
    [await send(site, ' '.repeat(16 * 2 ** 20)), 'TOO_LARGE'],
  ] as const;

  for (const [answer, code] of refusals)
    expect(answer.json).toEqual({ is_success: false, err_code: code, err_msg: expect.any(String), body: null });
  expect(refusals[1][0].message).toMatch(/^line 3/);
  expect(await site.mailbox.query('SELECT 1 FROM CMINMSGS')).toEqual([]);

  const remark = "'); -- \\ ? 中";
  expect(
    (await send(site, Buffer.from(`\uFEFF${adft(1, { REMC: remark })}`, 'utf16le'), 'Text/XML; charset="UTF-16";'))
      .body,
  ).toBe(1);
  expect((await send(site, `<MSG>${'x'.repeat(15 * 2 ** 20 - 11)}</MSG>`)).body).toBe(2);
  await send(site, Buffer.from(adft(3, { REMC: '\x80' }), 'latin1'), 'text/xml; charset=windows-1252');
  await site.mailbox.settle();

  expect([(await site.web.flight(1)).REMC, (await site.web.flight(3)).REMC]).toEqual([remark, '€']);
  expect((await site.web.message(2)).state).toBe('dead');
});

test('all flights come by scheduled time, with gzip and an ETag that follows changes', async ({ site }) => {
  await site.deliver(
    snapshot(record(1, { SODT: '02MAR600100', REMC: '"scheduledAt":"2000-01-01"' }), record(2), record(10)),
  );
  const first = await site.web.http('/all/flights');
  const again = () =>
    site.web.http('/all/flights', {
      headers: { 'if-none-match': first.headers.get('etag')!, 'cache-control': 'max-age=0' },
    });

  expect(first.body.map(({ FLID }: any) => FLID)).toEqual(['10', '2', '1']);
  expect(first.headers.get('content-encoding')).toBe('gzip');
  expect((await again()).status).toBe(304);

  await site.deliver(flop(2, { SODT: '03MAR600100' }), flop(10, '<FDEL/>'));
  expect((await again()).body.map(({ FLID, version }: any) => `${FLID} ${version}`)).toEqual(['1 1', '2 2']);
});

test('a dead letter is a failed job; retrying it replays the message, and the board can do nothing else', async ({
  site,
}) => {
  const jobs = async (status: string) =>
    (await site.web.http(`/admin/queues/api/queues?activeQueue=messages&status=${status}`)).json.queues[0].jobs;
  const put = async (path: string) =>
    (await site.web.http(`/admin/queues/api/queues/${path}`, { method: 'PUT' })).status;
  await site.deliver(adft(1), flop(1, { ESTT: 'soon' }));

  await eventually(async () =>
    expect(await jobs('failed')).toMatchObject([
      { name: 'FLOP', data: { mailboxId: 2, FLID: '1' }, failedReason: expect.stringContaining('ESTT "soon"') },
    ]),
  );
  expect([
    await put('messages/obliterate'),
    await put('messages/pause'),
    await put('messages/retry/completed'),
  ]).toEqual([403, 403, 403]);

  // As if a new release could read it.
  await site.db.query('update proc_text set raw = $1 where seq = 2', Buffer.from(flop(1, { ESTT: '01MAR601000' })));
  expect(await put('messages/m-2/retry')).toBe(204);
  await eventually(async () => expect(await site.web.flight(1)).toMatchObject({ ESTT: '01MAR601000', version: 2 }));
  expect(await site.db.query('select actor, action from operator_action')).toEqual([
    { actor: 'anonymous at 127.0.0.1', action: 'replay' },
  ]);
});

test('messages are searched, replayed and dismissed, singly and by filter', async ({ site }) => {
  const ids = async (query: string) =>
    (await site.web.http(`/admin/api/messages?${query}`)).body.messages.map(({ id }: any) => id);
  await site.deliver(
    snapshot(record(1), record(2)),
    flop(1, { STND: 1 }),
    flop(1, { PAXC: 'x' }),
    flop(2, { PAXC: 'y' }),
    flop(3, { STND: 1, FFID: 'MU-555-D-01MAR600900-D' }),
  );

  expect([
    await ids('flight=ca1'),
    await ids('flight=2&state=dead'),
    await ids('type=paxc&id='),
    await ids('limit=2&before=5'),
  ]).toEqual([[3, 2, 1], [4], [4, 3], [4, 3]]);
  expect([await ids("flight=' or 1=1 --"), await ids('to=2020-01-01T00:00:00Z')]).toEqual([[], []]);

  expect(await ids('flight=mu 555')).toEqual([5]);

  const codes = async (...paths: string[]) =>
    Promise.all(paths.map(async (path) => (await site.web.post(`/admin/api/messages/${path}`)).code));
  expect(await codes('2/replay', '5/dismiss', '99/replay', 'x/replay', 'replay')).toEqual([
    'CONFLICT',
    'CONFLICT',
    'NOT_FOUND',
    'NOT_FOUND',
    'BAD_REQUEST',
  ]);

  expect((await site.web.post('/admin/api/messages/replay', { state: 'dead' })).body).toEqual({ count: 2 });
  await eventually(async () => expect(await site.web.message(4)).toMatchObject({ state: 'dead', replays: 1 }));
  expect((await site.web.post('/admin/api/messages/dismiss', { flight: '1' })).body).toEqual({ count: 1 });
  expect(await ids('state=dead&dismissed=false')).toEqual([4]);
  await eventually(async () =>
    expect(await site.redis.zrange(`${site.name}_bull:messages:failed`, '0', '-1')).toEqual(['m-4-replay-1']),
  );
});

test('credentials guard every path but the health checks, and stay out of the log', async ({ open }) => {
  const site = await open({ ADMIN_PASSWORD: 'sésame:1', API_TOKEN: 'api-token-0123456789' });
  const statuses = (authorization: string, ...paths: string[]) =>
    Promise.all(paths.map(async (path) => (await site.web.http(path, { headers: { authorization } })).status));
  const basic = (credentials: string) => `Basic ${Buffer.from(credentials).toString('base64')}`;

  expect(
    await statuses(
      '',
      '/health',
      '/ready',
      '/all/flights',
      '/ADMIN/api/alerts',
      '/admin/queues/api/queues',
      '/nowhere',
    ),
  ).toEqual([200, 200, 401, 401, 401, 401]);
  expect(await statuses('Bearer api-token-0123456789', '/all/flights', '/admin/api/alerts')).toEqual([200, 401]);
  expect(await statuses(basic('admin:sésame:1'), '/all/flights', '/admin/api/alerts', '/admin/nowhere')).toEqual([
    401, 200, 404,
  ]);
  expect(await statuses(basic('root:sésame:1'), '/admin/api/alerts')).toEqual([401]);

  expect(site.processes.log).not.toMatch(
    new RegExp(`sésame|api-token-0123456789|${new URL(site.settings.DATABASE_URL).password}`),
  );
});

test('a proxy on the same host publishes the board and nothing else, and the log and doctor say how to get in', async ({
  open,
  startServer,
}) => {
  const site = await open({ ALLOW_ANONYMOUS: '', DISPLAY_TOKEN: 'display-0123456789' });
  const proxy = (await startServer(nginxBefore(site.web.url))).settings().URL;
  const statusOf = async (path: string, init?: RequestInit) => (await fetch(`${proxy}/fids${path}`, init)).status;

  for (const path of ['/health', '/ready', '/board', '/board/client.js', '/flights?token=display-0123456789'])
    expect(await statusOf(path), path).toBe(200);
  for (const path of ['/admin', '/admin/api/verdict', '/admin/queues', '/flights', '/all/flights', '/metrics'])
    expect(await statusOf(path), path).toBe(401);
  expect(await statusOf('/cminmsgs/send', { method: 'POST', body: adft(1) })).toBe(401);

  // A secret that is not set matches nothing.
  for (const authorization of [`Basic ${btoa('admin:')}`, `Basic ${btoa('admin:undefined')}`, 'Bearer undefined']) {
    for (const path of ['/admin', '/all/flights'])
      expect(await statusOf(path, { headers: { authorization } })).toBe(401);
  }

  expect(site.processes.log).toMatch(/msgexchange user add NAME --role admin.*msgexchange token add/s);
  expect((await site.processes.json('doctor')).json.filter(({ name }: any) => name.startsWith('access'))).toMatchObject(
    [
      { ok: false, detail: 'is closed to everyone', fix: expect.stringContaining('user add') },
      {
        ok: true,
        detail: 'needs credentials (DISPLAY_TOKEN), from any network',
        fix: expect.stringContaining('token add'),
      },
    ],
  );
});

test('a forwarded address counts only from a trusted proxy, and only the part that it added', async ({ open }) => {
  const site = await open({ ALLOWED_CIDRS: '127.9.0.0/16', TRUST_PROXY: 'true', ALLOW_ANONYMOUS: '' });
  const from = async (addresses: string) =>
    (await site.web.http('/all/flights', { headers: { 'x-forwarded-for': addresses } })).status;

  expect([await from('127.9.0.1'), await from('127.9.0.1, 127.8.0.1'), await from('nonsense')]).toEqual([
    200, 403, 403,
  ]);
  expect((await site.web.http('/admin/api/alerts')).status).toBe(403);

  const inside = { 'x-forwarded-for': '127.9.0.1' };
  expect([
    await statusForHost(site, '/admin/api/alerts', 'localhost', inside),
    await statusForHost(site, '/all/flights', '127.9.0.2:3000', inside),
    await statusForHost(site, '/all/flights', 'other.example', inside),
    await statusForHost(site, '/all/flights', 'other.example', { ...inside, 'x-forwarded-host': 'localhost' }),
  ]).toEqual([401, 200, 403, 403]);
});

test('a page from another site can neither post nor pass for us by its name', async ({ open }) => {
  const site = await open({ ALLOWED_HOSTS: 'exchange.example' });
  const postWith = async (headers: object) => (await send(site, adft(1), 'text/plain', headers)).status;

  expect([
    await postWith({ origin: 'null' }),
    await postWith({ origin: 'http://127.0.0.1:1' }),
    await postWith({ 'sec-fetch-site': 'same-site' }),
  ]).toEqual([403, 403, 403]);
  expect(await postWith({ origin: site.web.url })).toBe(200);

  for (const path of ['/admin/api/alerts', '/all/flights', '/flights', '/metrics']) {
    const hosts = ['other.example', '10.0.0.7', 'exchange.example', 'localhost:3000', '[::1]:3000'];

    expect(await Promise.all(hosts.map((host) => statusForHost(site, path, host)))).toEqual([403, 403, 200, 200, 200]);
  }
});

test('a search may be bounded by any date at all', async ({ site }) => {
  await site.deliver(adft(1));
  const count = async (query: string) => (await site.web.http(`/admin/api/messages?${query}`)).body.messages.length;

  expect(await count('from=0000-01-01T00:00:00%2B14:00&to=9999-12-31T23:59:59-12:00')).toBe(1);
  expect(await count('to=0000-02-29T00:00:00Z')).toBe(0);
});
