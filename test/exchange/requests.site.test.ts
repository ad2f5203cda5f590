import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { TcpProxy } from '../support/proxy.js';
import { adft, range, record, schd } from '../support/sis.js';
import type { Site } from '../support/site.js';

const outbound = (site: Site) => site.mailbox.query('SELECT COUTMSGS_CLOB_MSG AS xml FROM COUTMSGS');
const reaches = (site: Site, id: number, expected: object) =>
  eventually(async () => expect((await site.web.http(`/admin/api/requests/${id}`)).body).toMatchObject(expected));

async function withFaultOnInsert(site: Site, fault: ReturnType<TcpProxy['inspect']>) {
  const proxy = await TcpProxy.before(site.settings.MAILBOX_URL);
  let inserts = 0;

  proxy.inspect = (sent) => (sent.includes('INSERT INTO `COUTMSGS`') && ++inserts === 1 ? fault : undefined);
  // Without TLS, so that the proxy can see the statement.
  site.settings.MAILBOX_URL = `${proxy.url}?ssl=false`;
  await site.run('start');
  await site.web.post('/schd/sync');

  return () => inserts;
}

test('a write whose reply is lost is found again, and not repeated', async ({ open }) => {
  const site = await open({}, []);
  const inserts = await withFaultOnInsert(site, 'drop-reply');

  await reaches(site, 1, { state: 'sent', write: 'written' });
  expect(site.processes.log).toContain('may or may not');
  expect([inserts(), (await outbound(site)).length]).toEqual([1, 1]);
});

test('a kill between the write and our record of it does not repeat it', async ({ open }) => {
  const site = await open({}, []);
  const inserts = await withFaultOnInsert(site, 'hold-reply');

  await eventually(async () => expect(await outbound(site)).toHaveLength(1));
  await site.processes.kill();
  expect(await site.db.query('select write_state from req_track')).toEqual([{ write_state: 'writing' }]);

  await site.run('start');
  await reaches(site, 1, { write: 'written' });
  expect((await site.deliver(schd('RESP', [record(1)]))).state).toBe('applied');
  expect([inserts(), (await outbound(site)).length]).toEqual([1, 1]);
});

test('a write that cannot be found alerts, counts as sent and times out', async ({ open }) => {
  const site = await open({ REQUEST_TIMEOUT_MS: '8000' }, []);
  const inserts = await withFaultOnInsert(site, 'drop-request');

  await site.web.alertOpens('REQUEST_UNCERTAIN');
  await reaches(site, 1, { state: 'timed_out', write: 'uncertain' });
  expect([inserts(), (await outbound(site)).length]).toEqual([1, 0]);
});

test('a write that the mailbox refuses stays queued until it can be made', async ({ site }) => {
  await site.mailbox.query("CREATE TRIGGER refuse BEFORE INSERT ON COUTMSGS FOR EACH ROW SIGNAL SQLSTATE '45000'");
  await site.web.post('/schd/sync');
  await site.web.alertOpens('REQUEST_NOT_WRITTEN');

  await site.mailbox.query('DROP TRIGGER refuse');
  await reaches(site, 1, { state: 'sent', write: 'written' });
  await site.web.alertClears('REQUEST_NOT_WRITTEN');
  expect(await outbound(site)).toHaveLength(1);
});

test('bad bodies are refused by field, and the database itself allows one request in flight', async ({ site }) => {
  const refusal = async (body: unknown, path = '/refdata/sync') => {
    const { status, message } = await site.web.post(path, body);
    return `${status} ${message}`;
  };

  expect(await refusal({ categories: ['GLST', 'CITY'] })).toMatch(/^400 categories\.1: "CITY" is not one of/);
  expect(await refusal({ categories: 'GLST' })).toMatch(/^400 categories:/);
  expect(await refusal({ category: ['GLST'] })).toMatch(/^400 .*category/);
  expect(await refusal({ startDate: 5 }, '/schd/sync')).toMatch(/^400 startDate:/);
  expect((await site.web.http('/refdata/sync', { method: 'POST', body: '{"categories":' })).message).toMatch(
    /^body: not JSON/,
  );
  expect(await site.db.count('req_track')).toBe(0);

  await Promise.all(range(10).map(() => site.web.post('/refdata/sync', { categories: [' glst', 'SLST'] })));
  await eventually(async () => expect(await outbound(site)).toHaveLength(1));
  expect(await site.db.count("req_track where state <> 'superseded'")).toBe(2);
  await expect(site.db.query("update req_track set in_flight = true where state = 'queued'")).rejects.toThrow(
    /req_track_one_in_flight/,
  );
});

test('a retry waits while the AODB is silent, and goes out when it speaks', async ({ open }) => {
  const site = await open({
    REQUEST_TIMEOUT_MS: '500',
    REQUEST_ATTEMPTS: '2',
    REQUEST_BACKOFF_MS: '10',
    AODB_SILENCE_MS: '3000',
  });
  await site.web.alertOpens('AODB_SILENT');
  await site.web.post('/schd/sync');

  await site.web.alertOpens('REQUEST_TIMED_OUT');
  await site.web.post('/refdata/sync', { categories: ['GLST'] });
  await reaches(site, 3, { state: 'timed_out' });
  await reaches(site, 2, { state: 'queued', attempt: 2 });

  await site.deliver(adft(1));
  await reaches(site, 2, { state: 'timed_out' });
  await reaches(site, 4, { state: 'timed_out' });
  expect([await site.db.count('req_track'), (await outbound(site)).length]).toEqual([4, 4]);
});

test.for([
  ['promptly', 'answered'],
  ['error', 'failed'],
  ['wrongly', 'timed_out'],
  ['late', 'timed_out'],
  ['never', 'timed_out'],
])('when the simulator answers %s, sync --wait ends %s', async ([manner, state], { open }) => {
  const site = await open({ REQUEST_TIMEOUT_MS: state === 'timed_out' ? '1000' : '60000' });
  site.processes.spawn('simulate', '--days', '0', '--stay', '--flights', '10', '--answer', manner, '--late-by', '2500');
  await eventually(() => expect(site.processes.log).toContain('Playing'));

  const { code, stdout } = await site.processes.command('sync', 'reference', 'glst', '--wait', '--json');
  expect([code, JSON.parse(stdout)[0].state]).toEqual([state === 'answered' ? 0 : 1, state]);

  if (manner === 'late' || manner === 'wrongly')
    await eventually(async () => expect((await site.web.message(1))?.reason).toBe('NO_OPEN_REQUEST'));
  expect(await site.db.count('ref_gate')).toBe(state === 'answered' ? 40 : 0);
});
