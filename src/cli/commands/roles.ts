/** The commands that run the service. */
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { loadSettings, namesFor } from '../../config.js';
import type { Role } from '../../rules/status.js';
import {
  environmentOf,
  limitHeapGrowth,
  print,
  say,
  stopRequested,
  terminalTranslator,
} from '../../runtime/terminal.js';
import { WordedError, words } from '../../texts/words.js';

function roleCommand(name: string, roles: Role[], description: string): Command {
  return new Command(name).description(description).action(async (_options, command: Command) => {
    limitHeapGrowth();
    // Node 20 optimises small functions on sight, and again for each group of messages, which costs more than it saves.
    if (process.versions.node.startsWith('20.')) setFlagsFromString('--max-bytecode-size-for-early-opt=0');
    // After a snapshot, V8 expects all that the XML reader makes to live long, and puts it where it is costly to collect.
    setFlagsFromString('--no-allocation-site-pretenuring');

    const stop = stopRequested();
    const settings = loadSettings(environmentOf(command));
    const { startService } = await import('../service.js');

    // A migration may be long, and is safe to cut short.
    const service = await Promise.race([startService(settings, roles, name === 'start'), stop]);
    const refusal = await Promise.race([stop, service?.refusal]);

    await service?.stop();
    if (refusal) throw refusal;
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
      const { migrate, SCHEMA_UNKNOWN } = await import('../../stores/postgres/migrations.js');
      const postgres = openPostgres(loadSettings(environmentOf(command), namesFor('DATABASE')));
      const translate = terminalTranslator({});

      const schema = await migrate(postgres, (progress) => say(translate(progress))).catch((error: unknown) => {
        throw error instanceof WordedError ? new Error(translate(error.words)) : error;
      });
      if (schema === 'unreadable') throw new Error(translate(SCHEMA_UNKNOWN));

      print(translate(words('PostgreSQL is up to date.')));
    });
}
