import { readFile } from 'node:fs/promises';
import { parse } from 'csv-parse/sync';
import { expect } from 'vitest';
import { column, expectChineseOnPhone, press, shows, test, textOf, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { serveHttp } from '../../support/proxy.js';
import { adft, EVERY_TAG, fdel, flop, gate, hoursAgo, range, record, refdata, snapshot } from '../../support/sis.js';

const SOON = { SODT: hoursAgo(-2) };

test('a gate is corrected by keyboard alone, through the mailbox, and its other fields stay', async ({
  site,
  chinese: page,
}) => {
  const gates = `<GTDT GTNO="1"><GATE>07</GATE><PGOT>01MAR600801</PGOT></GTDT>${gate('30', 2)}`;
  await site.deliver(adft(1, {}, gates));

  const tabTo = async (name: string) => {
    for (let presses = 0; presses < 100; presses += 1) {
      await page.keyboard.press('Tab');
      const focused = await page.evaluate('document.activeElement.ariaLabel ?? document.activeElement.textContent');
      if (focused === name) return;
    }
    throw new Error(`the keyboard cannot reach ${name}`);
  };
  const choose = (name: string) => tabTo(name).then(() => page.keyboard.press('Enter'));

  await visit(page, site, '');
  await tabTo('查找航班');
  await page.keyboard.type('ca1\n');
  await shows(page, '尚未显示');
  await choose('CA1');
  await shows(page, '时间线');
  await choose('更正：登机口');
  await shows(page, '预览变更');
  await eventually(() => expect(page.locator('input:focus').inputValue()).resolves.toBe('07'));
  await page.keyboard.press('Control+A');
  await page.keyboard.type('１２\n');
  await shows(page, /变更前 变更后 .*登机口 07 .*登机口 12 计划开放 2060-03-01 08:01/, '.correction');
  expect(await site.db.count('proc_state')).toBe(1);

  await choose('发送更正');
  await shows(page, /报文 2 已生效。.*FLOP\/GTDT 2 已生效 本系统发出/);
  expect((await site.web.flight(1)).GTDT).toEqual([
    { GTNO: '1', GATE: '12', PGOT: '01MAR600801' },
    { GTNO: '2', GATE: '30' },
  ]);
  expect(await visit(page, site, 'actions')).toMatch(
    /匿名（127.0.0.1） 更正 航班 CA1 \(1\)，报文 2：登机口：GTDT\/1\/GATE "07" → "12"$/,
  );

  for (const [text, count] of Object.entries({ 'ca-01': 1, 国航1: 1, 登机口: 1, MU1: 0 }))
    expect((await site.web.http(`/admin/api/actions?text=${text}`)).body, text).toHaveLength(count);

  await visit(page, site, 'flights/1?correct=GTDT');
  await page.getByLabel('登机口', { exact: true }).first().fill('13');
  await site.deliver(flop(1, gate('14')));
  await press(page, '预览变更');
  await shows(page, '失败：该值在此期间已变更，请重新查看。');

  await site.deliver(refdata('GLST/DNLD', [{ GCOD: '07' }]));
  await press(page, '以新值为准重新编辑');
  await page.getByLabel('登机口', { exact: true }).fill('7');
  await press(page, '预览变更');
  await shows(page, /登机口 14 .*登机口 7 更正后：距计划时间超过 24 小时.*参考数据中没有此代码：7/, '.correction');
});

test('a correction is refused while a change of the AODB may be unread, and says what it does to the boards', async ({
  site,
}) => {
  const edit = (flid: number, tag: string, before: unknown, value: unknown, end = '/preview') =>
    site.web.post(`/admin/api/flights/${flid}/correction${end}`, { tag, before, value });
  await site.deliver(snapshot(record(1, SOON), record(2, { ...SOON, MAID: 1 })));

  expect((await edit(1, 'STND', null, '5')).body).toMatchObject({ standing: 'shown', unknownCodes: [] });
  expect((await edit(2, 'STND', null, '5')).body.standing).toBe('codeshare');
  expect((await edit(1, 'MAID', null, 'CA1234')).body.standing).toBe('without_master');
  expect((await edit(1, 'FLNO', 'CA1', '')).message).toBe('FLNO cannot be cleared');
  expect((await edit(1, 'ESTT', null, 'soon')).message).toContain('is not a time');

  await site.processes.command('pause');
  await site.mailbox.insert(flop(1, gate('09')));
  expect(await edit(1, 'GTDT', null, [{ GTNO: '1', GATE: '10' }], '')).toMatchObject({ code: 'CONFLICT' });
  expect(await site.mailbox.unprocessed()).toEqual([2]);
});

test('the boards are shown as they were, and a list is exported with its text as text', async ({
  site,
  chinese: page,
}) => {
  await site.deliver(
    refdata('AIRL/DNLD', [{ ITOP: 'CA', ONMC: '中国国际航空' }]),
    snapshot(record(1, { ...SOON, EXSR: '=1+1' }, gate('07')), record(2, SOON, gate('=1+1'))),
  );
  await site.db.query("update flight_trail set changed_at = changed_at - interval '10 min'");
  await site.db.query("update flight_schd set created_at = created_at - interval '10 min'");
  await site.deliver(flop(1, gate('12')), fdel(2), adft(3, SOON));

  await visit(page, site, 'flights');
  expect(await column(page, '登机口')).toEqual(['12', '']);
  await page
    .getByLabel('回看此时刻的航显')
    .fill(new Date(Date.now() + 8 * 3_600_000 - 300_000).toISOString().slice(0, 16));
  await shows(page, '这不是实时数据');
  await eventually(async () => expect(await column(page, '登机口')).toEqual(['07', '=1+1']));

  const [download] = await Promise.all([page.waitForEvent('download'), press(page, '导出 CSV')]);
  const bytes = await readFile(await download.path());
  expect(bytes.subarray(0, 3).toString('hex')).toBe('efbbbf');
  expect(parse(bytes, { bom: true, columns: true })).toMatchObject([
    {
      航班: 'CA1',
      计划: expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d$/),
      航空公司: 'CA 中国国际航空',
      登机口: '="07"',
    },
    { 航班: 'CA2', 登机口: "'=1+1" },
  ]);

  expect(await visit(page, site, 'flights?at=2099-01-01T00:00')).toContain('该时刻尚未到来');
  expect(await visit(page, site, 'flights?at=2020-01-01T00:00')).toContain('没有该时刻航显上任何航班的记录');
  await page.goto(`${site.web.url}/admin/messages?id=abc`);
  await shows(page, '无法显示：编号：须为数字，而不是');
});

test('a muted alert is shown but not announced, until its mute ends', async ({ open, page }) => {
  const announced: string[] = [];
  const site = await open({
    ALERT_WEBHOOK_URL: await serveHttp((_, body, response) => response.end(void announced.push(body))),
  });
  const wasAnnounced = (kind = 'DEAD_LETTERS') => announced.some((body) => body.includes(kind));

  await visit(page, site, '');
  await page.getByText('Mute an alert').click();
  await page.getByLabel('Alert').selectOption('DEAD_LETTERS');
  await page.getByLabel('Reason').fill('AODB 升级 <b>');
  await press(page, 'Mute');
  await shows(page, /Dead letters need attention \S+ \S+ AODB 升级 <b> anonymous at/);

  await site.deliver(adft(1), flop(1, { PAXC: 'x' }));
  await shows(page, /Dead letters need attention muted/);

  // An alert that opened later has been announced, so the muted one has had its turn.
  await site.deliver(flop(1, { ZZZZ: 1 }));
  await eventually(() => expect(wasAnnounced('NEW_TAG')).toBe(true));
  expect([wasAnnounced(), (await site.web.metrics())['muted_alerts{kind="DEAD_LETTERS"}']]).toEqual([false, 1]);

  await site.db.query('update alert_mute set until = now()');
  await eventually(() => expect(wasAnnounced()).toBe(true));
  expect(await visit(page, site, 'actions?action=mute')).toMatch(/attention \(DEAD_LETTERS\) until .*"AODB 升级 <b>"/);
});

test('every page is in Chinese, says as of when, and fits a phone', async ({ site, chinese: page }) => {
  await site.deliver(
    snapshot(
      record(1, {}, EVERY_TAG.replace(/<REMC>.*<\/REMC>|<EXSC>.*<\/EXSC>|<VIPF>.*/gs, '')),
      ...range(30, 2).map((flid) => record(flid)),
    ),
    snapshot(record(1, {}, '<NEW>1</NEW><ESTT>1</ESTT>')),
    flop(1, { PAXC: 'X' }),
    flop(99, { PAXC: 1 }),
    '<MSG><META>',
    refdata('AIRL/DNLD', [{ ITOP: 'CA', ONMC: '国航' }]),
  );
  await site.web.post('/admin/api/messages/3/dismiss', {});
  await site.web.alertOpens('SNAPSHOT_HELD');

  await expectChineseOnPhone(page, site, [
    '',
    'flights',
    'flights/1',
    'flights/1?correct=GTDT',
    'find?text=CA1',
    'held',
    'history',
    'messages',
    'requests',
    'reference',
    'reference/AIRL',
    'unmapped',
    'comparison',
    'actions',
  ]);

  await press(page, 'English');
  await shows(page, /^Actions/);
  expect(await visit(page, site, 'held')).toContain('They are still on the boards.');
  expect(await textOf(page, 'header.top')).toContain('中文');
});
