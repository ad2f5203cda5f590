import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

const inChinese = (site: Site, path: string, init: RequestInit = {}) =>
  site.web.http(`/admin/api/${path}`, { ...init, headers: { 'console-language': 'zh' } });

test('what is stored is shown in Chinese to the console, to doctor and to status, and to nobody else', async ({
  site,
}) => {
  await site.deliver(snapshot(record(1, { PAXC: 'x' })), adft(2, { MVIN: 'X' }));
  const english = 'FLTR/MVIN "X" is not A or D, in record 1 (FLID 2)';
  const asBrowser = await site.web.http('/admin/api/messages/2', { headers: { 'accept-language': 'zh-CN' } });

  expect(asBrowser.body.detail).toBe(english);
  expect(await site.db.query('select detail from proc_state where seq = 2')).toEqual([{ detail: english }]);
  expect((await inChinese(site, 'messages/2')).body.detail).toBe('第 1 (FLID 2) 条记录：FLTR/MVIN“X”不是A 或 D');
  expect((await inChinese(site, 'unmapped')).body[0].sample).toBe('FLTR/PAXC“x”不是整数');
  expect((await inChinese(site, 'messages?from=soon')).message).toMatch(/^开始时间：须为日期或时间/);

  await site.db.query('update proc_state set detail_words = null');
  expect((await inChinese(site, 'messages/2')).body.detail).toBe(english);

  await eventually(async () => {
    const { body } = await inChinese(site, 'alerts');
    expect(body.map(({ detail }: any) => detail)).toContain('航班 1，报文 1：FLTR/PAXC“x”不是整数');
  });

  const commands = [['status'], ['doctor'], ['status', '--json'], ['doctor', '--json']];
  const [status, doctor, ...json] = await Promise.all(
    commands.map(async (words) => (await site.processes.spawnWith({ LANG: 'zh_CN.UTF-8' }, ...words).ended).stdout),
  );
  expect(status).toMatch(/信箱 +│ 正常[^]*排队待处理[^]*航班 1，报文 1：/);
  expect(doctor).toMatch(/PostgreSQL 迁移 +│ 正常/);
  expect(json.join()).toMatch(/"Unread in the mailbox"[^]*"postgres migrations"/);
  expect(json.join()).not.toMatch(/\p{Script=Han}/u);
});

test('actions are found by their Chinese and by their English, however many came since', async ({ open }) => {
  const site = await open({}, ['web']);
  const mute = JSON.stringify({ minutes: 5, reason: '升级' });
  await inChinese(site, 'mutes/PAUSED', { method: 'PUT', body: mute });
  await site.web.post('/admin/api/schd/sync', {});
  await site.db.query(`
    insert into operator_action (actor, actor_words, action, detail, detail_words)
    select 'demo', '{"key": "demo", "values": []}', 'replay', 'message ' || id,
           jsonb_build_object('key', 'message {0}', 'values', jsonb_build_array(id))
    from generate_series(1, 20000) as id;
    insert into operator_action (actor, action, detail) values ('command line', 'send', 'messages 7')`);

  const found = async (text: string) =>
    (await inChinese(site, `actions?text=${encodeURIComponent(text)}`)).body.map(({ detail }: any) => detail);

  for (const text of ['航班计划', '匿名（127.0.0.1） 请求', 'SCHEDULE'])
    expect(await found(text)).toEqual(['航班计划']);
  for (const text of ['静默', '：“升级”', '(paused) until']) {
    expect(await found(text)).toEqual([expect.stringMatching(/^信箱读取已暂停（PAUSED），至 .*：“升级”$/)]);
  }
  expect(await found('报文 19999')).toEqual(['报文 19999']);
  expect(await found('7')).toEqual(['messages 7', '报文 7']);
  expect(await found('演示')).toHaveLength(200);
  expect(await found('文报')).toEqual([]);
});
