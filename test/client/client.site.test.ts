import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import kafkajs from 'kafkajs';
import { expect } from 'vitest';
import { feedOf } from '../support/client.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { serveHttp } from '../support/proxy.js';
import { adft, fdel, flop, gate, range, record, snapshot } from '../support/sis.js';

test('a change made while the listing is on its way is not missed', async ({ site }) => {
  await site.deliver(adft(1), adft(2));
  let listings = 0;

  // Only the first listing is answered, so that no later check can cover for a gap.
  const url = await serveHttp(async (request, _body, response) => {
    if (request.url !== '/all/flights' || ++listings > 1) return response.writeHead(503).end();
    const stale = (await site.web.http('/all/flights')).text;

    await site.deliver(flop(1, gate('07')), fdel(2));
    await site.db.untilDelivered('msg');
    return response.end(stale);
  });

  const { feed, agrees } = feedOf(site, { url });
  await feed.start();
  await agrees();
  expect([...feed.flights.values()]).toMatchObject([{ FLID: '1', version: 2 }]);
});

test('repeats, gzip, missing keys and invalid records do no harm', async ({ site }) => {
  const changes: string[] = [];
  const { feed, warnings, agrees } = feedOf(site, {
    onChange: ({ type, flid }) => void changes.push(`${type} ${flid}`),
  });
  await feed.on('change', () => expect.unreachable('a listener that fails stops nothing')).start();
  await site.deliver(adft(1), adft(2));
  await agrees();
  await site.deliver(fdel(2));

  const msg = await site.topics.follow('msg');
  await eventually(() => expect(msg).toHaveLength(3));
  await agrees();
  const seen = changes.length;

  const values = [
    ...msg.map(({ value }) => JSON.stringify(value)).reverse(),
    null,
    Buffer.from([0xff]),
    '{"change":"upsert"}',
  ];
  const producer = site.topics.kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({
    topic: `${site.name}_msg`,
    compression: kafkajs.CompressionTypes.GZIP,
    messages: values.map((value) => ({ value, partition: 0 })),
  });
  await producer.disconnect();

  await eventually(() => expect(warnings.filter((line) => line.includes('skipped an invalid record'))).toHaveLength(3));
  await site.deliver(flop(1, { STND: 5 }));
  await agrees();
  expect(changes.slice(seen)).toEqual(['upsert 1']);
});

test('an offset is committed only once the handler has succeeded', async ({ open, realKafka: _ }) => {
  const site = await open({ KAFKA_PARTITIONS: '1', SCHD_INTERVAL_MS: '3600000' });
  await site.deliver(adft(1));
  await site.db.untilDelivered('msg');

  let failures = 0;
  let isBroken = true;
  const onChange = async ({ flight }: any) => {
    if (flight.version === 2 && isBroken) throw new Error(`failure ${++failures}`);
  };
  await feedOf(site, { groupId: site.name, onChange }).feed.start();
  await site.deliver(flop(1, { STND: 5 }));

  const admin = site.topics.kafka.admin();
  const committed = async () =>
    Number((await admin.fetchOffsets({ groupId: site.name, topics: [`${site.name}_msg`] }))[0].partitions[0].offset);
  await eventually(() => expect(failures).toBeGreaterThan(1));
  expect(await committed()).toBeLessThan(2);

  isBroken = false;
  await eventually(async () => expect(await committed()).toBe(2));
  await admin.disconnect();
});

test('the example display, joining in mid-traffic, ends equal to /all/flights', async ({ site }) => {
  const example = /```js\n(.*?)```/s.exec(await readFile('docs/displays.md', 'utf8'))![1];
  expect(example.trim().split('\n').length).toBeLessThan(20);

  const simulation = site.processes.command('simulate', '--flights', '100', '--rate', '200');
  await eventually(async () => expect(await site.db.count('proc_state')).toBeGreaterThan(50));

  const env = {
    EXCHANGE_URL: site.web.url,
    NAMESPACE: site.settings.NAMESPACE,
    KAFKA_BROKERS: site.settings.KAFKA_BROKERS,
  };
  const display = spawn(process.execPath, ['--input-type=module', '-e', example], { env });
  const board = text(display.stdout);
  let heard = '';
  display.stderr.on('data', (lines) => (heard += lines));

  try {
    await simulation;

    // Flights leave msg in order only within a partition, so every flight's last change must be heard.
    await site.mailbox.settle();
    const flids = Object.keys(await site.web.flights());
    await site.deliver(flids.map((flid) => flop(flid, gate('LAST'))));
    await eventually(() => expect(heard.match(/gate LAST/g)).toHaveLength(flids.length));
  } finally {
    display.kill('SIGINT');
  }
  expect(Object.fromEntries(JSON.parse(await board).map((flight: any) => [flight.FLID, flight]))).toEqual(
    await site.web.flights(),
  );
});

test('tail follows one flight, by its number or its codeshare', async ({ site }) => {
  await site.deliver(snapshot(record(1), record(2), record(3, { MAID: 1 })));
  const tail = site.processes.spawn('tail', '--flight', 'ca 3');
  await eventually(() => expect(site.processes.log).toContain('(live)'));

  await site.deliver(flop(2, gate('9')), flop(1, gate('07')));
  await eventually(() => expect(site.processes.log).toContain('Gates: 1 07'));
  tail.child.kill('SIGINT');

  expect(await tail.ended).toMatchObject({
    code: 0,
    stdout: 'CA1      1  v1  departs 2060-03-01 09:00\nCA1      1  v2  Gates: 1 07\n',
  });
});

test.for(['lz4', 'snappy', 'zstd'])(
  'topics that the broker compresses with %s are read',
  async (value, { open, realKafka: _ }) => {
    const site = await open({}, []);
    const admin = site.topics.kafka.admin();
    const configEntries = [{ name: 'compression.type', value }];
    await admin.createTopics({
      topics: ['msg', 'schd'].map((name) => ({ topic: `${site.name}_${name}`, configEntries })),
    });
    await admin.disconnect();
    await site.run('start');

    // The feed's first check against the listing would hide a topic that it cannot read.
    let listings = 0;
    const url = await serveHttp(async (request, _body, response) => {
      if (request.url === '/all/flights' && ++listings === 1) response.end((await site.web.http('/all/flights')).text);
      else response.writeHead(503).end();
    });
    const { feed, agrees } = feedOf(site, { url });
    await feed.start();

    await site.deliver(snapshot(...range(300).map((flid) => record(flid, { REMC: '大雾'.repeat(100) }))), fdel(1));
    await agrees();
    expect(feed.flights.size).toBe(299);
  },
);
