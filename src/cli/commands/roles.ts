/** The commands that run the service. */
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { loadSettings, namesFor } from '../../config.js';
import type { Role } from '../../rules/status.js';
import { environmentOf, limitHeapGrowth, print, stopRequested } from '../../runtime/terminal.js';

function roleCommand(name: string, roles: Role[], description: string): Command {
  return new Command(name).description(description).action(async (_options, command: Command) => {
    limitHeapGrowth();
    // By default V8 optimises small functions on sight, and again for each group of messages, which costs more than it saves.
    setFlagsFromString('--max-bytecode-size-for-early-opt=0');
    // After a snapshot, V8 expects all that the XML reader makes to live long, and puts it where it is costly to collect.
    setFlagsFromString('--no-allocation-site-pretenuring');

    const stop = stopRequested();
    const settings = loadSettings(environmentOf(command));
    const { startService } = await import('../service.js');

    // A migration may be long, and is safe to cut short.
    const service = await Promise.race([startService(settings, roles, name === 'start'), stop]);
    const conflict = await Promise.race([stop, service?.conflict]);

    await service?.stop();
    if (conflict) throw conflict;
  });
}

export function roleCommands(): Command[] {
  return [
    roleCommand('start', ['web', 'poller', 'worker'], 'migrate, then run web, poller and worker in one process'),
    roleCommand('web', ['web'], 'serve the HTTP API, the console and Bull Board on HOST and PORT'),
    roleCommand('poller', ['poller'], 'read the mailbox, feed the outputs and recover; extra ones stand by'),
    roleCommand('worker', ['worker'], 'apply messages and run the repeatable jobs'),
  ];
}

export function migrateCommand(): Command {
  return new Command('migrate')
    .description('bring PostgreSQL up to date; safe to run twice, or at once')
    .action(async (_options, command: Command) => {
      const { openPostgres } = await import('../wiring.js');

      await openPostgres(loadSettings(environmentOf(command), namesFor('DATABASE'))).migrate();
      print('PostgreSQL is up to date.');
    });
}
