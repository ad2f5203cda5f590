import iconv from 'iconv-lite';
import { expect } from 'vitest';
import { expectChineseOnPhone, press, shows, test } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { flop, gate, range, snapshot } from '../../support/sis.js';
import { atGate, screenOf } from './support.js';

test('screens are assigned, told and retired, and a timeline ends at the glass', async ({ open, page, brokerUrl }) => {
  const site = await open({ MQTT_URL: brokerUrl });
  await site.deliver(snapshot(atGate(1, '07'), atGate(2, '08')));
  const [one, two] = [await screenOf(site, 'g07'), await screenOf(site, 'g08')];

  await page.goto(`${site.web.url}/admin/screens`);
  await shows(page, /g07\s+unassigned/);
  await page.getByText('Assign many').click();
  const buffer = Buffer.from(iconv.encode('设备号,分组,登机口\r\ng07,A指廊,07\r\ng09,A指廊,09\r\n', 'gbk'));
  await page.getByLabel('File').setInputFiles({ name: 'screens.csv', mimeType: 'text/csv', buffer });
  await press(page, 'Assign');
  await shows(page, 'A Chinese Excel saves CSV as gbk');
  await page.getByLabel('Saved as').selectOption('gbk');
  await press(page, 'Assign');
  await shows(page, /screens.csv: 2. New to us: 1[^]*g09\s+A指廊\s+never seen/);
  await one.shows(1);

  await page.getByText('Send a notice').click();
  await page.getByLabel('Send to').selectOption('A指廊');
  await page.getByLabel('Notice').fill('<b>请稍候');
  await press(page, 'Send');
  await eventually(() => expect(one.heard.at(-1)).toMatchObject({ text: '<b>请稍候' }));

  await page.getByRole('link', { name: 'g08' }).click();
  await page.getByLabel('Gate').fill('08');
  await press(page, 'Assign');
  await two.shows(2);
  two.manner = 'with an error';
  two.say('error', { code: 'E42', message: '背光故障' });
  await site.deliver(flop(1, gate('08')));
  await shows(page, /g08 stale[^]*Should show[^]*CA1.*differs[^]*Last confirmed[^]*E42\s+背光故障[^]*CA1 CA2\s+failed/);

  page.once('dialog', (dialog) => void dialog.accept());
  await press(page, 'Retire');
  await shows(page, /Screens[^]*g07[^]*no flights[^]*no flights/);

  await page.goto(`${site.web.url}/admin/flights/1`);
  await shows(page, /FLOP\/GTDT[^]*Screens that confirmed it: 1\s+g07 \d\d:\d\d[^]*SCHD\/DNLD/);
});

test('the pages that tell of screens are in Chinese, and fit a phone', async ({ open, chinese, brokerUrl }) => {
  const site = await open({ MQTT_URL: brokerUrl });
  await site.deliver(snapshot(...range(30).map((flid) => atGate(flid, '07'))));
  const screen = await screenOf(site, 'G1');
  await screen.assign({ current: false });
  await screen.is({ state: 'current' });
  await site.web.post('/admin/api/screens/notice', { all: true, text: '请稍候', until: '2060-01-01' });

  await expectChineseOnPhone(chinese, site, ['', 'screens', 'screens/G1', 'flights/1', 'actions']);
});

test('the board page is a screen, whose notice the console sends to all and ends', async ({ open, page, chinese }) => {
  const site = await open({ DISPLAY_TOKEN: 'display-0123456789', API_TOKEN: 'api-token-0123456789' });
  await site.mailbox.insert(snapshot(atGate(1, '07')));

  // A player's clock may be wrong by any amount.
  await chinese.clock.install({ time: new Date('2070-01-01') });
  await chinese.goto(`${site.web.url}/board?screen=w1&token=display-0123456789`);
  await shows(chinese, /w1 请在控制台/);

  await eventually(async () => expect((await site.web.http('/admin/api/screens/w1')).status).toBe(200));
  await page.goto(`${site.web.url}/admin/screens/w1`);
  await page.getByLabel('Gate').fill('07');
  await press(page, 'Assign');
  await shows(chinese, /登机口 Gate 07 \d\d:\d\d CA1/);
  await shows(page, /w1 current HTTP/);

  await page.goto(`${site.web.url}/admin/screens`);
  await page.getByText('Send a notice').click();
  await page.getByLabel('Send to').selectOption('All screens');
  await page.getByLabel('Notice').fill('<b>请立即疏散');
  await press(page, 'Send');
  await shows(chinese, /<b>请立即疏散 CA1/);

  await chinese.reload();
  await shows(chinese, /<b>请立即疏散 CA1/);
  await shows(page, /Running notices.*请立即疏散/);

  page.once('dialog', (dialog) => void dialog.accept());
  await press(page, 'End');
  await shows(chinese, /\d\d:\d\d CA1/);
});
