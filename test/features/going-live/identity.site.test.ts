import { expect } from 'vitest';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { flop, record, snapshot } from '../../support/sis.js';

test("a process on another site's database or namespace says so, and changes nothing", async ({ site, open }) => {
  await site.deliver(snapshot(record(1)));
  const other = await open({ NAMESPACE: site.settings.NAMESPACE }, []);
  await other.mailbox.insert(snapshot(record(2)));

  const refusal = async (settings: Record<string, string>) => {
    Object.assign(other.settings, settings);
    const { code, stderr } = await other.processes.command('start');

    expect(code).toBe(1);
    return stderr;
  };
  expect(await refusal({})).toMatch(/the namespace .* belongs to the database/);
  expect(await refusal({ DATABASE_URL: site.settings.DATABASE_URL, SHADOW: 'true' })).toContain(
    'live, but SHADOW is true',
  );
  expect(await refusal({ SHADOW: 'false', NAMESPACE: `${other.name}_` })).toContain(
    'the database belongs to the namespace',
  );

  expect(Object.keys(await site.web.flights())).toEqual(['1']);
  expect(await other.mailbox.unprocessed()).toEqual([1]);
  expect(await other.redis.keys(`${other.name}_flightInfo*`)).toEqual([]);
});

test("a rehearsal's database publishes nothing from another mailbox", async ({ site, open }) => {
  await site.deliver(snapshot(record(1)));
  await site.processes.stop();
  await site.flushRedis();

  const production = await open({}, []);
  await production.mailbox.insertMarked(snapshot(record(2)));
  await production.mailbox.insert(flop(2, { STND: '5' }));
  site.settings.MAILBOX_URL = production.settings.MAILBOX_URL;
  site.processes.spawn('start');

  await site.web.answers('/admin/api/alerts');
  await site.web.alertOpens('MAILBOX_ID_REUSED');
  expect((await site.web.http('/all/flights')).status).toBe(503);
  expect(await production.mailbox.unprocessed()).toEqual([2]);
});

test('a shadow writes nothing, and cannot take over while the legacy system marks rows', async ({ open }) => {
  const site = await open({ SHADOW: 'true' }, []);
  await site.mailbox.insertMarked(snapshot(record(1)));
  await site.run('start');
  const id = await site.mailbox.insert(flop(1, { STND: '5' }));

  await eventually(async () => expect(await site.web.message(id)).toMatchObject({ state: 'applied' }));
  await site.db.untilDelivered('writeBack');
  const posted = await site.web.http('/cminmsgs/send', {
    method: 'POST',
    body: flop(1, { STND: '6' }),
    headers: { 'content-type': 'text/xml' },
  });

  expect([posted, await site.web.post('/schd/sync')]).toMatchObject([
    { status: 409, code: 'SHADOW' },
    { status: 409, code: 'SHADOW' },
  ]);
  expect([await site.mailbox.unprocessed(), await site.mailbox.requests()]).toEqual([[id], []]);

  // A live site would raise an alert for this row.
  await site.mailbox.insertMarked(flop(1, { STND: 'marked' }));
  await eventually(async () => expect(await site.web.flight(1)).toMatchObject({ STND: 'marked' }));
  expect(await site.db.count("alert_cause where kind = 'OTHER_READER'")).toBe(0);

  await site.processes.stop();
  site.settings.SHADOW = 'false';
  const marking = setInterval(() => void site.mailbox.insertMarked(flop(1, { STND: '7' })), 300);
  const { code, stderr } = await site.processes
    .command('takeover', '--yes', '--watch', '0')
    .finally(() => clearInterval(marking));

  expect([code, stderr]).toEqual([1, expect.stringContaining('someone else has just marked')]);
  expect(await site.db.count('site where is_shadow')).toBe(1);
});
