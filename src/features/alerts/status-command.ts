import { Command } from 'commander';
import { dataAgeText, durationText, modeNotes, type PipelineStatus, ROLES } from '../../rules/status.js';
import { print, printTable } from '../../runtime/terminal.js';
import type { Cli } from '../feature.js';
import { databaseProblemOf, type OpenAlert, openAlertsOf, readHealth } from './health.js';
import type { AlertServices } from './index.js';

function showPipeline(status: PipelineStatus, alerts: OpenAlert[]): void {
  const { stages, stageLabels, silentMs, missingRoles, dataAgeMs } = status;

  printTable(['Stage', 'Waiting', 'Oldest'], Object.entries(stages), ([name, stage]) => [
    stageLabels[name],
    stage?.count ?? 'unknown',
    stage?.count ? durationText(stage.oldestMs ?? 0) : '',
  ]);
  print(`The flights ${dataAgeText(dataAgeMs)}.`);
  for (const note of modeNotes(status)) print(note);
  print(`The AODB has been quiet for ${durationText(silentMs)}.`);

  for (const role of missingRoles) print(`NO ${role.toUpperCase()} PROCESS IS RUNNING.`);
  if (missingRoles.length === ROLES.length) print('Nothing keeps the alerts up to date.');
  if (alerts.length === 0) print('No alert is open.');
  else
    printTable(['Alert', 'Open for', 'Detail'], alerts, ({ kind, openedAt, detail }) => [
      kind,
      durationText(Date.now() - openedAt.getTime()),
      detail,
    ]);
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
        printTable(['Server', 'State'], servers, ({ server, problem }) => [server, problem ?? 'up']);
        if (pipeline) showPipeline(pipeline, alerts);
      },
    };
  });
}
