import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { plainOf } from '../../../src/features/going-live/rules/plain-flights.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { flop, gate, range, record, snapshot } from '../../support/sis.js';
import { assertOneContentAVersion, displayed } from '../../support/site/topics.js';
import type { Site } from '../../support/site.js';
import { manualFor } from './manual.js';

const FLIDS = range(40).map(String);

/** Counts each flight's passengers up, so that a lost change or a step back shows. */
function startTraffic(site: Site) {
  const sent = new Map<string, number>();
  let isOn = true;

  const sending = (async () => {
    for (let count = 1; isOn; count += 1, await sleep(50)) {
      const flid = FLIDS[count % FLIDS.length];

      await site.mailbox.insert(flop(flid, `<DELY CODE="${count}">x</DELY><PAXC>${count}</PAXC>`));
      sent.set(flid, (sent.get(flid) ?? 0) + 1);
    }
  })();
  onTestFinished(() => void (isOn = false));

  return { sent, stop: () => ((isOn = false), sending) };
}

/** Reads the live hash and `/all/flights` all along, and notes each board that is short or has lost a change. */
function watchBoards(site: Site) {
  const seen = { faults: new Set<string>(), redis: 0, http: 0 };
  const mostDelays = new Map<string, number>();
  let isOn = true;

  const check = (where: 'redis' | 'http', documents: unknown[]) => {
    seen[where] += 1;
    if (documents.length !== FLIDS.length) seen.faults.add(`${where} had ${documents.length} flights`);

    for (const { FLID, DELY = [] } of documents.map((each) => plainOf(each) as any)) {
      const key = `${where}: flight ${FLID}`;
      if (DELY.length < (mostDelays.get(key) ?? 0)) seen.faults.add(`${key} lost a change`);
      mostDelays.set(key, DELY.length);
    }
  };

  const watching = (async () => {
    for (; isOn; await sleep(50)) {
      check(
        'redis',
        (await site.redis.hvals(`${site.name}_flightInfo`)).map((text) => JSON.parse(text)),
      );

      const answer = await site.web.http('/all/flights').catch(() => undefined);
      if (answer?.status !== 200) continue;

      check('http', answer.body);
      if (answer.text.includes('@class')) seen.faults.add("HTTP served the legacy system's documents");
    }
  })();
  onTestFinished(() => void (isOn = false));

  return { stop: () => ((isOn = false), watching.then(() => seen)) };
}

test('the manual takes a site live, back, live again and through a restore, with whole boards all along', {
  timeout: 400_000,
}, async ({ emptySite }) => {
  const site = await emptySite();

  // A survey changes nothing, and its own tests run that line.
  const { lines, cwd, env, begin, run } = await manualFor(site, (line) => !/^msgexchange (survey|profile)/.test(line));
  const caughtUp = () =>
    eventually(async () => expect((await site.web.http('/admin/api/overview')).body.isCatchingUp).toBe(false)).then(
      () => site.web.answers('/all/flights'),
    );
  const passTraffic = async () => {
    const id = await site.mailbox.insert(flop(1, { STND: String(performance.now()) }));
    await eventually(async () => expect((await site.mailbox.unprocessed())[0] ?? Infinity).toBeGreaterThan(id + 10));
  };

  await site.mailbox.insert(snapshot(...FLIDS.map((flid) => record(flid, {}, gate(flid === '7' ? '07' : '12')))));
  site.processes.spawn('simulate-legacy');
  await site.mailbox.settle();
  const [traffic, boards] = [startTraffic(site), watchBoards(site)];

  await run('migrate');
  await run('doctor');
  let service = begin('start --settings shadow.env');
  await site.web.answers('/all/flights');
  expect(await run('compare', 1)).toMatch(/GTDT\/GATE.*ours: 07; legacy: 7.*39 flights are the same, 1 differ/s);

  const tally = async () => (await site.web.http('/admin/api/comparison')).body;
  const [before, watching] = [await tally(), begin('--watch')];
  await eventually(async () => expect((await tally()).lastComparedAt).not.toBe(before.lastComparedAt));
  expect((await tally()).tags).toMatchObject([
    { tag: 'GTDT/GATE', flights: 1, open: 1, examples: [{ flid: '7', mailboxId: 1 }] },
  ]);
  await watching.stop();

  const ownUrl = ['--legacy', site.web.url, '--settings', join(cwd, 'shadow.env')];
  expect((await site.processes.json('compare', ...ownUrl)).json).toMatchObject({
    isAgainstOurselves: true,
    flights: { same: 40 },
  });
  expect((await tally()).tags[0].open).toBe(1);

  await Promise.all([service.stop(), site.processes.stop()]);
  await run('takeover');
  await run('doctor');
  service = begin('start --settings live.env');
  await passTraffic();
  await eventually(async () => expect((await site.web.http('/all/flights')).headers.get('data-as-of')).toBeTruthy());
  await run('status');
  await run('verify');
  const [msg, schd] = await Promise.all([site.topics.follow('msg'), site.topics.follow('schd')]);

  await run('pause');
  await service.stop();
  site.processes.spawn('simulate-legacy');
  await passTraffic();
  await site.processes.stop();
  await run('unpause');
  service = begin('start');
  await passTraffic();
  await caughtUp();

  await promisify(execFile)('psql', [site.settings.DATABASE_URL, '-f', 'sql/admin-api-role.sql'], { env });
  await run('pg_dump');
  await passTraffic();
  await service.stop();
  await site.db.query('drop schema public, drizzle cascade; create schema public');
  await run('pg_restore');
  begin('start');
  await passTraffic();

  await traffic.stop();
  await site.mailbox.settle();
  const flights = await site.web.flights();
  const seen = await boards.stop();

  expect(lines).toEqual([]);
  expect([...seen.faults]).toEqual([]);
  expect(Math.min(seen.redis, seen.http)).toBeGreaterThan(20);
  expect(new Map(FLIDS.map((flid) => [flid, flights[flid].DELY.length]))).toEqual(traffic.sent);
  await eventually(() => expect(displayed(msg, schd)).toEqual(flights));
  assertOneContentAVersion(msg, schd);
});
