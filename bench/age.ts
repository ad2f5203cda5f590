/** Whether a snapshot, a rebuild and the past board cost more after a year than after ten days. */
import { strict as assert } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Aodb } from '../src/sandbox/aodb/aodb.js';
import { eventually } from '../test/support/eventually.js';
import { range } from '../test/support/sis.js';
import type { Site } from '../test/support/site.js';
import { ageSite, DAY_MS, localTime } from './aging.js';
import {
  figure,
  PATIENCE_MS,
  peakMegabytes,
  percentile,
  processorSeconds,
  type Rig,
  servicePid,
  withSite,
  writtenBack,
} from './rig.js';

const YOUNG_DAYS = 10;
const OLD_DAYS = 365;
const HIGHEST_RATIO = 1.2;

/** How often a process does the work. One time is too short to measure. */
const TIMES = 3;

/** The snapshots are of the days to come, so each lacks flights that are still upcoming by the clock. */
const SETTINGS = { SNAPSHOT_HOLD_PERCENT: '100', ARCHIVE_INTERVAL_MS: String(DAY_MS) };

interface AgedSite {
  site: Site;
  aodb: Aodb;
  /** When the benchmark began. */
  now: number;
}

/** Returns how many flights it dealt with, which must not depend on the site's age. */
type Work = (aged: AgedSite) => Promise<number>;

interface Cost {
  seconds: number;
  megabytes: number;
  flights: number;
}

const PARTS: { part: keyof Cost; unit: string }[] = [
  { part: 'seconds', unit: 'seconds of CPU' },
  { part: 'megabytes', unit: 'MB' },
];

const median = (values: readonly number[]): number => percentile(values, 0.5);

const shownFlights = (site: Site): Promise<number> => site.redis.hlen(`${site.name}_flightInfo`);

/** Between the second day that was played and the third. Since then, a day's flights have come and a day's have gone. */
const pastBoard: Work = async ({ site, now }) => {
  const { status, body, text } = await site.web.http(`/admin/api/flights?at=${localTime(now - 1.9 * DAY_MS)}`);
  assert.equal(status, 200, text);

  return body.length;
};

/** The poller finds the hash no longer marked as whole. */
const rebuild: Work = async ({ site }) => {
  const state = `${site.name}_flightInfo:state`;
  await site.redis.hdel(state, 'count');
  await eventually(async () => assert.ok(await site.redis.hexists(state, 'count')), PATIENCE_MS);

  return shownFlights(site);
};

/** It brings the next day's flights, and removes the oldest day's. */
const snapshot: Work = async ({ site, aodb }) => {
  aodb.nextDay();
  const id = await site.mailbox.insert(aodb.schedule('DNLD'));
  await writtenBack(site, id);
  assert.equal((await site.web.message(id)).state, 'applied');

  return shownFlights(site);
};

const WORKS: Record<string, Work> = { 'The past board': pastBoard, 'A rebuild': rebuild, 'A snapshot': snapshot };

/** The CPU time of the service and of its sessions in PostgreSQL. A session that has ended keeps its last reading. */
class ProcessorMeter {
  readonly #seconds = new Map<number, number>();

  constructor(private readonly site: Site) {}

  async read(): Promise<number> {
    const sessions = await this.site.db.query(
      "select pid from pg_stat_activity where datname = current_database() and application_name like 'msgexchange%'",
    );
    for (const pid of [servicePid(this.site), ...sessions.map((session) => session.pid)]) {
      try {
        this.#seconds.set(pid, processorSeconds(pid));
      } catch {
        // It has ended since it was listed.
      }
    }
    return [...this.#seconds.values()].reduce((sum, seconds) => sum + seconds, 0);
  }

  async secondsOf(work: () => Promise<void>): Promise<number> {
    const before = await this.read();
    const isDone = work().then(() => true);

    while (!(await Promise.race([isDone, sleep(250, false)]))) await this.read();
    return (await this.read()) - before;
  }
}

/** In a new process, so that its peak of memory is this work's. */
async function costOf(aged: AgedSite, work: Work): Promise<Cost> {
  const { site } = aged;
  let flights = 0;

  // The poller looks at the hash every 2 s. A first rebuild ends just after a look, so every run waits equally long.
  await site.run('start');
  await rebuild(aged);

  const seconds = await new ProcessorMeter(site).secondsOf(async () => {
    for (const _ of range(TIMES)) flights = await work(aged);
  });
  const megabytes = peakMegabytes(servicePid(site));
  await site.processes.stop();

  return { seconds: seconds / TIMES, megabytes, flights };
}

/** Returns the measures that have grown too much. The two sites work at once, so a busy machine slows both alike. */
async function compare(rig: Rig, young: AgedSite, old: AgedSite, kindOfSite: string): Promise<string[]> {
  const grown: string[] = [];

  for (const [name, work] of Object.entries(WORKS)) {
    const runs: Cost[][] = [];

    while (runs.length < rig.repeats) {
      const costs = await Promise.all([costOf(young, work), costOf(old, work)]);
      assert.ok(costs[0].flights > 0 && costs[0].flights === costs[1].flights, `${name}: ${JSON.stringify(costs)}`);
      runs.push(costs);
    }

    for (const { part, unit } of PARTS) {
      const [before, after] = [0, 1].map((at) => median(runs.map((costs) => costs[at][part])));
      const ratio = after / before;
      const measure = `${name} ${kindOfSite}, in ${unit}`;

      rig.report(
        measure,
        `${figure(before)} on day ${YOUNG_DAYS}, ${figure(after)} on day ${OLD_DAYS}: ${ratio.toFixed(2)} times`,
      );
      if (ratio > HIGHEST_RATIO) grown.push(measure);
    }
  }
  return grown;
}

function compareAges(rig: Rig, kindOfSite: string, settings: Record<string, string>): Promise<string[]> {
  const now = Date.now();
  const aged = async (site: Site, days: number): Promise<AgedSite> => ({
    site,
    aodb: await ageSite(site, days, now),
    now,
  });

  const onSites = async (first: Site, second: Site): Promise<string[]> => {
    const [young, old] = await Promise.all([aged(first, YOUNG_DAYS), aged(second, OLD_DAYS)]);
    return compare(rig, young, old, kindOfSite);
  };
  return withSite(rig, (first) => withSite(rig, (second) => onSites(first, second), settings), settings);
}

export async function age(rig: Rig): Promise<void> {
  assert.ok(rig.sandbox.settings().ELASTICSEARCH_URL, 'the sandbox has no history server');

  const grown = [
    ...(await compareAges(rig, 'without a history server', { ...SETTINGS, ELASTICSEARCH_URL: '' })),
    ...(await compareAges(rig, 'with a history server', SETTINGS)),
  ];
  assert.deepEqual(grown, [], `these cost more than ${HIGHEST_RATIO} times as much on day ${OLD_DAYS}`);
}
