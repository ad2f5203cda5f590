import { mkdtemp, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { column, press, shows, test, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { flop, range, refdata, snapshot } from '../../support/sis.js';
import { assignFromSheet, atGate, screenOf } from './support.js';

test('a wrong code is refused, a mended sheet is asked for again, and nobody undoes an unseen assignment', async ({
  open,
  page,
  chinese,
}) => {
  const site = await open();
  await assignFromSheet(site, 'deviceNo,gate\nold,99');
  await site.deliver(refdata('GLST/DNLD', [{ GCOD: '07' }, { GCOD: '08' }, { GCOD: '09' }]));

  const folder = await mkdtemp(join(tmpdir(), 'sheet-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = join(folder, '屏幕.csv');
  const sheet = (code: string) => `T2 屏幕表\r\n\r\n设备号,登机口,备注\r\ng8,０８,"东\r\n侧"\r\ng7,${code},\r\n`;
  await writeFile(file, sheet('O7'));
  await utimes(file, 1e9, 1e9);

  await visit(chinese, site, 'screens');
  await shows(chinese, /可能一直空白： ?old.*参考数据中没有“99”/);
  await chinese.getByText('从电子表格批量分配').click();
  await chinese.getByLabel('文件').setInputFiles(file);
  await press(chinese, '分配');
  await shows(chinese, '第 5 行：登机口：O7 中是字母 O');

  await writeFile(file, sheet('07'));
  await press(chinese, '分配');
  await shows(chinese, '屏幕.csv 在选择之后被修改或移动过');
  await chinese.getByLabel('文件').setInputFiles(file);
  await press(chinese, '分配');
  await shows(chinese, '已按 屏幕.csv 分配 2 块屏幕');

  await visit(page, site, 'screens/g7');
  await visit(chinese, site, 'screens/g7');
  await page.getByLabel('Gate').fill('70');
  await press(page, 'Assign');
  await shows(page, 'gate: the reference data has no "70"');

  await chinese.getByLabel('登机口').fill('０８');
  await press(chinese, '分配');
  await shows(chinese, '已分配 g7');

  await page.getByLabel('Gate').fill('09');
  await press(page, 'Assign');
  await shows(page, /it has been assigned: Gate 08.*g7 has been assigned anew/);
  await press(page, 'Start from the new value');
  expect(await page.getByLabel('Gate').inputValue()).toBe('08');
  await page.getByLabel('Gate').fill('09');
  await press(page, 'Assign');
  await eventually(async () => expect(await chinese.getByLabel('登机口').inputValue()).toBe('09'));

  chinese.once('dialog', (dialog) => void dialog.accept());
  await press(chinese, '注销');
  await chinese.waitForURL(/screens$/);
  await shows(chinese, '已注销 g7', 'body');
  await shows(page, /^This cannot be shown: there is no screen g7. Try again/);
  expect(await visit(chinese, site, 'actions')).toContain('分配屏幕 g7：登机口 09');
});

test('a screen is found by its flight, and says in what it differs', async ({ open, chinese, brokerUrl }) => {
  const site = await open({ MQTT_URL: brokerUrl });
  await site.deliver(snapshot(...range(5).map((flid) => atGate(flid, '07')), atGate(6, '08')));
  await assignFromSheet(site, 'deviceNo,gate\ng7,07\ng8,08');
  const screen = await screenOf(site, 'g7');
  await screen.is({ state: 'current' });

  screen.manner = 'with an error';
  await site.deliver(
    flop(5, '<CKDT CKNO="1"><CHKC>A12</CHKC></CKDT>'),
    flop(4, '<GTDT GTNO="1"><GATE>08</GATE></GTDT>'),
  );

  await visit(chinese, site, 'screens');
  await chinese.getByLabel('屏幕、分组').fill('ｃａ 5');
  await eventually(async () => expect(await column(chinese, '屏幕')).toEqual(['g7']));
  await shows(chinese, /g7 .* CA5 .*另有 1 个.*CA5 值机柜台.*CA4 不应再显示/);

  await visit(chinese, site, 'screens/g7');
  await shows(chinese, /应显示.*CA5.*不一致 值机柜台 A12.*最近确认.*CA4.*不应再显示.*CA5.*不一致 值机柜台 无/);
});
