import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, flop, range, record, sis, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

const ROLES = ['web', 'poller', 'worker'];
const LIMIT_MEGABYTES = 512;

const largeSchedule = () => snapshot(...range(5000).map((flid) => record(flid, { REMC: '备'.repeat(500) })));

async function statusOf(url: string, init?: RequestInit) {
  const response = await fetch(url, init);
  await response.body?.cancel();

  return `${response.status} ${response.headers.get('retry-after') ?? ''}`.trim();
}

/** Asks, and then takes no more than the first bytes. */
async function stopReading(site: Site, path: string) {
  const socket = connect(Number(site.settings.PORT), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());

  socket.write(`GET ${path} HTTP/1.1\r\nhost: localhost\r\n\r\n`);
  await once(socket, 'readable');
}

test('300 readers of a cold list all get it, and readers who stop reading cost little and keep nobody out', async ({
  open,
}) => {
  const site = await open({}, ROLES);
  await site.deliver(largeSchedule());
  expect(await Promise.all(range(300).map(() => statusOf(`${site.web.url}/all/flights`)))).toEqual(
    range(300).map(() => '200'),
  );

  for (const PAXC of range(80)) {
    await site.deliver(flop(1, { PAXC }));
    await Promise.all(range(5).map(() => stopReading(site, '/all/flights')));
  }

  expect(await site.web.flight(1)).toMatchObject({ PAXC: '80' });
  expect(site.processes.peakMegabytes('web')).toBeLessThan(LIMIT_MEGABYTES);
});

test('large messages, in or out, are refused past a limit, while small ones still pass', async ({ open }) => {
  const site = await open({}, ROLES);
  const large = Buffer.from(sis('SCHS/DNLD', `<A>${'雾"x'.repeat(60)}</A>`.repeat(48_000)));
  const post = (body: BodyInit) =>
    statusOf(`${site.web.url}/cminmsgs/send`, {
      method: 'POST',
      headers: { 'content-type': 'text/xml' },
      body,
      duplex: 'half',
    } as RequestInit);

  for (const _ of range(4)) {
    const [announced, small] = await Promise.all([Promise.all(range(30).map(() => post(large))), post(adft(1))]);
    expect([new Set(announced), small]).toEqual([new Set(['200', '503 1']), '200']);
  }
  expect(await Promise.all(range(30).map(() => post(new Blob([large]).stream())))).toContain('503 1');
  expect(await post(new Blob([large]).stream())).toBe('200');
  await site.mailbox.settle();

  const [{ id }] = await site.db.query('select max(mailbox_id) as id from proc_state');
  await Promise.all(range(30).map(() => stopReading(site, `/admin/api/messages/${id}`)));

  expect(await post(adft(2))).toBe('200');
  expect(site.processes.peakMegabytes('web')).toBeLessThan(LIMIT_MEGABYTES);
});

test('a crowd of console calls and scrapes is served or refused, within the same memory', async ({ open }) => {
  const site = await open({}, ROLES);
  await site.deliver(snapshot(...range(1000).map((flid) => record(flid))));

  // Calls pile up behind this lock, until the first is refused.
  const other = await site.db.pool.connect();
  await other.query('begin; lock table flight_schd');

  const calls = range(1500).map((n) => statusOf(site.web.url + ['/admin/api/flights', '/metrics'][n % 2]));
  await Promise.any(calls.map(async (call) => expect(await call).toBe('503 1'))).finally(() => other.release(true));
  const statuses = await Promise.all(calls);

  expect(new Set(statuses)).toEqual(new Set(['200', '503 1']));
  expect(site.processes.peakMegabytes('web')).toBeLessThan(LIMIT_MEGABYTES);
});

test('console calls that wait on a lock hold up neither the pipeline in their process, nor boards, posts or scrapes', async ({
  site,
}) => {
  await site.deliver(adft(1));
  const other = new pg.Client(site.settings.DATABASE_URL).on('error', () => {});
  await other.connect();
  await other.query('begin; lock table operator_action');

  const calls = range(16).map(() => site.web.http('/admin/api/actions'));
  const waiting = () =>
    site.db.query(
      "select from pg_locks where relation = 'operator_action'::regclass and not granted and pid in (select pid from pg_stat_activity where datname = current_database() and query not like '%setval%' and query not like '%where \"operator_action\".\"awaits_log%')",
    );
  await eventually(async () => expect((await waiting()).length).toBeGreaterThanOrEqual(3));
  const lockedAt = Date.now();

  const post = { method: 'POST', headers: { 'content-type': 'text/xml' }, body: flop(1, { TRML: 'T2' }) };
  expect((await site.web.http('/cminmsgs/send', post)).status).toBe(200);
  await eventually(async () => {
    const { headers, body } = await site.web.http('/flights');

    expect(body).toMatchObject([{ terminal: 'T2' }]);
    expect(Date.parse(headers.get('data-as-of')!)).toBeGreaterThan(lockedAt);
  }, 6000);
  expect(await site.web.metrics()).toMatchObject({ 'server_up{server="postgres"}': 1, 'role_up{role="poller"}': 1 });
  expect((await site.web.http('/admin/api/verdict')).body.causes).not.toContain('DATABASE_UNAVAILABLE');

  // The console's three connections, and the one that waits to record the post.
  expect(await waiting()).toHaveLength(4);

  // The first to give up are those that never got a connection. That is no outage.
  expect((await Promise.race(calls)).code).toBe('BUSY');
  await other.end();
  expect((await Promise.all(calls)).filter(({ status }) => status === 200).length).toBeGreaterThanOrEqual(3);
});

test('500 changes to a master with many codeshares do not fill a worker', async ({ open }) => {
  const site = await open({}, ROLES);
  await site.deliver(
    snapshot(record(1), ...range(300, 2).map((flid) => record(flid, { MAID: 1, REMC: '备'.repeat(500) }))),
  );
  await site.deliver(range(500).map((PAXC) => flop(1, { PAXC })));

  expect(await site.web.flight(1)).toMatchObject({ PAXC: '500', version: 501 });
  expect(site.processes.peakMegabytes('worker')).toBeLessThan(350);
});

test('compressed posts run side by side, and one that is cut short gives its room back', async ({ site }) => {
  const headers = { 'content-type': 'text/xml', 'content-encoding': 'gzip' };
  const post = (xml: string) =>
    statusOf(`${site.web.url}/cminmsgs/send`, { method: 'POST', headers, body: gzipSync(xml) });
  expect(await Promise.all(range(10).map((flid) => post(adft(flid))))).toEqual(range(10).map(() => '200'));

  const large = sis('SCHS/DNLD', `<A>${randomBytes(100_000).toString('hex')}</A>`);
  const cutShort = request(`${site.web.url}/cminmsgs/send`, {
    method: 'POST',
    headers: { ...headers, expect: '100-continue' },
  }).on('error', () => {});
  await once(cutShort, 'continue');
  cutShort.write(gzipSync(large).subarray(0, 1000));
  await eventually(async () => expect(await post(large)).toBe('503 1'));

  cutShort.destroy();
  await eventually(async () => expect(await post(large)).toBe('200'));
});
