import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, flop, range, record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

/** Makes PostgreSQL do something whenever a flight gets the stand BAD. */
function onBadStand(site: Site, action: string) {
  return site.sql(`
    create function trip() returns trigger language plpgsql as $$ begin ${action}; return new; end $$;
    create trigger trip before insert or update on flight_trail
    for each row when (new.changes::text like '%"BAD"]%') execute function trip()`);
}

const crowdWithOneBad = () => [
  ...range(50).map((flid) => adft(flid)),
  ...range(50).map((flid) => flop(flid, { STND: flid === 25 ? 'BAD' : 'ok' })),
  flop(25, { RUNW: '02L' }),
];

async function expectOnlyOneDead(site: Site, reason: RegExp) {
  expect(await site.sql("select seq::int from proc_state where state <> 'applied'")).toEqual([{ seq: 75 }]);
  expect((await site.message(75)).reason).toMatch(reason);
  expect(await site.flight(25)).toMatchObject({ RUNW: '02L', version: 2 });
}

test('a message that keeps failing goes dead alone, and can be replayed into its place', async ({ site }) => {
  await onBadStand(site, "raise 'no such stand'");
  await site.deliver(crowdWithOneBad());
  await expectOnlyOneDead(site, /^PROCESSING_FAILED.*no such stand/);

  await site.sql('drop function trip cascade');
  await site.post('/admin/api/messages/75/replay');
  await eventually(async () => expect(await site.flight(25)).toMatchObject({ STND: 'BAD', RUNW: '02L', version: 3 }));
});

test('a message whose worker keeps dying goes dead alone', async ({ open }) => {
  const site = await open({}, ['web', 'poller']);
  await onBadStand(site, 'perform pg_sleep(60)');
  await site.insert(crowdWithOneBad());
  const stuck = "pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";

  await site.run('worker');
  await eventually(async () => {
    if ((await site.count(stuck)) > 0) {
      await site.kill('worker');
      await site.sql(`select pg_terminate_backend(pid, 5000) from ${stuck}`);
      await site.run('worker');
    }
    expect(await site.unprocessed()).toEqual([]);
  }, 110_000);

  await expectOnlyOneDead(site, /^PROCESSING_FAILED.*the worker died/);
});

test('an outage, however often it strikes one message on however many workers, never kills it', async ({ open }) => {
  const site = await open({}, ['web', 'poller', 'worker', 'worker', 'worker', 'worker']);
  await site.sql('create sequence strikes');
  await onBadStand(site, "if nextval('strikes') < 16 then raise 'disk full' using errcode = '53100'; end if");

  await site.deliver(
    snapshot(record(1, { STND: 'BAD' })),
    range(200).map((PAXC) => flop(1, { PAXC })),
  );
  expect(await site.count("proc_state where state <> 'applied'")).toBe(0);
  await eventually(async () => expect(await site.count('proc_attempt')).toBe(0));
});
