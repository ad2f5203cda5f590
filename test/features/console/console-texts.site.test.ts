// Finding a message by what it says.
import { expect } from 'vitest';
import { column, shows, test, textOf, visit } from '../../support/browser.js';
import { adft, flop, record, refdata, snapshot } from '../../support/sis.js';

test('text is found however it is cased, spaced or escaped, and broken XML by each of its flights', async ({
  site,
  chinese: page,
}) => {
  await site.deliver(
    adft(1),
    flop(1, { REMC: 'Gate Change' }),
    flop(1, { REMC: 'R&amp;D 包机（临时）' }),
    flop(1, { REMC: '&#22823;&#x96FE; (ＶＩＰ)' }),
    `${flop(1, { REMC: 'padded' })}\0\0`,
    snapshot(record(7), record(8, { REMC: 'A & B' }), record(9, { FLNO: 'ZH9009' })),
  );

  const searches = {
    'gate change': ['2'],
    GATECHANGE: ['2'],
    'r&d': ['3'],
    'R&amp;D': ['3'],
    '包机(临时)': ['3'],
    '大雾（vip）': ['4'],
    PADDED: ['5'],
    '.*': [],
    ['长'.repeat(200)]: [],
  };
  for (const [text, ids] of Object.entries(searches)) {
    expect(await visit(page, site, `messages?text=${encodeURIComponent(text)}`)).toContain('已在全部 6 条报文中查找');
    expect(await column(page, '编号'), text).toEqual(ids);
  }
  expect(await visit(page, site, 'messages?text=gate&state=dead')).not.toContain('全部');

  expect(await visit(page, site, 'find?text=ZH9009')).toMatch(
    /未生效的报文.*SCHD\/DNLD 死信 第 4 行：字符 & 须写作 &amp;/,
  );
  expect(await textOf(page)).not.toContain('没有出现过');
  await page.goto(`${site.web.url}/admin/messages/6?flid=9`);
  await shows(page, 'ZH9009');
  expect(await textOf(page)).not.toContain('没有航班 9 的记录');
});

test('a dead list raises no alert once a newer one is in place, replayed or late', async ({ site }) => {
  const [broken, whole] = [5, 1].map((count) => refdata('AIRL/DNLD', [{ ITOP: 'CA' }], count));
  const isRaised = async () =>
    (await site.db.query("select from alert_cause where kind = 'REFERENCE_INVALID' and not cleared")).length > 0;

  await site.deliver(broken);
  expect(await isRaised()).toBe(true);

  await site.mailbox.insertAt(3, whole);
  await site.mailbox.settle();
  await site.web.post('/admin/api/messages/1/replay', {});
  await site.mailbox.insertAt(2, broken);
  await site.mailbox.settle();

  expect([(await site.web.message(1)).state, (await site.web.message(2)).state]).toEqual(['dead', 'dead']);
  expect(await isRaised()).toBe(false);
});
