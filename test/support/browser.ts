import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, expect } from 'vitest';
import which from 'which';
import { builtInsOf } from '../../scripts/chromium-features.js';
import { OLDEST_CHROMIUM } from '../../src/http/browsers.js';
import { eventually } from './eventually.js';
import { test as base } from './fixtures.js';
import type { Site } from './site.js';

const ONLY_LOOPBACK = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';

/**
 * Chromium spends a second of CPU for each page on the first three, which draw an address bar that nobody sees. This
 * list replaces Playwright's, so the others are from that: they would alter pages or reach for the network.
 */
const UNWANTED = [
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'PreloadTopChromeWebUI',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsUpgrades',
  'MediaRouter',
  'OptimizationHints',
  'PaintHolding',
  'Translate',
  'AimEnabled',
  'HttpsFirstBalancedModeAutoEnable',
  'NetworkTimeServiceQuerying',
  'PreconnectToSearch',
];

/** The build cannot tell every use of a newer built-in, so pages run without those that the oldest Chromium lacks. */
const TOO_NEW = builtInsOf(OLDEST_CHROMIUM.console).filter(({ isLacking }) => isLacking);
const DELETE_TOO_NEW = `for (const { owner, name } of ${JSON.stringify(TOO_NEW)}.reverse()) {
  const holder = owner.split('.').reduce((outer, inner) => outer?.[inner], globalThis);
  for (const each of [holder, holder?.prototype]) if (each) Reflect.deleteProperty(each, name);
}`;

const executablePath = which.sync('chromium', { nothrow: true });
let browser: Browser | undefined;
afterAll(() => browser?.close());

/** Fails the test on any script error, and on any request for another host that the page's own policy lets out. */
export const test = base.extend<{ pageIn: (locale: string) => Promise<Page>; page: Page; chinese: Page }>({
  pageIn: async ({ skip }, use) => {
    skip(!process.env.CI && !executablePath, 'chromium is not installed: apt-get install chromium');
    browser ??= await chromium.launch({
      executablePath: executablePath!,
      args: [
        '--disable-background-networking',
        '--disable-component-update',
        ONLY_LOOPBACK,
        `--disable-features=${UNWANTED.join()}`,
      ],
    });

    const pages: Page[] = [];
    const faults: string[] = [];

    await use(async (locale) => {
      const page = await browser!.newPage({ timezoneId: 'America/Lima', locale, ignoreHTTPSErrors: true });
      await page.addInitScript(DELETE_TOO_NEW);
      page.setDefaultTimeout(15_000);
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('requestfailed', (request) => {
        const isOurs = /^(https?:\/\/127\.0\.0\.1|blob:|data:)/.test(request.url());
        if (!isOurs && request.failure()?.errorText !== 'csp') faults.push(request.url());
      });
      pages.push(page);
      return page;
    });

    await Promise.all(pages.map((page) => page.close()));
    expect.soft(faults).toEqual([]);
  },

  page: async ({ pageIn }, use) => use(await pageIn('en-GB')),

  chinese: async ({ pageIn }, use) => use(await pageIn('zh-CN')),
});

/** As one line. */
export const textOf = async (page: Page, part = 'main') => (await page.locator(part).innerText()).replace(/\s+/g, ' ');

export const shows = (page: Page, text: string | RegExp, part?: string) =>
  eventually(async () => expect(await textOf(page, part)).toMatch(text));

export const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

/** Opens a page of the console, and waits until it has loaded. Returns its text. */
export async function visit(page: Page, site: Site, path: string) {
  await page.goto(`${site.web.url}/admin/${path}`);
  await page.locator('main [aria-busy=false], main > .empty').first().waitFor({ state: 'attached' });

  return textOf(page);
}

/** The cells of one column of the page's first table. */
export const column = (page: Page, heading: string) =>
  page.locator('table').first().locator(`td[data-heading="${heading}"]`).allInnerTexts();

/** What stays in Latin letters on a Chinese page: commands, JSON, a profile's keys, and the names of servers and topics. */
const NAMES =
  /msgexchange( profile)?( [a-z]+)?|--\w+|\{.*\}|Elasticsearch|Postgre|Redis|Kafka|\b(schd|msg|shown|tags|ignore)\b/g;

/** Each of these pages must have no English, say as of when, and need no scrolling sideways. */
export async function expectChineseOnPhone(page: Page, site: Site, paths: string[]) {
  const overflowing =
    "[...document.querySelectorAll('.scroll')].filter((each) => each.scrollWidth > each.clientWidth).length";
  await page.setViewportSize({ width: 390, height: 800 });

  for (const path of paths) {
    const text = await visit(page, site, path);
    await shows(page, /截至 \d{4}/, 'header.top');

    expect(text.replace(NAMES, '').match(/[a-z]{2,}/g), path).toBeNull();
    expect(await page.evaluate('document.documentElement.scrollWidth'), path).toBe(390);
    expect(await page.evaluate(overflowing), path).toBe(0);
  }
}
