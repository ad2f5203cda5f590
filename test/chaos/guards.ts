import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Argument, program } from 'commander';
import { buildWithout, GUARDS } from './broken.js';
import { runChaos } from './chaos.js';
import { Cluster } from './cluster/cluster.js';

const { args } = program
  .name('npm run guards --')
  .description('Cuts each guard out of a copy of the program, and checks that a run then fails in the expected way.')
  .addArgument(new Argument('[guards...]', 'default: all').choices(Object.keys(GUARDS)))
  .parse();

let starting: Promise<Cluster> | undefined;

/** Rejects if the run notices that the guard is gone. */
async function runWithout(name: string) {
  const { proof } = GUARDS[name];
  const cli = await buildWithout(name);

  if (typeof proof === 'string') {
    const env = { ...process.env, TESTED_CLI: cli, NO_COLOR: '1' };
    await promisify(execFile)('npx', ['vitest', 'run', '--bail=1', '--testNamePattern', proof], { env });
  } else {
    starting ??= Cluster.start();
    await runChaos(await starting, { ...proof, seed: 1, cli, say: () => {} });
  }
}

const names = args.length > 0 ? args : Object.keys(GUARDS);
let unnoticed = 0;

for (const name of names) {
  const failure = await runWithout(name).then(
    () => 'the run passed',
    (error: Error) => error.message,
  );
  const symptom = failure.split('\n').find((line) => GUARDS[name].symptom.test(line));

  if (!symptom) unnoticed += 1;
  console.log(
    symptom
      ? `without ${name}: ${symptom.trim().slice(0, 160)}`
      : `without ${name}, NOT NOTICED: ${failure.slice(0, 2000)}`,
  );
}

await (await starting)?.destroy();
console.log(`${names.length - unnoticed} passed, ${unnoticed} failed`);
process.exit(unnoticed > 0 ? 1 : 0);
