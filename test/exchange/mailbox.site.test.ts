import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { MARIADB } from '../../src/sandbox/databases.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, fdel, flop, gate, range, record, refdata, snapshot } from '../support/sis.js';
import { SiteMailbox } from '../support/site/mailbox.js';
import { CLI } from '../support/site/processes.js';
import { firstDeliveries } from '../support/site/topics.js';

test('a row whose transaction commits late takes its place, as one version', async ({ site }) => {
  await site.deliver(adft(1));
  const adapter = await site.mailbox.pool.getConnection();
  await adapter.beginTransaction();
  await adapter.query('INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG) VALUES (?), (?)', [
    flop(1, { STND: 'old', RUNW: '02L' }),
    refdata('GLST/DNLD', [{ GCOD: 'A' }, { GCOD: 'B' }]),
  ]);

  await site.deliver(
    flop(1, { STND: 'new' }),
    flop(1, gate('7')),
    refdata('GLST/DEL', [{ GCOD: 'A' }]),
    refdata('GLST/ADD', [{ GCOD: 'C' }]),
  );
  await adapter.commit();
  adapter.release();
  await site.mailbox.settle(10_000);

  expect(await site.web.flight(1)).toMatchObject({ STND: 'new', RUNW: '02L', GTDT: [{ GATE: '7' }], version: 4 });
  expect(await site.db.query('select code from ref_master order by 1')).toEqual([{ code: 'B' }, { code: 'C' }]);

  const msg = await site.topics.follow('msg');
  await eventually(() => expect(firstDeliveries(msg).map(({ mailboxId }) => mailboxId)).toEqual([1, 4, 5, 2]));
});

test('a late snapshot goes under the changes that followed it, and a row behind it is superseded', async ({ site }) => {
  await site.deliver(snapshot(record(1), record(2), record(3)));
  await site.mailbox.insertAt(10, flop(1, { STND: 5 }));
  await site.deliver(adft(2, { REMC: 'back' }), flop(4, { STND: 4 }), fdel(3));

  await site.mailbox.insertAt(5, snapshot(record(1, { TRML: 'T1' }), record(3), record(4)));
  await site.mailbox.settle();
  await site.mailbox.insertAt(3, flop(1, { RUNW: '02L' }));
  await site.mailbox.settle();

  expect(Object.values(await site.web.flights())).toMatchObject([
    { FLID: '1', STND: '5', TRML: 'T1' },
    { FLID: '2', REMC: 'back' },
    { FLID: '4', STND: '4' },
  ]);
  expect([(await site.web.message(12)).state, (await site.web.message(3)).reason]).toEqual(['applied', 'SUPERSEDED']);
});

test('years of processed rows are passed over, and the sweep still finds what is unprocessed among them', async ({
  open,
}) => {
  const site = await open({ LATE_ROW_WINDOW_MS: '200' }, []);
  await site.mailbox.query(
    'INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_PROCESSED) VALUES ?',
    range(100_000).map(() => ['old', '2020-01-01']),
  );
  await site.mailbox.insertAt(200_000, snapshot(record(1)));
  await site.takeOver();
  await site.run('start');

  await site.mailbox.insertAt(5_000_000_000, flop(1, { STND: 5 }));
  await site.mailbox.settle();
  await eventually(async () => expect(await site.db.count('mailbox_cursor where floor = head')).toBe(1));

  await site.mailbox.insertAt(200_001, flop(1, { RUNW: '02L' }));
  await site.mailbox.query('UPDATE CMINMSGS SET CMINMSGS_DATE_PROCESSED = NULL WHERE CMINMSGS_ID = 200000');
  await site.mailbox.settle();

  expect(await site.web.flight(1)).toMatchObject({ STND: '5', RUNW: '02L', version: 3 });
  expect(await site.db.count('proc_state')).toBe(3);
  expect(
    await site.mailbox.query("SELECT COUNT(*) AS n FROM CMINMSGS WHERE CMINMSGS_DATE_PROCESSED = '2020-01-01'"),
  ).toEqual([{ n: 100_000 }]);
});

test('an idle service reads at most 10,000 rows a minute of a large mailbox, and so does a paused one', async ({
  open,
  startServer,
}) => {
  const url = (await startServer(MARIADB)).settings().MAILBOX_URL;
  const site = await open({ MAILBOX_URL: url, LATE_ROW_WINDOW_MS: '200' }, []);
  // The rate depends on the real timers.
  site.processes.program = [CLI];
  const mailbox = new SiteMailbox(url);
  onTestFinished(() => mailbox.pool.end());

  const fill = () =>
    mailbox.query(
      "INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_PROCESSED) SELECT 'old', NOW() FROM seq_1_to_50000",
    );
  const rowsRead = async () => Number((await mailbox.query("SHOW GLOBAL STATUS LIKE 'Rows_read'"))[0].Value);
  const rowsAMinute = async () => {
    const before = await rowsRead();
    await sleep(10_000);
    return 6 * ((await rowsRead()) - before);
  };

  await fill();
  await mailbox.insert(snapshot(record(1)));
  await site.takeOver();
  await site.run('start');
  await eventually(async () => expect(await site.db.count('mailbox_cursor where floor = head')).toBe(1));
  expect(await rowsAMinute()).toBeLessThan(10_000);

  await site.processes.command('pause');
  await sleep(2500);
  await fill();
  expect((await site.web.http('/admin/api/overview')).body.stages.mailbox.count).toBe(50_000);

  // The monitor counts the new rows once too, which may fall into the first ten seconds.
  await eventually(async () => expect(await rowsAMinute()).toBeLessThan(10_000), 15_000);
});

test('an old row without its mark raises an alert, but as of goes on', async ({ open }) => {
  const site = await open({ MESSAGE_RETENTION_MS: '100', PRUNE_INTERVAL_MS: '300', LATE_ROW_WINDOW_MS: '200' });
  const setMark = (to: string) =>
    site.mailbox.query(`UPDATE CMINMSGS SET CMINMSGS_DATE_PROCESSED = ${to} WHERE CMINMSGS_ID = 2`);
  const asOf = async () => Date.parse((await site.web.http('/all/flights')).headers.get('data-as-of') ?? '');

  await site.deliver(snapshot(record(1)), flop(1, { STND: 'old' }), flop(1, { STND: 'new' }));
  await eventually(async () => expect(await site.db.count('proc_state')).toBe(0));

  // While it is the last row that the adapter has kept, it looks like a reset. A new row shows that it is none.
  await site.mailbox.query('DELETE FROM CMINMSGS WHERE CMINMSGS_ID = 3');
  await setMark('NULL');
  await site.web.alertOpens('MAILBOX_ID_REUSED');
  expect(await site.db.count("alert_cause where detail like '%msgexchange resume'")).toBe(1);
  await site.mailbox.insert(flop(1, { RUNW: '02L' }));

  const openedAt = Date.now();
  await eventually(async () => expect(await asOf()).toBeGreaterThan(openedAt));
  expect([await site.mailbox.unprocessed(), (await site.web.flight(1)).STND]).toEqual([[2], 'new']);
  expect(await site.web.alerts()).toContain('MAILBOX_ID_REUSED');

  await setMark('NOW()');
  await eventually(async () => expect(await site.db.count("alert_cause where kind = 'MAILBOX_ID_REUSED'")).toBe(0));
});

test('rows that a shadow left unmarked are marked after the takeover, even if they are pruned first', async ({
  open,
}) => {
  const site = await open({ SHADOW: 'true', LATE_ROW_WINDOW_MS: '200' }, []);
  await site.mailbox.insertMarked(snapshot(record(1)));
  await site.mailbox.insert(flop(1, { STND: 'old' }));
  await site.mailbox.insertMarked(flop(1, { STND: 'new' }));
  await site.run('start');
  await site.db.untilDelivered('writeBack');
  await eventually(async () => expect(await site.db.count('mailbox_cursor where floor = 3')).toBe(1));
  await site.processes.stop();

  site.settings.SHADOW = 'false';
  expect(await site.processes.command('takeover', '--yes', '--watch', '0')).toMatchObject({ code: 0 });
  await site.db.query('delete from proc_text; delete from proc_state; update mailbox_cursor set pruned_seq = 3');
  await site.run('start');
  await site.mailbox.settle();

  expect(await site.web.flight(1)).toMatchObject({ STND: 'new' });
  expect(await site.db.count("alert_cause where kind = 'MAILBOX_ID_REUSED'")).toBe(0);
});

test('after a reset, resume reads the new rows in order and loses none', async ({ site }) => {
  await site.deliver(adft(1), flop(1, { STND: 1 }));
  expect((await site.processes.command('resume', '--yes')).stderr).toMatch(/nothing to resume/);

  await site.mailbox.query('TRUNCATE CMINMSGS');
  await site.mailbox.insert(adft(2), flop(1, { STND: 2 }), flop(1, { STND: 3 }), flop(2, { STND: 4 }));
  await site.web.alertOpens('MAILBOX_ID_REUSED');
  await eventually(async () => expect(await site.mailbox.unprocessed()).toEqual([1, 2]));

  expect((await site.processes.command('resume')).stdout).toMatch(/would read rows 1 to 4/);
  expect((await site.processes.command('resume', '--yes')).code).toBe(0);
  await site.mailbox.settle();
  await site.web.alertClears('MAILBOX_ID_REUSED');

  expect(Object.values(await site.web.flights())).toMatchObject([{ STND: '3' }, { STND: '4' }]);
  expect((await site.web.message(1)).FLID).toBe('2');
  expect((await site.web.http('/admin/api/messages/1?seq=1')).body.FLID).toBe('1');
});

test('three grants are enough; without UPDATE it goes on, alerts, and catches up', async ({ open }) => {
  const site = await open({ ALERT_AFTER_MS: '1000', MAILBOX_IN_TABLE: 'CMINMSGS', MAILBOX_OUT_TABLE: 'coutmsgs' }, []);
  const user = `'${site.name}'@'127.0.0.1'`;
  const update = 'UPDATE (CMINMSGS_DATE_PROCESSED) ON CMINMSGS';

  await site.mailbox.query('RENAME TABLE COUTMSGS TO coutmsgs');
  await site.mailbox.query(`CREATE USER ${user} IDENTIFIED BY 'p@ss'`);
  for (const grant of ['SELECT, INSERT ON CMINMSGS', 'SELECT, INSERT ON coutmsgs', update])
    await site.mailbox.query(`GRANT ${grant} TO ${user}`);
  site.settings.MAILBOX_URL = site.settings.MAILBOX_URL.replace(/root:\w+/, `${site.name}:p%40ss`);
  await site.run('start');

  await site.web.http('/cminmsgs/send', { method: 'POST', body: adft(1) });
  await site.web.post('/schd/sync');
  await site.mailbox.settle();
  await eventually(async () => expect(await site.mailbox.query('SELECT 1 FROM coutmsgs')).toHaveLength(1));

  await site.mailbox.query(`REVOKE ${update} FROM ${user}`);
  await site.mailbox.insert(flop(1, { STND: 5 }));
  await site.web.alertOpens('WRITE_BACK_STUCK');
  await site.mailbox.insert(flop(1, { STND: 6 }));
  await eventually(async () => expect(await site.web.flight(1)).toMatchObject({ STND: '6', version: 3 }));
  expect(await site.mailbox.unprocessed()).toEqual([2, 3]);

  await site.mailbox.query(`GRANT ${update} TO ${user}`);
  await site.mailbox.settle();
  await site.web.alertClears('WRITE_BACK_STUCK');
  await site.mailbox.query(`DROP USER ${user}`);
});

test('a row that someone keeps locked holds up no other write-back', async ({ open }) => {
  const site = await open({}, []);
  await site.mailbox.insert(adft(1), adft(2), adft(3));
  const other = await site.mailbox.pool.getConnection();
  await other.beginTransaction();
  await other.query('SELECT 1 FROM CMINMSGS WHERE CMINMSGS_ID = 2 FOR UPDATE');

  await site.run('start');
  await site.mailbox.insert(adft(4));
  await eventually(async () => expect(await site.mailbox.unprocessed()).toEqual([2]));

  await other.rollback();
  other.release();
  await site.mailbox.settle();
});

test('resume also reads new rows that were taken for late ones, and refuses to take a stray row for a reset', async ({
  site,
}) => {
  await site.mailbox.insertAt(3, snapshot(record(1)));
  await site.deliver(range(5).map((STND) => flop(1, { STND })));

  await site.mailbox.query(
    "UPDATE CMINMSGS SET CMINMSGS_CLOB_MSG = 'edited', CMINMSGS_DATE_PROCESSED = NULL WHERE CMINMSGS_ID = 4",
  );
  expect((await site.processes.command('resume', '--yes')).stderr).toMatch(/stray row/);

  await site.mailbox.query('TRUNCATE CMINMSGS');
  expect((await site.deliver(flop(1, { RENO: 'B1' }), adft(2))).reason).toBe('SUPERSEDED');
  await site.mailbox.insert(flop(2, { STND: 7 }));

  expect((await site.processes.command('resume', '--yes')).stdout).toMatch(/^Reading rows 1 to 3/);
  await site.mailbox.settle();
  expect(Object.values(await site.web.flights())).toMatchObject([{ RENO: 'B1' }, { STND: '7' }]);
});

test('a transaction that stays open for many windows is still watched for, so as of never passes its row', async ({
  open,
}) => {
  const site = await open({ LATE_ROW_WINDOW_MS: '200' });
  await site.deliver(adft(1));
  const adapter = await site.mailbox.pool.getConnection();

  try {
    await adapter.beginTransaction();
    await adapter.query('INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG) VALUES (?)', [flop(1, { RUNW: '02L' })]);
    await site.deliver(flop(1, { STND: 5 }));

    await eventually(async () =>
      expect(await site.db.count("mailbox_cursor where floor_moved_at < now() - interval '4 s'")).toBe(1),
    );
    expect(await site.db.count('mailbox_cursor where floor < 2')).toBe(1);
    await adapter.commit();
  } finally {
    adapter.release();
  }

  await eventually(async () => expect(await site.db.count('mailbox_cursor where floor = 3')).toBe(1));
  await site.mailbox.settle();
  expect(await site.web.flight(1)).toMatchObject({ RUNW: '02L', STND: '5' });
});
