/** A site that has run for a long time: a large mailbox, a large ledger, and many flights to archive. */
import { strict as assert } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mailbox } from '../src/stores/mailbox.js';
import { eventually } from '../test/support/eventually.js';
import { adft, flop, gate, hoursAgo, range, record, schd, snapshot } from '../test/support/sis.js';
import { trickle } from './responses.js';
import { figure, peakMegabytes, percentile, processorSeconds, type Rig, secondsOf, withSite } from './rig.js';

const IDLE_SECONDS = 30;

export function idle(rig: Rig): Promise<void> {
  return withSite(rig, async (site) => {
    await site.mailbox.query(
      "INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_PROCESSED) SELECT REPEAT('x', 400), NOW() FROM seq_1_to_1000000",
    );
    const head = await site.mailbox.insert(snapshot(record(1)));
    await site.processes.command('migrate');
    await site.takeOver();
    await site.run('start');
    await eventually(async () => assert.ok(await site.web.flight(1)), 120_000);

    const mailbox = new Mailbox({
      connections: 5,
      url: site.settings.MAILBOX_URL,
      tls: undefined,
      inTable: 'CMINMSGS',
      outTable: 'COUTMSGS',
    });
    const polls: number[] = [];
    while (polls.length < 1000) polls.push(1000 * (await secondsOf(() => mailbox.idsAbove(head))));
    await mailbox.close();

    await sleep(15_000);
    const pid = (await rig.sandbox.pid('mailbox')) ?? 0;
    const before = processorSeconds(pid);
    await sleep(IDLE_SECONDS * 1000);
    const percent = figure((100 * (processorSeconds(pid) - before)) / IDLE_SECONDS);

    rig.report(
      'An idle poll of 1,000,000 rows',
      `median ${figure(percentile(polls, 0.5))} ms, p99 ${figure(percentile(polls, 0.99))} ms`,
    );
    rig.report('The mailbox server under an idle service', `${percent}% of one core`);
  });
}

export function search(rig: Rig): Promise<void> {
  return withSite(rig, async (site) => {
    await site.run('web');
    await site.db.query(`
      insert into proc_state (seq, mailbox_id, digest, bytes, truncated, late, type, subtype, lane, flight_number, state,
                              arrived_at, waiting_since, finished_at, written_back_at)
      select n, n, md5(n::text), 500, false, false, 'FLOP', case n when 7 then 'FDIV' else 'ESTT' end,
             'flight:' || n / 20, '3U' || 100000 + n / 20 % 2000,
             case n % 5000 when 0 then 'dead' else 'applied' end, at, at, at, at
      from generate_series(1, 1000000) n, lateral (select '2060-01-01Z'::timestamptz + n * interval '1 second' as at) t;
      insert into proc_text select n, convert_to(rpad('<REMC>remark ' || n || '</REMC>', 500), 'UTF8') from generate_series(1, 1000000) n;
      insert into flight_trail select n, n / 20 from generate_series(1, 1000000) n;
      analyze`);

    const searches = {
      '': 100,
      'id=500': 1,
      'flight=321': 20,
      'flight=3u 100321': 100,
      'flight=100321&state=dead': 0,
      'state=dead': 100,
      'state=unchanged': 0,
      'type=FLOP/FDIV': 1,
      'to=2060-01-01T00:00:50Z': 50,
      'type=NONE&state=applied&from=2060-01-02T00:00:00Z': 0,
      'text=remark 995000': 1,
      'text=大雾': 0,
      'text=remark 6420<&flight=321': 1,
    };
    const times: number[] = [];

    for (const [query, count] of Object.entries(searches)) {
      times.push(
        await secondsOf(async () =>
          assert.equal((await site.web.http(`/admin/api/messages?${query}`)).body.messages.length, count),
        ),
      );
    }
    rig.report(
      'Message search in 1,000,000',
      `median ${figure(1000 * percentile(times, 0.5))} ms, slowest ${figure(1000 * Math.max(...times))} ms`,
    );
  });
}

export async function archive(rig: Rig): Promise<void> {
  for (const count of [5000, 20_000]) {
    await withSite(
      rig,
      async (site) => {
        await site.run('start');
        const flown = (first: number): string =>
          schd(
            'ADFT',
            range(1000, first).map((flid) => record(flid, { ACTT: hoursAgo(2) }, gate('07'))),
          );
        await site.deliver(
          range(count / 1000, 0).map((page) => flown(page * 1000)),
          adft('live'),
        );

        let megabytes = 0;
        const started = performance.now();
        const { child, ended } = site.processes.spawn('archive');

        for (let PAXC = 1; child.exitCode === null; PAXC += 1) {
          megabytes = peakMegabytes(child.pid ?? 0) || megabytes;
          await trickle(site, [flop('live', { PAXC })], 1);
          await sleep(50);
        }
        assert.equal((await ended).code, 0);
        const seconds = (performance.now() - started) / 1000;

        await site.mailbox.settle();
        await site.history('/_refresh', { method: 'POST' });
        assert.deepEqual(
          [(await site.history('/_count')).count, Object.keys(await site.web.flights())],
          [count, ['live']],
        );

        const [{ wait }] = await site.db.query(
          "select extract(epoch from max(written_back_at - waiting_since)) as wait from proc_state where type = 'FLOP'",
        );
        rig.report(
          `Archiving ${figure(count)}`,
          `${figure(seconds)} s, at most ${figure(megabytes)} MB; live messages waited at most ${figure(Number(wait))} s`,
        );
      },
      { ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '86400000' },
    );
  }
}
