/** `pause` and `unpause`: stop reading the mailbox, so that the legacy system can have it back. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { readPipeline } from '../../operations/status.js';
import { commandActor, print, type Result, wholeNumber } from '../../runtime/terminal.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { setPaused } from '../../stores/postgres/mailbox-cursor.js';
import { loadSite } from '../../stores/postgres/site.js';
import type { Cli } from '../feature.js';
import { changePhase } from './catch-up.js';
import type { GoingLiveServices, InstalledServices } from './index.js';
import { words } from './texts.js';

function save({ postgres, log }: GoingLiveServices, isPaused: boolean): Promise<void> {
  return postgres.transaction(async (tx) => {
    if (isPaused) await changePhase(tx, { is: 'pause' });
    await setPaused(tx, isPaused);
    await recordAction(tx, commandActor(log), isPaused ? 'pause' : 'unpause', words('the reading of the mailbox'));
  });
}

/** What has been read and is not yet written back and published, in words. */
async function unfinished(services: InstalledServices): Promise<string[]> {
  const { stages, stageLabels } = (await readPipeline(services, services.installed.outputs)).status;

  return Object.entries(stages).flatMap(([name, stage]) =>
    name !== 'mailbox' && stage?.count ? `${stageLabels[name]?.english}: ${stage.count}` : [],
  );
}

async function pause(services: InstalledServices, { timeout }: { timeout: number }): Promise<Result> {
  const deadline = performance.now() + timeout * 1000;
  await save(services, true);

  if ((await loadSite(services.postgres.db)).phase !== 'live') {
    const note =
      'Paused before the swap. The rows that it has read are unmarked, so the legacy system will read them too.';
    return { json: { isPaused: true, unfinished: [] }, show: () => print(note) };
  }

  let waiting = await unfinished(services);
  while (waiting.length > 0 && performance.now() < deadline) {
    await sleep(200);
    waiting = await unfinished(services);
  }

  const text =
    waiting.length > 0
      ? `Paused, but this is still unfinished. Is the service running?\n${waiting.join('\n')}`
      : 'Paused. Everything that was read is written back and published.';
  return { json: { isPaused: true, unfinished: waiting }, failed: waiting.length > 0, show: () => print(text) };
}

export function pauseCommand(cli: Cli<GoingLiveServices>): Command {
  const command = new Command('pause')
    .description('stop reading the mailbox, and wait until all that was read is finished; it lasts through restarts')
    .option('--timeout <seconds>', 'fail if it is not finished by then', wholeNumber, 60);

  return cli.task(command, pause);
}

export function unpauseCommand(cli: Cli<GoingLiveServices>): Command {
  return cli.task(new Command('unpause').description('go on reading the mailbox'), async (services) => {
    await save(services, false);
    return { json: { isPaused: false }, show: () => print('The pause is over.') };
  });
}
