import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, fdel, flop } from '../support/sis.js';
import { CLI, displayed, firstDeliveries, type Site, WRONG_CLOCK } from '../support/site.js';

async function configureTopics(site: Site, name: string, value: string) {
  const admin = site.kafka.admin();
  const topics = ['msg', 'schd'].map((topic) => ({ type: 2, name: `${site.name}_${topic}` }));

  await admin.alterConfigs({
    validateOnly: false,
    resources: topics.map((topic) => ({ ...topic, configEntries: [{ name, value }] })),
  });
  await eventually(async () => {
    const resources = topics.map((topic) => ({ ...topic, configNames: [name] }));
    const described = await admin.describeConfigs({ includeSynonyms: false, resources });
    expect(described.resources.map(({ configEntries }) => configEntries[0].configValue)).toEqual([value, value]);
  });
  await admin.disconnect();
}

const HUGE = { REMC: 'x'.repeat(30_000) };
const versionsOf = (msg: any[], flid: string) =>
  firstDeliveries(msg).flatMap(({ FLID, version }) => (FLID === flid ? version : []));

test('a refused event is sent once the broker takes it, unless a later one of its flight got there first', async ({
  open,
  realKafka: _,
}) => {
  const site = await open({ ALERT_AFTER_MS: '1000' });
  const [msg, batches] = [await site.follow('msg'), await site.follow('schd')];
  await configureTopics(site, 'max.message.bytes', '20000');

  await site.deliver(adft(1, HUGE), flop(1, { STND: 1 }), adft(2), flop(2, { STND: 2 }), adft(3, HUGE), fdel(3));
  await site.alertOpens('EVENTS_STUCK');
  await site.alertOpens('SCHD_STUCK');
  await eventually(() => expect(['1', '2', '3'].map((flid) => versionsOf(msg, flid))).toEqual([[], [1, 2], [2]]));
  await eventually(() => expect(Object.keys(displayed([], batches))).toEqual(['2']));

  await configureTopics(site, 'max.message.bytes', '1000000');
  await site.alertClears('EVENTS_STUCK');
  await eventually(() => expect(['1', '3'].map((flid) => versionsOf(msg, flid))).toEqual([[1, 2], [2]]));
  await eventually(() => expect(Object.keys(displayed([], batches))).toEqual(['1', '2']));

  const overtaken = await site.sql('select key, version, sent_at from msg_event where overtaken_at is not null');
  expect(overtaken).toEqual([{ key: '3', version: 1, sent_at: null }]);
});

test('a deleted topic is made again by us, with our partitions, and not by first use', async ({
  site,
  realKafka: _,
}) => {
  await site.deliver(adft(1));
  await eventually(async () => expect(await site.count('msg_event where sent_at is null')).toBe(0));

  const [admin, topic] = [site.kafka.admin(), `${site.name}_msg`];
  await admin.deleteTopics({ topics: [topic] });
  await eventually(async () => expect(await admin.listTopics()).not.toContain(topic));

  await site.deliver(adft(2));
  await eventually(async () => expect(await site.count('msg_event where sent_at is null')).toBe(0));
  expect((await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions).toHaveLength(2);
  await admin.disconnect();
});

test('a clock that jumps hours ahead, and then hours behind, stops neither topic', async ({ open, realKafka: _ }) => {
  const site = Object.assign(await open({}, []), { program: [...WRONG_CLOCK, CLI] });
  await site.run('start');
  const [msg, batches] = [await site.follow('msg'), await site.follow('schd')];

  for (const flid of ['1', '2']) {
    [...site.running][0].child.kill('SIGUSR2');
    await site.deliver(adft(flid));
    await eventually(() =>
      expect([displayed(msg, []), displayed([], batches)]).toMatchObject([{ [flid]: {} }, { [flid]: {} }]),
    );
  }
  expect((await site.metrics()).data_age_seconds).toBeLessThan(10);
});

test('two addresses of one broker give topics with one replica', async ({ open, sandbox, realKafka: _ }) => {
  const { KAFKA_BROKERS: address } = sandbox.settings();
  const site = await open({ KAFKA_BROKERS: `${address},${address.replace('127.0.0.1', 'localhost')},${address}` });
  await site.deliver(adft(1));

  const msg = await site.follow('msg');
  await eventually(() => expect(versionsOf(msg, '1')).toEqual([1]));
});
