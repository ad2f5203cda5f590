import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { press, shows, test, textOf } from '../support/browser.js';
import { eventually } from '../support/eventually.js';
import { nginxBefore } from '../support/nginx.js';
import { TcpProxy } from '../support/proxy.js';
import { adft, flop, gate, record, snapshot } from '../support/sis.js';

const SIGNED_IN = { authorization: `Basic ${btoa('admin:secret')}` };

/** In the console, and in Bull Board. */
const LOADED = 'main.sign-in, main [aria-busy=false], main > .empty, a[href*="/queue/messages"]';

/** Only the latest runs of repeatable jobs are kept, so one may be gone before its link is followed. */
const SHORT_LIVED = /\/queue\/repeatable\/./;

/** Bull Board draws its links to jobs late, so the walk may not come upon any. */
const JOB_PAGE = '/admin/queues/queue/messages/m-1';

/** Opens one page of each kind that links lead to. Returns their paths, and any call or link that leaves `base`. */
async function walk(page: Page, base: string) {
  const strays: string[] = [];
  const byKind = new Map(['/admin', JOB_PAGE].map((path) => [path, base + path]));

  page.on('response', (response) => {
    if (!response.url().startsWith(`${base}/`) || response.status() === 404) strays.push(response.url());
  });

  for (const url of byKind.values()) {
    await page.goto(url);
    await page.locator(LOADED).first().waitFor({ state: 'attached' });
    expect(await page.evaluate("document.getElementById('not-loaded')?.offsetHeight ?? 0"), url).toBe(0);

    const links = await page.evaluate<string[]>(
      "[...document.querySelectorAll('a[href], form[action]')].map((each) => each.href ?? each.action)",
    );
    for (const link of links.filter((each) => each.startsWith('http://127.0.0.1'))) {
      const linkKind = link
        .slice(base.length)
        .replace(/\/?([?#].*)?$/, '')
        .replace(/\/[\dA-Z]+$/, '/item');

      if (!link.startsWith(`${base}/`)) strays.push(link);
      else if (!byKind.has(linkKind) && !SHORT_LIVED.test(link)) byKind.set(linkKind, link);
    }
  }
  return { kinds: [...byKind.keys()], strays };
}

test("every page works under a trusted proxy's path, and says so if the path is not named", async ({
  open,
  startServer,
  page,
  chinese,
}) => {
  const site = await open({
    TRUST_PROXY: '127.0.0.1',
    ALLOW_ANONYMOUS: '',
    ADMIN_PASSWORD: 'secret',
    ALLOWED_CIDRS: '127.0.0.1',
  });
  const proxy = (await startServer(nginxBefore(site.web.url))).settings().URL;
  await site.deliver(snapshot(record(1, {}, gate('07'))), flop(1, { PAXC: 'x' }));
  for (const each of [page, chinese]) await each.setExtraHTTPHeaders(SIGNED_IN);

  const { kinds, strays } = await walk(page, `${proxy}/fids`);
  expect(strays).toEqual([]);
  expect(kinds).toEqual(
    expect.arrayContaining(['/admin/flights/item', '/admin/messages/item', '/admin/queues/queue/messages']),
  );

  await page.goto(`${proxy}/fids/board/?flight=CA1`);
  await shows(page, 'CA1', 'body');

  // Callers with different paths, at the same moment.
  await Promise.all(
    ['/fids', '/ops/t2', '/fids', '/ops/t2'].map(async (prefix) => {
      const read = async (path: string) => (await fetch(proxy + prefix + path, { headers: SIGNED_IN })).text();
      const [queues, openApi] = await Promise.all([read('/admin/queues'), read('/openapi.json')]);

      expect(queues).toContain(`<base href="${prefix}/admin/queues/"`);
      expect(queues).toContain(`"url":"${prefix}/admin"`);
      expect(JSON.parse(openApi).servers).toEqual([{ url: prefix }]);
    }),
  );

  for (const path of ['/admin/flights', '/admin/queues']) {
    await chinese.goto(`${proxy}/unnamed${path}`);
    await shows(chinese, /页面未能加载.*X-Forwarded-Prefix/, 'body');
  }

  for (const prefix of ['/ops/t2', '/unnamed']) {
    await chinese.goto(`${proxy}${prefix}/admin/flihgts/1`);
    await chinese.getByRole('link', { name: '打开控制台' }).click();
    expect(chinese.url()).toBe(`${proxy}${prefix}/admin`);
  }
});

test('a browser that meets an error gets a page, and a program gets JSON', async ({ open, chinese }) => {
  const site = await open({ API_TOKEN: 'api-token-0123456789' }, ['web']);
  const statusOf = async (path: string) => (await chinese.goto(site.web.url + path))?.status();

  expect(await statusOf('/admn')).toBe(401);
  await shows(chinese, '地址有误，或仅供程序调用 This address is mistyped');
  expect(await statusOf('/admin/api/messages?limit=<b>')).toBe(400);
  await shows(chinese, '无法打开此页面');
  expect(await statusOf('/admin/flihgts')).toBe(404);
  await shows(chinese, '没有这个页面 There is no such page');

  await chinese.getByRole('link', { name: '打开控制台' }).click();
  await shows(chinese, '总览', 'nav');
  expect(await chinese.evaluate('[typeof [].toSorted, typeof URL.parse, typeof [].keys().map].join()')).toBe(
    'undefined,undefined,undefined',
  );

  const java = 'text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2';
  for (const accept of ['*/*', 'application/json, text/html', 'application/xml', java])
    expect(await site.web.http('/admin/flihgts', { headers: { accept } }), accept).toMatchObject({ code: 'NOT_FOUND' });

  // No proxy is trusted here.
  expect((await site.web.http('/admin', { headers: { 'x-forwarded-prefix': '/fids' } })).text).not.toContain('/fids');
});

/** The icons of the actions that are on view. */
const actionsOn = (page: Page, within: string) =>
  page
    .locator(`${within} svg:visible`)
    .evaluateAll((icons) => icons.map((icon) => icon.classList[1].replace('lucide-', '')));

test('Bull Board offers only Retry, shows a refusal, and says when Redis is away', async ({
  open,
  sandbox,
  chinese,
}) => {
  const redis = await TcpProxy.before(sandbox.settings().REDIS_URL);
  const site = await open({ REDIS_URL: redis.url }, ['web', 'poller', 'worker']);
  const queues = `${site.web.url}/admin/queues`;
  const ACTIONS = ':is([class^=jobActions-], [class^=queueActions-])';
  await site.deliver(adft(1), flop(1, { PAXC: 'x' }), flop(1, { PAXC: 'y' }), flop(1, { PAXC: 'z' }));

  // It would clear away the jobs of the dismissed messages below.
  await site.processes.kill('poller');

  await chinese.goto(queues);
  await shows(chinese, 'messages');
  await chinese.locator('[class^=headerControls-] button:visible').last().click();
  await shows(chinese, '排序方式', '[role=menu][data-open]');
  expect(await textOf(chinese, '[role=menu][data-open]')).not.toContain('暂停');
  expect(await actionsOn(chinese, 'main li')).not.toContain('ellipsis-vertical');

  await chinese.goto(`${queues}/queue/messages`);
  await shows(chinese, 'ADFT');
  await eventually(async () => expect(await actionsOn(chinese, ACTIONS)).toEqual(Array(3).fill('refresh-cw')));
  expect(await actionsOn(chinese, 'main')).not.toContain('ellipsis-vertical');

  await chinese.goto(`${queues}/queue/messages?status=failed`);
  await eventually(async () => expect(await actionsOn(chinese, ACTIONS)).toEqual(Array(4).fill('refresh-cw')));

  const retryNewest = () => chinese.locator('[class^=jobActions-] button:visible').first().click();
  await site.db.query('update proc_text set raw = $1 where seq = 4', Buffer.from(flop(1, { PAXC: 4 })));
  await retryNewest();
  await press(chinese, '确认');
  await eventually(async () => expect(await site.web.message(4)).toMatchObject({ state: 'applied' }));
  await eventually(async () => expect(await actionsOn(chinese, ACTIONS)).toHaveLength(3));

  // This is what a dismissal leaves when Redis is away: the ledger knows of it, and the job does not.
  await retryNewest();
  await site.db.query("update proc_state set dismissed = true where state = 'dead'");
  await press(chinese, '确认');
  await shows(chinese, '报文 3 已被忽略', 'body');
  expect(await site.web.http('/admin/queues/api/queues/messages/retry/failed', { method: 'PUT' })).toMatchObject({
    status: 409,
    json: { error: expect.stringContaining('没有待处理的死信') },
  });

  const AWAY = /^无法读取队列 .* Redis 不可用 \/ Redis is unavailable 打开控制台 Open the console$/;
  redis.cut();
  await shows(chinese, AWAY, 'body');
  for (const path of ['', '/queue/messages/m-1']) {
    await chinese.goto(queues + path);
    await shows(chinese, AWAY, 'body');
  }

  redis.mend();
  await shows(chinese, /^(?!.*无法读取).*ADFT/, 'body');
});
