import { Command } from 'commander';
import { currentAlerts, type OpenAlert, probeServers, readStatus } from '../../operations/status.js';
import { dataAgeText, durationText, modeNotes, type PipelineStatus, ROLES } from '../../rules/status.js';
import { isOutage } from '../../stores/failure.js';
import { printTable, task } from '../../cli/task.js';
import { print } from '../../runtime/terminal.js';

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

export function statusCommand(): Command {
  const command = new Command('status').description(
    'show the servers, what waits at each stage, and the open alerts; fail if a server or a role is down, or the flights are stale',
  );

  return task(command, async (app) => {
    const servers = await probeServers(app);
    const isDatabaseUp = servers.some(({ server, problem }) => server === 'postgres' && !problem);

    // A PostgreSQL that refuses writes can still be read.
    const pipeline = await readStatus(app).catch((error: unknown) => {
      if (isDatabaseUp || !isOutage(error)) throw error;
      return undefined;
    });
    const alerts = pipeline ? await currentAlerts(app) : [];
    const isCurrent = (pipeline?.dataAgeMs ?? Infinity) <= app.settings.ALERT_AFTER_MS;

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
