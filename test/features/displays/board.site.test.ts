import { readFile } from 'node:fs/promises';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { shows, test } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { serveHttp } from '../../support/proxy.js';
import { adft, fdel, flop, gate, hoursAgo, range, record, refdata, snapshot } from '../../support/sis.js';

const TOKENS = { DISPLAY_TOKEN: 'display+1-0123456789', API_TOKEN: 'api-token-0123456789' };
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
  await page.goto(`${site.web.url}/board?token=display+1-0123456789`);
  await shows(page, /出发\s+Departures[^]*CA1\s+北京\s+<i>Beijing\s+01/);
  await site.deliver(flop(1, gate('12')));
  await eventually(async () => expect(await page.locator('mark').innerText()).toMatch(/12\s+变更 Was 01/));
  await shows(page, /CA15[^]*2 \/ 2/);

  await page.setViewportSize({ width: 390, height: 800 });
  await shows(page, /CA1\s[^]*CA15/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  // The mark outlasts an upgrade, which is too short for a notice. The page then loads itself again.
  await page.evaluate("document.documentElement.dataset.version = 'earlier'");
  await site.processes.kill('web');
  await site.deliver(flop(2, { BOTM: hoursAgo(0) }));
  await site.run('web');
  await shows(page, /Was 01[^]*正在登机\s+Boarding/);
  expect(await notice.count()).toBe(0);
  await page.locator('html:not([data-version=earlier])').waitFor();
  await shows(page, 'Was 01');

  // The stream stays open, and only as of stands still.
  await site.processes.kill('poller');
  await eventually(async () => expect(await notice.innerText()).toMatch(/未更新[^]*Not updated since/));
  await shows(page, 'CA15');
  await site.run('poller');
  await eventually(async () => expect(await notice.count()).toBe(0));

  await page.goto(`${site.web.url}/board/?gate=03&token=display%2B1-0123456789`);
  await shows(page, /登机口\s+Gate\s+03[^]*CA3/);
  await site.deliver([4, 5, 6].map((flid) => flop(flid, gate('03'))));
  await shows(page, 'CA6');
  await site.deliver(fdel(3), fdel(4), flop(5, gate('21')), flop(6, `<GTDT/><CNCL>${hoursAgo(0)}</CNCL>`));
  await shows(page, /CA5[^]*Gate changed to\s+21[^]*CA6[^]*Cancelled[^]*No flights/);

  await site.deliver(adft(99, { ...soon(0), FLNO: 'CA1', MVIN: 'A' }));
  await page.goto(`${site.web.url}/board?flight=ca1&token=display%2B1-0123456789`);
  await shows(page, /From[^]*Carousel[^]*CA1[^]*To[^]*Gate[^]*CA1/);

  for (const [query, cause] of [
    ['token=wrong', 'this token is wrong'],
    ['token=display%2B1-0123456789&gates=1', '"gates"'],
    ['token=display%2B1-0123456789&limit=many', 'limit: must be a whole number'],
  ]) {
    await page.goto(`${site.web.url}/board?${query}`);
    expect(await notice.innerText()).toContain(cause);
  }
});

/** Runs in the page. The characters that can be seen: those whose middle no box cuts off. */
const VISIBLE_TEXT = `(() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const seen = [];
  for (let node; (node = walker.nextNode()); ) {
    const range = document.createRange();
    [...node.data].forEach((letter, at) => {
      range.setStart(node, at), range.setEnd(node, at + 1);
      const { x, y, width, height } = range.getBoundingClientRect();
      const isSeen = node.parentElement.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      if (letter.trim()) seen.push({ id: node.parentElement.closest('.row, section')?.textContent + node.data + at, letter, isSeen });
    });
  }
  return seen;
})()`;

/** Lets so many turns pass. Returns the letters that were in the page, and never to be seen. */
async function neverSeen(page: Page, turns: number) {
  const letters = new Map<string, string>();

  for (const _ of range(turns)) {
    for (const { id, letter, isSeen } of await page.evaluate<any[]>(VISIBLE_TEXT)) {
      if (isSeen || !letters.has(id)) letters.set(id, isSeen ? '' : letter);
    }
    await page.evaluate('takeTurn()');
  }
  expect(letters.size).toBeGreaterThan(100);
  return [...letters.values()].join('');
}

test('on a bad day the board cuts nothing off, in either direction of the screen, and a frame may hold it', async ({
  site,
  page,
}) => {
  const list = (tag: string, number: string, items: string[]) =>
    items.map((item, at) => `<${tag} ${number}="${at + 1}">${item}</${tag}>`).join('');
  const route = list('ROUT', 'RTNO', ['<APCD>URC</APCD>', '<APCD>HLD</APCD>']);
  const counters = (...codes: string[]) =>
    list(
      'CKDT',
      'CKNO',
      codes.map((code) => `<CHKC>${code}</CHKC><CCLS>Y</CCLS><COTM>${hoursAgo(1)}</COTM><PCCT>01MAR600820</PCCT>`),
    );
  const EXSR =
    '由于航路天气原因，本次航班将在乌鲁木齐经停较长时间，前往海拉尔的旅客请到12号服务台领取餐券并办理改签手续。';

  await site.deliver(
    refdata('ARPT/DNLD', [
      { ITCD: 'URC', ANAM: 'Urumqi Diwopu International Airport, Terminal Three', ANMC: '乌鲁木齐地窝堡国际机场' },
      { ITCD: 'HLD', ANAM: 'Hulunbuir Hailar', ANMC: '呼伦贝尔海拉尔' },
    ]),
    refdata('STTS/DNLD', [{ STTC: 'CAN', STTD: 'Cancelled', STDC: '取消' }]),
    snapshot(
      record(
        1,
        { ...soon(1), BOTM: hoursAgo(0), EXSR },
        route + gate('07') + counters(...range(8).map((n) => `H0${n}`)),
      ),
      ...['MU5401', 'ZH4013', 'SC4013'].map((FLNO, at) => record(900 + at, { FLNO, MAID: 1 })),
      ...range(3, 2).map((flid) => record(flid, soon(flid), route + gate('07') + counters('H01'))),
      record(5, { ...soon(5), EXSC: 'CAN' }, gate('08') + counters('H20')),
      ...range(162, 6).map((flid) => record(flid, soon(flid), flid < 9 ? gate('07') : '')),
    ),
    range(3, 2).map((flid) => flop(flid, gate(`2${flid}`) + counters('H11', 'H12'))),
  );

  // The turns come on call, so that the test need not wait for them.
  await page.addInitScript(`
    const [turns, setRealInterval] = [[], setInterval];
    window.setInterval = (step, ms) => (ms === 4000 ? -turns.push(step) : setRealInterval(step, ms));
    window.takeTurn = () => (turns.forEach((step) => step()), new Promise((done) => setTimeout(done)));`);

  for (const [width, height] of [
    [1920, 1080],
    [1080, 1920],
  ]) {
    await page.setViewportSize({ width, height });

    for (const [query, text] of [
      ['gate=07', /CA2.*Gate changed to 22.*CA4.*Gate changed to 24 CA1 MU5401/],
      ['counter=H01', /Check-in changed to H11 H12 CA1.*经济舱 Economy 开始 Opens .* 截止 Closes 08:20 登机口 Gate 07/],
      ['flight=CA1,CA2', /CA1.*CA2.*22 变更 Was 07/],
    ] as const) {
      await page.goto(`${site.web.url}/board?${query}`);
      await shows(page, text);
      expect(await neverSeen(page, 12), `${query} at ${width}`).toBe('');
    }
  }

  await page.goto(`${site.web.url}/board?gate=08&gate=09`);
  await shows(page, /Gate 08 09.*CA5.*取消 Cancelled 登机口 Gate 08/);
  await page.goto(`${site.web.url}/board?page=99`);
  await shows(page, /No flights on page 99. The last page is 18/);

  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(`${site.web.url}/board`);
  await eventually(async () => expect(await page.locator('.rows .row').count()).toBe(167));

  // A small frame has nobody to scroll it.
  const frame = `<iframe width=640 height=360 src="${site.web.url}/board"></iframe>`;
  await page.goto(
    await serveHttp((_request, _body, response) => response.setHeader('content-type', 'text/html').end(frame)),
  );
  await page.frameLocator('iframe').getByText('1 / 12').waitFor();
  expect((await site.web.http('/admin')).headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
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

test('a board whose script was lost on its way loads itself again', async ({ site, page }) => {
  await site.deliver(snapshot(record(1, soon(1))));
  await page.route('**/board/main.js*', (route) => route.fulfill({ status: 502 }), { times: 1 });

  await page.goto(`${site.web.url}/board`);
  expect(await page.locator('main').count()).toBe(0);
  await shows(page, 'CA1');
});
