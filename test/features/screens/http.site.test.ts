import { expect } from 'vitest';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { flop, gate, snapshot } from '../../support/sis.js';
import { assignFromSheet, atGate, browserOf, screenIs, screenOf } from './support.js';

const SOON = '2060-01-01T08:00';

test('a browser gets its view with no broker, whoever else has its name, and says when it is stale', async ({
  open,
}) => {
  const site = await open({}, ['web', 'poller', 'worker']);
  await site.deliver(snapshot(atGate(1, '07'), atGate(2, '08')));
  const screen = browserOf(site, '登机口-07', { staleAfterMs: 9000 });
  await screenIs(site, '登机口-07', { state: 'unassigned', via: 'http' });

  await assignFromSheet(site, 'deviceNo,gate\n登机口-07,07');
  await screenIs(site, '登机口-07', { state: 'current' });
  expect(screen.show).toMatchObject({ view: { gate: '07' }, highlights: { lead: '1' } });

  // Someone looks at the screen from an office, and leaves. That is the will of the latest session.
  const visitor = browserOf(site, '登机口-07');
  await visitor.shows(1);
  visitor.stop();
  await site.deliver(flop(2, gate('07')), flop(1, gate('09')));
  await screen.shows(2);
  await eventually(() =>
    expect(screen.show?.highlights).toMatchObject({ moved: [{ gates: ['09'] }], formerPlaces: { 2: ['08'] } }),
  );

  // The stream stays open, and the web process has fresh heartbeats of its own to give.
  await site.processes.kill('poller');
  await eventually(() => expect(screen.state).toBe('stale'));
  await site.mailbox.insert(flop(1, gate('07')));
  await site.run('poller');
  await screen.shows(1, 2);
  await eventually(() => expect(screen.state).toBe('live'));

  await site.web.post('/admin/api/screens/登机口-07', undefined, 'DELETE');
  await eventually(() => expect(screen.show).toBeUndefined());

  // Its will does not register it again. The next screen's status shows that the will has been stored.
  screen.stop();
  browserOf(site, 'next');
  await screenIs(site, 'next', { isOnline: true });
  expect((await site.web.http('/admin/api/screens')).body.screens).toMatchObject([{ deviceNo: 'next' }]);
});

test('both transports share the register and a notice, and a browser cannot take a name from the broker', async ({
  open,
  brokerUrl,
}) => {
  const site = await open({ MQTT_URL: brokerUrl });
  await site.deliver(snapshot(atGate(1, '07')));
  const [device, spare] = [await screenOf(site, 'g07'), await screenOf(site, 'spare')];
  await device.assign({ gate: '07' }, 'A');

  const [browser, impostor] = [browserOf(site, 'w1'), browserOf(site, 'g07')];
  await screenIs(site, 'w1', { isOnline: true });
  await eventually(async () =>
    expect((await site.web.metrics())['screen_reports_dropped_total{reason="name_in_use"}']).toBeGreaterThan(0),
  );
  impostor.stop();

  const notify = (body: object) => site.web.post('/admin/api/screens/notice', { until: SOON, ...body });
  const running = async () => (await site.web.http('/admin/api/screens')).body.notices;
  const noticeOf = (screen: typeof device) => screen.heard.findLast(({ type }) => type === 'notice');

  for (const to of [{}, { all: false }, { all: true, group: 'A' }])
    expect((await notify({ text: '疏散', ...to })).message).toBe('give either a group, or all: true');

  expect((await notify({ text: '疏散', all: true })).body).toEqual({ count: 3 });
  await eventually(async () => expect(await running()).toMatchObject([{ text: '疏散', screens: 3, confirmed: 3 }]));
  expect(browser.notice).toBe('疏散');

  // Ending it leaves alone the screen that has had another since.
  const [{ noticeId }] = await running();
  const end = () => site.web.post(`/admin/api/screens/notice/${noticeId}`, undefined, 'DELETE');
  await notify({ text: '请走东门', group: 'A' });
  const answers = await Promise.all([end(), end()]);

  expect(answers.map(({ status, body }) => body?.count ?? status).sort((a, b) => a - b)).toEqual([2, 404]);
  await eventually(() =>
    expect([browser.notice, noticeOf(spare), noticeOf(device)]).toMatchObject(['', { text: '' }, { text: '请走东门' }]),
  );
  expect(await running()).toMatchObject([{ text: '请走东门', screens: 1 }]);
  expect([impostor.show, impostor.asOf]).toEqual([undefined, null]);
  await device.is({ via: 'mqtt', state: 'current' });
});

test("a screen's calls need a token that opens rows, and a bad report is refused with its cause", async ({ open }) => {
  const site = await open({ DISPLAY_TOKEN: 'display-0123456789', API_TOKEN: 'api-token-0123456789' });
  const post = async (path: string, body: string, headers: object = { authorization: 'Bearer display-0123456789' }) => {
    const { status, message } = await site.web.http(`/screens/${path}`, {
      method: 'POST',
      body,
      headers: { ...headers },
    });
    return `${status} ${message}`;
  };

  expect([
    await post('w1/status', '{"online":true}'),
    await post('w1/data', '41'),
    await post('w1/status', '{"online":true}', {}),
    await post('w1/status', '{"online":true}', {
      authorization: 'Bearer display-0123456789',
      origin: 'https://other.example',
    }),
    await post('w1/status', '{"online":"yes"}'),
    await post('_all/status', '{"online":true}'),
    await post('w1/data', `"${'x'.repeat(9000)}"`),
    (await site.web.http('/screens/w1/command?session=1')).code,
    (await site.web.http('/screens/w1/command?token=display-0123456789')).message,
  ]).toEqual([
    '200 null',
    '200 null',
    expect.stringMatching(/^401/),
    expect.stringMatching(/^403/),
    expect.stringMatching(/^400 online/),
    expect.stringMatching(/^400 deviceNo/),
    expect.stringMatching(/^413/),
    'UNAUTHORIZED',
    expect.stringMatching(/^session/),
  ]);
});
