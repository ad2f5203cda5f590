import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { rowsReadSoFar } from '../support/rows-read.js';
import { adft, flop, range, record, refdata, schd, sis, snapshot } from '../support/sis.js';
import { firstDeliveries } from '../support/site/topics.js';
import { type Site } from '../support/site.js';

const replaysAreOver = (site: Site) =>
  eventually(
    async () => expect(await site.db.count("proc_state where state = 'pending' or replay_asked")).toBe(0),
    90_000,
  );

test('many late changes to one flight go through its history once, as one version', async ({ site }) => {
  await site.mailbox.insertAt(1, adft(1));
  await site.mailbox.insertAt(1000, flop(1, { STND: 'new' }));
  await site.deliver(range(2000).map((PAXC) => flop(1, { PAXC })));
  const before = await rowsReadSoFar(site, 'proc_text');

  const late = [
    ...range(299).map((code) => flop(1, `<DELY CODE="${code}"/><STND>old</STND>`)),
    flop(1, '<ZZZZ>1</ZZZZ>'),
  ];
  await site.mailbox.query(
    'INSERT INTO CMINMSGS (CMINMSGS_ID, CMINMSGS_CLOB_MSG) VALUES ?',
    late.map((xml, at) => [at + 2, xml]),
  );
  await site.run('start');
  await site.mailbox.settle();

  const { DELY, ...flight } = await site.web.flight(1);
  expect([DELY.length, flight]).toMatchObject([299, { STND: 'new', PAXC: '2000', version: 2003 }]);
  expect(await site.db.query('select state, count(*)::int from proc_state where late group by 1 order by 1')).toEqual([
    { state: 'applied', count: 299 },
    { state: 'skipped', count: 1 },
  ]);

  const msg = await site.topics.follow('msg');
  await eventually(() => expect(firstDeliveries(msg).at(-1)).toMatchObject({ mailboxId: 300, version: 2003 }));
  expect((await rowsReadSoFar(site, 'proc_text')) - before).toBeLessThan(5000);
});

test('a bulk replay runs a little at a time, and new messages pass it', async ({ site }) => {
  await site.deliver(
    adft(1),
    range(5000).map(() => sis('SCHS/DNLD', '<SCHS/>')),
  );

  expect((await site.web.post('/admin/api/messages/replay', { state: 'skipped' })).body).toEqual({ count: 5000 });
  await site.deliver(flop(1, { STND: 5 }));
  expect(await site.db.count('proc_state where replay_asked')).toBeGreaterThan(0);

  await replaysAreOver(site);
  expect(await site.db.count("proc_state where state = 'skipped' and replays = 1")).toBe(5000);
});

test('replaying an unwanted answer, or a list that a later one replaced, reads none of the messages since', async ({
  site,
}) => {
  const list = (size: number) =>
    refdata(
      'REGN/DNLD',
      range(size).map((RNUM) => ({ RNUM })),
    );
  await site.mailbox.insertAt(1, snapshot(record(1)));
  await site.mailbox.insertAt(3, schd('RESP', [record(2)]));
  await site.deliver(
    range(100).map(list),
    range(400).map((PAXC) => flop(1, { PAXC })),
  );
  await site.mailbox.insertAt(2, list(1));
  await site.mailbox.settle();

  const before = await rowsReadSoFar(site, 'proc_text');
  await site.db.query('analyze');
  await site.run('start');
  expect((await site.processes.command('replay', '2', '3')).code).toBe(0);
  await replaysAreOver(site);

  expect(await site.db.query('select code from proc_state where replays = 1 order by seq')).toEqual([
    { code: 'SUPERSEDED' },
    { code: 'NO_OPEN_REQUEST' },
  ]);
  expect((await rowsReadSoFar(site, 'proc_text')) - before).toBeLessThan(20);
});

test('a barrier does not read all the barriers that wait behind it', async ({ open }) => {
  const site = await open({}, []);
  await site.mailbox.insert(range(400).map((PAXC) => schd('ADFT', [record(1, { PAXC }), record(2, { PAXC })])));
  await site.run('poller');
  await eventually(async () => expect(await site.redis.llen(`${site.name}_bull:messages:wait`)).toBe(400));

  // The worker runs alone, since the poller counts the pending messages every second, however slow the machine is.
  await site.processes.kill();
  const before = await rowsReadSoFar(site, 'proc_state');
  await site.run('worker');
  await eventually(async () => expect(await site.db.count('flight_trail')).toBe(800), 200_000);

  // Reading those behind it once would be 200 rows on average.
  const each = ((await rowsReadSoFar(site, 'proc_state')) - before) / 400;
  expect(each).toBeLessThan(50);
});
