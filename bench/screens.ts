/** Thousands of screens on Mosquitto. */
import { strict as assert } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ScreenCommand, SimulatedScreen } from '../src/features/screens/simulated-screen.js';
import { CAROUSELS, COUNTERS, GATES } from '../src/sandbox/aodb/airport.js';
import { eventually } from '../test/support/eventually.js';
import { range } from '../test/support/sis.js';
import type { Site } from '../test/support/site.js';
import { percentiles, trickle } from './responses.js';
import { figure, type Rig, secondsOf, withSite } from './rig.js';
import { numberedChanges, placesSnapshot } from './workloads.js';

const SCREENS = 5000;
const HALL_SCREENS = 500;

/** In the columns direction, gate, counter, carousel and limit. */
const PLACES = [
  ...GATES.map((code) => `,${code},,,3`),
  ...COUNTERS.map((code) => `,,${code},,3`),
  ...CAROUSELS.map((code) => `,,,${code},5`),
];

const viewOf = (n: number) =>
  n <= HALL_SCREENS ? `${n % 2 ? 'departure' : 'arrival'},,,,20` : PLACES[n % PLACES.length];

const allCurrent = (site: Site) =>
  eventually(async () => {
    await sleep(500);
    assert.equal((await site.web.http('/admin/api/screens?limit=1')).body.counts.current, SCREENS);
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

export function screens(rig: Rig): Promise<void> {
  const { MQTT_URL } = rig.sandbox.settings();

  const measure = async (site: Site) => {
    await site.run('web', 'poller', 'worker');
    await site.deliver(placesSnapshot());
    const changes = numberedChanges(4500);

    const play = async (from: number, count: number) => {
      const sentAt = await trickle(site, changes.slice(from, from + count), 50);
      return { sentAt, toKafka: percentiles(await kafkaTimes(site, sentAt)) };
    };

    rig.report('Mailbox to Kafka, with no screens', (await play(0, 1000)).toKafka);

    const rows = range(SCREENS).map((n) => `s${n},${viewOf(n)}`);
    await site.web.postCsv(
      '/admin/api/screens/assignments',
      ['deviceNo,direction,gate,counter,carousel,limit', ...rows].join('\n'),
    );

    const shown = new Set<SimulatedScreen>();
    const onCommand = (_: ScreenCommand, screen: SimulatedScreen) => void shown.add(screen);
    const options = { url: MQTT_URL, namespace: site.settings.NAMESPACE, onCommand };
    const all = range(SCREENS).map((n) => new SimulatedScreen({ ...options, deviceNo: `s${n}` }).powerOn());

    try {
      await allCurrent(site);
      const steady = await play(1000, 2000);
      await allCurrent(site);
      const times = await ackTimes(site, steady.sentAt);
      rig.report("Mailbox to 5,000 screens' acks", `${percentiles(times)} over ${figure(times.length)} acks`);
      rig.report('Mailbox to Kafka meanwhile', steady.toKafka);

      const storm = play(3000, 1500);
      for (const screen of all) screen.powerOff();
      shown.clear();
      for (const screen of all) screen.powerOn();

      const seconds = await secondsOf(() => eventually(() => assert.equal(shown.size, SCREENS), 120_000));
      const { toKafka } = await storm;
      await allCurrent(site);
      rig.report(
        'All reconnect at once',
        `all show their views after ${figure(seconds)} s; mailbox to Kafka over those 30 s: ${toKafka}`,
      );
      rig.report('The poller', `at most ${figure(site.processes.peakMegabytes('poller'))} MB`);
    } finally {
      for (const screen of all) screen.powerOff();
    }
  };
  return withSite(rig, measure, { MQTT_URL });
}
