/** Thousands of screens: on Mosquitto, and as browsers on one web process. */
import { strict as assert } from 'node:assert';
import { randomUUID } from 'node:crypto';
import { Agent, get, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { SimulatedScreen } from '../src/features/screens/simulated-screen.js';
import { CAROUSELS, COUNTERS, GATES } from '../src/sandbox/aodb/airport.js';
import { eventually } from '../test/support/eventually.js';
import { range } from '../test/support/sis.js';
import type { Site } from '../test/support/site.js';
import { percentiles, trickle } from './responses.js';
import { figure, type Rig, secondsOf, withSite } from './rig.js';
import { numberedChanges, placesSnapshot } from './workloads.js';

/** In the columns direction, gate, counter, carousel and limit. */
const PLACES = [
  ...GATES.map((code) => `,${code},,,3`),
  ...COUNTERS.map((code) => `,,${code},,3`),
  ...CAROUSELS.map((code) => `,,,${code},5`),
];

/** A tenth are in halls. */
const viewOf = (n: number, count: number) =>
  n <= count / 10 ? `${n % 2 ? 'departure' : 'arrival'},,,,20` : PLACES[n % PLACES.length];

const allCurrent = (site: Site, count: number) =>
  eventually(async () => {
    await sleep(500);
    assert.equal((await site.web.http('/admin/api/screens?limit=1')).body.counts.current, count);
  }, 120_000);

/** From a change's insert until we had stored each screen's ack for it. Both go by this machine's clock. */
async function ackTimes(site: Site, sentAt: Map<number, number>) {
  const acks = await site.db.query(`
    select substr(row->'remark'->>'text', 8)::int + 1 as id, date_part('epoch', min(confirmed_at)) * 1000 as at
    from screen_content, json_array_elements(body->'flights') as row, screen_command
    where content_id = id and row->'remark'->>'text' is not null group by 1, device_no`);

  return acks
    .filter(({ id }) => sentAt.has(id))
    .map(({ id, at }) => (at ?? Infinity) - performance.timeOrigin - sentAt.get(id)!);
}

/** Until the broker had it. A consumer in this process would measure the simulated screens' own load. */
async function kafkaTimes(site: Site, sentAt: Map<number, number>) {
  await site.mailbox.settle();
  await site.db.untilDelivered('msg');
  const receipts = await site.db.query(`
    select seq as id, date_part('epoch', sent_at) * 1000 as at from msg_receipt, json_to_recordset(events) as e(seq int)`);

  const times = receipts
    .filter(({ id }) => sentAt.has(id))
    .map(({ id, at }) => at - performance.timeOrigin - sentAt.get(id)!);
  assert.equal(times.length, sentAt.size);
  return times;
}

/** From the operator's call until we had stored each screen's ack. */
async function noticeTimes(site: Site, count: number) {
  const sentAt = Date.now();
  await site.web.post('/admin/api/screens/notice', { all: true, text: '请立即疏散', until: '2060-01-01' });

  const query = "select date_part('epoch', confirmed_at) * 1000 as at from screen_command where type = 'notice'";
  await sleep(3000);
  await eventually(async () => assert.equal(await site.db.count(`(${query}) as acks where at > 0`), count));

  return (await site.db.query(query)).map(({ at }) => at - sentAt);
}

/** Switches a screen on. It calls `onShow` whenever it holds flights. Returns what switches it off. */
type SwitchOn = (site: Site, deviceNo: string, onShow: () => void) => () => void;

const onBroker: SwitchOn = ({ settings }, deviceNo, onShow) => {
  const options = { url: settings.MQTT_URL, namespace: settings.NAMESPACE, deviceNo, onCommand: onShow };
  const screen = new SimulatedScreen(options).powerOn();

  return () => screen.powerOff();
};

/**
 * It makes the calls that the board page makes, on connections of its own. The page's own client is built on `fetch`,
 * and 2,000 of those would take more of the two cores than the service does.
 */
const inBrowser: SwitchOn = ({ web }, deviceNo, onShow) => {
  const [agent, session] = [new Agent({ keepAlive: true, timeout: 4000 }), randomUUID()];
  const urlOf = (topic: string) => `${web.url}/screens/${deviceNo}/${topic}`;
  let statusDueAt = 0;

  const say = (kind: string, payload: object) =>
    request(urlOf(kind), { method: 'POST', agent }, (answer) => answer.resume())
      .on('error', () => {})
      .end(JSON.stringify(payload));

  const take = (event: string) => {
    const [, commandId] = /"commandId":"(.{36})/.exec(event) ?? [];

    if (commandId) {
      onShow();
      say('ack', { commandId, status: 'success', message: 'shown' });
    } else if (performance.now() > statusDueAt) {
      statusDueAt = performance.now() + 15_000 + 35_000 * Math.random();
      say('status', { online: true, session, showsMoved: true });
    }
  };

  const stream = get(`${urlOf('command')}?session=${session}`, { agent: false }, (answer) => {
    let unread = '';

    answer.setEncoding('latin1').on('error', () => {});
    answer.on('data', (text) => {
      const events = (unread + text).split('\n\n');
      unread = events.pop()!;
      events.forEach(take);
    });
  }).on('error', () => {});

  return () => [stream, agent].forEach((each) => each.destroy());
};

async function measure(rig: Rig, site: Site, count: number, name: string, switchOn: SwitchOn) {
  await site.run('web', 'poller', 'worker');
  await site.deliver(placesSnapshot());
  const changes = numberedChanges(4500);

  const play = async (from: number, length: number) => {
    const sentAt = await trickle(site, changes.slice(from, from + length), 50);
    return { sentAt, toKafka: percentiles(await kafkaTimes(site, sentAt)) };
  };

  rig.report('Mailbox to Kafka, with no screens', (await play(0, 1000)).toKafka);

  const rows = range(count).map((n) => `s${n},${viewOf(n, count)}`);
  await site.web.postCsv(
    '/admin/api/screens/assignments',
    ['deviceNo,direction,gate,counter,carousel,limit', ...rows].join('\n'),
  );

  const shown = new Set<number>();
  const switchAllOn = () => range(count).map((n) => switchOn(site, `s${n}`, () => void shown.add(n)));
  let switches = switchAllOn();

  try {
    await allCurrent(site, count);
    const steady = await play(1000, 2000);
    await allCurrent(site, count);
    const times = await ackTimes(site, steady.sentAt);
    rig.report(
      `Mailbox to the acks of ${figure(count)} ${name}`,
      `${percentiles(times)} over ${figure(times.length)} acks`,
    );
    rig.report('Mailbox to Kafka meanwhile', steady.toKafka);

    const storm = play(3000, 1500);
    for (const switchOff of switches) switchOff();
    shown.clear();
    switches = switchAllOn();

    const seconds = await secondsOf(() => eventually(() => assert.equal(shown.size, count), 120_000));
    const { toKafka } = await storm;
    await allCurrent(site, count);
    rig.report(
      'All reconnect at once',
      `all show their views after ${figure(seconds)} s; mailbox to Kafka over those 30 s: ${toKafka}`,
    );
    rig.report('A notice to all, until each ack', percentiles(await noticeTimes(site, count)));

    const [poller, web] = ['poller', 'web'].map((role) => figure(site.processes.peakMegabytes(role)));
    rig.report('Memory', `at most ${poller} MB in the poller, and ${web} MB in the web process`);
  } finally {
    for (const switchOff of switches) switchOff();
  }
}

export function screens(rig: Rig): Promise<void> {
  const { MQTT_URL } = rig.sandbox.settings();

  return withSite(rig, (site) => measure(rig, site, 5000, 'screens', onBroker), { MQTT_URL });
}

export function browsers(rig: Rig): Promise<void> {
  return withSite(rig, (site) => measure(rig, site, 2000, 'browsers', inBrowser));
}
