import { Command } from 'commander';
import { type Settings, SettingsError } from '../../config.js';
import { reportAdmissions } from '../../features/access/rules/admission.js';
import { countStored } from '../../features/access/stores/sessions.js';
import { testNotification } from '../../features/alerts/rules/notification.js';
import { openWebhook } from '../../features/alerts/stores/webhook.js';
import { type Examination, Problem, type ServerCheck } from '../../operations/servers.js';
import { languageOf, print, printTable, report, say } from '../../runtime/terminal.js';
import { within, wordsOf } from '../../stores/failure.js';
import { type Translate, translator, WordedError, type Words, words } from '../../texts/words.js';
import { TEXTS } from '../features.js';
import { connect } from '../task.js';

interface Options {
  json?: true;
  testAlert?: true;
}

const PATIENCE_MS = 5000;

interface Check {
  name: Words;
  ok: boolean;
  detail: Words;
  fix: Words | null;
}

async function run(examination: Examination): Promise<Check> {
  const { name, fix } = examination;

  try {
    return { name, ok: true, detail: await examination.look(), fix: null };
  } catch (error) {
    return { name, ok: false, detail: wordsOf(error), fix: error instanceof Problem ? error.fix : fix };
  }
}

async function examine(server: ServerCheck): Promise<Check[]> {
  const { name, label } = server;

  const work = await run({
    name: words('{0} does our work', label),
    fix: server.whenItRefuses,
    look: () => within(name, PATIENCE_MS, server.probe()).then(() => words('yes')),
  });
  const connection = await run({
    name: words('{0} connection', label),
    fix: words('Check that it is running, and check {0}.', server.settings),
    async look(): Promise<Words> {
      if (!work.ok) await within(name, PATIENCE_MS, server.greet());
      return words('answers');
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
    name: words('test alert'),
    fix: words(
      "Check ALERT_WEBHOOK_URL, ALERT_WEBHOOK_FORMAT and ALERT_WEBHOOK_SECRET, and a robot's keywords and allowed addresses.",
    ),
    async look(): Promise<Words> {
      const webhook = openWebhook(settings, TEXTS);
      if (!webhook) throw new WordedError(words('ALERT_WEBHOOK_URL is not set'));

      return words('sent as {0}, and {1}', webhook.format, await webhook.send(testNotification(new Date())));
    },
  };
}

async function checksOf(command: Command, { testAlert }: Options, translate: Translate): Promise<Check[]> {
  try {
    const app = await connect(command);
    say(translate(words('Asking each server')));

    const [stored, servers] = await Promise.all([
      within('postgres', PATIENCE_MS, countStored(app.postgres.db)).catch(() => undefined),
      Promise.all(app.installed.servers.map(examine)),
    ]);
    const checks: Check[] = [
      { name: words('settings'), ok: true, detail: words('valid'), fix: null },
      ...reportAdmissions(app.settings, stored),
      ...servers.flat(),
    ];
    if (testAlert) checks.push(await run(testAlertOf(app.settings)));

    return checks;
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;

    const fix = words('Correct it as docs/settings.md describes.');
    return error.problems.map((detail) => ({ name: words('settings'), ok: false, detail, fix }));
  }
}

export function doctorCommand(): Command {
  return new Command('doctor')
    .description('check the settings, connections and their limits, grants, clocks and topics; it changes no data')
    .option('--test-alert', 'also send a test notification to ALERT_WEBHOOK_URL, and report the answer')
    .option('--json', 'print JSON, for scripts')
    .action(async (options: Options, command: Command) => {
      const translate = translator(options.json ? 'en' : languageOf(process.env), TEXTS);
      const checks = await checksOf(command, options, translate);
      const problems = checks.filter(({ ok }) => !ok);
      const fixes = new Set(
        checks.filter(({ fix }) => fix).map(({ name, fix }) => translate(words('To fix {0}: {1}', name, fix ?? ''))),
      );

      const show = (): void => {
        const head = [words('Check'), words('Result'), words('Detail')];
        printTable(head, checks, ({ name, ok, detail }) => [name, words(ok ? 'ok' : 'PROBLEM'), detail], translate);
        for (const fix of fixes) print(fix);
      };
      report({ json: checks, failed: problems.length > 0, show }, options.json);
    });
}
