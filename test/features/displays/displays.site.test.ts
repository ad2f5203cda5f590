import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { BoardClient } from '../../../src/board-client/index.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { nginxBefore } from '../../support/nginx.js';
import { adft, EVERY_TAG, fdel, flop, gate, hoursAgo, range, record, refdata, snapshot } from '../../support/sis.js';

const told = (events: any[]) =>
  events.map(({ event, data }) => `${event} ${data.flid ?? data.flight?.flid ?? ''}`.trim());

test('a stream follows its view through changes, new names, the clock and a flush, and ends cleanly behind nginx', async ({
  site,
  startServer,
}) => {
  const proxy = await startServer(nginxBefore(site.web.url));
  await site.deliver(snapshot(record(1, {}, EVERY_TAG), record(2, {}, gate('7')), record(3, { SODT: hoursAgo(1) })));

  expect(await site.web.rows('gate=07')).toEqual([
    {
      flid: '1',
      version: 1,
      flight: 'CA1',
      codeshares: [],
      airline: { code: 'CA', en: 'CA', zh: 'CA' },
      direction: 'departure',
      airports: [{ code: 'PEK', en: 'PEK', zh: 'PEK' }],
      scheduledAt: '2060-03-01T09:00:00+08:00',
      estimatedAt: '2060-02-29T23:10:00+08:00',
      actualAt: '2060-02-29T23:11:00+08:00',
      terminal: 'T2',
      sector: 'domestic',
      gates: ['07'],
      counters: ['H1'],
      carousels: ['3'],
      checkIn: [
        { counter: 'H1', class: 'Y', opensAt: '2060-03-01T08:03:00+08:00', closesAt: '2060-03-01T08:04:00+08:00' },
      ],
      status: { code: 'cancelled', en: 'Cancelled', zh: '取消' },
      remark: { code: 'true', en: 'true', zh: 'true', text: '延误 🛫' },
      extra: {},
    },
  ]);

  const atGate = await site.web.listen('/fids/flights/stream?gate=07', proxy.settings().URL);
  const current = await site.web.listen('/flights/stream?current=true');
  const hears = async (stream: typeof atGate, ...events: string[]) => {
    await eventually(() => expect(stream.events).toHaveLength(events.length), 10_000);
    expect(told(stream.events.splice(0))).toEqual(events);
  };

  await hears(atGate, 'snapshot');
  await site.deliver(flop(2, gate('07')));
  await hears(atGate, 'upsert 2');
  await site.deliver(flop(1, gate('08')));
  await hears(atGate, 'delete 1');

  await site.deliver(refdata('AIRL/ADD', [{ ITOP: 'CA', ONMC: '国航' }]));
  await eventually(() => expect(atGate.events[0].data.flight.airline).toEqual({ code: 'CA', en: 'CA', zh: '国航' }));
  await hears(atGate, 'upsert 2');

  // What Redis lost is no news, and what changed meanwhile is.
  await site.flushRedis();
  await site.deliver(fdel(2));
  await hears(atGate, 'delete 2');

  await hears(current, 'snapshot', 'upsert 3');
  await site.deliver(flop(3, { ACTT: hoursAgo(0.1) }));
  await hears(current, 'upsert 3');

  // An hour passes. The poller sets the clock right again within a second, which may be before the stream looks.
  await eventually(async () => {
    await site.redis.hset(`${site.name}_flightInfo:state`, 'clockLead', -3_600_000);
    expect(told(current.events)[0]).toBe('delete 3');
  });

  expect(atGate.heartbeats.at(-1).data).toEqual({ asOf: expect.stringMatching(/\+08:00$/), ageMs: expect.any(Number) });
  await site.processes.stop();
  expect(await Promise.all([atGate.ended, current.ended])).toEqual(['cleanly', 'cleanly']);
  expect(site.processes.log).not.toContain('did not answer in time');
});

test('a stream with a limit follows the clock, and learns of moves from before its web process started', async ({
  open,
}) => {
  const site = await open({}, ['web', 'poller', 'worker']);
  const boardsAt = (flid: number, hours: number) =>
    record(flid, { SODT: hoursAgo(-hours - 0.5), BOTM: hoursAgo(-hours) }, gate('07'));

  await site.deliver(snapshot(boardsAt(1, 0), boardsAt(2, 1), boardsAt(3, 5)), flop(3, gate('08')));
  await site.processes.kill('web');
  await site.run('web');

  const client = new BoardClient({ url: site.web.url, view: { gate: '07', limit: 1 }, highlights: true });
  onTestFinished(() => client.stop());
  await eventually(() => expect(client.flights).toMatchObject([{ flid: '1', status: { code: 'boarding' } }]));
  await eventually(() => expect(client.highlights).toMatchObject({ lead: '1', moved: [{ flid: '3', gates: ['08'] }] }));

  // An hour passes with no message. The first flight's end was never reported.
  await site.processes.kill('poller');
  await site.redis.hset(`${site.name}_flightInfo:state`, 'clockLead', -3_600_000);
  await eventually(() => expect(client.flights).toMatchObject([{ flid: '2', status: { code: 'boarding' } }]));
  expect(client.highlights).toMatchObject({ lead: '2', moved: [] });
  expect(await site.web.rows('gate=07&limit=1')).toEqual(client.flights);
});

test('a caller who stops reading is disconnected, while one who reads gets even a large change whole', async ({
  site,
}) => {
  const schedule = (text: string) => snapshot(...range(1000).map((flid) => record(flid, { EXSR: text.repeat(1000) })));
  await site.deliver(schedule('一'));

  const client = new BoardClient({ url: site.web.url });
  const stalled = connect(Number(site.settings.PORT), '127.0.0.1').on('error', () => {});
  onTestFinished(() => client.stop());
  stalled.write('GET /flights/stream HTTP/1.1\r\nhost: localhost\r\n\r\n');
  await once(stalled, 'readable');

  for (const text of '二三四') {
    await site.deliver(schedule(text));
    await eventually(() =>
      expect(client.flights.filter(({ remark }) => remark?.text?.[0] === text)).toHaveLength(1000),
    );
  }
  expect(client.flights).toEqual(await site.web.rows());
  await once(stalled.resume(), 'close');
});

test("a display's token and an allowed origin read rows, and nothing else", async ({ open }) => {
  const [DISPLAY_TOKEN, API_TOKEN, origin] = ['show+me/0123456789=', 'api-token-0123456789', 'https://boards.example'];
  const site = await open({ DISPLAY_TOKEN, API_TOKEN, ALLOWED_ORIGINS: 'https://Boards.example/', LOG_LEVEL: 'debug' });
  await site.mailbox.insert(adft(1));

  const ask = async (path: string, token?: string, init: RequestInit = {}, from = origin) => {
    const headers = { origin: from, ...(token && { authorization: `Bearer ${token}` }), ...(init.headers as object) };
    const answer = await site.web.http(path, { ...init, headers });
    return `${answer.status} ${answer.headers.get('access-control-allow-origin') ?? ''}`.trim();
  };
  const preflight = { method: 'OPTIONS', headers: { 'access-control-request-method': 'GET' } };

  expect({
    none: await ask('/flights'),
    inQuery: await ask(`/flights?token=${DISPLAY_TOKEN}`),
    inHeader: await ask('/flights', DISPLAY_TOKEN),
    head: await ask('/flights/stream', DISPLAY_TOKEN, { method: 'HEAD' }),
    api: await ask('/flights', API_TOKEN),
    apiInQuery: await ask(`/flights?token=${API_TOKEN}`),
    otherOrigin: await ask('/flights', DISPLAY_TOKEN, {}, 'https://other.example'),
    misspelt: await ask(`/flights/stream?gates=1&token=${DISPLAY_TOKEN}`),
    documents: await ask('/all/flights', DISPLAY_TOKEN),
    documentStream: await ask(`/all/flights/stream?token=${DISPLAY_TOKEN}`),
    documentsWithApi: await ask('/all/flights', API_TOKEN),
    metrics: await ask('/metrics', DISPLAY_TOKEN),
    post: await ask('/schd/sync', API_TOKEN, { method: 'POST' }),
    preflight: await ask('/flights/stream', undefined, preflight),
    board: await ask('/board'),
    client: await ask('/board/client.js', undefined, {}, 'https://other.example'),
  }).toEqual({
    none: `401 ${origin}`,
    inQuery: `200 ${origin}`,
    inHeader: `200 ${origin}`,
    head: `200 ${origin}`,
    api: `200 ${origin}`,
    apiInQuery: `401 ${origin}`,
    otherOrigin: '200',
    misspelt: `400 ${origin}`,
    documents: `403 ${origin}`,
    documentStream: `403 ${origin}`,
    documentsWithApi: `200 ${origin}`,
    metrics: '403',
    post: '403',
    preflight: `204 ${origin}`,
    board: '200',
    client: '200 *',
  });
  expect((await site.web.http('/board/client.js')).text.length).toBeLessThan(10_000);
  expect(site.processes.log).not.toContain('0123456789');
});
