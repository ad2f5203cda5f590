import { join } from 'node:path';
import { Argument, Command } from 'commander';
import { print, say } from '../../runtime/terminal.js';
import { SERVERS, type Server } from '../../sandbox/recipe.js';
import type { Sandbox } from '../../sandbox/sandbox.js';

interface Options {
  dir: string;
}

async function open({ dir }: Options, mode: 'create' | 'existing'): Promise<Sandbox> {
  const { Sandbox } = await import('../../sandbox/sandbox.js');

  return Sandbox.open(dir, say, mode);
}

export function sandboxCommand(): Command {
  const sandbox = new Command('sandbox').description('run the six servers locally, without Docker');
  const server = (): Argument => new Argument('<server>').choices(SERVERS);

  const subcommand = (name: string, description: string): Command =>
    sandbox
      .command(name)
      .description(description)
      .option('--dir <folder>', 'where the data and settings are', '.sandbox');

  subcommand('up', 'start whichever servers are not running, and write their settings').action(
    async (options: Options) => {
      await (await open(options, 'create')).up();
      print(`The sandbox is up. Run the service on it with: msgexchange start --settings ${join(options.dir, 'env')}`);
    },
  );

  subcommand('down', 'stop all the servers; their data and ports stay').action(async (options: Options) => {
    await (await open(options, 'existing')).down();
    print('The sandbox is down.');
  });

  subcommand('stop', 'stop one server')
    .addArgument(server())
    .action(async (name: Server, options: Options) => (await open(options, 'existing')).stop(name));

  subcommand('start', 'start one server')
    .addArgument(server())
    .action(async (name: Server, options: Options) => (await open(options, 'existing')).start(name));

  return sandbox;
}
