import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import mqtt from 'mqtt';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { TcpProxy } from '../../support/proxy.js';
import { fdel, flop, gate, range, snapshot } from '../../support/sis.js';
import { assignFromSheet, atGate, screenOf } from './support.js';

const QUICK = { SCREEN_ACK_MS: '300', SCREEN_ATTEMPTS: '2', ALERT_AFTER_MS: '1000' };
const SOON = '2060-01-01T08:00';

test('a screen is sent each change to its view once, whatever restarts or is restored', async ({ open, brokerUrl }) => {
  const site = await open({ MQTT_URL: brokerUrl }, ['start', 'poller']);
  await site.deliver(snapshot(atGate(1, '07'), atGate(2, '08'), atGate(3, '07'), atGate(4, '07')));
  await site.db.untilDelivered('screens');
  const [screen, spare] = [await screenOf(site, 'g07'), await screenOf(site, 'spare')];

  await screen.assign({ gate: '07', limit: 2 }, 'A');
  await screen.shows(1, 3);
  await site.deliver(flop(2, { EXSR: 'a' }), flop(4, { EXSR: 'a' }), flop(3, { PAXC: 1 }));
  await site.db.untilDelivered('screens');
  await screen.is({ state: 'current' });
  await site.deliver(flop(1, gate('09')));
  await screen.shows(3, 4);
  await screen.is({ state: 'current', confirmed: (await site.web.rows('gate=07')).slice(0, 2) });
  await site.deliver(flop(1, gate('10')));
  await site.db.untilDelivered('screens');
  expect([(await screen.commands()).length, screen.heard.length, spare.heard.length]).toEqual([2, 2, 0]);

  const [, moved] = (await site.web.http('/admin/api/flights/1')).body.timeline;
  expect(moved).toMatchObject({ version: 2, screens: { count: 1, first: [{ deviceNo: 'g07' }] } });

  // A screen that restarts gets its notice again too.
  await site.web.post('/admin/api/screens/notice', { group: 'a', text: '请勿拥挤', until: SOON });
  await eventually(async () => expect((await screen.commands())[0]).toMatchObject({ type: 'notice', state: 'acked' }));
  screen.powerOff();
  screen.heard.length = 0;
  screen.powerOn();
  await screen.shows(3, 4);
  await eventually(() =>
    expect(screen.heard).toContainEqual(expect.objectContaining({ until: `${SOON}:00.000+08:00` })),
  );

  await site.flushRedis();
  await site.deliver(fdel(3));
  await screen.shows(4);
  await screen.is({ isOnline: true });

  await site.processes.stop();
  const restore = await site.backUp();
  await site.run('start');
  await site.deliver(flop(2, gate('07')));
  await screen.shows(2, 4);

  await site.processes.stop();
  await Promise.all([restore(), site.flushRedis()]);
  await site.mailbox.insert(fdel(4));
  await site.run('start');
  await screen.shows(2);

  // A notice's withdrawal and a retirement both wait for a screen that is away.
  await site.web.post(`${screen.path}/notice`, { text: '疏散', until: SOON });
  screen.powerOff();
  await screen.is({ isOnline: false });
  await eventually(async () => {
    const until = new Date(Date.now() + 1000).toISOString();
    expect((await site.web.post(`${screen.path}/notice`, { text: '解除', until })).status).toBe(200);
  });
  await site.web.post(screen.path, undefined, 'DELETE');
  expect((await site.web.http(screen.path)).status).toBe(404);
  await eventually(async () =>
    expect(await site.db.count("screen_content where (body->>'until')::timestamptz < now()")).toBe(1),
  );

  screen.powerOn();
  await eventually(() =>
    expect(screen.heard.findLast(({ type }) => type === 'notice')).toMatchObject({ text: '解除' }),
  );
  await screen.shows();
  await eventually(async () => (screen.say('status', { online: true }), screen.assign({ gate: '10' })));
  await screen.shows(1);

  const sequences = screen.heard.filter(({ type }) => type === 'show').map(({ sequence }) => sequence);
  expect(sequences).toEqual(sequences.toSorted((a, b) => a - b));
});

test('a screen that is away gathers no commands, and is sent one show when it returns', async ({ open, brokerUrl }) => {
  const site = await open({ MQTT_URL: brokerUrl, ALERT_AFTER_MS: '1000' });
  await site.deliver(snapshot(atGate(1, '07')));
  await site.db.untilDelivered('screens');
  const screen = await screenOf(site, 'g07');
  await screen.assign({ gate: '07' });
  await screen.is({ state: 'current' });

  screen.powerOff();
  await screen.is({ state: 'offline' });
  for (const EXSR of [1, 2, 3]) await site.deliver(flop(1, { EXSR })).then(() => site.db.untilDelivered('screens'));
  await site.web.alertOpens('SCREENS_OFFLINE');
  expect(await screen.commands()).toMatchObject([
    { state: 'pending', attempts: 0 },
    { state: 'superseded' },
    { state: 'acked' },
  ]);

  screen.heard.length = 0;
  screen.powerOn();
  await screen.is({ state: 'current' });
  expect(screen.heard).toMatchObject([{ type: 'show', flights: [{ version: 4 }] }]);
});

test('a screen that returns gets its notice without waiting for a Redis that hangs', async ({ open, brokerUrl }) => {
  const site = await open({ MQTT_URL: brokerUrl }, []);
  const link = await TcpProxy.before(site.settings.REDIS_URL);
  site.settings.REDIS_URL = link.url;
  await site.run('start');
  const screen = await screenOf(site, 'g07');
  await screen.assign({ gate: '07' });
  await site.web.post(`${screen.path}/notice`, { text: '疏散', until: SOON });

  // A check that had already begun does wait for Redis, so that case gets another try.
  await eventually(async () => {
    await screen.shows();
    screen.powerOff();
    await screen.is({ state: 'offline' });
    screen.heard.length = 0;
    link.hang();
    screen.powerOn();

    try {
      await eventually(() => expect(screen.heard).toContainEqual(expect.objectContaining({ text: '疏散' })), 4000);
    } finally {
      link.cut();
      link.mend();
    }
  }, 60_000);
  await screen.is({ state: 'current' });
});

test('a command that gets an error ack fails at once, and its screen is stale until it confirms another', async ({
  open,
  brokerUrl,
}) => {
  // Long enough for the error ack to be stored before a resend, and short enough to wait for the next show.
  const site = await open({ MQTT_URL: brokerUrl, SCREEN_ACK_MS: '1500', ALERT_AFTER_MS: '1000' });
  await site.deliver(snapshot(atGate(1, '07')));
  const screen = await screenOf(site, 'g07');
  await screen.assign({ gate: '07' });
  await screen.is({ state: 'current' });

  screen.manner = 'with an error';
  await site.deliver(flop(1, { EXSR: 1 }));
  await screen.is({ state: 'stale', expected: [{ version: 2 }], confirmed: [{ version: 1 }] });
  expect((await screen.commands())[0]).toMatchObject({ state: 'failed', attempts: 1, message: '面板无响应' });
  await site.web.alertOpens('SCREEN_STALE');

  screen.manner = 'promptly';
  await screen.is({ state: 'current' });
  await site.web.alertClears('SCREEN_STALE');
});

test('with a slow PostgreSQL too, a command is sent again, fails, and is followed by another until the screen confirms', async ({
  open,
  brokerUrl,
}) => {
  const site = await open({ MQTT_URL: brokerUrl, ...QUICK, SCREEN_RETENTION_MS: '8000', PRUNE_INTERVAL_MS: '500' }, []);
  const link = await TcpProxy.before(site.settings.DATABASE_URL);
  site.settings.DATABASE_URL = link.url;
  await site.run('start');
  await site.deliver(snapshot(atGate(1, '07')));

  // They have views from the start, or the short retention could prune them.
  await assignFromSheet(site, 'deviceNo,gate\ng07,07\ng08,08');
  const [screen, other] = [await screenOf(site, 'g07'), await screenOf(site, 'g08')];
  await screen.is({ state: 'current' });

  // Resends now lag, so the screen may be stale for its long silence before its command has failed.
  link.latencyMs = 25;
  screen.manner = 'never';
  await site.deliver(flop(1, { EXSR: 1 }));
  const { commandId } = await eventually(async () => {
    const failed = (await screen.commands()).find(({ state }) => state === 'failed');
    expect(failed).toMatchObject({ attempts: 2 });
    expect(screen.heard.filter((command) => command.commandId === failed.commandId)).toHaveLength(2);
    return failed;
  });
  expect((await site.web.http(screen.path)).body.state).toBe('stale');
  link.latencyMs = 0;

  other.say('ack', { commandId, status: 'success' });
  await eventually(async () =>
    expect((await site.web.metrics())['screen_reports_dropped_total{reason="unknown_command"}']).toBe(1),
  );
  await site.web.alertOpens('SCREEN_STALE');
  screen.manner = 'promptly';
  await screen.is({ state: 'current' });

  // Each of these shows is superseded before it could fail.
  screen.manner = 'never';
  await eventually(async () => {
    await site.deliver(flop(1, { EXSR: screen.heard.length + 10 }));
    expect((await site.web.http(screen.path)).body.isStale).toBe(true);
  });
  screen.manner = 'promptly';

  await eventually(async () =>
    expect([await site.db.count('screen_command'), await site.db.count('screen_content')]).toEqual([2, 2]),
  );
  await screen.is({ state: 'current' });
});

test('heartbeats write nothing to PostgreSQL, bad reports are dropped, and only so many unknown screens register', async ({
  open,
  brokerUrl,
}) => {
  const site = await open({
    MQTT_URL: brokerUrl,
    SCREEN_MAX_UNASSIGNED: '3',
    SCREEN_OFFLINE_MS: '4000',
    ALERT_AFTER_MS: '1000',
  });
  await site.deliver(snapshot(atGate(1, '07')));
  const screen = await screenOf(site, 'g07', { statusEveryMs: 100 });
  await screen.assign({ gate: '07' });
  await screen.is({ state: 'current' });

  const stranger = await mqtt.connectAsync(brokerUrl);
  onTestFinished(() => stranger.endAsync(true));
  const say = (topic: string, payload: string) => void stranger.publish(`${site.name}_screens/${topic}`, payload);
  const written = () =>
    site.db.query("select xmin::text, xmax::text from screen union all select xmin::text, '' from screen_command");
  const statuses = async () => (await site.web.metrics())['screen_reports_total{kind="status"}'];
  const [before, heard] = [await written(), await statuses()];

  await eventually(async () => expect(await statuses()).toBeGreaterThan(heard + 5));
  expect(await written()).toEqual(before);

  for (const n of range(10)) say(`new${n}/status`, '{"online":true}');
  for (const n of range(30)) say('g07/error', `{"code":${n % 25},"message":"坏了"}`);
  say('g07/data', '{"temperature":41}');
  say('g07/data', 'hot');
  say('g07/data', `"${'x'.repeat(100_000)}"`);

  await screen.is({
    state: 'current',
    data: '{"temperature":41}',
    errors: expect.objectContaining({ length: 20 }),
  });
  await site.web.alertOpens('SCREEN_LIMIT_REACHED');
  expect(await site.web.metrics()).toMatchObject({
    'screens{state="unassigned"}': 3,
    'screens{state="online"}': 1,
    'screen_reports_dropped_total{reason="unknown_screen"}': 7,
    'screen_reports_dropped_total{reason="invalid"}': 1,
    'screen_reports_dropped_total{reason="oversized"}': 1,
  });

  await eventually(async () => expect((await site.web.http('/admin/api/screens/new2')).body.isOnline).toBe(false));
});

test("the manual's example device shows its view, and says when the flow stalls", async ({ open, brokerUrl }) => {
  const example = /```js\n(.*?)```/s.exec(await readFile('docs/screens.md', 'utf8'))![1];
  const site = await open({ MQTT_URL: brokerUrl });
  await site.deliver(snapshot(atGate(1, '07')));
  expect((await assignFromSheet(site, 'deviceNo,gate\ng07,07')).body).toEqual({ count: 1, added: 1 });
  await screenOf(site, 'proof-that-it-listens');

  const env = { MQTT_URL: brokerUrl, NAMESPACE: site.settings.NAMESPACE, DEVICE_NO: 'g07' };
  const device = spawn(process.execPath, ['--input-type=module', '-e', example.replace('15_000', '9000')], { env });
  onTestFinished(() => void device.kill());
  let shown = '';
  device.stdout.on('data', (text) => (shown += text));

  const stateIs = (state: string) =>
    eventually(async () => expect((await site.web.http('/admin/api/screens/g07')).body.state).toBe(state));
  await stateIs('current');
  await site.web.post('/admin/api/screens/g07/notice', { text: '请稍候', until: SOON });
  await eventually(() => expect(shown).toMatch(/CA1 07 计划\n[^]*请稍候/));

  await eventually(() => expect(shown).toContain('up to date'));
  await site.processes.command('pause');
  await eventually(() => expect(shown).toMatch(/out of date\n$/));

  // It has confirmed these very rows, but not the show that it was sent since.
  device.kill('SIGSTOP');
  await site.web.post('/admin/api/screens/g07', { view: { gate: '07' } }, 'PUT');
  await stateIs('updating');
  device.kill('SIGKILL');
  await stateIs('offline');
});

test('a shadow drives nothing: with every role running, it does not even speak to the broker', async ({
  open,
  brokerUrl,
}) => {
  const broker = await TcpProxy.before(brokerUrl);
  const sent: string[] = [];
  broker.inspect = (bytes) => void sent.push(bytes);

  const site = await open({ MQTT_URL: broker.url, SHADOW: 'true' });
  expect((await assignFromSheet(site, 'deviceNo,gate\ng07,07')).body).toEqual({ count: 1, added: 1 });
  await site.mailbox.insertMarked(snapshot(atGate(1, '07')));
  await eventually(async () => expect(await site.web.rows('gate=07')).toHaveLength(1));
  await site.db.untilDelivered('schd');

  const notice = await site.web.post('/admin/api/screens/g07/notice', { text: 'x', until: SOON });
  const stream = await site.web.http('/screens/g07/command?session=1');
  const metrics = await site.web.metrics();
  await site.processes.stop();

  expect(sent).toEqual([]);
  expect(await site.db.count('screen_command')).toBe(0);
  expect([notice.code, stream.code]).toEqual(['SHADOW', 'SHADOW']);
  expect(metrics).not.toHaveProperty(['server_up{server="mqtt"}']);
});
