import { Command } from 'commander';
import { probeServers, readStatus } from '../../processors/status.js';
import { durationText, type PipelineStatus, STAGE_LABELS, STAGE_NAMES } from '../../rules/status.js';
import { type AlertRow, openAlerts } from '../../stores/postgres/alerts.js';
import { printTable, task } from '../task.js';
import { print } from '../terminal.js';

function showPipeline({ stages, silentMs, hasPoller }: PipelineStatus, alerts: AlertRow[]): void {
  const rows = STAGE_NAMES.map((name) => {
    const stage = stages[name];
    return [STAGE_LABELS[name], stage?.count ?? 'unknown', stage?.count ? durationText(stage.oldestMs ?? 0) : ''];
  });

  printTable(['Stage', 'Waiting', 'Oldest'], rows);
  print(`The AODB has been quiet for ${durationText(silentMs)}.`);

  if (!hasPoller) print('NO POLLER IS RUNNING: nothing is read, and the alerts are out of date.');
  if (alerts.length === 0) print('No alert is open.');
  else
    printTable(
      ['Alert', 'Open for', 'Detail'],
      alerts.map(({ kind, openedAt, detail }) => [kind, durationText(Date.now() - openedAt.getTime()), detail]),
    );
}

export function statusCommand(): Command {
  const command = new Command('status').description(
    'show the servers, what waits at each stage, and the open alerts; fail if a server or the poller is down',
  );

  return task(command, async (app) => {
    const servers = await probeServers(app);
    const hasDatabase = servers.some(({ server, problem }) => server === 'postgres' && !problem);
    const pipeline = hasDatabase ? await readStatus(app) : undefined;
    const alerts = hasDatabase ? await openAlerts(app.postgres.db) : [];

    return {
      json: {
        servers,
        ...pipeline,
        alerts: pipeline && alerts.map(({ kind, detail, openedAt }) => ({ kind, detail, openedAt })),
      },
      failed: servers.some(({ problem }) => problem) || !pipeline?.hasPoller,
      show(): void {
        printTable(
          ['Server', 'State'],
          servers.map(({ server, problem }) => [server, problem ?? 'up']),
        );
        if (pipeline) showPipeline(pipeline, alerts);
      },
    };
  });
}
