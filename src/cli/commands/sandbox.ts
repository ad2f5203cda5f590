import { join } from 'node:path';
import { Argument, Command } from 'commander';
import { print, say } from '../../runtime/terminal.js';
import { SERVERS, type Server } from '../../sandbox/recipe.js';
import type { Sandbox } from '../../sandbox/sandbox.js';

type Options = { dir: string };

async function open(dir: string, mode: 'create' | 'existing' = 'existing'): Promise<Sandbox> {
  const { Sandbox } = await import('../../sandbox/sandbox.js');

  return Sandbox.open(dir, say, mode);
}

export function sandboxCommand(): Command {
  const sandbox = new Command('sandbox').description('run the six servers locally, without Docker');
  const subcommand = (name: string, description: string): Command =>
    sandbox
      .command(name)
      .description(description)
      .option('--dir <folder>', 'where the data and settings are', '.sandbox');

  subcommand('up', 'start whichever servers are not running, and write their settings').action(
    async ({ dir }: Options) => {
      await (await open(dir, 'create')).up();
      print(`The sandbox is up. Run the service on it with: msgexchange start --settings ${join(dir, 'env')}`);
    },
  );

  subcommand('down', 'stop all the servers; their data and ports stay').action(async ({ dir }: Options) => {
    await (await open(dir)).down();
    print('The sandbox is down.');
  });

  for (const verb of ['stop', 'start'] as const) {
    subcommand(verb, `${verb} one server`)
      .addArgument(new Argument('<server>').choices(SERVERS))
      .action(async (server: Server, { dir }: Options) => (await open(dir))[verb](server));
  }
  return sandbox;
}
