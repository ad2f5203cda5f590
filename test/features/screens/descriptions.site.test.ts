import { expect } from 'vitest';
import { asyncApiOf, expectAnswersAsDescribed, STORY } from '../../support/descriptions.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { assignFromSheet, screenOf } from './support.js';

const SHEET = 'deviceNo,group,current\ng1,A,false';
const NOTICE = { text: 'x', until: '2060-01-01' };

/** The screens' own endpoints, and those that say more on a site with screens. */
const PATHS =
  /^\/admin\/api\/(screens.*|flights\/\{flid\}|overview|verdict|servers|alerts|actions)$|^\/screens.*(?<!command)$/;

test("the screens' commands are as AsyncAPI says, and their endpoints as OpenAPI says", async ({ open, brokerUrl }) => {
  const site = await open({ MQTT_URL: brokerUrl });
  const screen = await screenOf(site, 'g1');
  await screen.assign({ current: false });
  screen.say('error', { code: 1 });
  await site.web.post(`${screen.path}/notice`, NOTICE);
  await site.deliver(STORY);
  await screen.shows(1, 4);
  await screen.is({ state: 'current' });

  const { description, complaints } = await asyncApiOf(site);
  const { payload } = description.channels.command.messages.command;
  await eventually(() => expect(new Set(screen.heard.map(({ type }) => type)).size).toBe(2));
  expect(screen.heard.flatMap((command) => complaints(payload, command))).toEqual([]);

  // This screen is in no group, so none of the calls replaces its notice.
  await assignFromSheet(site, 'deviceNo,gate\ng2,07');
  await site.web.post('/admin/api/screens/g2/notice', NOTICE);
  const [{ noticeId }] = (await site.web.http('/admin/api/screens')).body.notices;

  await expectAnswersAsDescribed(site, {
    isWanted: (path) => PATHS.test(path),
    examples: { '{deviceNo}': 'g1', '{flid}': '1', '{noticeId}': noticeId },
    bodies: {
      '/admin/api/screens/assignments': SHEET,
      '/admin/api/screens/notice': JSON.stringify({ ...NOTICE, group: 'A' }),
      '/admin/api/screens/{deviceNo}/notice': JSON.stringify(NOTICE),
      '/admin/api/screens/{deviceNo}': '{"view":{"current":false}}',
      '/screens/{deviceNo}/status': '{"online":true}',
      '/screens/{deviceNo}/data': '{}',
      '/screens/{deviceNo}/error': '{"code":1}',
      '/screens/{deviceNo}/ack': JSON.stringify({ commandId: noticeId, status: 'success' }),
    },
    afterCall: async (method) => method === 'delete' && assignFromSheet(site, SHEET),
  });
});
