import specs from '@asyncapi/specs';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';
import { screenOf } from '../features/screens/support.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, EVERY_TAG, fdel, flop, hoursAgo, record, refdata, snapshot } from '../support/sis.js';

const STORY = [
  snapshot(record(1, {}, EVERY_TAG), record(2, { MAID: 1 }), record(3)),
  adft(4, { ACTT: hoursAgo(2) }),
  flop(1, '<CNCL/><DELY CODE="AT"/><NEW>1</NEW>'),
  fdel(3),
  flop(1, { PAXC: 'x' }),
  refdata('AIRL/DNLD', [{ ITOP: 'CA', ONAM: 'Air China' }]),
];

/** Returns the schema's complaints about a value. */
function checkerFor(ajv: Ajv, { components }: any) {
  addFormats(ajv);

  return (schema: object, value: unknown) => (ajv.validate({ ...schema, components }, value) ? [] : ajv.errors);
}

test('every endpoint answers as OpenAPI says', async ({ open, brokerUrl, historyUrl: _ }) => {
  const site = await open({ ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '500', MQTT_URL: brokerUrl });
  const screen = await screenOf(site, 'g1');
  await screen.assign({ current: false });
  screen.say('error', { code: 1 });
  await site.deliver(STORY);
  await eventually(async () => expect((await site.web.http('/admin/api/history')).body.total).toBe(2));

  const description = (await site.web.http('/openapi.json')).json;
  expect(await new Validator().validate(structuredClone(description))).toEqual({ valid: true });
  const complaints = checkerFor(new Ajv2020({ strict: false }), description);
  const statuses: Record<string, number[]> = {};

  const examples = {
    '/requests/{id}': '/requests/1',
    '{id}': '5',
    '{flid}': '1',
    '{category}': 'AIRL',
    '{deviceNo}': 'g1',
    '{kind}': 'AODB_SILENT',
    '/find': '/find?text=CA1',
  };
  const notice = '"text":"x","until":"2060-01-01"';
  const correction = '{"tag":"STND","before":"007","value":"8"}';
  const bodies = {
    '/admin/api/screens/assignments': 'deviceNo,group,current\ng1,A,false',
    '/admin/api/screens/notice': `{${notice},"group":"A"}`,
    '/admin/api/screens/{deviceNo}/notice': `{${notice}}`,
    '/admin/api/screens/{deviceNo}': '{"view":{"current":false}}',
    '/admin/api/mutes/{kind}': '{"minutes":5,"reason":"x"}',
    '/admin/api/flights/{flid}/correction/preview': correction,
    '/admin/api/flights/{flid}/correction': correction,
    '/cminmsgs/send': adft(9),
    '/admin/api/messages/replay': '{"id":99}',
    '/admin/api/messages/dismiss': '{"id":99}',
  };

  for (const [template, operations] of Object.entries<any>(description.paths)) {
    for (const [method, { responses }] of Object.entries<any>(operations)) {
      if (template.endsWith('/stream')) continue;

      const good = Object.entries(examples).reduce((path, [from, to]) => path.replace(from, to), template);
      const bad = `${template.replace(/\{\w+\}/, '77')}?limit=0`;
      const isPost = method === 'post' || method === 'put';

      for (const [path, body] of [
        [good, bodies[template]],
        [bad, '<'],
      ]) {
        const answer = await site.web.http(path, { method, ...(isPost && { body }) });
        const { content } = responses[answer.status];
        if (method === 'delete') await site.web.assign(bodies['/admin/api/screens/assignments']);

        expect(
          complaints(content[answer.headers.get('content-type')!.split(';')[0]].schema ?? {}, answer.json),
          path,
        ).toEqual([]);
        (statuses[template] ??= []).push(answer.status);
      }
      await eventually(async () => expect(await site.db.count("proc_state where state = 'pending'")).toBe(0));
    }
  }

  for (const path of ['/flights/stream', '/all/flights/stream']) {
    const { schema } = description.paths[path].get.responses[200].content['text/event-stream'];
    const { events, heartbeats } = await site.web.listen(path);
    await site.deliver(adft(8, {}, EVERY_TAG.replace(/<ACTT>.*?<\/ACTT>/, '')));
    await eventually(() => expect(events.at(-1).event).toBe('upsert'));
    await site.deliver(fdel(8));
    await eventually(() => expect(events.at(-1).event).toBe('delete'));

    expect([...events, ...heartbeats].flatMap((event) => complaints(schema, event))).toEqual([]);
    expect(complaints(schema, { event: 'upsert', data: { flid: '1' } })).not.toEqual([]);
  }

  expect(Object.entries(statuses).filter(([, [first]]) => first !== 200)).toEqual([]);
  expect(new Set(Object.values(statuses).flat())).toEqual(new Set([200, 400, 404]));
  expect(complaints({ $ref: '#/components/schemas/Flight' }, { ...(await site.web.flight(1)), GTDT: {} })).not.toEqual(
    [],
  );
});

test('every record and command is as AsyncAPI says', async ({ open, brokerUrl }) => {
  const site = await open({ MQTT_URL: brokerUrl });
  const screen = await screenOf(site, 'g1');
  await screen.assign({ current: false });
  await site.web.post(`${screen.path}/notice`, { text: 'x', until: '2060-01-01' });
  await site.deliver(STORY);
  const description = (await site.web.http('/asyncapi.json')).json;
  const meta = new Ajv({ strict: false, validateFormats: false, validateSchema: false, meta: false });
  expect(meta.validate(specs.schemas['3.0.0'], description) || meta.errors).toBe(true);

  const complaints = checkerFor(new Ajv({ strict: false }), description);
  const topics = { msg: await site.topics.follow('msg'), schd: await site.topics.follow('schd') };
  const types = () => new Set([...topics.msg, ...topics.schd].map(({ headers }) => headers.ce_type));
  await eventually(() => expect([types().size, topics.msg.length]).toEqual([4, 4]));

  await screen.shows(1, 4);
  const { payload } = description.channels.command.messages.command;
  expect(new Set(screen.heard.map(({ type }) => type)).size).toBe(2);
  expect(screen.heard.flatMap((command) => complaints(payload, command))).toEqual([]);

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
