/** Commands that do one thing on the service's servers and end. */

import type { Command } from 'commander';
import { loadSettings } from '../config.js';
import type { Cli } from '../features/feature.js';
import { checkIdentity, ifServersAnswer } from '../features/going-live/identity.js';
import { Operator } from '../operations/operator.js';
import { commandActor, environmentOf, type Result, report } from '../runtime/terminal.js';
import { createLog } from './log.js';
import type { App, Connections } from './wiring.js';

export async function connect(command: Command): Promise<App> {
  const settings = loadSettings(environmentOf(command));
  const { wire } = await import('./wiring.js');

  return wire(settings, createLog({ LOG_LEVEL: 'warn', LOG_FORMAT: 'pretty' }, 2));
}

export function task<Options>(
  command: Command,
  work: (app: App, options: Options, words: string[]) => Promise<Result>,
): Command {
  return command.option('--json', 'print JSON, for scripts').action(async () => {
    const options = command.opts<Options & { json?: true }>();
    const app = await connect(command);

    // Only `takeover` may act with settings that are not the site's own.
    if (command.name() !== 'takeover') await ifServersAnswer(checkIdentity(app));
    report(await work(app, options, command.args), options.json);
  });
}

export function operatorOf(app: App): Operator {
  return new Operator(app, commandActor(app.log));
}

export const CLI: Cli<Connections> = {
  task,
  openMailbox: async (settings) => (await import('./wiring.js')).openMailbox(settings),
};
