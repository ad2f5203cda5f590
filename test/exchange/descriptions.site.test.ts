import { expect } from 'vitest';
import { asyncApiOf, expectAnswersAsDescribed, openApiOf, STORY } from '../support/descriptions.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, EVERY_TAG, fdel } from '../support/sis.js';

/** Streams are followed below. Screens and accounts have their own tests, which call their endpoints. */
const CALLED_ELSEWHERE = /\/stream$|^(\/admin\/api)?\/(screens|session|account|tokens)/;

test('every endpoint answers as OpenAPI says', async ({ open, historyUrl: _ }) => {
  const site = await open({ ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '500' });
  await site.deliver(STORY);
  await eventually(async () => expect((await site.web.http('/admin/api/history')).body.total).toBe(2));
  const correction = '{"tag":"STND","before":"007","value":"8"}';

  await expectAnswersAsDescribed(site, {
    isWanted: (path) => !CALLED_ELSEWHERE.test(path),
    examples: {
      '/requests/{id}': '/requests/1',
      '{id}': '5',
      '{flid}': '1',
      '{category}': 'AIRL',
      '{kind}': 'AODB_SILENT',
      '/find': '/find?text=CA1',
    },
    bodies: {
      '/admin/api/mutes/{kind}': '{"minutes":5,"reason":"x"}',
      '/admin/api/flights/{flid}/correction/preview': correction,
      '/admin/api/flights/{flid}/correction': correction,
      '/admin/api/profile': '{"text":"tags: {}"}',
      '/cminmsgs/send': adft(9),
      '/admin/api/messages/replay': '{"id":99}',
      '/admin/api/messages/dismiss': '{"id":99}',
    },
    afterCall: () => eventually(async () => expect(await site.db.count("proc_state where state = 'pending'")).toBe(0)),
  });

  const { description, complaints } = await openApiOf(site);

  for (const path of ['/flights/stream', '/all/flights/stream']) {
    const { schema } = description.paths[path].get.responses[200].content['text/event-stream'];
    const { events, heartbeats } = await site.web.listen(path);
    await site.deliver(adft(8, {}, EVERY_TAG.replace(/<ACTT>.*?<\/ACTT>/, '')));
    await eventually(() => expect(events.at(-1).event).toBe('upsert'));
    await site.deliver(fdel(8));
    await eventually(() => expect(events.at(-1).event).toBe('delete'));
    await eventually(() => expect(heartbeats).not.toEqual([]));

    expect([...events, ...heartbeats].flatMap((event) => complaints(schema, event))).toEqual([]);
    expect(complaints(schema, { event: 'upsert', data: { flid: '1' } })).not.toEqual([]);
  }

  expect(complaints({ $ref: '#/components/schemas/Flight' }, { ...(await site.web.flight(1)), GTDT: {} })).not.toEqual(
    [],
  );
});

test('every record is as AsyncAPI says', async ({ site }) => {
  await site.deliver(STORY);
  const { description, complaints } = await asyncApiOf(site);

  const topics = { msg: await site.topics.follow('msg'), schd: await site.topics.follow('schd') };
  const types = () => new Set([...topics.msg, ...topics.schd].map(({ headers }) => headers.ce_type));
  await eventually(() => expect([types().size, topics.msg.length]).toEqual([4, 4]));

  for (const [topic, records] of Object.entries(topics)) {
    const { address, messages } = description.channels[topic];
    expect(address).toBe(`${site.name}_${topic}`);

    for (const { value, headers } of records) {
      expect([complaints(messages.record.payload, value), complaints(messages.record.headers, headers)]).toEqual([
        [],
        [],
      ]);
    }
    expect(complaints(messages.record.payload, { change: 'upsert' })).not.toEqual([]);
  }
});
