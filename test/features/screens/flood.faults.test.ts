import mqtt from 'mqtt';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { flop, range, snapshot } from '../../support/sis.js';
import type { Site } from '../../support/site.js';
import { atGate, screenOf } from './support.js';

const CHANGES = 30;

/** Publishes as fast as the broker reads, until the function that it returns is called. */
async function startFlood(brokerUrl: string, topic: string) {
  const client = await mqtt.connectAsync(brokerUrl);
  onTestFinished(() => client.endAsync(true));

  // The client cannot write fast enough, so these are ready-made PUBLISH packets, each with the payload "1".
  const packet = Buffer.concat([Buffer.from([0x30, topic.length + 3, 0, topic.length]), Buffer.from(`${topic}1`)]);
  const burst = Buffer.concat(range(10_000).map(() => packet));

  const flooding = setInterval(() => client.stream.writableNeedDrain || client.stream.write(burst), 10);
  const stop = () => clearInterval(flooding);
  onTestFinished(stop);
  return stop;
}

/** The mean time from a change's row in the mailbox to its mark. */
async function meanDelayMs(site: Site) {
  const started = performance.now();

  for (const PAXC of range(CHANGES)) {
    await site.mailbox.insert(flop(1, { PAXC }));
    await site.mailbox.settle();
  }
  return (performance.now() - started) / CHANGES;
}

test('a flood from one screen delays no flight, and another screen still gets its view', async ({
  open,
  brokerUrl,
}) => {
  const site = await open({ MQTT_URL: brokerUrl });
  await site.deliver(snapshot(atGate(1, '07')));
  const [screen] = [await screenOf(site, 'g07'), await screenOf(site, 'noisy')];
  await screen.assign({ gate: '07' });
  const dropped = async () => (await site.web.metrics())['screen_reports_dropped_total{reason="queue_full"}'];
  const calmMs = await meanDelayMs(site);

  const stopFlood = await startFlood(brokerUrl, `${site.name}_screens/noisy/data`);
  expect(await meanDelayMs(site)).toBeLessThan(calmMs + 250);

  // The flood did reach the service.
  await eventually(async () => expect(await dropped()).toBeGreaterThan(0));

  const { version } = await site.web.flight(1);
  await eventually(() => expect(screen.flights).toMatchObject([{ version }]));
  stopFlood();
  await screen.is({ state: 'current', confirmed: [{ version }] });
});
