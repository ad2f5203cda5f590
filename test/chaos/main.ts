import { randomInt } from 'node:crypto';
import { Option, program } from 'commander';
import { wholeNumber } from '../../src/cli/terminal.js';
import { borrowSandbox } from '../support/sandbox.js';
import { buildWithout, GUARDS } from './broken.js';
import { runChaos } from './chaos.js';

const { seed, runs, rounds, flights, without } = program
  .name('npm run chaos --')
  .description('Plays simulated days under random faults on a sandbox, and checks the result against a simple model.')
  .option('--seed <number>', 'the first seed', wholeNumber, randomInt(1_000_000))
  .option('--runs <number>', 'how many seeds to play, counting up', wholeNumber, 1)
  .option('--rounds <number>', 'rounds in a run; each has two faults at once', wholeNumber, 5)
  .option('--flights <number>', 'flights in a day', wholeNumber, 600)
  .addOption(
    new Option('--without <guard>', 'cut a guard out of the program; the run should then fail').choices(
      Object.keys(GUARDS),
    ),
  )
  .parse()
  .opts();

const cli = without ? await buildWithout(without) : undefined;
const { sandbox, release } = await borrowSandbox();
const failed: number[] = [];

if (!sandbox.isReal('kafka')) {
  await release();
  program.error('The chaos run needs Apache Kafka: its stand-in forgets everything when it restarts.');
}

for (let each = seed; each < seed + runs; each += 1) {
  try {
    await runChaos(sandbox, { seed: each, rounds, flights, cli, say: console.log });
    console.log(`seed ${each} passed`);
  } catch (error) {
    failed.push(each);
    console.log(`seed ${each} FAILED: ${(error as Error).message.slice(0, 3000)}`);
  }
}

await release();
console.log(
  `${2 * rounds * runs} faults planned${failed.length > 0 ? `; repeat a failure with --seed ${failed[0]}` : ''}`,
);
console.log(`${runs - failed.length} passed, ${failed.length} failed`);
process.exit(failed.length > 0 ? 1 : 0);
