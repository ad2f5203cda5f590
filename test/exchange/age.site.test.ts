import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { rowsReadSoFar } from '../support/rows-read.js';
import { adft, fdel, flop, hoursAgo, range, record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

const REMOVED = 20_000;
const SOON = { SODT: hoursAgo(-2) };

const records = (count: number) => range(count).map((flid) => record(flid, SOON));
const versionsInRedis = (site: Site) => site.redis.hgetall(`${site.name}_flightInfo:versions`);
const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString().slice(0, 16);

async function moveBack(site: Site, interval: string) {
  await site.db.query(`
    update flight_trail set changed_at = changed_at - interval '${interval}';
    update flight_schd set created_at = created_at - interval '${interval}', updated_at = updated_at - interval '${interval}'`);
}

/** Half went an hour ago, and half have come and gone just now. Every other one was a codeshare of flight 1. */
function addRemovedFlights(site: Site) {
  return site.db.query(`
    insert into flight_schd (flid, alcd, flno, mvin, sodt, maid, version, provisional, removed_reason, created_at, updated_at)
    select 'old' || n, 'MU', 'MU' || 100 + n, 'D', now(), case when n % 2 = 0 then '1' end, 2, false, 'ABSENT', at, at
    from generate_series(1, ${REMOVED}) as n,
         lateral (select now() - (n <= ${REMOVED / 2})::int * interval '1 hour' as at) as t;
    analyze`);
}

test('no message, command or page reads the flights that are removed', async ({ open }) => {
  const site = await open({}, []);
  await addRemovedFlights(site);
  await site.run('start');

  await site.mailbox.insertAt(1, snapshot(...records(40)));
  await site.mailbox.insertAt(10, snapshot(...records(10)));
  await site.deliver(flop(1, { STND: 5 }), adft('old3'));
  await site.mailbox.insertAt(5, snapshot(...records(39)));
  await site.mailbox.settle();
  expect((await site.web.post('/admin/api/hold/confirm', {})).body).toEqual({ count: 29 });

  expect(await site.processes.json('rebuild')).toMatchObject({ json: { flights: 11 } });
  expect(await site.processes.json('verify')).toMatchObject({ code: 0, json: { compared: 11 } });
  expect(await site.web.flight('old3')).toMatchObject({ version: 3 });

  const ask = async (path: string) => (await site.web.http(`/admin/api/${path}`)).body;
  expect(await ask('flights')).toHaveLength(11);
  expect(await ask(`flights?at=${minutesAgo(30)}Z`)).toEqual([]);
  expect((await ask('flights/1')).timeline).toHaveLength(2);
  expect((await ask('find?text=mu0107')).flights).toMatchObject([{ flid: 'old7', standing: 'dropped' }]);
  expect((await ask('messages?flight=CA1')).messages).toHaveLength(2);
  expect(await site.web.metrics()).toHaveProperty('data_age_seconds');

  expect(await rowsReadSoFar(site, 'flight_schd')).toBeLessThan(REMOVED / 4);
});

test('a late snapshot still takes its place in a flight that has been removed since', async ({ site }) => {
  await site.mailbox.insertAt(1, snapshot(...records(3)));
  await site.mailbox.insertAt(2, fdel(3));
  await site.mailbox.insertAt(10, flop(2, { STND: 5 }));
  await site.deliver(fdel(2));

  await site.mailbox.insertAt(5, snapshot(...records(1)));
  await site.mailbox.settle();

  expect(await site.db.query('select flid, stnd, removed_reason, version from flight_schd order by 1')).toEqual([
    { flid: '1', stnd: null, removed_reason: null, version: 1 },
    { flid: '2', stnd: null, removed_reason: 'ABSENT', version: 4 },
    { flid: '3', stnd: null, removed_reason: 'FDEL', version: 2 },
  ]);
});

test('the past board has the flights and codeshares of its time, whatever has become of them', async ({ site }) => {
  const boardOf = async (minutes: number) => {
    const { body } = await site.web.http(`/admin/api/flights?at=${minutesAgo(minutes)}Z`);
    return body.map(({ flight, codeshares }: { flight: string; codeshares: string[] }) => [flight, ...codeshares]);
  };

  await site.deliver(snapshot(...records(4), record(5, { ...SOON, MAID: 1 })), fdel(3), fdel(4));
  await moveBack(site, '10 min');
  await site.deliver(fdel(2), fdel(5), adft(4, SOON), adft(6, SOON));
  await moveBack(site, '10 min');

  // As an earlier release stored it.
  await site.db.query("update flight_schd set created_at = null where flid = '2'");

  expect(await boardOf(25)).toEqual([]);
  expect(await boardOf(15)).toEqual([['CA1', 'CA5'], ['CA2']]);
  expect(await boardOf(5)).toEqual([['CA1'], ['CA4'], ['CA6']]);
});

test('a flight is found by its number, however that is written or typed', async ({ site }) => {
  const tooLongForAnIndex = randomBytes(5000).toString('hex');
  const numbers = ['G52345', 'ca -02345', 'CCA02345', '2345', 'CA12345', 'CA7A', 'TEST', tooLongForAnIndex];
  const found = async (text: string) => {
    const { body } = await site.web.http(`/admin/api/find?text=${text}`);
    return body.flights.map(({ flight }: { flight: string }) => flight).sort();
  };
  await site.deliver(snapshot(...numbers.map((FLNO, at) => record(`f${at}`, { FLNO }))));

  expect(await found('2345')).toEqual(['2345', 'CCA02345', 'G52345', 'ca -02345']);
  expect(await found('g5 2345')).toEqual(['G52345']);
  expect(await found('07a')).toEqual(['CA7A']);
  expect(await found('test')).toEqual(['TEST']);
  expect(await found('f7')).toEqual([tooLongForAnIndex]);
});

test("Redis forgets a removed flight's version, but not while an older write may be on its way", async ({ open }) => {
  const site = await open({ PRUNE_INTERVAL_MS: '300' });
  await site.deliver(snapshot(...records(5)), snapshot(...records(2)));
  await eventually(async () => expect(await versionsInRedis(site)).toEqual({ 1: '1', 2: '1' }));

  // The projection has yet to deliver the entry in which flight 2 is live.
  await site.processes.stop();
  await site.db.query(`
    update flight_schd set removed_reason = 'FDEL', version = 3 where flid = '2';
    with next as (update log_cursor set position = position + 1 where name = 'end' returning position)
    insert into change_log (position, flights, documents, events, payloads, messages)
    select position, '[{"key":"2","version":2}]', E'{"FLID":"2"}\\n', '[]', '', '[]' from next`);

  await site.processes.command('rebuild');
  expect(await versionsInRedis(site)).toEqual({ 1: '1', 2: '3' });
});
