import { cpus, machine } from 'node:os';
import { Argument, program } from 'commander';
import { wholeNumber } from '../src/runtime/terminal.js';
import { borrowSandbox } from '../test/support/sandbox.js';
import { age } from './age.js';
import { distance } from './distance.js';
import { drains, productDrain } from './drains.js';
import { archive, idle, search } from './large.js';
import { ordinaryDay } from './ordinary-day.js';
import { latency, listing, referenceList, snapshots } from './responses.js';
import type { Rig } from './rig.js';
import { browsers, screens } from './screens.js';
import { streams } from './streams.js';
import { survey } from './survey.js';
import { upgrade } from './upgrade.js';
import { mixed, plain } from './workloads.js';

const MEASURES: Record<string, (rig: Rig) => Promise<void>> = {
  drains,
  plain: productDrain(20_000, plain),
  backlog: productDrain(200_000, mixed),
  distance,
  latency,
  day: ordinaryDay,
  snapshots,
  listing,
  streams,
  screens,
  browsers,
  reference: referenceList,
  idle,
  search,
  archive,
  age,
  survey,
  upgrade,
};

const FOR_TUNING = { quick: productDrain(20_000, mixed) };

program
  .name('npm run bench --')
  .description('Measures the product on a sandbox. Each run checks its final state before it gives a figure.')
  .addArgument(
    new Argument('[measures...]', 'default: all but quick').choices(Object.keys({ ...MEASURES, ...FOR_TUNING })),
  )
  .option('--repeats <number>', 'how often drains, snapshots and age are repeated', wholeNumber, 3)
  .option(
    '--against <file>',
    'the dist/cli/main.js of another build, to measure beside this one in drains, latency and day',
  )
  .parse();

const { sandbox, release } = await borrowSandbox();
const rig: Rig = {
  sandbox,
  repeats: program.opts().repeats,
  earlierCli: program.opts().against,
  report: (measure, figure) => console.log(`${measure}: ${figure}`),
};

try {
  if (!sandbox.isReal('kafka')) throw new Error('the benchmark needs Apache Kafka, and not its stand-in');
  console.log(`${cpus().length} ${machine()} cores, Node ${process.versions.node}`);

  const all: typeof MEASURES = { ...MEASURES, ...FOR_TUNING };
  for (const name of program.args.length > 0 ? program.args : Object.keys(MEASURES)) await all[name](rig);
} finally {
  await release();
}
process.exit();
