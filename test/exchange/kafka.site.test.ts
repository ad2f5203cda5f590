import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, fdel, flop } from '../support/sis.js';
import { WRONG_CLOCK } from '../support/site/processes.js';
import { displayed, firstDeliveries } from '../support/site/topics.js';

const HUGE = { REMC: 'x'.repeat(30_000) };
const versionsOf = (msg: any[], flid: string) =>
  firstDeliveries(msg).flatMap(({ FLID, version }) => (FLID === flid ? version : []));

test('a refused event is sent once the broker takes it, unless a later one of its flight got there first', async ({
  open,
  realKafka: _,
}) => {
  const site = await open({ ALERT_AFTER_MS: '1000' });
  const [msg, batches] = [await site.topics.follow('msg'), await site.topics.follow('schd')];
  await site.topics.configure('max.message.bytes', '20000');

  await site.deliver(adft(1, HUGE), flop(1, { STND: 1 }), adft(2), flop(2, { STND: 2 }), adft(3, HUGE), fdel(3));
  await site.web.alertOpens('EVENTS_STUCK');
  await site.web.alertOpens('SCHD_STUCK');
  await eventually(() => expect(['1', '2', '3'].map((flid) => versionsOf(msg, flid))).toEqual([[], [1, 2], [2]]));
  await eventually(() => expect(Object.keys(displayed([], batches))).toEqual(['2']));

  await site.topics.configure('max.message.bytes', '1000000');
  await site.web.alertClears('EVENTS_STUCK');
  await eventually(() => expect(['1', '3'].map((flid) => versionsOf(msg, flid))).toEqual([[1, 2], [2]]));
  await eventually(() => expect(Object.keys(displayed([], batches))).toEqual(['1', '2']));

  const overtaken = await site.db.query(
    "select key, item -> 'version' as version from msg_event where output = 'msg' and overtaken_at is not null",
  );
  expect(overtaken).toEqual([{ key: '3', version: 1 }]);
});

test('a deleted topic is made again by us, with our partitions, and not by first use', async ({
  site,
  realKafka: _,
}) => {
  await site.deliver(adft(1));
  await site.db.untilDelivered('msg');

  const [admin, topic] = [site.topics.kafka.admin(), `${site.name}_msg`];
  await admin.deleteTopics({ topics: [topic] });
  await eventually(async () => expect(await admin.listTopics()).not.toContain(topic));

  await site.deliver(adft(2));
  await site.db.untilDelivered('msg');
  expect((await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions).toHaveLength(2);
  await admin.disconnect();
});

test('a clock that jumps hours ahead, and then hours behind, stops neither topic', async ({ open, realKafka: _ }) => {
  const site = await open({}, []);
  site.processes.program = [...WRONG_CLOCK, ...site.processes.program];
  await site.run('start');
  const [msg, batches] = [await site.topics.follow('msg'), await site.topics.follow('schd')];

  for (const flid of ['1', '2']) {
    [...site.processes.running][0].child.kill('SIGUSR2');
    await site.deliver(adft(flid));
    await eventually(() =>
      expect([displayed(msg, []), displayed([], batches)]).toMatchObject([{ [flid]: {} }, { [flid]: {} }]),
    );
  }
  expect((await site.web.metrics()).data_age_seconds).toBeLessThan(10);
});

test('two addresses of one broker give topics with one replica', async ({ open, sandbox, realKafka: _ }) => {
  const { KAFKA_BROKERS: address } = sandbox.settings();
  const site = await open({ KAFKA_BROKERS: `${address},${address.replace('127.0.0.1', 'localhost')},${address}` });
  await site.deliver(adft(1));

  const msg = await site.topics.follow('msg');
  await eventually(() => expect(versionsOf(msg, '1')).toEqual([1]));
});
