import { expect } from 'vitest';
import { column, shows, test, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { adft, fdel, flop, gate, hoursAgo, range, record, schd, sis, snapshot, xmlOf } from '../../support/sis.js';

const SOON = { SODT: hoursAgo(-2) };

test('one box says where a flight is, and why it is not on the boards', async ({ site, page, chinese }) => {
  const filler = range(30, 100).map((flid) => record(flid, SOON));
  const kept = [
    record(1, { ...SOON, FLNO: '3U8881' }, gate('07')),
    record(2, { ...SOON, FLNO: 'MU2', MAID: 1 }),
    record(3, { ...SOON, MAID: 'nobody' }),
    record(4, SOON),
    record(5),
  ];
  await site.deliver(
    snapshot(...kept, ...filler, record(6, SOON)),
    snapshot(...kept, ...filler),
    snapshot(...kept),
    fdel(4),
    flop(77, { FLNO: 'HU77', STND: 1 }),
  );

  await visit(page, site, '');
  await page.getByLabel('Find a flight').fill('３ｕ ８８８１');
  await page.keyboard.press('Enter');
  await shows(page, /3U8881 MU2 shown It is on the boards\./);

  const answers = {
    'mu-002': /MU2 codeshare .*beside its master\. master 3U8881 .* 07/,
    川航8881: 'It is on the boards.',
    ca3: 'its master is not a live flight',
    ca4: 'the AODB deleted it',
    ca5: 'more than 24 hours ahead',
    ca6: 'a snapshot no longer listed it',
    ca100: 'Its removal is held',
    HU77: /No schedule that was applied has named such a flight.*skipped flight 77 was not known at this point/,
  };
  for (const [text, answer] of Object.entries(answers))
    expect(await visit(page, site, `find?text=${text}`)).toMatch(answer);

  expect(await visit(chinese, site, 'find?text=CA6')).toMatch(/CA6 在哪里？.*未显示：全量计划中已不再包含该航班。/);
  expect(await visit(chinese, site, 'find?text=HU77')).toContain('已跳过 当时尚无航班 77');
});

test('messages, gates and actions are found as people type them', async ({ site, page, chinese }) => {
  const twoFlights = ['1', '2'].map((FLID) => `<FLOP>${xmlOf({ FLID, PAXC: 'x' })}</FLOP>`).join('');
  await site.deliver(
    snapshot(record(1, { FLNO: '3U8881' }), record(2), record(107, { SODT: '07MAR600707' }, gate('107'))),
    flop(1, gate('07')),
    flop(2, { REMC: '大雾 Fog' }),
    sis('FLOP/PAXC', twoFlights),
    schd('DNLD', [record(8, { FLNO: 'ZH9001' }), record(9)], 5),
  );
  await site.db.query(
    "update proc_state set arrived_at = timestamptz '2026-01-02 14:04:30+08' + seq * interval '30 s'",
  );

  const searches = {
    'type=flop/gtdt': ['2'],
    'type=ＧＴＤＴ': ['2'],
    'flight=8881': ['4', '2', '1'],
    'flight=３Ｕ８８８１&state=dead': ['4'],
    'flight=zh 9001&state=dead': ['5'],
    'text=大雾': ['3'],
    'text=3u8881': ['1'],
    'from=2026-01-02T14:05&to=2026-01-02T14:05': ['2', '1'],
  };
  for (const [query, ids] of Object.entries(searches)) {
    await visit(page, site, `messages?${query}`);
    expect(await column(page, 'Id'), query).toEqual(ids);
  }

  await site.db.query(`
    insert into proc_state (seq, mailbox_id, digest, bytes, truncated, late, type, subtype, state, waiting_since)
    select n, n, '', 1, false, false, 'FLOP', 'ESTT', 'applied', now() from generate_series(100, 10099) n`);
  expect(await visit(chinese, site, 'messages?text=大雾')).toMatch(
    /已在 10000 条报文中查找该文本，最早至 \d{4}.*没有符合条件/,
  );
  await chinese.getByRole('link', { name: '更早的报文' }).click();
  await shows(chinese, 'FLOP/REMC');

  for (const query of ['text=07', 'gate=０７']) {
    await visit(page, site, `flights?${query}`);
    expect(await column(page, 'Gate'), query).toEqual(['07']);
  }

  await site.deliver(range(80).map(() => flop(1, { PAXC: 'x' })));
  await site.web.post('/admin/api/messages/dismiss', { state: 'dead' });
  await site.web.post('/admin/api/schd/sync', {});
  await visit(page, site, 'actions');
  await page.getByLabel('An id').fill('85');
  await eventually(async () => expect(await column(page, 'Did')).toEqual(['dismiss']));
  await page.locator('main summary').click();
  await shows(page, /82 messages: 4, 5, 6.* 84, 85/);
});

test('a past flight is found by any spelling, with its day, its fate and its messages', async ({
  open,
  page,
  chinese,
  historyUrl: _,
}) => {
  const site = await open({ ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '500' });
  const past = { SODT: '14JAN200830' };
  await site.deliver(
    schd('ADFT', [
      record(1, { ...past, FLNO: '3U8881', ACTT: '14JAN200840' }),
      record(2, { ...past, FLNO: 'MU0202', MAID: 1 }),
      record(3, { ...past, CNCL: '14JAN200700' }),
    ]),
    adft(4),
    fdel(4),
  );
  await eventually(async () => expect((await site.web.http('/admin/api/history')).body.total).toBe(4));

  for (const typed of ['8881', '３ｕ ８８８１', 'mu202']) {
    expect(await visit(page, site, `history?flight=${typed}`), typed).toContain('3U8881 MU0202 2020-01-14 Departed');
  }
  expect(await visit(chinese, site, 'history')).toMatch(/CA4 2060-03-01 已删除 .*CA3 2020-01-14 取消/);
  expect(await column(chinese, '状态')).toContain('共享航班 已起飞');
  expect(await visit(chinese, site, 'find?text=8881')).toContain('已结束，并已转入历史库。');

  await visit(page, site, 'messages?flight=CA4');
  expect(await column(page, 'Id')).toEqual(['3', '2']);
});
