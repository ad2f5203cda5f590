import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, flop, range, record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

/** Makes PostgreSQL do something whenever a flight gets the stand BAD. */
function onBadStand(site: Site, action: string) {
  return site.db.query(`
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
  expect(await site.db.query("select seq::int from proc_state where state <> 'applied'")).toEqual([{ seq: 75 }]);
  expect((await site.web.message(75)).reason).toMatch(reason);
  expect(await site.web.flight(25)).toMatchObject({ RUNW: '02L', version: 2 });
}

test('a message that keeps failing goes dead alone, and can be replayed into its place', async ({ site }) => {
  await onBadStand(site, "raise 'no such stand'");
  await site.deliver(crowdWithOneBad());
  await expectOnlyOneDead(site, /^PROCESSING_FAILED.*no such stand/);

  await site.db.query('drop function trip cascade');
  await site.web.post('/admin/api/messages/75/replay');
  await eventually(async () =>
    expect(await site.web.flight(25)).toMatchObject({ STND: 'BAD', RUNW: '02L', version: 3 }),
  );
});

test('a message whose worker keeps dying goes dead alone', async ({ open }) => {
  const site = await open({}, ['web', 'poller']);
  await onBadStand(site, 'perform pg_sleep(60)');
  await site.mailbox.insert(crowdWithOneBad());
  const stuck = "pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";

  await site.run('worker');
  await eventually(async () => {
    if ((await site.db.count(stuck)) > 0) {
      await site.processes.kill('worker');
      await site.db.query(`select pg_terminate_backend(pid, 5000) from ${stuck}`);
      await site.run('worker');
    }
    expect(await site.mailbox.unprocessed()).toEqual([]);
  }, 110_000);

  await expectOnlyOneDead(site, /^PROCESSING_FAILED.*the worker died/);
});

test('an outage, however often it strikes one message on however many workers, never kills it', async ({ open }) => {
  const site = await open({}, ['web', 'poller', 'worker', 'worker', 'worker', 'worker']);
  await site.db.query('create sequence strikes');
  await onBadStand(site, "if nextval('strikes') < 16 then raise 'disk full' using errcode = '53100'; end if");

  await site.deliver(
    snapshot(record(1, { STND: 'BAD' })),
    range(200).map((PAXC) => flop(1, { PAXC })),
  );
  expect(await site.db.count("proc_state where state <> 'applied'")).toBe(0);
  await eventually(async () => expect(await site.db.count('proc_attempt where error is null')).toBe(0));
});

test.for([
  ['a trigger that refuses every row', 'before insert on flight_trail for each row execute function trip()'],
  ['a trigger that refuses every log entry', 'before insert on change_log for each row execute function trip()'],
])('%s would strike any message, so it kills none', async ([, when], { site }) => {
  await site.db.query(`
    create sequence strikes;
    create function trip() returns trigger language plpgsql as $$ begin perform nextval('strikes'); raise 'no'; end $$;
    create trigger trip ${when}`);
  await site.mailbox.insert(adft(1));
  await eventually(async () => expect(await site.db.count('strikes where last_value > 12')).toBe(1));
  expect(await site.web.metrics()).toMatchObject({ 'server_up{server="postgres"}': 0 });

  await site.db.query('drop function trip cascade');
  await site.mailbox.settle();
  expect(await site.db.query('select state from proc_state')).toEqual([{ state: 'applied' }]);
  expect(Object.keys(await site.web.flights())).toEqual(['1']);
});

test('sequences that are behind their tables kill nothing, and are moved on', async ({ site }) => {
  await site.deliver(range(30).map((flid) => adft(flid)));
  await site.db.query(`
    insert into req_track (type, subtype, state) select 'RQFD', 'NONE', 'failed' from generate_series(1, 200);
    select setval('req_track_id_seq', 1)`);

  // A snapshot that is held adds a request.
  expect(await site.deliver(snapshot(record(1, { STND: 5 })))).toMatchObject({ state: 'applied' });
  expect(await site.db.count('req_track where id > 200')).toBe(1);
});

test("a wait for someone's lock kills nothing and holds up no other flight, however long it is", async ({ open }) => {
  const site = await open({ MESSAGE_TIME_LIMIT_MS: '16000' });
  await site.deliver(adft(1), adft(2));
  const other = await site.db.pool.connect();
  await other.query("begin; select from flight_schd where flid = '1' for update");

  try {
    await site.mailbox.insert(flop(1, { STND: 5 }), flop(2, { STND: 6 }));
    await eventually(async () => expect(await site.web.flight(2)).toMatchObject({ STND: '6' }));
    await eventually(async () => expect(await site.db.count("proc_attempt where seqs = '{3}'")).toBeGreaterThan(0));
    await eventually(() => expect(site.processes.log).toMatch(/lock timeout.*will be tried again/));
  } finally {
    other.release(true);
  }

  await site.mailbox.settle();
  expect(await site.web.flight(1)).toMatchObject({ STND: '5' });
});

test('a slow message gets twice the time at each try, and so goes through', async ({ open }) => {
  const site = await open({ MESSAGE_TIME_LIMIT_MS: '16000' });
  await onBadStand(site, 'perform pg_sleep(1.5)');

  expect(await site.deliver(adft(1, { STND: 'BAD' }))).toMatchObject({ state: 'applied' });
  const limits = await site.db.query('select timed_out_ms as ms from proc_attempt order by started_at');
  expect(limits).toEqual([{ ms: 500 }, { ms: 1000 }]);
});

test('a message that always times out holds up no other flight, and goes dead alone at the longest limit', async ({
  open,
}) => {
  const site = await open({ MESSAGE_TIME_LIMIT_MS: '16000' });
  await onBadStand(site, 'perform pg_sleep(600)');
  await site.mailbox.insert(crowdWithOneBad());
  await eventually(async () => expect(await site.db.count('proc_attempt where timed_out_ms = 8000')).toBe(1), 60_000);

  await site.mailbox.insert(flop(1, { RUNW: '20R' }));
  await eventually(async () => expect(await site.web.flight(1)).toMatchObject({ RUNW: '20R' }), 10_000);
  expect(await site.mailbox.unprocessed()).toEqual([75, 101]);

  await site.mailbox.settle();
  await expectOnlyOneDead(site, /^PROCESSING_FAILED.*timed out by itself after 16 s/);
});

test('an operator can give up a pending message, even in the middle of its work', async ({ open }) => {
  const site = await open({ MESSAGE_TIME_LIMIT_MS: '86400000' });
  await site.deliver(adft(1));
  await onBadStand(site, 'perform pg_sleep(600)');
  await site.mailbox.insert(flop(1, { STND: 'BAD' }), flop(1, { RUNW: '02L' }));
  const stuck = "pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
  await eventually(async () => expect(await site.db.count(stuck)).toBe(1));

  expect((await site.web.post('/admin/api/messages/dismiss', { state: 'pending' })).body).toEqual({ count: 0 });
  expect((await site.processes.command('dismiss', '2')).code).toBe(0);
  await site.mailbox.settle();

  expect(await site.web.message(2)).toMatchObject({
    state: 'dead',
    dismissed: true,
    reason: expect.stringContaining('gave it up'),
  });
  expect(await site.web.flight(1)).toMatchObject({ RUNW: '02L', version: 2 });
});

test('an outage that strikes one message, as a damaged row does, holds up only its flight', async ({ site }) => {
  await onBadStand(site, "raise 'damaged' using errcode = 'XX001'");
  await site.mailbox.insert(crowdWithOneBad());
  await eventually(async () => expect(await site.mailbox.unprocessed()).toEqual([75, 101]));

  await site.db.query('drop function trip cascade');
  await site.mailbox.settle();
  expect(await site.db.count("proc_state where state <> 'applied'")).toBe(0);
});
