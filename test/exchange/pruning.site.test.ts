import pg from 'pg';
import { expect } from 'vitest';
import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { LOCKS } from '../../src/stores/postgres/connection.js';
import { takeBarrierLockBetweenGroups } from '../../src/stores/postgres/locks.js';
import { appOf } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, flop, range, record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

const SHORT = {
  MESSAGE_RETENTION_MS: '200',
  LOG_RETENTION_MS: '200',
  PRUNE_INTERVAL_MS: '300',
  LATE_ROW_WINDOW_MS: '100',
};

async function sizes(site: Site) {
  const tables = await site.db.query(
    "select tablename from pg_tables where schemaname = 'public' and tablename <> 'flight_tombstone'",
  );
  const counts: Record<string, number> = {};
  for (const { tablename } of tables) counts[tablename] = await site.db.count(tablename);

  // Locks and probes come and go, and expire by themselves.
  const all = await site.redis.keys(`${site.name}_*`);
  const lifetimes = await Promise.all(all.map((key) => site.redis.pttl(key)));
  const keys = all.filter((_, at) => lifetimes[at] === -1);

  counts.redisKeys = keys.filter((key) => !key.includes(':repeatable:')).length;
  counts.repeatableRuns = Math.max(0, keys.length - counts.redisKeys - 60);
  counts.redisVersions = await site.redis.hlen(`${site.name}_flightInfo:versions`);
  return counts;
}

test('after several days, no table and nothing in Redis is larger than after the first', async ({
  open,
  historyUrl: _,
}) => {
  const site = await open({ ...SHORT, ARCHIVE_AFTER_MS: '1500', ARCHIVE_INTERVAL_MS: '500' });
  const aodb = new Aodb({ seed: 1, flights: 100, day: '2020-01-01' });
  const empty = {
    flight_schd: 0,
    proc_state: 0,
    change_log: 0,
    msg_receipt: 0,
    redisVersions: 0,
    operator_action: 0,
    unmapped_field: 0,
    throughput: 0,
    alert_cause: 0,
    // The days are long past, so SCHEDULE_RUNNING_OUT stays open.
    alert: 1,
  };
  const days: Record<string, number>[] = [];

  while (days.length < 4) {
    await site.deliver([...aodb.nextDay()]);
    await site.web.post('/admin/api/messages/dismiss', { state: 'dead' });
    await site.db.query("update alert_cause set raised_at = '2020-01-01'");

    days.push(
      await eventually(async () => {
        const now = await sizes(site);
        expect(now).toMatchObject(empty);
        expect(now.redisKeys, (await site.redis.keys(`${site.name}_*`)).join()).toBeLessThanOrEqual(
          days[0]?.redisKeys ?? Infinity,
        );
        return now;
      }),
    );
  }

  // The counters have one row for each bucket of a histogram, so they are bounded but need not all exist on day one.
  expect(days[3].counter).toBeLessThanOrEqual(34);
  expect(Object.keys(days[0]).filter((name) => name !== 'counter' && days[3][name] > days[0][name])).toEqual([]);
  expect(await site.db.count('flight_tombstone')).toBe(400);
  expect(await site.web.alerts()).toEqual(['SCHEDULE_RUNNING_OUT']);
});

test('a dead letter, an unsent event and a row not written back are kept, and a pruned id is not run again', async ({
  open,
  sandbox,
}) => {
  const site = await open({ ...SHORT, KAFKA_BROKERS: '127.0.0.1:1' });
  const kept = async () => (await site.db.query('select seq::int from proc_state order by 1')).map(({ seq }) => seq);
  await site.mailbox.query(
    "CREATE TRIGGER refuse BEFORE UPDATE ON CMINMSGS FOR EACH ROW IF OLD.CMINMSGS_ID = 3 THEN SIGNAL SQLSTATE '45000'; END IF",
  );
  await site.mailbox.insert(adft(1), flop(1, { PAXC: 'x' }), adft(1), adft(1));

  // A run of the job that starts once all four are old enough finds the event unsent.
  const lastRun =
    "pipeline_lock where name = 'prune' and finished_at > (select max(finished_at) + '2 s' from proc_state)";
  await eventually(async () => expect(await site.db.count(lastRun)).toBe(1));
  expect(await kept()).toEqual([1, 2, 3, 4]);

  await site.processes.kill();
  site.settings.KAFKA_BROKERS = sandbox.settings().KAFKA_BROKERS;
  await site.run('start');
  await eventually(async () => expect(await kept()).toEqual([2, 3]));

  await site.mailbox.query('UPDATE CMINMSGS SET CMINMSGS_DATE_PROCESSED = NULL WHERE CMINMSGS_ID = 4');
  await site.web.alertOpens('MAILBOX_ID_REUSED');
});

/** Shares the barrier lock as a message does, until the function that it returns is called. */
async function beginSlowMessage(site: Site) {
  const client = new pg.Client(site.settings.DATABASE_URL).on('error', () => {});
  await client.connect();
  await client.query(`begin; select pg_advisory_xact_lock_shared(${LOCKS.barrier}, 0)`);

  return () => client.end();
}

const QUEUING = `pg_locks where locktype = 'advisory' and not granted
  and database = (select oid from pg_database where datname = current_database())`;

test('behind a slow message, no pruning, decision on a hold or replay of a barrier stops the flights', async ({
  open,
}) => {
  const site = await open({ PRUNE_INTERVAL_MS: '300' });
  await site.deliver(snapshot(...range(40).map((flid) => record(flid))), snapshot(record(1)), snapshot());

  const endSlowMessage = await beginSlowMessage(site);
  const refusals = ['hold/confirm', 'messages/3/replay'].map((path) => site.web.post(`/admin/api/${path}`, {}));
  let slowestMs = 0;

  for (const PAXC of range(8)) {
    const started = performance.now();
    await site.deliver(flop(1, { PAXC }));
    slowestMs = Math.max(slowestMs, performance.now() - started);
  }
  expect(slowestMs).toBeLessThan(3000);
  for (const refusal of await Promise.all(refusals)) {
    expect(refusal).toMatchObject({ status: 409, message: expect.stringContaining('a slow message') });
  }
  expect(await site.db.count(QUEUING)).toBe(0);

  // The other tables are pruned meanwhile.
  await eventually(async () => expect(await site.db.count('change_log')).toBe(0));

  const confirmation = site.web.post('/admin/api/hold/confirm', {});
  await endSlowMessage();
  expect((await confirmation).body).toEqual({ count: 39 });
});

test('pruning queues behind a group that began while it waited, and gives way if that one is slow too', async ({
  open,
}) => {
  const site = await open({}, []);
  const { postgres } = await appOf(site);
  const untilQueuing = (count: number) => eventually(async () => expect(await site.db.count(QUEUING)).toBe(count));
  const hasLooked = "pg_stat_activity where application_name = 'pruning' and query like '%pg_locks%'";

  const endFirst = await beginSlowMessage(site);
  const pruning = postgres.transaction(takeBarrierLockBetweenGroups, { name: 'pruning' });
  await eventually(async () => expect(await site.db.count(`${hasLooked} and state like 'idle%'`)).toBe(1));

  const endSecond = await beginSlowMessage(site);
  await endFirst();
  await untilQueuing(1);
  await untilQueuing(0);

  await endSecond();
  expect(await pruning).toBeGreaterThan(0);
});
