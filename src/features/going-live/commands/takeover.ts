import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { ReaderWatch } from '../reader-watch.js';
import { planOf, takeOver } from '../takeover.js';
import { type Result, task } from '../../../cli/task.js';
import { print, say, wholeNumber } from '../../../runtime/terminal.js';
import type { App } from '../../../cli/wiring.js';

interface Options {
  yes?: true;
  watch: number;
}

/** A role's sign of life outlasts its process by six seconds, so a shorter watch could take a stopped one for running. */
const SHORTEST_WATCH_SECONDS = 7;

async function run(app: App, { yes, watch }: Options): Promise<Result> {
  const plan = await planOf(app);
  if (!yes)
    return {
      json: { plan, done: false },
      show: () => print(`With --yes, this would ${plan}. The next start then swaps our flights in.`),
    };

  const seconds = Math.max(watch, SHORTEST_WATCH_SECONDS);
  say(`Watching the mailbox for ${seconds} s`);
  const readerWatch = await ReaderWatch.begin(app.mailbox);
  await sleep(seconds * 1000);
  const watched = await readerWatch.look();

  await takeOver(app, 'command line', watched);
  if (watched.rows === 0) say('No row was waiting meanwhile, so another reader would not have shown itself.');

  return {
    json: { plan, done: true, watchedRows: watched.rows },
    show: () => print(`Done: ${plan}. Now start the service.`),
  };
}

export function takeoverCommand(): Command {
  const command = new Command('takeover')
    .description("take the mailbox over from the system that has served it, with these settings' NAMESPACE and SHADOW")
    .option('--yes', 'do it; without this, only say what would be done')
    .option('--watch <seconds>', 'how long to look out for another reader of the mailbox', wholeNumber, 10);

  return task<Options>(command, run);
}
