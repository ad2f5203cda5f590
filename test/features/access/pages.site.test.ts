import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { expectChineseOnPhone, press, shows, test, textOf, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { nginxBefore } from '../../support/nginx.js';
import { flop, record, snapshot } from '../../support/sis.js';
import type { Site } from '../../support/site.js';
import {
  ADMIN_PASSWORD,
  actionsOf,
  addAccount,
  addToken,
  bearer,
  CLOSED,
  codeOf,
  PASSWORD,
  signIn,
  statusOf,
} from './support.js';

async function fillSignIn(page: Page, name: string, password = PASSWORD, code = '') {
  await page.locator('.sign-in [name=name]').fill(name);
  await page.locator('.sign-in [name=password]').fill(password);
  await page.locator('.sign-in [name=code]').fill(code);
  await page.keyboard.press('Enter');
}

async function signInAs(page: Page, site: Site, name: string) {
  await page.goto(`${site.web.url}/admin`);
  await fillSignIn(page, name);
  await shows(page, name, '.session');
}

test("someone enrols a second factor, signs out, and signs in with it, under a proxy's path", async ({
  open,
  startServer,
  chinese,
}) => {
  const site = await open({ ...CLOSED, ADMIN_PASSWORD, REQUIRE_TOTP: 'true' });
  const root = `${(await startServer(nginxBefore(site.web.url))).settings().URL}/fids/admin`;
  await addAccount(site, '值班员', 'operator');

  await chinese.goto(`${root}/messages?state=dead`);
  await fillSignIn(chinese, '值班员', 'wrong');
  await shows(chinese, '账号或密码有误');
  await fillSignIn(chinese, '值班员');
  await shows(chinese, '本站点要求使用动态口令');

  const secret = await textOf(chinese, '.secret');
  await chinese.getByLabel('新验证器的动态口令').fill(codeOf(secret));
  await press(chinese, '登录');
  await shows(chinese, '值班员 · 操作员', '.session');
  expect(chinese.url()).toBe(`${root}/messages?state=dead`);

  const [{ name, value }] = await chinese.context().cookies();
  await press(chinese, '退出登录');
  await chinese.waitForURL(`${root}/sign-in`);
  expect([await chinese.context().cookies(), await statusOf(site.web, { cookie: `${name}=${value}` })]).toEqual([
    [],
    401,
  ]);

  await chinese.goto(`${root}/queues`);
  await fillSignIn(chinese, '值班员');
  await shows(chinese, '还需要输入验证器应用中的动态口令');
  await fillSignIn(chinese, '值班员', PASSWORD, codeOf(secret, 1).replace(/^.../, '$& '));
  await shows(chinese, 'messages', 'body');
  expect((await actionsOf(site)).at(-1)).toBe('值班员 at 127.0.0.1 | sign in | with a password and a code');
});

test('a session that ends in the middle of a correction loses none of its text', async ({ open, page }) => {
  const site = await open({ ...CLOSED, ADMIN_PASSWORD });
  await addAccount(site, 'duty', 'operator');
  await site.mailbox.insert(snapshot(record(1, { STND: '1' })));
  await site.mailbox.settle();
  await signInAs(page, site, 'duty');

  await visit(page, site, 'flights/1?correct=STND');
  const field = page.locator('.correction input').first();
  await field.fill('远机位 12');

  await site.db.query('update account_session set expires_at = now()');
  await shows(page, 'Your session has ended', 'dialog');
  await page.keyboard.type('more words');
  expect(await page.locator('dialog [name=name]').inputValue()).toBe('duty');

  // Someone who closes the dialog and carries on is told why nothing happens.
  await press(page, 'Close');
  await press(page, 'See what will change');
  await shows(page, 'Failed: your session has ended; sign in again.');

  await press(page, 'Sign in');
  await fillSignIn(page, 'duty');
  await shows(page, 'duty · operator', '.session');
  expect(await field.inputValue()).toBe('远机位 12');

  await press(page, 'See what will change');
  await press(page, 'Send the correction');
  await eventually(async () => expect((await actionsOf(site)).at(-1)).toMatch(/^duty at .* correct .*"远机位 12"/));
});

test('a token that was shown goes with the session, and the next person gets a fresh page', async ({ open, page }) => {
  const site = await open(CLOSED, ['web']);
  for (const name of ['day', 'night']) await addAccount(site, name, 'admin');
  await signInAs(page, site, 'day');
  await visit(page, site, 'access');

  await page.locator('[name=name]').last().fill('bridge');
  await page.getByRole('checkbox', { name: /^post/ }).check();
  await press(page, 'Add the token');
  await shows(page, /mx_\w+/);

  await page.context().request.delete(`${site.web.url}/admin/api/session`);
  await shows(page, 'Your session has ended', 'dialog');
  await eventually(async () => expect(await page.content()).not.toContain('mx_'));

  await Promise.all([page.waitForEvent('load'), fillSignIn(page, 'night')]);
  await shows(page, 'night · admin', '.session');
  expect(await textOf(page)).not.toContain('Copy the token');
});

test('a viewer is offered nothing that would be refused', async ({ open, pageIn }) => {
  const site = await open(CLOSED);
  await site.mailbox.insert(snapshot(record(1)), flop(1, { PAXC: 'x' }));
  await site.mailbox.settle();
  for (const role of ['viewer', 'admin']) await addAccount(site, role, role);

  const headers = await signIn(site.web, 'admin');
  const change = (method: string, path: string, body: string, type = 'application/json') =>
    site.web.http(`/admin/api${path}`, { method, body, headers: { ...headers, 'content-type': type } });
  await change('POST', '/screens/assignments', 'deviceNo,direction\ns1,departure', 'text/csv');
  await change('POST', '/screens/notice', '{"all":true,"text":"x","until":"2099-01-01"}');
  await change('PUT', '/mutes/AODB_SILENT', '{"minutes":5,"reason":"x"}');

  const PAGES = [
    '',
    'flights/1?correct=STND',
    'messages?state=dead',
    'messages/2',
    'requests',
    'reference',
    'screens',
    'screens/s1',
    'unmapped',
    'access',
  ];
  const HARMLESS = /^(Export CSV|Indented|As received|\d+ fields changed)$/;

  const pagesWithOffers = async (role: string) => {
    const page = await pageIn('en-GB');
    const found: string[] = [];
    await signInAs(page, site, role);

    for (const path of PAGES) {
      await visit(page, site, path);
      await page.locator('main [aria-busy=true]').first().waitFor({ state: 'detached' });
      const offers = await page.locator('main :is(button, summary, a[href*="correct="]):visible').allInnerTexts();
      if (offers.some((text) => !HARMLESS.test(text))) found.push(path);
    }
    if ((await textOf(page, 'nav')).includes('Access')) found.push('menu');

    await page.goto(`${site.web.url}/admin/queues/queue/messages?status=failed`);
    await shows(page, 'PAXC', 'body');
    if (await page.locator(':is([class^=jobActions-], [class^=queueActions-]) button:visible').count())
      found.push('queues');
    return found;
  };

  expect(await pagesWithOffers('admin')).toEqual([...PAGES, 'menu', 'queues']);
  expect(await pagesWithOffers('viewer')).toEqual([]);
});

test('an admin manages accounts, tokens and the profile, and a person their own password', async ({
  open,
  page,
  chinese,
}) => {
  const site = await open(CLOSED);
  await page.goto(`${site.web.url}/admin`);
  await shows(page, 'msgexchange user add NAME --role admin');

  await addAccount(site, 'chief', 'admin');
  await signInAs(page, site, 'chief');
  page.on('dialog', (dialog) => void dialog.accept());
  await visit(page, site, 'access');

  await page.locator('[name=name]').first().fill('夜班');
  await press(page, 'Add the account');
  await shows(page, 'Give 夜班 this password');
  await chinese.goto(`${site.web.url}/ADMIN`);
  await fillSignIn(chinese, '夜班', await textOf(page, '.secret'));
  await shows(chinese, '夜班 · 查看员', '.session');

  await expectChineseOnPhone(chinese, site, ['account']);
  await chinese.getByLabel('当前密码').fill(await textOf(page, '.secret'));
  for (const field of await chinese.getByLabel('新密码').all()) await field.fill(PASSWORD);
  await press(chinese, '修改密码');
  await shows(chinese, '密码已修改');

  await press(page, 'Make operator');
  await shows(chinese, '会话已结束', 'dialog');
  await fillSignIn(chinese, '夜班');
  await shows(chinese, '夜班 · 操作员', '.session');

  await page.locator('[name=name]').last().fill('prometheus');
  await page.getByLabel('metrics').check();
  await press(page, 'Add the token');
  await shows(page, 'Copy the token prometheus');
  const token = await page.locator('.secret').last().innerText();
  expect(await statusOf(site.web, bearer(token), '/metrics')).toBe(200);

  await addToken(site, 'spare', 'rows');
  await page.getByRole('row', { name: 'prometheus' }).getByRole('button', { name: 'Remove' }).click();
  await shows(page, 'prometheus is removed');
  expect(await statusOf(site.web, bearer(token), '/metrics')).toBe(401);

  await page.getByRole('link', { name: '夜班' }).click();
  await shows(page, /夜班 at 127.0.0.1 change account 夜班: own password changed/);
  expect(await textOf(page)).not.toContain('chief');

  await visit(page, site, 'unmapped');
  await press(page, 'Change the profile');
  await page.locator('textarea').fill('tags:\n  SECU: { kind: txt }');
  await press(page, 'Set the profile');
  await shows(page, 'Failed: line 2:');
  await page.locator('textarea').fill('tags:\n  SECU: { kind: text }');
  await press(page, 'Set the profile');
  await shows(page, 'Profile 1 holds from now on.');

  const stale = { method: 'PUT', body: '{"text":"tags: {}","seen":0}', headers: await signIn(site.web, 'chief') };
  expect((await site.web.http('/admin/api/profile', stale)).message).toBe('profile 1 has been set since you looked');
});
