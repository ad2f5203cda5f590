import { readFile } from 'node:fs/promises';
import { parse } from 'csv-parse/sync';
import { expect } from 'vitest';
import { shows, test, textOf, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { flop, gate, range, record, snapshot } from '../../support/sis.js';

test("every difference is listed, with its flight's number and the message that the flight's page names", async ({
  site,
  page,
}) => {
  const flids = range(210);
  const key = `${site.name}_legacy`;
  const legacyOf = (flid: number) => ({
    flid,
    alcd: 'CA',
    flno: `CA${flid}`,
    mvin: 'D',
    sodt: '01MAR600900',
    gtdt: [{ gtno: 1, gate: '7' }],
  });

  await site.deliver(
    snapshot(...flids.map((flid) => record(flid, {}, gate('07')))),
    flop(1, '<GTDT GTNO="1"><GATE>07</GATE><GOTM>01MAR600830</GOTM></GTDT>'),
  );
  await site.redis.hset(key, Object.fromEntries([...flids, 999].map((flid) => [flid, JSON.stringify(legacyOf(flid))])));
  const { stdout } = await site.processes.command(
    'compare',
    '--legacy',
    site.settings.REDIS_URL,
    '--key',
    key,
    '--second-look',
    '0',
  );
  expect(stdout).toMatch(/GTDT\/GOTM\W+1\W+CA1\W+1\W+2/);

  await visit(page, site, 'comparison');
  await shows(page, /These are 200 of 212.*only one side has CA999 999/);

  const list = page.locator('#differences');
  const [download] = await Promise.all([page.waitForEvent('download'), list.getByText('Export CSV').click()]);
  expect(parse(await readFile(await download.path()), { bom: true, columns: true })).toHaveLength(212);

  await page.getByRole('link', { name: 'Gates GTDT/GATE' }).click();
  await shows(page, 'These are 200 of 210');
  await page.getByRole('link', { name: 'Show all' }).click();
  await eventually(async () => expect(await list.locator('tbody tr').count()).toBe(210));

  // The second message gave the gate only a time.
  expect((await site.web.http('/admin/api/flights/1')).body.setBy.GTDT.id).toBe(1);
  await list.getByRole('row', { name: 'CA1 1 07 7' }).getByRole('link', { name: '1', exact: true }).click();
  await shows(page, /Message 1 .*Only the record of flight 1 .*<FLNO>CA1</);
  expect(await textOf(page, 'pre')).not.toContain('CA2');
});
