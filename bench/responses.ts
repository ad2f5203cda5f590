/** How soon things are answered: one change, a snapshot, a reference list and the list of flights. */
import { strict as assert } from 'node:assert';
import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../test/support/eventually.js';
import { Model } from '../test/support/model.js';
import { range, refdata } from '../test/support/sis.js';
import type { Site } from '../test/support/site.js';
import {
  allSent,
  checkFinalState,
  figure,
  peakMegabytes,
  percentile,
  type Rig,
  recordsOnMsg,
  secondsOf,
  servicePid,
  spread,
  withSite,
  writtenBack,
} from './rig.js';
import { mixed, noonSnapshot } from './workloads.js';

/** Inserts at a steady pace, whatever the service does. Returns when each id's insert began. */
export async function trickle(
  site: Site,
  messages: readonly string[],
  perSecond: number,
  sentAt = new Map<number, number>(),
): Promise<Map<number, number>> {
  const started = performance.now();

  for (const [at, xml] of messages.entries()) {
    const early = started + (at * 1000) / perSecond - performance.now();
    if (early > 0) await sleep(early);

    const now = performance.now();
    sentAt.set(
      (
        await site.mailbox.query(
          'INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED) VALUES (?, NOW())',
          xml,
        )
      ).insertId,
      now,
    );
  }
  return sentAt;
}

export const percentiles = (times: readonly number[]): string =>
  `median ${figure(percentile(times, 0.5))} ms, p99 ${figure(percentile(times, 0.99))} ms`;

function latencies(rig: Rig, cli?: string): Promise<number[]> {
  const { snapshot, backlog } = mixed(6000);

  return withSite(rig, async (site) => {
    if (cli) site.processes.program = [cli];
    await site.run('start');
    await site.deliver(snapshot);
    const msg = await site.topics.follow('msg');
    await eventually(() => assert.ok(msg.length > 0));

    const sentAt = await trickle(site, backlog, 200);
    await site.mailbox.settle();
    await allSent(site);
    await eventually(async () => assert.equal(msg.length, await recordsOnMsg(site)));
    await checkFinalState(site, await Model.after([snapshot, ...backlog]));

    return msg.slice(1).map(({ value, heardAt }) => heardAt - (sentAt.get(value.mailboxId) ?? Number.NaN));
  });
}

export async function latency(rig: Rig): Promise<void> {
  rig.report('Mailbox to Kafka consumer, 200 a second', percentiles(await latencies(rig)));
  if (rig.earlierCli) rig.report('The same for the earlier build', percentiles(await latencies(rig, rig.earlierCli)));
}

/** Asks again and again until `work` is done, and returns each answer's time in milliseconds. */
async function askingWhile(url: string, work: Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  let isDone = false;
  const watching = work.finally(() => (isDone = true));

  for (; !isDone; await sleep(20)) {
    const seconds = await secondsOf(async () => {
      const [response] = await once(get(url, { headers: { 'accept-encoding': 'gzip' } }), 'response');
      assert.equal(response.statusCode, 200);
      await once(response.resume(), 'end');
    });
    times.push(seconds * 1000);
  }
  await watching;
  return times;
}

const applying = (site: Site, xml: string): Promise<number> =>
  secondsOf(async () => writtenBack(site, await site.mailbox.insert(xml)));

export async function snapshots(rig: Rig): Promise<void> {
  for (const flights of [2000, 10_000]) {
    const xml = noonSnapshot(flights);
    const model = await Model.after([xml]);
    const [first, again, pauses, megabytes]: number[][] = [[], [], [], []];

    while (first.length < rig.repeats) {
      await withSite(rig, async (site) => {
        await site.run('start');
        const both = async (): Promise<unknown> => [
          first.push(await applying(site, xml)),
          again.push(await applying(site, xml)),
        ];
        pauses.push(...(await askingWhile(`${site.web.url}/ready`, both())));
        megabytes.push(peakMegabytes(servicePid(site)));

        await checkFinalState(site, model);
        for (const id of [1, 2])
          assert.equal(await site.redis.hget(`${site.name}_bull:messages:m-${id}`, 'ats'), '1', 'no job lost its lock');
      });
    }
    const size = `${figure(Buffer.byteLength(xml) / 1e6)} MB`;
    const cost = `longest HTTP wait ${figure(Math.max(...pauses))} ms, at most ${figure(Math.max(...megabytes))} MB`;
    rig.report(`Snapshot of ${figure(flights)} (${size})`, `${spread(first)} s; again ${spread(again)} s; ${cost}`);
  }
}

export function referenceList(rig: Rig): Promise<void> {
  const listOf = (OWID: string): string =>
    refdata(
      'REGN/DNLD',
      range(20_000).map((number) => ({ RNUM: `B${number}`, ITAT: '320', OWID })),
    );

  return withSite(rig, async (site) => {
    await site.run('start');
    await site.deliver(listOf('old'));
    const seconds = await applying(site, listOf('new'));

    assert.equal(await site.db.count("ref_registration where owner = 'new'"), 20_000);
    rig.report('Replacing 20,000 registrations', `${figure(seconds)} s`);
  });
}

export function listing(rig: Rig): Promise<void> {
  const { snapshot, backlog } = mixed(13_000);

  return withSite(rig, async (site) => {
    await site.run('start');
    await site.deliver(snapshot, backlog.slice(0, 10_000));

    const quiet = await askingWhile(`${site.web.url}/all/flights`, sleep(10_000));
    const busy = await askingWhile(`${site.web.url}/all/flights`, trickle(site, backlog.slice(10_000), 200));
    const board = await askingWhile(`${site.web.url}/admin/api/flights`, sleep(3000));

    await site.mailbox.settle();
    await checkFinalState(site, await Model.after([snapshot, ...backlog]));
    rig.report(
      `GET /all/flights (${figure((await site.web.http('/all/flights')).text.length / 1e6)} MB before gzip)`,
      percentiles(quiet),
    );
    rig.report('The same, at 200 changes a second', percentiles(busy));
    rig.report("The console's board", percentiles(board));
  });
}
