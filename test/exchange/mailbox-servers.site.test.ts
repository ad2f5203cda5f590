import iconv from 'iconv-lite';
import mysql from 'mysql2/promise';
import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { MAILBOX_RECIPE } from '../support/oracle-mysql.js';
import { adft, range, record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

const FOG = { REMC: '大雾' };

const insertBytes = (site: Site, bytes: Uint8Array) =>
  site.mailbox.query('INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG) VALUES (?)', Buffer.from(bytes));
const post = (site: Site, body: string) => site.web.http('/cminmsgs/send', { method: 'POST', body });

test.for([
  ['MEDIUMBLOB', '', 'utf-8'],
  ['MEDIUMBLOB', 'GBK', 'gbk'],
  ['MEDIUMTEXT CHARACTER SET latin1', 'UTF-8', 'utf-8'],
  ['MEDIUMTEXT CHARACTER SET latin1', 'gb2312', 'gbk'],
  ['MEDIUMTEXT CHARACTER SET gbk', '', 'gbk'],
  ['MEDIUMTEXT CHARACTER SET utf16', 'gbk', 'utf-16be'],
])(
  'a column of %s, with MAILBOX_ENCODING=%s, is read and written as %s',
  async ([type, MAILBOX_ENCODING, held], { open }) => {
    const site = await open({ MAILBOX_ENCODING }, []);
    await site.mailbox.query(`ALTER TABLE CMINMSGS MODIFY CMINMSGS_CLOB_MSG ${type}`);
    await insertBytes(site, iconv.encode(snapshot(...range(100).map((flid) => record(flid, FOG))), held));
    await insertBytes(site, iconv.encode(adft(101, FOG), held));
    await site.run('start');

    expect((await post(site, adft(102, FOG))).body).toBe(3);
    await site.mailbox.settle();
    expect(Object.values(await site.web.flights()).map(({ REMC }) => REMC)).toEqual(range(102).map(() => FOG.REMC));
    expect((await site.web.message(2)).xml).toBe(adft(101, FOG));

    const [{ hex }] = await site.mailbox.query(
      'SELECT HEX(CMINMSGS_CLOB_MSG) AS hex FROM CMINMSGS WHERE CMINMSGS_ID = 3',
    );
    expect(iconv.decode(Buffer.from(hex, 'hex'), held)).toBe(adft(102, FOG));
  },
);

test('a latin1 column is not read, and not written, until its encoding is named', async ({ open }) => {
  const site = await open({ ALERT_AFTER_MS: '1000' }, []);
  await site.mailbox.query('ALTER TABLE CMINMSGS MODIFY CMINMSGS_CLOB_MSG MEDIUMTEXT CHARACTER SET latin1');
  await site.mailbox.insert(adft(1, { REMC: 'Zürich €' }));
  await site.run('start');

  await site.web.alertOpens('MAILBOX_UNAVAILABLE');
  expect((await site.processes.command('doctor')).stdout).toContain('MAILBOX_ENCODING');
  expect([(await post(site, adft(2))).status, await site.db.count('proc_state')]).toEqual([503, 0]);

  await site.processes.kill();
  site.settings.MAILBOX_ENCODING = 'latin1';
  await site.run('start');
  await site.mailbox.settle();
  expect(await site.web.flight(1)).toMatchObject({ REMC: 'Zürich €' });
  expect((await post(site, adft(2, FOG))).code).toBe('BAD_ENCODING');
});

test('bytes that are not in the encoding make a message dead, until the setting is corrected', async ({ site }) => {
  await site.mailbox.query('ALTER TABLE CMINMSGS MODIFY CMINMSGS_CLOB_MSG MEDIUMBLOB');
  await insertBytes(site, iconv.encode(adft(1, FOG), 'gbk'));
  await site.mailbox.settle();

  expect((await site.web.message(1)).reason).toMatch(/^BAD_ENCODING.*MAILBOX_ENCODING/);

  await site.processes.kill();
  site.settings.MAILBOX_ENCODING = 'gbk';
  await site.run('start');
  await site.processes.command('replay', '1');
  await eventually(async () => expect(await site.web.flight(1)).toMatchObject(FOG));
});

test.for([
  'DROP PRIMARY KEY, ADD KEY `by id` (CMINMSGS_ID)',
  'DROP PRIMARY KEY, ADD UNIQUE (CMINMSGS_ID), ADD own INT NOT NULL DEFAULT 0, ADD PRIMARY KEY (own, CMINMSGS_ID)',
])('the id need not be the primary key: %s', async (change, { open }) => {
  const site = await open({}, []);
  await site.mailbox.query(`ALTER TABLE CMINMSGS ${change}`);
  await site.run('start');

  expect(await site.deliver(adft(1), adft(2))).toMatchObject({ state: 'applied' });
});

test('a user with the default login gets in by a plain URL, over TLS wherever the server offers it', async ({
  open,
}) => {
  const site = await open({}, []);
  const user = `'${site.name}'@'127.0.0.1'`;
  const [{ Value: certificate }] = await site.mailbox.query("SHOW VARIABLES LIKE 'ssl_cert'");

  await site.mailbox.query(`CREATE USER ${user} IDENTIFIED BY 'p' ${certificate ? 'REQUIRE SSL' : ''}`);
  await site.mailbox.query(`GRANT ALL ON ${site.name}.* TO ${user}`);
  site.settings.MAILBOX_URL = site.settings.MAILBOX_URL.replace(/root:\w+/, `${site.name}:p`);
  await site.run('start');

  expect(await site.deliver(adft(1))).toMatchObject({ state: 'applied' });
  await site.mailbox.query(`DROP USER ${user}`);
});

test('a server that logs by statement takes our writes, and one that turns read-only is down', async ({
  open,
  startServer,
}) => {
  const server = await startServer(MAILBOX_RECIPE, {
    args: ['--log-bin=log', '--server-id=1', '--binlog-format=STATEMENT'],
  });
  const site = await open({ ...server.settings(), ALERT_AFTER_MS: '2000' });
  const mailbox = await mysql.createConnection(server.settings().MAILBOX_URL);
  const count = async (rows: string) => (await mailbox.query<any[]>(`SELECT COUNT(*) AS n FROM ${rows}`))[0][0].n;

  await post(site, adft(1));
  await site.web.post('/schd/sync');
  await eventually(async () =>
    expect([await count('CMINMSGS WHERE CMINMSGS_DATE_PROCESSED IS NOT NULL'), await count('COUTMSGS')]).toEqual([
      1, 1,
    ]),
  );

  // It may be a replica that has fallen behind, so as of stands still too.
  await mailbox.query('SET GLOBAL read_only = 1').finally(() => mailbox.end());
  for (const kind of ['MAILBOX_UNAVAILABLE', 'DATA_STALE']) await site.web.alertOpens(kind);
});
