import { Command } from 'commander';
import { checkExposure, SettingsError } from '../../config.js';
import { type Check, examine } from '../checks.js';
import { connect, printTable, report } from '../task.js';
import { print, say } from '../terminal.js';

async function checksOf(command: Command): Promise<Check[]> {
  try {
    const app = await connect(command);
    checkExposure(app.settings);
    say('Asking each server');

    return [{ name: 'settings', ok: true, detail: 'valid', fix: null }, ...(await examine(app))];
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;

    return error.problems.map((detail) => ({
      name: 'settings',
      ok: false,
      detail,
      fix: 'Correct it as docs/settings.md describes.',
    }));
  }
}

export function doctorCommand(): Command {
  return new Command('doctor')
    .description('check the settings, connections, grants, clocks and topics; it changes no data')
    .option('--json', 'print JSON, for scripts')
    .action(async ({ json }: { json?: true }, command: Command) => {
      const checks = await checksOf(command);
      const problems = checks.filter(({ ok }) => !ok);

      const show = (): void => {
        printTable(['Check', 'Result', 'Detail'], checks, ({ name, ok, detail }) => [
          name,
          ok ? 'ok' : 'PROBLEM',
          detail,
        ]);
        for (const line of new Set(problems.map(({ name, fix }) => `To fix ${name}: ${fix}`))) print(line);
      };
      report({ json: checks, failed: problems.length > 0, show }, json);
    });
}
