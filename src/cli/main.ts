#!/usr/bin/env node
import { Command } from 'commander';
import { SettingsError } from '../config.js';
import { IdentityConflict } from '../features/going-live/identity.js';
import { PACKAGE } from '../runtime/package.js';
import { codeOf, describe } from '../stores/failure.js';
import { archiveCommand } from './commands/archive.js';
import { compareCommand } from '../features/compare/command.js';
import { demoCommand } from './commands/demo.js';
import { doctorCommand } from './commands/doctor.js';
import { heldCommand } from './commands/held.js';
import { migrateCommand } from './commands/migrate.js';
import { pauseCommand, unpauseCommand } from '../features/going-live/commands/pause.js';
import { rebuildCommand } from './commands/rebuild.js';
import { remedyCommand } from './commands/replay.js';
import { resumeCommand } from './commands/resume.js';
import { roleCommands } from './commands/roles.js';
import { sandboxCommand } from './commands/sandbox.js';
import { sendCommand } from './commands/send.js';
import { simulateCommand } from './commands/simulate.js';
import { simulateLegacyCommand } from './commands/simulate-legacy.js';
import { statusCommand } from '../features/alerts/status-command.js';
import { surveyCommand } from '../features/survey/command.js';
import { syncCommand } from './commands/sync.js';
import { tailCommand } from './commands/tail.js';
import { takeoverCommand } from '../features/going-live/commands/takeover.js';
import { verifyCommand } from './commands/verify.js';
import { say } from '../runtime/terminal.js';

const UNDEFINED_TABLE = '42P01';

const EPILOGUE = `
Settings come from the environment. The service needs MAILBOX_URL, DATABASE_URL,
REDIS_URL, KAFKA_BROKERS and AIRPORT_TZ; docs/settings.md lists them all.
To see it work with nothing set up: msgexchange demo`;

function buildProgram(): Command {
  const program = new Command('msgexchange')
    .description(PACKAGE.description)
    .version(PACKAGE.version)
    .option('--settings <file>', 'read NAME=value lines from this file, in preference to the environment')
    .configureHelp({ showGlobalOptions: true })
    .addHelpText('after', EPILOGUE);

  const groups: Record<string, Command[]> = {
    'Run the service:': [...roleCommands(), migrateCommand()],
    'Operate it:': [
      doctorCommand(),
      statusCommand(),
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
    'Go live:': [surveyCommand(), compareCommand(), takeoverCommand(), pauseCommand(), unpauseCommand()],
    'Try it:': [demoCommand(), sandboxCommand(), simulateCommand(), simulateLegacyCommand()],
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
