// On a bad day the console must say only what is true.
import { expect } from 'vitest';
import { press, shows, test, textOf, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { TcpProxy } from '../../support/proxy.js';
import { adft, flop, gate, hoursAgo, range, record, refdata, snapshot } from '../../support/sis.js';

const QUICK = { ALERT_AFTER_MS: '3000' };

test('an open page says when a server is away, and Overview names a missing worker', async ({
  open,
  sandbox,
  page,
  chinese,
}) => {
  const [redis, postgres] = await Promise.all(
    [sandbox.settings().REDIS_URL, sandbox.settings().DATABASE_URL].map((url) => TcpProxy.before(url)),
  );
  const site = await open(QUICK, ['poller', 'worker']);
  const DATABASE_URL = site.settings.DATABASE_URL.replace(/:\d+\//, `:${postgres.port}/`);
  site.processes.spawnWith({ REDIS_URL: redis.url, DATABASE_URL }, 'web');
  await site.web.answers('/ready');
  await site.deliver(snapshot(record(1), record(2, { SODT: hoursAgo(-1) })));

  await visit(page, site, 'flights');
  await visit(chinese, site, '');
  await shows(page, /As of \d{4}-\d\d-\d\d \d\d:\d\d:\d\d \(Asia\/Shanghai\)/, 'header');
  await shows(chinese, '航显数据正确。');
  expect(await page.getByRole('alert').count()).toBe(0);

  redis.cut();
  await shows(page, /The boards are standing still: Redis is unavailable.*This is out of date.*CA1/, 'body');
  await shows(chinese, /航显已停止更新：Redis 不可用。.*运行 msgexchange doctor.*Redis 故障/);
  redis.mend();

  postgres.cut();
  await shows(page, /The boards are .*: PostgreSQL is unavailable.*This is out of date/, 'body');
  await shows(chinese, /航显.*：PostgreSQL 不可用。.*以下内容已过时/);
  postgres.mend();
  await eventually(async () => expect(await page.getByRole('alert').count()).toBe(0));

  await site.processes.kill('worker');
  await site.mailbox.insert(flop(1, { STND: 5 }));
  await visit(page, site, '');
  await shows(
    page,
    /The boards are .*: No worker is running\..*The boards stand still\. Start one: msgexchange worker/,
  );
  await shows(chinese, /WORKER_MISSING .* 已持续 \d+ 秒，报文得不到处理 航显停止更新。 启动该进程：msgexchange worker/);
});

test('the list keeps a late flight, and gives the status and the stand that the boards give', async ({
  site,
  page,
  chinese,
}) => {
  const soon = { SODT: hoursAgo(-2) };
  await site.deliver(
    snapshot(
      record(1, { SODT: hoursAgo(3), ESTT: hoursAgo(-0.5) }),
      record(2, soon, '<FDIV DDES="CKG" DDIR="TO"/>'),
      record(3, soon, '<FRET REID="G"/>'),
      record(4, { SODT: hoursAgo(0.2), ACTT: hoursAgo(0.1) }),
      record(5, soon, '<PSDT PSNO="1"><PSST>S101</PSST></PSDT>'),
      record(6, { ...soon, MAID: 5, CNCL: hoursAgo(1) }),
      ...range(300, 100).map((flid) => record(flid, { SODT: hoursAgo(-5) })),
    ),
  );
  const rows = (await site.web.rows()).filter(({ flid }) => flid < 100).sort((a, b) => a.flid - b.flid);
  expect(rows.map(({ status }) => status.code)).toEqual(['delayed', 'diverted', 'returned', 'departed', 'scheduled']);

  for (const [each, language] of [
    [page, 'en'],
    [chinese, 'zh'],
  ] as const) {
    const text = await visit(each, site, 'flights');
    for (const { flight, status } of rows) expect(text).toMatch(new RegExp(`${flight} [-\\d: ]+ ${status[language]} `));
    expect(text).toContain('S101');
    expect(text).not.toContain('CA6');
  }
  expect(await visit(chinese, site, 'flights/5')).toContain('共享航班 CA6 已取消');

  await page.getByRole('link', { name: 'Show all' }).click();
  await page.reload();
  await shows(page, 'CA399');
});

test('a timeline tells only what happened, and "Set by" leads to the flight\'s own record', async ({ site, page }) => {
  await site.deliver(
    snapshot(...range(1500).map((flid) => record(flid, { REMC: `remark ${flid}`, STND: 1 }))),
    adft('share', { MAID: 1500 }),
    adft('lonely', { MAID: 'nobody' }),
    flop(1500, { STND: '' }),
    range(520).map((PAXC) => flop(1500, { PAXC })),
    flop(1499, gate('07')),
    adft('share2', { MAID: 1499 }),
    flop(1499, gate('08')),
  );
  await site.db.untilDelivered('schd');

  await visit(page, site, 'flights/1499');
  const steps = await page.locator('.timeline > li').allInnerTexts();
  expect(steps.map((step) => /Its codeshare CAshare2 changed/.test(step))).toEqual([false, true, false, false]);
  expect(await visit(page, site, 'flights/lonely')).toMatch(/its master is not a live flight.*SCHD\/ADFT/);
  expect(await textOf(page)).not.toMatch(/on schd|for schd|on msg/);

  await visit(page, site, 'flights/1500');
  await shows(page, /Current stand STND none message 4 /, '#values');
  await page.locator('#values').getByRole('row', { name: 'REMC' }).getByText('message 1').click();
  await shows(page, /Message 1 .*Only the record of flight 1500.*<REMC>remark 1500</);
  expect(await textOf(page)).not.toContain('remark 1499');
});

test('a replay keeps the time of arrival, and "all that match" is what is shown', async ({ site, page, chinese }) => {
  await site.deliver(
    adft(1),
    range(3).map(() => flop(1, { PAXC: 'x' })),
    range(2).map(() => flop(1, { ESTT: 'x' })),
  );
  await site.db.query(
    "update proc_state set arrived_at = '2026-01-02 03:04:05+08', waiting_since = '2026-01-02 03:04:05+08'",
  );

  await visit(chinese, site, 'messages/2');
  await press(chinese, '重放');
  await shows(chinese, /死信 .*PAXC“x”不是整数 .*接收：2026-01-02 03:04:05 重放：\d{4}-/);

  const questions: string[] = [];
  page.on('dialog', (dialog) => void (questions.push(dialog.message()) === 1 ? dialog.dismiss() : dialog.accept()));
  await visit(page, site, 'messages?state=dead');
  await press(page, 'Dismiss all that match');
  await eventually(() => expect(questions).toHaveLength(1));
  await page.getByLabel('To', { exact: true }).press('1');
  await press(page, 'Dismiss all that match');
  await page.getByLabel('To', { exact: true }).press('Backspace');
  await page.getByLabel('Type or subtype').fill('ESTT');
  await press(page, 'Dismiss all that match');
  await shows(page, '2 dead letters are dismissed.');

  expect(questions.map((question) => /\d+/.exec(question)![0])).toEqual(['5', '2']);
  expect(await site.db.query('select mailbox_id::int as id from proc_state where dismissed order by 1')).toEqual([
    { id: 5 },
    { id: 6 },
  ]);
});

test("Bull Board agrees with the ledger, and shows times in the airport's zone", async ({ site, page }) => {
  const jobs = async (status: string) =>
    (await site.web.http(`/admin/queues/api/queues?activeQueue=messages&status=${status}`)).json.queues[0].jobs;

  await site.deliver(adft(1));
  await site.db.query("alter table flight_schd add constraint refuses check (stnd <> '5')");
  await site.deliver(flop(1, { STND: 5 }), flop(1, { PAXC: 'x' }));
  await eventually(async () => expect(await jobs('failed')).toHaveLength(2));
  await site.db.query('alter table flight_schd drop constraint refuses');

  await page.goto(`${site.web.url}/admin/queues/queue/messages?status=failed`);
  await shows(page, 'GMT+8', 'body');

  // This is what a dismissal leaves when Redis is away: the ledger knows of it, and the job does not.
  await site.db.query('update proc_state set dismissed = true where mailbox_id = 3');
  await site.web.http('/admin/queues/api/queues/messages/retry/failed', { method: 'PUT' });

  await eventually(async () => expect(await jobs('failed')).toEqual([]));
  await eventually(async () => expect(await site.web.flight(1)).toMatchObject({ STND: '5' }));
  expect((await jobs('completed')).find(({ data }) => data.mailboxId === 2)).toMatchObject({ isFailed: false });
  expect(await site.web.message(3)).toMatchObject({ state: 'dead', dismissed: true });
});

test('a request is registered, then sent, and then says what its answer did', async ({ open, page, chinese }) => {
  const site = await open({}, ['web', 'worker']);
  await visit(page, site, 'reference');
  const row = page.getByRole('row', { name: 'Airlines' });
  const says = (text: RegExp) =>
    eventually(async () => expect(await row.getByRole('status').innerText()).toMatch(text));

  await row.getByRole('button').click();
  await says(/^registered/);
  await site.run('poller');
  await says(/^sent/);
  await site.deliver(refdata('AIRL/RESP', []));
  await says(/^not used the list has no records, and would have emptied AIRL/);

  await visit(chinese, site, 'requests');
  await shows(chinese, /航空公司 RQRD\/AIRL 应答未采用 列表中没有记录，若应用会清空 AIRL/);
  await press(chinese, '请求航班计划');
  await shows(chinese, /RQFD\/NONE 已发出/);
  await site.deliver(snapshot(record(1), record(2)).replace('DNLD', 'RESP'));
  await shows(chinese, '已应答 共 2 个航班：新增 2，变更 0，删除 0。');
});
