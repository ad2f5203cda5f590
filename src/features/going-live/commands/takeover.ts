import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { print, type Result, say, wholeNumber } from '../../../runtime/terminal.js';
import { COMMAND_LINE } from '../../../stores/postgres/actions.js';
import { LEASE_MS } from '../../../stores/postgres/leases.js';
import type { Cli, Installed } from '../../feature.js';
import type { GoingLiveServices } from '../index.js';
import { ReaderWatch } from '../reader-watch.js';
import { planOf, takeOver } from '../takeover.js';

interface Options {
  yes?: true;
  watch: number;
}

/** A role's lease outlasts its process, so a shorter watch could take a stopped one for running. */
const SHORTEST_WATCH_SECONDS = Math.ceil(LEASE_MS / 1000) + 1;

async function run(services: GoingLiveServices & { installed: Installed }, { yes, watch }: Options): Promise<Result> {
  const plan = await planOf(services);
  if (!yes)
    return {
      json: { plan, done: false },
      show: () => print(`With --yes, this would ${plan.english}. The next start then swaps our flights in.`),
    };

  const seconds = Math.max(watch, SHORTEST_WATCH_SECONDS);
  say(`Watching the mailbox for ${seconds} s`);
  const readerWatch = await ReaderWatch.begin(services.mailbox);
  await sleep(seconds * 1000);
  const watched = await readerWatch.look();

  await takeOver(services, services.installed.outputs, COMMAND_LINE, watched);
  if (watched.rows === 0) say('No row was waiting meanwhile, so another reader would not have shown itself.');

  return {
    json: { plan, done: true, watchedRows: watched.rows },
    show: () => print(`Done: ${plan.english}. Now start the service.`),
  };
}

export function takeoverCommand(cli: Cli<GoingLiveServices>): Command {
  const command = new Command('takeover')
    .description("take the mailbox over from the system that has served it, with these settings' NAMESPACE and SHADOW")
    .option('--yes', 'do it; without this, only say what would be done')
    .option('--watch <seconds>', 'how long to look out for another reader of the mailbox', wholeNumber, 10);

  return cli.task<Options>(command, run);
}
