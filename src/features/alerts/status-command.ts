import { Command } from 'commander';
import type { ServerCheck, ServerState } from '../../operations/servers.js';
import { dataAgeText, durationText, modeNotes, type PipelineStatus, ROLES } from '../../rules/status.js';
import { languageOf, print, printTable } from '../../runtime/terminal.js';
import { type Translate, translator, type Value } from '../../texts/words.js';
import type { Cli } from '../feature.js';
import { databaseProblemOf, type OpenAlert, openAlertsOf, readHealth } from './health.js';
import type { AlertServices } from './index.js';
import { words } from './texts.js';

function showServers(checks: readonly ServerCheck[], states: ServerState[], translate: Translate): void {
  const head = [words('Server'), words('State')];

  printTable(
    head,
    states,
    ({ server, problem }) => [checks.find(({ name }) => name === server)?.label ?? server, problem ?? words('up')],
    translate,
  );
}

function showPipeline(status: PipelineStatus, alerts: OpenAlert[], translate: Translate): void {
  const { stages, stageLabels, silentMs, missingRoles, dataAgeMs } = status;
  const tell = (line: Value): void => print(translate(line));

  printTable(
    [words('Stage'), words('Waiting'), words('Oldest')],
    Object.entries(stages),
    ([name, stage]) => [
      stageLabels[name],
      stage?.count ?? words('unknown'),
      stage?.count ? durationText(stage.oldestMs ?? 0) : '',
    ],
    translate,
  );

  tell(words('The flights {0}.', dataAgeText(dataAgeMs)));
  for (const note of modeNotes(status)) tell(note);
  tell(words('The AODB has been quiet for {0}.', durationText(silentMs)));
  for (const role of missingRoles) tell(words('NO {0} PROCESS IS RUNNING.', role.toUpperCase()));
  if (missingRoles.length === ROLES.length) tell(words('Nothing keeps the alerts up to date.'));
  if (alerts.length === 0) return tell(words('No alert is open.'));

  printTable(
    [words('Alert'), words('Open for'), words('Detail')],
    alerts,
    ({ kind, openedAt, detail }) => [kind, durationText(Date.now() - openedAt.getTime()), detail],
    translate,
  );
}

export function statusCommand(cli: Cli<Omit<AlertServices, 'installed'>>): Command {
  const command = new Command('status').description(
    'show the servers, what waits at each stage, and the open alerts; fail if a server or a role is down, or the flights are stale',
  );

  return cli.task(command, async (services) => {
    const health = await readHealth(services);
    const { servers, stored } = health;

    // Such as for missing tables, which the probe lets pass.
    if (stored instanceof Error && !databaseProblemOf(health)) throw stored;

    const pipeline = stored instanceof Error ? undefined : stored.status;
    const alerts = stored instanceof Error ? [] : openAlertsOf(health, stored);
    const isCurrent = (pipeline?.dataAgeMs ?? Infinity) <= services.settings.ALERT_AFTER_MS;

    return {
      json: {
        servers,
        ...pipeline,
        alerts: pipeline && alerts.map(({ kind, detail, openedAt }) => ({ kind, detail, openedAt })),
      },
      failed: servers.some(({ problem }) => problem) || !isCurrent || pipeline?.missingRoles.length !== 0,
      show(): void {
        const translate = translator(languageOf(process.env), services.installed.texts);

        showServers(services.installed.servers, servers, translate);
        if (pipeline) showPipeline(pipeline, alerts, translate);
      },
    };
  });
}
