// The lists of flights, and what they say of the past.
import { readFile } from 'node:fs/promises';
import { parse } from 'csv-parse/sync';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { column, press, shows, test, textOf, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { TcpProxy } from '../../support/proxy.js';
import { adft, fdel, flop, gate, hoursAgo, record, refdata, schd } from '../../support/sis.js';
import type { Site } from '../../support/site.js';

const SOON = { SODT: hoursAgo(-2) };
const BY_HAND = { ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '86400000' };

async function archiveUntil(site: Site, ...stored: string[]) {
  await eventually(async () => {
    await site.processes.command('archive');
    expect((await site.db.query('select flid from flight_schd order by 1')).map(({ flid }) => flid)).toEqual(stored);
  });
  await site.history('/_refresh', { method: 'POST' });
}

/** This second, once it is over, as the address of the board for then. */
async function thisSecond() {
  const now = Date.now();
  await eventually(() => expect(Date.now()).toBeGreaterThan(now - (now % 1000) + 1000));

  return new Date(now + 8 * 3_600_000).toISOString().slice(0, 19);
}

async function exported(page: Page): Promise<Record<string, string>[]> {
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, '导出 CSV')]);

  return parse(await readFile(await download.path()), { bom: true, columns: true });
}

test('the past board shows what passengers saw, whatever was archived, with or without the history', async ({
  open,
  historyUrl,
  chinese: page,
}) => {
  const history = await TcpProxy.before(historyUrl);
  const site = await open({ ...BY_HAND, ELASTICSEARCH_URL: history.url });
  const flown = { SODT: hoursAgo(0.3), ESTT: hoursAgo(0.2), ACTT: hoursAgo(0.1) };

  await site.deliver(
    refdata('STTS/DNLD', [{ STTC: 'WX', STDC: '天气原因' }]),
    schd('ADFT', [
      record(1, SOON, gate('01')),
      record(2, { ...SOON, EXSC: 'WX' }, `${gate('07')}<CKDT CKNO="1"><CHKC>H12</CHKC></CKDT>`),
      record(3, { SODT: hoursAgo(-3), ESTT: hoursAgo(-4), CNCL: hoursAgo(1), EXSR: '请到柜台改签' }),
      record(4, flown),
    ]),
    flop(2, gate('08')),
  );
  const first = await thisSecond();
  await site.deliver(fdel(1));
  await archiveUntil(site, '2', '3');
  await site.deliver(adft(1, SOON));
  const second = await thisSecond();
  await site.deliver(flop(1, gate('02')));

  const expectBoards = async () => {
    await visit(page, site, `flights?at=${second}`);
    expect(await column(page, '航班')).toEqual(['CA1', 'CA2', 'CA3']);
    expect(await column(page, '登机口')).toEqual(['', '08 变更，原为 07', '']);

    expect(await visit(page, site, `flights?at=${first}`)).not.toContain('可能不全');
    expect(await column(page, '航班')).toEqual(['CA4', 'CA1', 'CA2', 'CA3']);
    expect(await column(page, '登机口')).toEqual(['', '01', '08 变更，原为 07', '']);
    expect(await column(page, '状态')).toEqual(['已起飞', '计划', '天气原因', '取消 请到柜台改签']);
    expect(await column(page, '值机柜台')).toEqual(['', '', 'H12', '']);
    expect(await column(page, '预计')).toEqual(['', '', '', '']);
  };
  await expectBoards();
  expect((await exported(page))[0]).toMatchObject({ 航显时刻: first.replace('T', ' '), 航班: 'CA4' });

  history.cut();
  await expectBoards();
  expect((await site.web.http(`/admin/api/flights?at=${first}`)).body).toHaveLength(4);

  // As pruning leaves it. The flight had been archived by the second time, so that board lacks nothing.
  await site.db.query("delete from flight_trail where flid = '4'");
  expect(await visit(page, site, `flights?at=${second}`)).not.toContain('可能不全');
  expect(await visit(page, site, `flights?at=${first}`)).toMatch(/航班可能不全.*CA1/);
  expect((await exported(page))[0].注意).toContain('航班可能不全');
  expect((await site.web.http(`/admin/api/flights?at=${first}`)).status).toBe(503);

  history.mend();
  await press(page, '重试');
  await shows(page, 'CA4');
  expect(await textOf(page)).not.toContain('可能不全');
});

test('a link to a past flight opens that flight, though its FLID was used again', async ({
  open,
  page,
  historyUrl: _,
}) => {
  const site = await open(BY_HAND);
  const past = { SODT: '14JAN200830' };

  await site.deliver(
    schd('ADFT', [
      record(1, { ...past, FLNO: '3U8881', ACTT: '14JAN200840' }, gate('07')),
      record(2, { ...past, FLNO: 'MU202', MAID: 1 }),
    ]),
  );
  await archiveUntil(site);
  await site.deliver(adft(1, { ...SOON, FLNO: 'HU7001' }));

  for (const path of ['history', 'find?text=8881', 'find?text=MU202']) {
    await visit(page, site, path);
    await page.getByRole('link', { name: '3U8881' }).click();
    await shows(page, /^3U8881 Departed archived .*given its FLID to another flight.*Gate 07 message 1.*SCHD\/ADFT 1/);
    expect(await textOf(page), path).not.toMatch(/Correct|HU7001|ADFT 2/);
  }

  await page.getByRole('link', { name: 'Open that flight' }).click();
  await shows(page, /^HU7001 .*Correct.*SCHD\/ADFT 2/);
  expect(await textOf(page)).not.toMatch(/GTDT none|ADFT 1|archived/);

  expect(await visit(page, site, 'find?text=MU202')).toMatch(/MU202 archived .* Departed 07/);
  expect(await visit(page, site, 'flights/2')).toMatch(/^MU202 Departed archived/);
  await page.getByRole('link', { name: /^master/ }).click();
  await shows(page, /^3U8881/);

  await site.deliver(fdel(1));
  await archiveUntil(site);
  await visit(page, site, 'history');
  await page.getByRole('link', { name: '3U8881' }).click();
  await shows(page, /^3U8881 Departed/);
});

test("flights are found by their status, and by their airline's customary name", async ({ site, chinese: page }) => {
  const airlines = { CZ: '南方航空', HU: '海南航空', CA: '中国国际航空', MU: '东方航空' };
  const flight = (ALCD: string, values = {}, more = '') =>
    record(ALCD, { ...SOON, ALCD, FLNO: `${ALCD}3101`, ...values }, more);

  await site.deliver(
    refdata(
      'AIRL/DNLD',
      Object.entries(airlines).map(([ITOP, ONMC]) => ({ ITOP, ONMC })),
    ),
    refdata('ARPT/DNLD', [{ ITCD: 'CKG', ANMC: '重庆' }]),
    schd('ADFT', [
      flight('CZ'),
      flight('HU'),
      flight('CA', { CNCL: hoursAgo(1) }),
      flight('MU', { MVIN: 'A' }, '<FDIV DDES="CKG" DDIR="TO"/>'),
    ]),
  );

  const searches = {
    'flights?text=南航': 'CZ',
    'flights?text=国航': 'CA',
    'flights?text=东航': 'MU',
    'flights?text=海南航空': 'HU',
    'flights?text=中国南方航空': 'CZ',
    'flights?text=南航31': 'CZ',
    'flights?status=cancelled': 'CA',
    'find?text=南航３１０１': 'CZ',
  };
  for (const [path, airline] of Object.entries(searches)) {
    await visit(page, site, path);
    await eventually(async () => expect(await column(page, '航班'), path).toEqual([`${airline}3101`]));
  }
  expect(await visit(page, site, 'reference/AIRL?text=南航')).toMatch(/^(?!.*海南航空).*南方航空/);

  await visit(page, site, 'find?text=国航');
  await page.getByRole('link', { name: '查看其动态航班' }).click();
  await shows(page, 'CA3101');

  await visit(page, site, 'flights');
  await page.getByLabel('状态').selectOption('备降');
  await eventually(async () => expect(await column(page, '状态')).toEqual(['备降 至 CKG 重庆']));
});
