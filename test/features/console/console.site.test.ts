import { expect } from 'vitest';
import { shows, test } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { adft, flop, gate, hoursAgo, range, record, refdata, snapshot } from '../../support/sis.js';

test('from a flight number to the XML that set its gate is three clicks, on a board of 2,000', async ({
  site,
  page,
}) => {
  await site.deliver(
    refdata('AIRL/DNLD', [{ ITOP: 'CA', ONAM: 'Air China' }]),
    snapshot(...range(2000).map((flid) => record(flid, flid === 1234 ? { STND: 'first' } : {}))),
    flop(1234, gate('07')),
    flop(1234, gate('12')),
    flop(1234, gate('12').replace('</GTDT>', '<GOTM>01MAR600830</GOTM></GTDT>')),
  );

  await page.goto(`${site.web.url}/admin`);
  await page.getByRole('link', { name: 'Flights', exact: true }).click();
  await shows(page, 'Air China');
  await page.getByLabel('Flight, airline').fill('ca 1234');
  await page.getByRole('link', { name: 'CA1234' }).click();
  await shows(page, /Gate 07[^]*Gate 12[^]*upsert of 1234 on msg, sent/);

  await page.locator('#values').getByRole('row', { name: 'Gates' }).getByText('message').click();
  await shows(page, /Message 4[^]*<GATE>12<\/GATE>/);

  await page.goBack();
  await page.locator('#values').getByRole('row', { name: 'Current stand' }).getByText('message').click();
  await shows(page, /Only the record of flight 1234[^]*<STND>first/);
});

test('a dead letter shows its cause in one click, and can be dismissed; text stays text', async ({ site, page }) => {
  const markup = '&lt;img src=x onerror=alert(1)&gt;';
  await site.deliver(adft('a/b?', { REMC: markup, NEW: markup }), flop('a/b?', { ESTT: markup }), adft(2, { MAID: 9 }));

  await page.goto(`${site.web.url}/admin`);
  await page.getByRole('link', { name: 'Dead letters need attention' }).first().click();
  await shows(page, 'ESTT "<img src=x onerror=alert(1)>" is not a time');
  await page.getByRole('button', { name: 'Dismiss', exact: true }).click();
  await shows(page, 'No message matches.');

  const views = {
    'flights/a%2Fb%3F': /Remark REMC\s+<img/,
    'messages/2': '&lt;img',
    unmapped: /FLTR\/NEW\s+1\s+<img/,
    actions: /anonymous at 127.0.0.1\s+dismiss\s+message 2/,
    'flights?tab=Without+master': 'CA2',
  };
  for (const [path, text] of Object.entries(views)) {
    await page.goto(`${site.web.url}/admin/${path}`);
    await shows(page, text);
    expect(await page.locator('img').count()).toBe(0);
  }
});

test('it sends requests, shows a past flight, and says when it cannot load', async ({ open, page, historyUrl: _ }) => {
  const site = await open({ ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '500' });
  await site.deliver(adft(1, { ACTT: hoursAgo(2) }, gate('07')));
  await eventually(async () => expect((await site.web.http('/admin/api/history')).body.total).toBe(1));

  await page.goto(`${site.web.url}/admin/history?flight=ca1`);
  await page.getByRole('link', { name: 'CA1' }).click();
  await shows(page, /archived[^]*Gate 07[^]*delete of 1 on msg/);

  await page.goto(`${site.web.url}/admin/flights/nobody`);
  await shows(page, 'there is no flight nobody');

  await page.goto(`${site.web.url}/admin/requests`);
  await shows(page, 'Nothing has been asked yet.');
  await page.getByRole('button', { name: 'Ask for the schedule' }).click();
  await shows(page, /RQFD\/NONE\s+sent/);

  await site.processes.kill();
  await shows(page, /This is out of date: the service does not answer[^]*RQFD/);
});

test("a difference from the legacy system leads to the flight's timeline, and its text stays text", async ({
  site,
  page,
}) => {
  const legacy = { flid: 1, alcd: 'CA', flno: 'CA1', mvin: 'D', sodt: '01MAR600900', stnd: '<img src=x>' };
  await site.deliver(adft(1), flop(1, { STND: '5' }));
  await site.redis.hset(`${site.name}_legacy`, 1, JSON.stringify(legacy));
  await site.processes.command(
    'compare',
    '--legacy',
    site.settings.REDIS_URL,
    '--key',
    `${site.name}_legacy`,
    '--second-look',
    '0',
  );

  await page.goto(`${site.web.url}/admin/comparison`);
  await shows(page, /STND\s+1\s+1[^]*1\s+5\s+<img src=x>\s+2/);
  await page.getByRole('link', { name: 'CA1', exact: true }).click();
  await shows(page, 'Timeline');
});
