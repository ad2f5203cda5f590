import { randomInt } from 'node:crypto';
import { program } from 'commander';
import { wholeNumber } from '../../src/runtime/terminal.js';
import { FAULTS_A_ROUND, runChaos } from './chaos.js';
import { Cluster } from './cluster/cluster.js';

const { seed, runs, rounds, flights } = program
  .name('npm run chaos --')
  .description('Plays simulated days under random faults on a cluster, and checks the result against a simple model.')
  .option('--seed <number>', 'the first seed', wholeNumber, randomInt(1_000_000))
  .option('--runs <number>', 'how many seeds to play, counting up', wholeNumber, 1)
  .option('--rounds <number>', `rounds in a run; each has ${FAULTS_A_ROUND} faults at once`, wholeNumber, 17)
  .option('--flights <number>', 'flights in a day', wholeNumber, 1000)
  .parse()
  .opts();

const cluster = await Cluster.start();
const historyUrl = await cluster.startHistory();
const failed: number[] = [];

for (let each = seed; each < seed + runs; each += 1) {
  try {
    await runChaos(cluster, { seed: each, rounds, flights, historyUrl, say: console.log });
    console.log(`seed ${each} passed`);
  } catch (error) {
    failed.push(each);
    console.log(`seed ${each} FAILED: ${(error as Error).stack?.slice(0, 3000)}`);
  }
}

await cluster.destroy();
console.log(
  `${FAULTS_A_ROUND * (rounds + 2) * runs} faults planned${failed.length > 0 ? `; repeat a failure with --seed ${failed[0]}` : ''}`,
);
console.log(`${runs - failed.length} passed, ${failed.length} failed`);
process.exit(failed.length > 0 ? 1 : 0);
