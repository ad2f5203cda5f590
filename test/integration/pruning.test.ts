import { expect } from 'vitest';
import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, flop } from '../support/sis.js';
import type { Site } from '../support/site.js';

const SHORT = {
  MESSAGE_RETENTION_MS: '200',
  LOG_RETENTION_MS: '200',
  PRUNE_INTERVAL_MS: '300',
  LATE_ROW_WINDOW_MS: '100',
};

async function sizes(site: Site) {
  const tables = await site.sql(
    "select tablename from pg_tables where schemaname = 'public' and tablename <> 'flight_tombstone'",
  );
  const counts: Record<string, number> = {};
  for (const { tablename } of tables) counts[tablename] = await site.count(tablename);

  const keys = await site.redis.keys(`${site.name}_*`);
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
    msg_event: 0,
    schd_due: 0,
    redisVersions: 0,
    operator_action: 0,
    unmapped_field: 0,
    throughput: 0,
    // The days are long past, so SCHEDULE_RUNNING_OUT stays open.
    alert: 1,
  };
  const days: Record<string, number>[] = [];

  while (days.length < 4) {
    await site.deliver([...aodb.nextDay()]);
    await site.post('/admin/api/messages/dismiss', { state: 'dead' });
    await site.sql("update alert_cause set raised_at = '2020-01-01'");

    days.push(
      await eventually(async () => {
        const now = await sizes(site);
        expect(now).toMatchObject(empty);
        return now;
      }),
    );
  }

  // The counters have one row for each bucket of a histogram, so they are bounded but need not all exist on day one.
  expect(days[3].counter).toBeLessThanOrEqual(34);
  expect(Object.keys(days[0]).filter((name) => name !== 'counter' && days[3][name] > days[0][name])).toEqual([]);
  expect(await site.count('flight_tombstone')).toBe(400);
  expect(await site.alerts()).toEqual(['SCHEDULE_RUNNING_OUT']);
});

test('a dead letter, an unsent event and a row not written back are kept, and a pruned id is not run again', async ({
  open,
}) => {
  const site = await open({ ...SHORT, KAFKA_BROKERS: '127.0.0.1:1' });
  await site.mysql(
    "CREATE TRIGGER refuse BEFORE UPDATE ON CMINMSGS FOR EACH ROW IF OLD.CMINMSGS_ID = 3 THEN SIGNAL SQLSTATE '45000'; END IF",
  );
  await site.insert(adft(1), flop(1, { PAXC: 'x' }), adft(1), adft(1));

  await eventually(async () => expect(await site.count('mailbox_cursor where pruned_seq = 4')).toBe(1));
  expect(await site.sql('select seq::int from proc_state order by 1')).toEqual([{ seq: 1 }, { seq: 2 }, { seq: 3 }]);
  expect(await site.count('msg_event')).toBe(1);

  await site.mysql('UPDATE CMINMSGS SET CMINMSGS_DATE_PROCESSED = NULL WHERE CMINMSGS_ID = 4');
  await site.alertOpens('MAILBOX_ID_REUSED');
});
