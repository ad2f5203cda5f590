// Clauses of the customer's contract that no other test states. `docs/acceptance.zh-CN.md` cites these by title.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { serveHttp } from '../support/proxy.js';
import { adft, eror, fdel, flop, gate, record, refdata, schd, sis, snapshot } from '../support/sis.js';
import { displayed, firstDeliveries } from '../support/site/topics.js';
import type { Site } from '../support/site.js';

const send = (site: Site, body: string, type = 'text/xml') =>
  site.web.http('/cminmsgs/send', { method: 'POST', body, headers: { 'content-type': type } });

const requestStates = async (site: Site) =>
  (await site.db.query('select state from REQ_TRACK order by id')).map(({ state }) => state);

const untilRequests = (site: Site, count: number) =>
  eventually(async () => expect(await site.mailbox.requests()).toHaveLength(count));

const referenceOf = (site: Site) => site.db.query('select category, code, fields from REF_MASTER order by 1, 2');

test('a post in any of the three types gets its mailbox id at once, and later runs like any row', async ({ open }) => {
  const site = await open({}, ['web']);
  const messages = [adft(1, { REMC: '大雾' }), flop(1, { STND: 5 }), flop(1, gate('07'))];

  for (const [at, type] of ['text/xml', 'application/xml', 'text/plain'].entries()) {
    const { status, json } = await send(site, messages[at], type);
    expect([status, json]).toEqual([200, { is_success: true, err_code: null, err_msg: null, body: at + 1 }]);
  }
  const rows = await site.mailbox.query('SELECT CMINMSGS_CLOB_MSG AS xml FROM CMINMSGS ORDER BY CMINMSGS_ID');
  expect(rows).toEqual(messages.map((xml) => ({ xml })));
  expect([await site.mailbox.unprocessed(), await site.db.count('FLIGHT_SCHD')]).toEqual([[1, 2, 3], 0]);

  await site.run('poller', 'worker');
  await site.deliver(messages.map((xml) => xml.replace('<FLID>1<', '<FLID>2<')));
  const { 1: posted, 2: delivered } = await site.web.flights();

  expect(posted).toMatchObject({ REMC: '大雾', STND: '5', version: 3 });
  expect({ ...posted, FLID: '2', updatedAt: delivered.updatedAt }).toEqual(delivered);
});

test('a post that the mailbox refuses gets an error and no id', async ({ open }) => {
  const site = await open({}, ['web']);
  await site.mailbox.query("CREATE TRIGGER refuse BEFORE INSERT ON CMINMSGS FOR EACH ROW SIGNAL SQLSTATE '45000'");
  const { status, json } = await send(site, adft(1));

  expect([status, json]).toMatchObject([503, { is_success: false, err_code: 'MAILBOX_UNAVAILABLE', body: null }]);
});

test('an external entity or schema is never fetched, from a post or from the mailbox', async ({ site }) => {
  let fetches = 0;
  const url = await serveHttp((_request, _body, response) => void response.end(String(++fetches)));
  const withEntity = adft(1, { REMC: '&x;' }).replace('<MSG>', `<!DOCTYPE MSG [<!ENTITY x SYSTEM "${url}/x">]><MSG>`);
  const schema = `xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="${url}/x.xsd"`;

  expect((await send(site, withEntity)).code).toBe('MALFORMED_XML');
  expect((await site.deliver(withEntity)).state).toBe('dead');
  expect((await site.deliver(adft(1).replace('<MSG>', `<MSG ${schema}>`))).state).toBe('applied');
  expect(fetches).toBe(0);
});

test('a sync call only registers its request, which goes out in the legacy form without dates', async ({ open }) => {
  const site = await open({}, ['web']);
  const { status, body } = await site.web.post('/schd/sync', {
    startDate: '2060-03-01 08:00',
    endDate: '2060-03-02 08:00',
  });

  expect([status, body]).toMatchObject([200, { id: 1, type: 'RQFD', subtype: 'NONE', state: 'queued' }]);
  expect(await site.mailbox.requests()).toEqual([]);

  await site.web.post('/refdata/sync', { categories: ['GLST'] });
  await site.run('poller');
  await untilRequests(site, 2);
  const rows = await site.mailbox.query('SELECT ROUTINGID, COUTMSGS_CLOB_MSG AS xml FROM COUTMSGS ORDER BY 1');
  const form = (rest: string) =>
    expect.stringMatching(`<META><SNDR>OSH5</SNDR><SEQN>\\d{6}</SEQN><DTTM>\\d{14}</DTTM>${rest}</MSG>$`);

  expect(rows).toEqual([
    { ROUTINGID: 'OSH5RQFD', xml: form('<TYPE>RQFD</TYPE><STYP>NONE</STYP></META><RQFD/>') },
    { ROUTINGID: 'OSH5RQRD', xml: form('<TYPE>RQRD</TYPE><STYP>GLST</STYP></META><RQRD><RTYP>GLST</RTYP></RQRD>') },
  ]);
});

test('a new request supersedes the old one and waits for its answer, and an EROR fails it with an alert', async ({
  site,
}) => {
  await site.web.post('/schd/sync');
  await untilRequests(site, 1);
  await site.web.post('/schd/sync');

  // The other type has its own slot. Once its request is out, the sender has also seen the one that waits.
  await site.web.post('/refdata/sync', { categories: ['GLST'] });
  await untilRequests(site, 2);
  expect(await requestStates(site)).toEqual(['superseded', 'queued', 'sent']);

  expect(await site.deliver(schd('RESP', [record(1)]))).toMatchObject({ state: 'skipped', reason: 'SUPERSEDED' });
  await untilRequests(site, 3);
  expect(await site.web.flights()).toEqual({});

  await site.deliver(eror({ TYPE: 'RQFD' }));
  expect(await requestStates(site)).toEqual(['superseded', 'failed', 'sent']);
  await site.web.alertOpens('REQUEST_FAILED');
});

test('an invalid message is dead and an unsupported one skipped, and both are kept and written back', async ({
  site,
}) => {
  const [invalid, unsupported] = [flop(1, { ESTT: 'soon' }), sis('SCHS/DNLD', '<SCHS/>')];
  await site.deliver(adft(1), invalid, unsupported, flop(1, { STND: 5 }));

  expect([await site.web.message(2), await site.web.message(3)]).toMatchObject([
    { state: 'dead', reason: expect.stringContaining('ESTT "soon"'), xml: invalid },
    { state: 'skipped', reason: 'UNSUPPORTED', xml: unsupported },
  ]);
  expect(await site.mailbox.unprocessed()).toEqual([]);
  expect(await site.web.flight(1)).toMatchObject({ STND: '5', version: 2 });
});

test('a time that someone else wrote after we had read the row is not overwritten', async ({ open }) => {
  const site = await open({}, ['web', 'poller']);
  await site.mailbox.insert(adft(1), adft(2));
  await eventually(async () => expect(await site.db.count('PROC_STATE')).toBe(2));
  await site.mailbox.query("UPDATE CMINMSGS SET CMINMSGS_DATE_PROCESSED = '2020-01-01' WHERE CMINMSGS_ID = 1");

  await site.run('worker');
  await eventually(async () => expect(await site.db.count('PROC_STATE where written_back_at is not null')).toBe(2));

  const old = await site.mailbox.query("SELECT CMINMSGS_ID FROM CMINMSGS WHERE CMINMSGS_DATE_PROCESSED = '2020-01-01'");
  expect([old, await site.mailbox.unprocessed()]).toEqual([[{ CMINMSGS_ID: 1 }], []]);
});

test('HTTP and Redis list the same flights without codeshares, and each removal reaches msg with its reason', async ({
  site,
}) => {
  const expectListed = async (...flids: string[]) => {
    const flights = await site.web.flights();
    const hash = Object.entries(await site.hash()).map(([flid, json]) => [flid, JSON.parse(json)]);

    expect(Object.keys(flights)).toEqual(flids);
    expect(Object.fromEntries(hash)).toEqual(flights);
  };

  await site.deliver(snapshot(record(1), record(2, { MAID: 1 }), record(3), record(4), record(5)));
  await expectListed('1', '3', '4', '5');
  expect((await site.web.flight(1)).codeshares).toMatchObject([{ FLID: '2' }]);

  await site.deliver(fdel(2), fdel(3), flop(4, { MAID: 1 }), snapshot(record(1), record(4, { MAID: 1 })));
  await expectListed('1');

  const msg = await site.topics.follow('msg');
  const deletes = () => firstDeliveries(msg).filter(({ change }) => change === 'delete');
  await eventually(() =>
    expect(Object.fromEntries(deletes().map(({ FLID, reason }) => [FLID, reason]))).toEqual({
      2: 'FDEL',
      3: 'FDEL',
      4: 'CODESHARE',
      5: 'ABSENT',
    }),
  );
});

test('schd carries arrays of the latest flights, and nothing for a removal or an idle interval', async ({ open }) => {
  const site = await open({ SCHD_INTERVAL_MS: '300' });
  const batches = await site.topics.follow('schd');
  await site.deliver(snapshot(record(1), record(2)), flop(1, { STND: 5 }), flop(1, { STND: 6 }));
  await site.db.untilDelivered('schd');

  const flights = await site.web.flights();
  await eventually(() => expect(displayed([], batches)).toEqual(flights));
  for (const { key, value } of batches) expect([key, Array.isArray(value)]).toEqual(['schd', true]);

  const endOfTopic = async () => {
    const admin = site.topics.kafka.admin();
    return admin.fetchTopicOffsets(`${site.name}_schd`).finally(() => admin.disconnect());
  };
  const before = await endOfTopic();
  await site.deliver(fdel(2));
  await site.db.untilDelivered('schd');
  await sleep(1000);

  expect(await endOfTopic()).toEqual(before);
});

test('while Kafka is away events wait in the change log, not in MSG_EVENT, with an alert, and then go out in order', async ({
  open,
}) => {
  const notKafka = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void notKafka.close());
  await once(notKafka, 'listening');

  const site = await open({ ALERT_AFTER_MS: '1000' }, []);
  site.processes.spawnWith({ KAFKA_BROKERS: `127.0.0.1:${(notKafka.address() as AddressInfo).port}` }, 'start');
  await site.web.answers('/ready');
  await site.deliver(adft(1), flop(1, { STND: 5 }), flop(1, { STND: 6 }));
  await site.web.alertOpens('KAFKA_UNAVAILABLE');

  expect(await site.db.lagOf('msg')).toBeGreaterThan(0);
  expect(await site.db.count('MSG_EVENT')).toBe(0);

  await site.processes.stop();
  await site.run('start');
  const [msg, batches] = [await site.topics.follow('msg'), await site.topics.follow('schd')];

  await eventually(() => expect(firstDeliveries(msg).map(({ version }) => version)).toEqual([1, 2, 3]));
  await eventually(() => expect(displayed([], batches)).toMatchObject({ 1: { version: 3 } }));
});

test('each category is keyed by the tag that the contract names, and one code may stand in several', async ({
  site,
}) => {
  const keys = {
    COUL: 'COUC',
    ARPT: 'ITCD',
    AIRL: 'ITOP',
    AIRC: 'ITAT',
    REGN: 'RNUM',
    ORGN: 'OGID',
    FLTL: 'FTYP',
    TLST: 'TCOD',
    GLST: 'GCOD',
    SLST: 'SCOD',
    CLST: 'CCOD',
    BLST: 'BCOD',
    CHLT: 'CCOD',
  };
  await site.deliver(
    Object.entries(keys).map(([category, tag]) => refdata(`${category}/DNLD`, [{ [tag]: '01' }])),
    ['GATE', 'STND'].map((RTYP) => refdata('RSTA/UPD', [{ RTYP, RSID: '01' }])),
  );

  expect((await referenceOf(site)).map(({ category, code }) => `${category} ${code}`).sort()).toEqual(
    [...Object.keys(keys).map((category) => `${category} 01`), 'RSTA GATE:01', 'RSTA STND:01'].sort(),
  );
});

test('reference records are added, overwritten and deleted singly, and a bad list stops only its category', async ({
  site,
}) => {
  await site.deliver(
    refdata('GLST/DNLD', [{ GCOD: 'A', PIER: '1', GTML: 'T1' }, { GCOD: 'B' }]),
    refdata('GLST/ADD', [{ GCOD: 'C' }]),
    refdata('GLST/UPD', [{ GCOD: 'A', PIER: '' }]),
    refdata('GLST/DEL', [{ GCOD: 'B' }]),
    refdata('GLST/DNLD', [{ GCOD: 'D' }, { PIER: 'no key' }]),
    refdata('SLST/DNLD', [{ SCOD: '101' }]),
  );

  expect((await site.web.message(5)).state).toBe('dead');
  expect(await referenceOf(site)).toEqual([
    { category: 'GLST', code: 'A', fields: { GCOD: 'A', PIER: null } },
    { category: 'GLST', code: 'C', fields: { GCOD: 'C' } },
    { category: 'SLST', code: '101', fields: { SCOD: '101' } },
  ]);
});

test("the contract's tables exist, a flight has one row, and a repeat adds no version", async ({ site }) => {
  const tables =
    'FLIGHT_ROUTE_POINT REF_MASTER PROC_STATE MSG_EVENT REQ_TRACK SCHD_SNAP_LOG PIPELINE_LOCK UNMAPPED_FIELD';
  for (const table of tables.split(' ')) expect(await site.db.count(table)).toBeGreaterThanOrEqual(0);

  const versionsAfter = async (xml: string) => {
    await site.deliver(xml);
    return (await site.db.query("select version from FLIGHT_SCHD where FLID = '1'")).map(({ version }) => version);
  };
  const seen: number[][] = [];
  for (const xml of [adft(1), adft(1), flop(1, { STND: 5 }), flop(1, { STND: 5 }), snapshot(record(1)), fdel(1)])
    seen.push(await versionsAfter(xml));

  expect(seen).toEqual([[1], [1], [2], [2], [3], [4]]);
});

test("an operator's correction is a FLOP of ours in the mailbox", async ({ site }) => {
  await site.deliver(adft(1, { STND: 5 }));
  await site.web.post('/admin/api/flights/1/correction', { tag: 'STND', before: '5', value: '6' });
  await site.mailbox.settle();
  const [{ xml }] = await site.mailbox.query('SELECT CMINMSGS_CLOB_MSG AS xml FROM CMINMSGS WHERE CMINMSGS_ID = 2');

  expect(xml).toMatch(/<SNDR>OSH5<\/SNDR>.*<TYPE>FLOP<\/TYPE>.*<OSH5_IF_STILL>/s);
  expect(await site.web.flight(1)).toMatchObject({ STND: '6', version: 2 });
});
