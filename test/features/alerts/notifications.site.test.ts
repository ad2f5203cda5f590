import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { Announcer } from '../../../src/features/alerts/announcer.js';
import { raisedAlerts } from '../../../src/features/alerts/stores/alerts.js';
import type { AlertKind } from '../../../src/rules/alerts.js';
import { AlertChanges } from '../../../src/rules/effects.js';
import { saveAlertChanges } from '../../../src/stores/postgres/alert-changes.js';
import { Lease, renewLeases } from '../../../src/stores/postgres/leases.js';
import { verbatim } from '../../../src/texts/words.js';
import { appOf } from '../../support/app.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { serveHttp } from '../../support/proxy.js';
import { adft, flop } from '../../support/sis.js';
import { SiteDatabase } from '../../support/site/database.js';

const QUICK = { ALERT_AFTER_MS: '500' };

test('an open alert is announced again for a new cause, at most once in the repeat time', async ({ open }) => {
  const heard: string[] = [];
  const ALERT_WEBHOOK_URL = await serveHttp((_request, body, response) => {
    const { kind, detail, hasNewCause } = JSON.parse(body);

    if (['DEAD_LETTERS', 'UNKNOWN_FLIGHT'].includes(kind)) heard.push(`${hasNewCause ? 'again' : 'first'}: ${detail}`);
    response.end();
  });
  const site = await open({ ...QUICK, ALERT_WEBHOOK_URL });
  const letRepeatTimePass = () => site.db.query("update alert set announced_at = now() - interval '10 minutes'");

  await site.deliver(adft(1), flop(1, { PAXC: 'x' }), flop(7, { PAXC: 1 }));
  await eventually(() =>
    expect(heard.toSorted()).toEqual(['first: 1 to replay or dismiss', 'first: flight 7, message 3']),
  );

  await site.deliver(flop(1, { PAXC: 'y' }), flop(8, { PAXC: 1 }));
  await eventually(async () => expect(await site.db.count('alert where gains > gains_sent')).toBe(2));
  await sleep(1000);
  expect(heard).toHaveLength(2);

  await letRepeatTimePass();
  await eventually(() =>
    expect(heard.slice(2).toSorted()).toEqual([
      'again: 2 to replay or dismiss',
      'again: flight 8, message 5 (and 1 more)',
    ]),
  );

  // Losing the newest cause does not make the one before it new.
  await site.web.post('/admin/api/messages/4/dismiss', {});
  await eventually(async () => expect(await site.db.count("alert where detail like '1 to replay%'")).toBe(1));
  await letRepeatTimePass();
  await sleep(1000);
  expect(heard).toHaveLength(4);
  expect(site.processes.log).toContain('new cause: Dead letters need attention: 2 to replay or dismiss');
});

test('a cause that is only reported again is not new', async ({ open }) => {
  const site = await open({}, []);
  const { postgres, installed } = await appOf(site);

  async function isNew(kind: AlertKind, subject: string, detail: string) {
    await site.db.query("update alert_cause set arose_at = '2020-01-01'");
    await saveAlertChanges(postgres.db, new AlertChanges().raise(kind, subject, verbatim(detail)));

    return (await raisedAlerts(postgres.db, installed.alerts)).get(kind)!.causes.newest > Date.parse('2020-01-02');
  }

  expect([
    await isNew('SNAPSHOT_INVALID', '', 'message 1'),
    await isNew('SNAPSHOT_INVALID', '', 'message 1'),
    await isNew('SNAPSHOT_INVALID', '', 'message 2'),
    await isNew('ARCHIVE_FAILING', '1', 'one reason'),
    await isNew('ARCHIVE_FAILING', '1', 'another reason'),
    await isNew('ARCHIVE_FAILING', '2', 'another reason'),
    await isNew('UNKNOWN_FLIGHT', '1', 'message 3'),
    await isNew('UNKNOWN_FLIGHT', '1', 'message 4'),
  ]).toEqual([true, false, true, true, false, true, true, false]);
});

test('a process that can only renew its leases gives them up, and says that PostgreSQL is away', async ({
  open,
  sandbox,
}) => {
  const heard: string[] = [];
  const ALERT_WEBHOOK_URL = await serveHttp((_request, body, response) => {
    heard.push(JSON.parse(body).kind);
    response.end();
  });
  const site = await open({ ALERT_WEBHOOK_URL }, ['poller']);
  const [observer, owner] = [await site.db.pool.connect(), new SiteDatabase(sandbox.settings().DATABASE_URL)];
  const leases = async () => (await observer.query('select from pipeline_lock where held_until > now()')).rowCount;
  await eventually(async () => expect(await leases()).toBe(2));

  // The server admits no new connection, and only the one that does nothing but renew the leases survives.
  await owner.query(`alter database ${site.name} allow_connections false`);
  const endTheOthers = `
    select pg_terminate_backend(pid) from pg_stat_activity
    where datname = '${site.name}' and application_name = 'msgexchange' and query not like '%insert into pipeline_lock%'`;

  try {
    await eventually(async () => {
      await Promise.all([owner.query(endTheOthers), sleep(200)]);
      expect([await leases(), heard.includes('DATABASE_UNAVAILABLE')]).toEqual([0, true]);
    }, 60_000);
  } finally {
    observer.release();
    await owner.pool.end();
  }
});

test('a refusal inside a 200 is logged, alerted and tried again', async ({ open }) => {
  const taken: string[] = [];
  let errcode = 40008;
  const robot = await serveHttp((_request, body, response) => {
    if (errcode === 0) taken.push(JSON.parse(body).kind);
    response.end(JSON.stringify({ errcode, errmsg: 'robot-key says no' }));
  });
  const site = await open({ ...QUICK, ALERT_WEBHOOK_URL: `${robot}/send?key=robot-key` });

  async function testAlert() {
    const { json } = await site.processes.json('doctor', '--test-alert');
    return json.find(({ name }: any) => name === 'test alert');
  }

  await site.web.alertOpens('ALERTS_UNDELIVERED');
  expect(site.processes.log).toContain('the webhook answered 200, errcode 40008: *** says no');
  expect(await testAlert()).toMatchObject({ ok: false, detail: expect.stringContaining('40008') });

  errcode = 0;
  expect(await testAlert()).toMatchObject({ ok: true, detail: 'sent as json, and the webhook answered 200' });
  await site.web.alertClears('ALERTS_UNDELIVERED');

  expect(taken).toEqual(expect.arrayContaining(['TEST_ALERT', 'NO_SNAPSHOT', 'ALERTS_UNDELIVERED']));
  expect(site.processes.log).not.toContain('robot-key');
});

test('a chat hears of what is open and critical first, and a new leader keeps the gap', async ({ open }) => {
  const calls: { at: number; heading: string }[] = [];
  const ALERT_WEBHOOK_URL = await serveHttp((_request, body, response) => {
    calls.push({ at: performance.now(), heading: JSON.parse(body).text.content.split('\n', 2).join(' ') });
    response.end();
  });
  const site = await open({ ALERT_WEBHOOK_URL, ALERT_WEBHOOK_FORMAT: 'wecom', ALERT_LANGUAGE: 'en' }, []);
  const app = await appOf(site);

  await site.db.query(`
    insert into alert (kind, detail, resolved_at)
    values ('NEW_TAG', 'X', null), ('WEB_MISSING', 'old', now()), ('WEB_MISSING', 'new', null)`);

  for (const count of [1, 2]) {
    const lease = new Lease('monitor');
    const announcer = new Announcer(app, lease);

    await eventually(async () => {
      await renewLeases(app.postgres.db, [lease], () => announcer.takeLead());
      await announcer.announceNext();
      expect(calls).toHaveLength(count);
    });
    await lease.release(app.postgres.db);
  }

  expect(calls.map(({ heading }) => heading)).toEqual([
    '[Critical] No web process is running Detail: new',
    '[Warning] The AODB sent a tag that we have never seen Detail: X',
  ]);
  expect(calls[1].at - calls[0].at).toBeGreaterThanOrEqual(3500);
});
