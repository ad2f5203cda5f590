import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, expect } from 'vitest';
import which from 'which';
import { eventually } from './eventually.js';
import { test as base } from './fixtures.js';

const executablePath = which.sync('chromium', { nothrow: true });
let browser: Browser | undefined;
afterAll(() => browser?.close());

/** Fails the test on any script error, and on any request that leaves the service. */
export const test = base.extend<{ page: Page }>({
  page: async ({ skip }, use) => {
    skip(!process.env.CI && !executablePath, 'chromium is not installed: apt-get install chromium');
    browser ??= await chromium.launch({
      executablePath: executablePath!,
      args: ['--disable-background-networking', '--disable-component-update'],
    });

    const page = await browser.newPage({ timezoneId: 'America/Lima' });
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'request',
      (request) => /^(http:\/\/127\.0\.0\.1|blob:|data:)/.test(request.url()) || faults.push(request.url()),
    );

    await use(page);
    await page.close();
    expect(faults).toEqual([]);
  },
});

export const shows = (page: Page, text: string | RegExp) =>
  eventually(async () => expect(await page.locator('main').innerText()).toMatch(text));
