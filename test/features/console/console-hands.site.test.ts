// The console by keyboard, and by finger.
import { expect } from 'vitest';
import { shows, test, visit } from '../../support/browser.js';
import { flop, gate, hoursAgo, range, record, snapshot } from '../../support/sis.js';

const SMALL_TARGETS = `[...document.querySelectorAll('a, button, input, select, summary')]
  .filter((each) => each.checkVisibility())
  .filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44)
  .map((each) => each.outerHTML)`;

test('Export and Send are a few Tabs away, and on a phone every target takes a finger', async ({ site, page }) => {
  const tabsTo = async (name: string) => {
    for (let presses = 1; presses < 300; presses += 1) {
      await page.keyboard.press('Tab');
      if ((await page.evaluate('document.activeElement.textContent')) === name) return presses;
    }
    return Infinity;
  };
  await site.deliver(
    snapshot(...range(60).map((flid) => record(flid, { SODT: hoursAgo(-2) }, gate('07')))),
    flop(1, { PAXC: 'x' }),
  );

  await visit(page, site, 'flights');
  await page.getByRole('link', { name: 'Departures' }).focus();
  expect(await tabsTo('Export CSV')).toBeLessThan(6);

  await visit(page, site, 'flights/1?correct=GTDT');
  await page.getByLabel('Gate', { exact: true }).fill('12');
  await page.keyboard.press('Enter');
  await shows(page, 'Send the correction');
  expect(await tabsTo('Send the correction')).toBe(1);

  await page.setViewportSize({ width: 390, height: 800 });
  for (const path of ['', 'flights', 'flights/1?correct=GTDT', 'messages', 'messages/2', 'reference', 'requests']) {
    await visit(page, site, path);
    expect(await page.evaluate(SMALL_TARGETS), path).toEqual([]);
  }
});
