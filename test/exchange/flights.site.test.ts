import { expect } from 'vitest';
import { flightLane } from '../../src/rules/lanes.js';
import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { Dice } from '../../src/sandbox/aodb/dice.js';
import { lockFreeLanes } from '../../src/stores/postgres/locks.js';
import { appOf } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { Model, tagsOfAll } from '../support/model.js';
import { mutatedMessages } from '../support/mutations.js';
import { adft, EVERY_TAG, fdel, flop, gate, range, record, schd, sis, snapshot } from '../support/sis.js';
import { displayed, firstDeliveries } from '../support/site/topics.js';

test('every tag survives the typed columns, to the letter', async ({ site }) => {
  const xml = adft(1, {}, EVERY_TAG);
  await site.deliver(xml);
  const written = await site.redis.hget(`${site.name}_flightInfo`, '1');

  expect(tagsOfAll(await site.web.flights())).toEqual((await Model.after([xml])).published());
  expect(await site.db.query('select PAXC, LBWT, SODT::text, FDIV_DDES from FLIGHT_SCHD')).toEqual([
    { paxc: 7, lbwt: '120.50', sodt: '2060-03-01 09:00:00', fdiv_ddes: 'CKG' },
  ]);
  expect(await site.db.count('FLIGHT_ROUTE_POINT')).toBe(3);

  await site.flushRedis();
  await site.web.answers('/ready');
  expect(await site.redis.hget(`${site.name}_flightInfo`, '1')).toBe(written);

  await site.processes.kill();
  await site.run('start');
  expect((await site.deliver(xml)).state).toBe('unchanged');

  await site.deliver(flop(1, '<ERUT RTNO="1"><APCD>SHA</APCD></ERUT><GTDT/>'));
  expect(await site.db.query('select list, apcd from flight_route_point order by list')).toEqual([
    { list: 'ERUT', apcd: 'SHA' },
    { list: 'ROUT', apcd: 'PEK' },
  ]);
  expect(await site.db.count('flight_gate')).toBe(0);
});

test('a simulated day on three workers ends as the model says, everywhere', async ({ open }) => {
  const site = await open({}, ['web', 'poller', 'worker', 'worker', 'worker']);
  const day = [...new Aodb({ seed: 5, flights: 300, day: '2060-03-01' }).nextDay()];
  const model = await Model.after(day);

  await site.deliver(day);
  const flights = await site.web.flights();
  expect(tagsOfAll(flights)).toEqual(model.published());
  expect((await site.db.query('select state from proc_state order by seq')).map(({ state }) => state)).toEqual(
    model.states,
  );

  const [msg, batches] = [await site.topics.follow('msg'), await site.topics.follow('schd')];
  await eventually(() => expect(displayed(msg, batches)).toEqual(flights));
});

test('codeshares that keep changing masters on several workers never give one version two documents', async ({
  open,
}) => {
  const site = await open({ PROVISIONAL_FLIGHTS: 'true' }, ['web', 'poller', 'worker', 'worker']);
  await site.db.noteEvents();
  const dice = new Dice(1);
  const change = () =>
    flop(dice.between(1, 12), dice.chance(50) ? { MAID: dice.pick(['', 1, 2, 3, 4]) } : { PAXC: dice.between(1, 999) });
  const messages = [snapshot(...range(12).map((flid) => record(flid))), ...range(3000).map(change)];

  await site.deliver(messages);
  const flights = await site.web.flights();
  expect(tagsOfAll(flights)).toEqual((await Model.after(messages)).published());

  const [msg, batches] = [await site.topics.follow('msg'), await site.topics.follow('schd')];
  await eventually(async () => expect(firstDeliveries(msg)).toHaveLength(await site.db.notedEvents()));
  await eventually(() => expect(displayed(msg, batches)).toEqual(flights));

  const versions = firstDeliveries(msg).map(({ FLID, version }) => `${FLID} ${version}`);
  expect(new Set(versions).size).toBe(versions.length);

  const unseen = range(200).map((PAXC) => flop('new', { PAXC, FFID: 'CA-77-A-01MAR602350-D' }));
  await site.deliver(unseen);
  expect(await site.web.flight('new')).toMatchObject({ provisional: true, PAXC: '200', version: 200 });
  expect(site.processes.log.match(/provisional flight created/g)).toHaveLength(1);
});

test('a codeshare does not change while another worker has its master', async ({ site }) => {
  await site.deliver(snapshot(record(1), record(2, { MAID: 1 }), record(3)));
  const { postgres: otherWorker } = await appOf(site);

  await otherWorker.transaction(async (tx) => {
    await eventually(async () => expect((await lockFreeLanes(tx, [flightLane('1')])).size).toBe(1));
    const last = await site.mailbox.insert(flop(2, { PAXC: 5 }), flop(3, { PAXC: 5 }));

    await eventually(async () => expect(await site.web.message(last)).toMatchObject({ state: 'applied' }));
    expect(await site.web.message(last - 1)).toMatchObject({ state: 'pending' });
  });

  await site.mailbox.settle();
  expect(await site.web.flight(1)).toMatchObject({ codeshares: [{ PAXC: '5' }] });
});

test('damaged messages all end, and none by failing in a store', async ({ site }) => {
  await site.mailbox.insert([...mutatedMessages(2, 3000), adft('last')]);
  await site.mailbox.settle(200_000);

  expect(await site.db.count("proc_state where code = 'PROCESSING_FAILED' or state = 'pending'")).toBe(0);
  expect(await site.web.flight('last')).toMatchObject({ version: 1 });
  await site.db.untilDelivered('msg');
});

test('a row past the size limit is dead, and its start is kept', async ({ open }) => {
  const site = await open({ MAX_MESSAGE_BYTES: '50000' });
  const outcome = await site.deliver(adft(1, { REMC: '长'.repeat(30_000) }));

  expect(outcome).toMatchObject({
    state: 'dead',
    truncated: true,
    FLID: '1',
    reason: expect.stringMatching(/^TOO_LARGE.*MAX_MESSAGE_BYTES/),
  });
  expect(outcome.xml).toContain('<FLID>1</FLID>');
});

test('an alert has one row however many causes it has, and clears when they do', async ({ site }) => {
  await site.deliver(flop(1, { STND: 1 }), flop(2, { STND: 1 }), schd('DNLD', [], 5), adft(3, { ESTT: 'soon' }));
  const kinds = [
    'DEAD_LETTERS',
    'NO_SNAPSHOT',
    'SNAPSHOT_INCOMPLETE',
    'UNKNOWN_FLIGHT',
    'UNREADABLE_VALUE',
    'HISTORY_NOT_CONFIGURED',
  ];
  await eventually(async () => expect((await site.web.alerts()).sort()).toEqual(kinds.sort()));

  await site.deliver(snapshot(record(1), record(3)));
  await site.web.post('/admin/api/messages/3/dismiss');
  await eventually(async () => expect(await site.web.alerts()).toEqual(['HISTORY_NOT_CONFIGURED']));
  expect(await site.db.count('alert')).toBe(kinds.length);
  expect(await site.db.query('select path, count::int from UNMAPPED_FIELD')).toEqual([{ path: 'FLTR/ESTT', count: 1 }]);
});

test('records on msg have the legacy shape, CloudEvents headers and the Java partition', async ({
  site,
  realKafka: _,
}) => {
  await site.deliver(adft('21'), adft('abc'), flop('abc', `<CNCL/>${gate('07')}`), fdel('21'));
  const msg = await site.topics.follow('msg');
  await eventually(() => expect(msg).toHaveLength(4));

  // The Java client's murmur2 gives -973932308 for "21" and 479470107 for "abc".
  expect(msg.map(({ key, partition }) => `${key} ${partition}`).sort()).toEqual(['21 0', '21 0', 'abc 1', 'abc 1']);

  const [created, changed] = msg.filter(({ key }) => key === 'abc');
  expect(created.value.SCHD).toMatchObject({ RECS: '1', FLTR: [{ FLID: 'abc' }] });
  expect(changed.value).toMatchObject({
    mailboxId: 3,
    FLOP: { CNCL: null, GTDT: [{ GATE: '07' }] },
    FLTR: await site.web.flight('abc'),
  });
  expect(changed.headers).toMatchObject({
    ce_id: changed.value.eventId,
    ce_type: 'msgexchange.upsert',
  });
});

test('a cause that clears at once is still announced', async ({ site }) => {
  await site.deliver(flop(1, { STND: 1 }), adft(1), snapshot(), snapshot(record(1)));
  const over = "alert where kind in ('UNKNOWN_FLIGHT', 'EMPTY_SNAPSHOT') and resolved_at is not null";

  await eventually(async () => expect(await site.db.count(over)).toBe(2));
});

test('2400 keeps its spelling through PostgreSQL, in every kind of field', async ({ site }) => {
  const time = '01MAR602400';
  await site.deliver(
    adft(1, { SODT: time }, `<DELY CODE="WX" STRT="${time}"/><ROUT RTNO="1"><SCAT>${time}</SCAT></ROUT>`),
  );
  const shown = await site.web.flight(1);

  expect(shown).toMatchObject({
    SODT: time,
    DELY: [{ STRT: time }],
    operatingDay: '2060-03-02',
    scheduledAt: '2060-03-02T00:00:00+08:00',
  });
  await site.processes.command('rebuild');
  expect(await site.web.flight(1)).toEqual(shown);
});

test('a tag or a type that we have never seen raises an alert once, and an unreadable value does not', async ({
  site,
}) => {
  const strangers = [flop(1, { STND: 1, ZZZZ: 1 }), sis('SCHS/DNLD', '<SCHS/>')];
  const causes = () => site.db.query("select kind, detail from alert_cause where kind like 'NEW%' order by 1");

  await site.deliver(adft(1, { PAXC: 'x' }), strangers);
  for (const kind of ['NEW_TAG', 'NEW_TYPE']) await site.web.alertOpens(kind);
  expect(await causes()).toEqual([
    { kind: 'NEW_TAG', detail: 'FLOP/ZZZZ' },
    { kind: 'NEW_TYPE', detail: 'META/TYPE=SCHS/DNLD' },
  ]);

  await site.db.query("update alert_cause set raised_at = now() - interval '25 hours'");
  await site.web.alertClears('NEW_TAG');
  await site.deliver(strangers);
  expect(await causes()).toEqual([]);
});
