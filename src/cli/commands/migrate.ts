import { Command } from 'commander';
import { loadSettings, namesFor } from '../../config.js';
import { environmentOf, print } from '../../runtime/terminal.js';

export function migrateCommand(): Command {
  return new Command('migrate')
    .description('bring PostgreSQL up to date; safe to run twice, or at once')
    .action(async (_options, command: Command) => {
      const { openPostgres } = await import('../wiring.js');

      await openPostgres(loadSettings(environmentOf(command), namesFor('DATABASE'))).migrate();
      print('PostgreSQL is up to date.');
    });
}
