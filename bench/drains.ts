/** How fast a backlog drains: the product beside the baselines and the ceiling, taking turns. */
import { strict as assert } from 'node:assert';
import { Model } from '../test/support/model.js';
import type { Running } from '../test/support/site/processes.js';
import type { Site } from '../test/support/site.js';
import {
  allSent,
  checkFinalState,
  eventsSent,
  figure,
  peakMegabytes,
  percentile,
  processorSeconds,
  type Rig,
  recordsOnMsg,
  secondsOf,
  servicePid,
  spread,
  withSite,
  writtenBack,
} from './rig.js';
import { mixed, onFiveFlights, type Workload } from './workloads.js';

type Contender = 'product' | 'earlier' | 'tables' | 'json';

interface Drained {
  rate: number;
  megabytes: number;
  records: number;
  /** Our process's, for one message. */
  cpuMicroseconds: number;
}

function spawnScript(site: Site, script: string, ...words: string[]): Running {
  site.processes.program = ['--import', 'tsx', `bench/${script}.ts`];
  return site.processes.spawn(...words);
}

/** The backlog is built in a copy of the table and swapped in, so that it appears at one instant. */
async function stage(site: Site, backlog: readonly string[]): Promise<() => Promise<unknown>> {
  await site.mailbox.query('CREATE TABLE staged LIKE CMINMSGS');
  await site.mailbox.query('INSERT INTO staged SELECT * FROM CMINMSGS');

  for (let from = 0; from < backlog.length; from += 1000) {
    const rows = backlog.slice(from, from + 1000).map((xml, at) => [from + at + 2, xml]);
    await site.mailbox.query('INSERT INTO staged (CMINMSGS_ID, CMINMSGS_CLOB_MSG) VALUES ?', rows);
  }
  return () => site.mailbox.query('RENAME TABLE CMINMSGS TO earlier, staged TO CMINMSGS');
}

/** `arrange` may change the site's settings before it starts. */
export function drain(
  rig: Rig,
  contender: Contender,
  { snapshot, backlog }: Workload,
  model: Model,
  arrange?: (site: Site) => Promise<void>,
): Promise<Drained> {
  return withSite(rig, async (site) => {
    await arrange?.(site);
    const isService = contender === 'product' || contender === 'earlier';
    if (contender === 'earlier') site.processes.program = [rig.earlierCli ?? ''];

    if (isService) await site.run('start');
    else await site.processes.command('migrate').then(() => spawnScript(site, 'baseline', contender));

    await writtenBack(site, await site.mailbox.insert(snapshot));
    const release = await stage(site, backlog);
    await site.db.query('checkpoint');

    const cpuBefore = processorSeconds(servicePid(site));
    const seconds = await secondsOf(async () => {
      await release();
      await writtenBack(site, backlog.length + 1);
      if (isService) await allSent(site);
    });
    const cpuMicroseconds = (1e6 * (processorSeconds(servicePid(site)) - cpuBefore)) / backlog.length;

    await checkFinalState(site, model);
    const records = await recordsOnMsg(site);
    if (contender === 'product') assert.equal(records, await eventsSent(site), 'every event is on Kafka, once');

    return { rate: backlog.length / seconds, megabytes: peakMegabytes(servicePid(site)), records, cpuMicroseconds };
  });
}

function ceiling(rig: Rig): Promise<number> {
  return withSite(rig, async (site) => Number((await spawnScript(site, 'ceiling').ended).stdout));
}

export const modelOf = ({ snapshot, backlog }: Workload): Promise<Model> => Model.after([snapshot, ...backlog]);

export async function drains(rig: Rig): Promise<void> {
  const [wide, narrow] = [mixed(20_000), onFiveFlights(20_000)];
  const [wideModel, narrowModel] = [await modelOf(wide), await modelOf(narrow)];
  const rates: Record<Contender | 'five' | 'ceiling', number[]> = {
    product: [],
    earlier: [],
    tables: [],
    json: [],
    five: [],
    ceiling: [],
  };
  const megabytes: number[] = [];

  for (let round = 1; round <= rig.repeats; round += 1) {
    const product = await drain(rig, 'product', wide, wideModel);
    rates.product.push(product.rate);
    megabytes.push(product.megabytes);

    for (const baseline of [...(rig.earlierCli ? ['earlier'] : []), 'tables', 'json'] as Contender[]) {
      const { rate, records } = await drain(rig, baseline, wide, wideModel);
      assert.equal(records, product.records, 'the baseline sent as many records as the product');
      rates[baseline].push(rate);
    }
    rates.five.push((await drain(rig, 'product', narrow, narrowModel)).rate);
    rates.ceiling.push(await ceiling(rig));
    console.error(
      `round ${round}: ${Object.entries(rates)
        .filter(([, all]) => all.length > 0)
        .map(([name, all]) => `${name} ${figure(all[round - 1])}`)
        .join(', ')}`,
    );
  }

  const times = (other: number[]): string => figure(percentile(rates.product, 0.5) / percentile(other, 0.5));
  rig.report(
    'Drain of 20,000 over 2,000 flights',
    `${spread(rates.product)} a second, at most ${figure(Math.max(...megabytes))} MB`,
  );
  if (rig.earlierCli) {
    rig.report(
      'The earlier build',
      `${spread(rates.earlier)} a second; the product is ${times(rates.earlier)} times that`,
    );
  }
  rig.report(
    'Baseline on the same tables',
    `${spread(rates.tables)} a second; the product is ${times(rates.tables)} times that`,
  );
  rig.report(
    'Baseline on one JSON column',
    `${spread(rates.json)} a second; the product is ${times(rates.json)} times that`,
  );
  rig.report('Ceiling', `${spread(rates.ceiling)} a second; the product is ${times(rates.ceiling)} of that`);
  rig.report('Drain of 20,000 over 5 flights', `${spread(rates.five)} a second`);
}

/** The product alone. */
export function productDrain(size: number, workloadOf: (size: number) => Workload): (rig: Rig) => Promise<void> {
  return async (rig) => {
    const workload = workloadOf(size);
    const model = await modelOf(workload);
    const runs: Drained[] = [];
    while (runs.length < rig.repeats) runs.push(await drain(rig, 'product', workload, model));

    const peak = Math.max(...runs.map(({ megabytes }) => megabytes));
    rig.report(
      `Drain of ${figure(size)} ${workloadOf.name} messages`,
      `${spread(runs.map(({ rate }) => rate))} a second, at most ${figure(peak)} MB, ${spread(runs.map((run) => run.cpuMicroseconds))} µs of CPU each`,
    );
  };
}
