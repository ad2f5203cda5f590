/** Every command, and how a failure is told. */
import { Command } from 'commander';
import { SettingsError } from '../config.js';
import type { CommandHeading } from '../features/feature.js';
import { IdentityConflict } from '../features/going-live/identity.js';
import { PACKAGE, say } from '../runtime/terminal.js';
import { codeOf, describe } from '../stores/failure.js';
import { sendCommand, syncCommand } from './commands/aodb.js';
import { archiveCommand } from './commands/archive.js';
import { demoCommand } from './commands/demo.js';
import { doctorCommand } from './commands/doctor.js';
import { heldCommand } from './commands/held.js';
import { rebuildCommand, verifyCommand } from './commands/projection.js';
import { remedyCommand } from './commands/replay.js';
import { resumeCommand } from './commands/resume.js';
import { migrateCommand, roleCommands } from './commands/roles.js';
import { sandboxCommand } from './commands/sandbox.js';
import { simulateCommand, simulateLegacyCommand } from './commands/simulate.js';
import { tailCommand } from './commands/tail.js';
import { FEATURES } from './features.js';
import { CLI } from './task.js';

const UNDEFINED_TABLE = '42P01';

const EPILOGUE = `
Settings come from the environment. The service needs MAILBOX_URL, DATABASE_URL,
REDIS_URL, KAFKA_BROKERS and AIRPORT_TZ; docs/settings.md lists them all.
To see it work with nothing set up: msgexchange demo`;

function ofFeatures(heading: CommandHeading): Command[] {
  return FEATURES.flatMap(({ commands }) => commands?.[heading] ?? []).map((make) => make(CLI));
}

function buildProgram(): Command {
  const program = new Command('msgexchange')
    .description(PACKAGE.description)
    .version(PACKAGE.version)
    .option('--settings <file>', 'read NAME=value lines from this file, in preference to the environment')
    .configureHelp({ showGlobalOptions: true })
    .addHelpText('after', EPILOGUE);

  const groups: Record<CommandHeading, Command[]> = {
    'Run the service:': [...roleCommands(), migrateCommand(), ...ofFeatures('Run the service:')],
    'Operate it:': [
      doctorCommand(),
      ...ofFeatures('Operate it:'),
      tailCommand(),
      sendCommand(),
      syncCommand(),
      heldCommand(),
      remedyCommand('replay'),
      remedyCommand('dismiss'),
      verifyCommand(),
      rebuildCommand(),
      archiveCommand(),
      resumeCommand(),
    ],
    'Go live:': ofFeatures('Go live:'),
    'Try it:': [demoCommand(), sandboxCommand(), simulateCommand(), simulateLegacyCommand(), ...ofFeatures('Try it:')],
  };
  for (const [heading, commands] of Object.entries(groups)) {
    for (const command of commands)
      program.addCommand(command.helpGroup(heading).configureHelp({ showGlobalOptions: true }));
  }
  return program;
}

function explain(error: unknown): string {
  if (codeOf(error) === UNDEFINED_TABLE) return 'PostgreSQL lacks our tables. Run: msgexchange migrate';

  const isOwnWords = error instanceof SettingsError || error instanceof IdentityConflict;

  return isOwnWords || (error instanceof Error && error.constructor === Error) ? error.message : describe(error);
}

// A reader such as `head` may leave early.
process.stdout.on('error', () => {});

try {
  await buildProgram().parseAsync();
} catch (error) {
  say(`msgexchange: ${explain(error)}`);
  process.exitCode = 1;
}

// Clients that wait for an absent server would keep the process alive, so it ends once its output is written.
process.stdout.write('', () => process.exit());
