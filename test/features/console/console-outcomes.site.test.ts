// Whatever becomes of an action, the console must say so, and go on saying it.
import { expect } from 'vitest';
import { column, press, shows, test, textOf, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { adft, flop, gate, hoursAgo, range, record, snapshot } from '../../support/sis.js';

test('a double click dismisses one dead letter, and a replay says how it ended', async ({ site, chinese: page }) => {
  const dismissed = async () =>
    (await site.db.query('select mailbox_id::int as id from proc_state where dismissed order by 1')).map(
      ({ id }: any) => id,
    );
  await site.deliver(
    adft(1),
    range(6).map(() => flop(1, { PAXC: 'x' })),
  );
  await visit(page, site, 'messages?dismissed=false&type=PAXC');

  // The browser counts the second click of the first pair. It takes the second pair for two single clicks.
  for (const [id, clickCount] of [
    [7, 2],
    [6, 1],
  ]) {
    const button = page.getByRole('button', { name: '忽略', exact: true }).first();
    await page.mouse.click(0, 0);
    await button.click({ position: { x: id === 7 ? 3 : 30, y: 10 } });
    await page.locator(`td[data-heading="编号"] >> text="${id}"`).waitFor({ state: 'detached' });
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
  }
  await page.getByRole('button', { name: '重放', exact: true }).last().click();

  await shows(page, /重放：\d/);
  expect(await dismissed()).toEqual([6, 7]);
  await shows(page, /报文 2 未生效，现为死信：.*PAXC“x”不是整数/);
  expect(await textOf(page)).not.toContain('已完成');

  await page.getByRole('button', { name: '忽略', exact: true }).first().click();
  await shows(page, '已忽略报文 5。', '.outcomes');
  expect(await column(page, '航班')).toEqual(['1 CA1', '1 CA1', '1 CA1']);

  // A colleague dismisses the letter that is open here.
  await visit(page, site, 'messages/4');
  await site.web.post('/admin/api/messages/4/dismiss', {});
  await press(page, '重放');
  await shows(page, '失败：报文 4 在此期间已被忽略。');
  expect(await dismissed()).toContain(4);
});

test('of two decisions on one hold, each window keeps its own outcome, and Actions tells which was taken', async ({
  site,
  pageIn,
}) => {
  await site.deliver(snapshot(...range(30).map((flid) => record(flid))), snapshot(record(1)));
  const [first, second] = [await pageIn('zh-CN'), await pageIn('zh-CN')];
  await visit(first, site, 'held');
  await visit(second, site, 'held');

  // The first decides while the second is still reading its question.
  first.on('dialog', (dialog) => dialog.accept());
  second.on('dialog', async (dialog) => {
    await press(first, '放弃删除：保留这些航班');
    await shows(first, '没有暂缓的全量计划');
    await dialog.accept();
  });
  await press(second, '确认删除这些航班');

  await shows(second, /没有暂缓的全量计划。.*失败：.*未作任何更改/);
  await shows(first, /没有暂缓的全量计划。.*已在航显上保留 29 个航班。/);
  expect(Object.keys(await site.web.flights())).toHaveLength(30);

  await site.web.post('/admin/api/mutes/AODB_SILENT', { minutes: 5, reason: '升级' }, 'PUT');
  expect(await visit(first, site, 'actions')).toMatch(/静默 AODB 长时间无报文.*放弃删除 在航显上保留 29 个航班/);
  await visit(first, site, 'actions?text=长时间无报文');
  expect(await column(first, '操作')).toEqual(['静默']);
});

test('a correction whose answer is lost is not called a failure', async ({ site, chinese: page }) => {
  await site.deliver(adft(1, { SODT: hoursAgo(-2) }, gate('07')));
  await page.route('**/correction', (route) => route.fetch().then(() => route.abort()));

  await visit(page, site, 'flights/1?correct=GTDT');
  await page.getByLabel('登机口', { exact: true }).fill('12');
  await press(page, '预览变更');
  await press(page, '发送更正');

  await shows(page, /该航班现在已是更正后的值。.*结果未确认：服务无响应。/, '.correction');
  expect(await textOf(page)).not.toContain('失败');
});

test('a correction gives way to any change that came before it, however narrowly', async ({ site }) => {
  const adapter = await site.mailbox.pool.getConnection();
  await site.deliver(adft(1, {}, gate('07')));

  const gates = (...codes: string[]) => codes.map((GATE, at) => ({ GTNO: String(at + 1), GATE }));
  const correct = (before: string, value: string) =>
    site.web.post('/admin/api/flights/1/correction', { tag: 'GTDT', before: gates(before), value: gates(value) });

  // Both have passed their checks before either is written.
  const inserts = "SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE 'INSERT%'";
  await adapter.query('LOCK TABLES CMINMSGS READ');
  const sending = Promise.all([correct('07', '11'), correct('07', '12')]);
  await eventually(async () => expect(await site.mailbox.query(inserts)).toHaveLength(2));
  await adapter.query('UNLOCK TABLES');

  const answers = await sending;
  await site.mailbox.settle();

  const winner = answers[0].status === 200 ? '11' : '12';
  expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 409]);
  expect((await site.web.flight(1)).GTDT).toEqual(gates(winner));
  expect(await site.web.message(3)).toMatchObject({ state: 'skipped', reason: 'VALUE_CHANGED' });
  expect((await site.web.http('/admin/api/actions')).body[0].detail).toContain('message 3: not applied');

  // The AODB's row has its id before the correction does, and is committed after it.
  await adapter.query('BEGIN');
  await adapter.query('INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG) VALUES (?)', flop(1, gate(winner) + gate('30', 2)));
  await correct(winner, '13');
  await adapter.query('COMMIT');
  adapter.release();

  await eventually(async () => expect((await site.web.flight(1)).GTDT).toEqual(gates(winner, '30')));
  expect(await site.web.message(5)).toMatchObject({ state: 'skipped', reason: 'VALUE_CHANGED' });
});
