import { Command } from 'commander';
import { type Settings, SettingsError } from '../../config.js';
import { testNotification } from '../../features/alerts/rules/notifications/content.js';
import { openWebhook } from '../../features/alerts/stores/webhook.js';
import { reportAdmissions } from '../../http/admission.js';
import type { ServerCheck } from '../../operations/servers.js';
import { print, printTable, report, say } from '../../runtime/terminal.js';
import { describe, within } from '../../stores/failure.js';
import type { Examination } from '../../stores/mailbox-probes.js';
import { connect } from '../task.js';

interface Options {
  json?: true;
  testAlert?: true;
}

const PATIENCE_MS = 5000;

interface Check {
  name: string;
  ok: boolean;
  detail: string;
  fix: string | null;
}

async function run(examination: Examination): Promise<Check> {
  const { name, fix } = examination;

  try {
    return { name, ok: true, detail: await examination.look(), fix: null };
  } catch (error) {
    return { name, ok: false, detail: describe(error), fix };
  }
}

async function examine(server: ServerCheck): Promise<Check[]> {
  const { name } = server;

  const work = await run({
    name: `${name} does our work`,
    fix: server.whenItRefuses,
    look: () => within(name, PATIENCE_MS, server.probe()).then(() => 'yes'),
  });
  const connection = await run({
    name: `${name} connection`,
    fix: `Check that it is running, and check ${server.settings}.`,
    async look(): Promise<string> {
      if (!work.ok) await within(name, PATIENCE_MS, server.greet());
      return 'answers';
    },
  });
  if (!connection.ok) return [{ ...connection, detail: work.detail }];

  const checks = [connection, work];
  for (const examination of server.examinations) checks.push(await run(examination));
  return checks;
}

/** Sends one notification the way that alerts go. It needs none of the servers. */
function testAlertOf(settings: Settings): Examination {
  return {
    name: 'test alert',
    fix: "Check ALERT_WEBHOOK_URL, ALERT_WEBHOOK_FORMAT and ALERT_WEBHOOK_SECRET, and a robot's keywords and allowed addresses.",
    async look(): Promise<string> {
      const webhook = openWebhook(settings);
      if (!webhook) throw new Error('ALERT_WEBHOOK_URL is not set');

      return `sent as ${webhook.format}, and ${await webhook.send(testNotification(new Date()))}`;
    },
  };
}

async function checksOf(command: Command, { testAlert }: Options): Promise<Check[]> {
  try {
    const app = await connect(command);
    const access = reportAdmissions(app.settings).map(({ isClosed, ...check }) => ({ ...check, ok: !isClosed }));
    say('Asking each server');

    const checks: Check[] = [
      { name: 'settings', ok: true, detail: 'valid', fix: null },
      ...access,
      ...(await Promise.all(app.installed.servers.map(examine))).flat(),
    ];
    if (testAlert) checks.push(await run(testAlertOf(app.settings)));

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
