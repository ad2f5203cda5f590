import { Command } from 'commander';
import { SettingsError } from '../../config.js';
import { reportAdmissions } from '../../http/admission.js';
import { type Check, examine, sendTestAlert } from '../../operations/servers.js';
import { connect, printTable, report } from '../task.js';
import { print, say } from '../../runtime/terminal.js';

interface Options {
  json?: true;
  testAlert?: true;
}

async function checksOf(command: Command, { testAlert }: Options): Promise<Check[]> {
  try {
    const app = await connect(command);
    const access = reportAdmissions(app.settings).map(({ isClosed, ...check }) => ({ ...check, ok: !isClosed }));
    say('Asking each server');

    const checks: Check[] = [
      { name: 'settings', ok: true, detail: 'valid', fix: null },
      ...access,
      ...(await examine(app)),
    ];
    if (testAlert) checks.push(await sendTestAlert(app));

    return checks;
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
    .option('--test-alert', 'also send a test notification to ALERT_WEBHOOK_URL, and report the answer')
    .option('--json', 'print JSON, for scripts')
    .action(async (options: Options, command: Command) => {
      const checks = await checksOf(command, options);
      const problems = checks.filter(({ ok }) => !ok);

      const show = (): void => {
        printTable(['Check', 'Result', 'Detail'], checks, ({ name, ok, detail }) => [
          name,
          ok ? 'ok' : 'PROBLEM',
          detail,
        ]);
        for (const line of new Set(problems.map(({ name, fix }) => `To fix ${name}: ${fix}`))) print(line);
      };
      report({ json: checks, failed: problems.length > 0, show }, options.json);
    });
}
