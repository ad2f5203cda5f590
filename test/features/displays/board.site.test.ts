import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { shows, test } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { serveHttp } from '../../support/proxy.js';
import { adft, fdel, flop, gate, hoursAgo, range, record, refdata, snapshot } from '../../support/sis.js';

const TOKENS = { DISPLAY_TOKEN: 'display+1', API_TOKEN: 'api' };
const soon = (flid: number) => ({ SODT: hoursAgo(-1 - flid / 60) });

test('the board marks a changed gate, turns its pages, outlasts a restart, and says when it is stale', async ({
  open,
  page,
}) => {
  const site = await open(TOKENS, ['web', 'poller', 'worker']);
  const route = '<ROUT RTNO="1"><APCD>PEK</APCD></ROUT>';
  await site.deliver(
    refdata('ARPT/DNLD', [{ ITCD: 'PEK', ANAM: '&lt;i&gt;Beijing', ANMC: '北京' }]),
    snapshot(...range(15).map((flid) => record(flid, soon(flid), route + gate(`0${flid}`)))),
  );
  const notice = page.getByRole('alert');

  await page.setViewportSize({ width: 1920, height: 1080 });
  await page.goto(`${site.web.url}/board?token=display+1`);
  await shows(page, /出发\s+Departures[^]*CA1\s+北京\s+<i>Beijing\s+01/);
  await site.deliver(flop(1, gate('12')));
  await eventually(async () => expect(await page.locator('mark').innerText()).toMatch(/12\s+变更 Was 01/));
  await shows(page, /CA15[^]*2 \/ 2/);

  await page.setViewportSize({ width: 390, height: 800 });
  await shows(page, /CA1\s[^]*CA15/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  // The mark outlasts a restart, which is too short for a notice.
  await site.processes.kill('web');
  await site.deliver(flop(2, { BOTM: hoursAgo(0) }));
  await site.run('web');
  await shows(page, /Was 01[^]*正在登机\s+Boarding/);
  expect(await notice.count()).toBe(0);

  // The stream stays open, and only as of stands still.
  await site.processes.kill('poller');
  await eventually(async () => expect(await notice.innerText()).toMatch(/未更新[^]*Not updated since/));
  await shows(page, 'CA15');
  await site.run('poller');
  await eventually(async () => expect(await notice.count()).toBe(0));

  await page.goto(`${site.web.url}/board/?gate=03&token=display%2B1`);
  await shows(page, /登机口\s+Gate\s+03[^]*CA3/);
  await site.deliver([4, 5, 6].map((flid) => flop(flid, gate('03'))));
  await shows(page, 'CA6');
  await site.deliver(fdel(3), fdel(4), flop(5, gate('21')), flop(6, `<GTDT/><CNCL>${hoursAgo(0)}</CNCL>`));
  await shows(page, /CA5[^]*Gate changed to\s+21[^]*CA6[^]*Cancelled[^]*No flights/);

  await site.deliver(adft(99, { ...soon(0), FLNO: 'CA1', MVIN: 'A' }));
  await page.goto(`${site.web.url}/board?flight=ca1&token=display%2B1`);
  await shows(page, /From[^]*Carousel[^]*CA1[^]*To[^]*Gate[^]*CA1/);

  for (const [query, cause] of [
    ['token=wrong', 'send DISPLAY_TOKEN'],
    ['token=display%2B1&gates=1', '"gates"'],
  ]) {
    await page.goto(`${site.web.url}/board?${query}`);
    expect(await notice.innerText()).toContain(cause);
  }
});

test("the manual's ten lines make a live board on another origin, which notices an outage whatever its clock says", async ({
  open,
  page,
}) => {
  const example = /```html\n(.*?)```/s.exec(await readFile('docs/displays.md', 'utf8'))![1];
  expect(example.trim().split('\n').length).toBeLessThanOrEqual(10);

  const origin = await serveHttp((_request, _body, response) =>
    response.setHeader('content-type', 'text/html').end(example.replaceAll('http://127.0.0.1:3000', site.web.url)),
  );
  const site = await open({ ALLOWED_ORIGINS: origin });
  const says = (text: RegExp) => eventually(async () => expect(await page.locator('pre').innerText()).toMatch(text));

  await site.deliver(adft(1, soon(1), gate('07')));
  await page.clock.install({ time: new Date('2001-01-01') });
  await page.goto(origin);
  await says(/^live\n\d\d:\d\d CA1 07 计划$/);
  await site.deliver(flop(1, gate('12')));
  await says(/^live\n.* CA1 12/);

  // A clock that is set forward, as NTP does after a start, costs only a new connection.
  await Promise.all([
    page.waitForRequest(/stream/, { timeout: 10_000 }),
    page.clock.setSystemTime(new Date('2030-01-01')),
  ]);
  await says(/^live\n/);

  await site.processes.kill();
  await page.clock.fastForward(16_000);
  await says(/^stale\n.* CA1 12/);
  await site.run('start');
  await says(/^live\n/);
});
