import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { changePhase } from '../phase.js';
import { readStatus } from '../../../operations/status.js';
import { recordAction } from '../../../stores/postgres/actions.js';
import { setPaused } from '../../../stores/postgres/mailbox-cursor.js';
import { loadSite } from '../../../stores/postgres/site.js';
import { words } from '../../../texts/words.js';
import { type Result, task } from '../../../cli/task.js';
import { print, wholeNumber } from '../../../runtime/terminal.js';
import type { App } from '../../../cli/wiring.js';

function save({ postgres }: App, isPaused: boolean): Promise<void> {
  return postgres.transaction(async (tx) => {
    if (isPaused) await changePhase(tx, { is: 'pause' });
    await setPaused(tx, isPaused);
    await recordAction(tx, 'command line', isPaused ? 'pause' : 'unpause', words('the reading of the mailbox'));
  });
}

/** What has been read and is not yet written back and published, in words. */
async function unfinished(app: App): Promise<string[]> {
  const { stages, stageLabels } = await readStatus(app);

  return Object.entries(stages).flatMap(([name, stage]) =>
    name !== 'mailbox' && stage?.count ? `${stageLabels[name]}: ${stage.count}` : [],
  );
}

async function pause(app: App, { timeout }: { timeout: number }): Promise<Result> {
  const deadline = performance.now() + timeout * 1000;
  await save(app, true);

  if ((await loadSite(app.postgres.db)).phase !== 'live') {
    const note =
      'Paused before the swap. The rows that it has read are unmarked, so the legacy system will read them too.';
    return { json: { isPaused: true, unfinished: [] }, show: () => print(note) };
  }

  let waiting = await unfinished(app);
  for (; waiting.length > 0 && performance.now() < deadline; waiting = await unfinished(app)) await sleep(200);

  const text =
    waiting.length > 0
      ? `Paused, but this is still unfinished. Is the service running?\n${waiting.join('\n')}`
      : 'Paused. Everything that was read is written back and published.';
  return { json: { isPaused: true, unfinished: waiting }, failed: waiting.length > 0, show: () => print(text) };
}

export function pauseCommand(): Command {
  const command = new Command('pause')
    .description('stop reading the mailbox, and wait until all that was read is finished; it lasts through restarts')
    .option('--timeout <seconds>', 'fail if it is not finished by then', wholeNumber, 60);

  return task(command, pause);
}

export function unpauseCommand(): Command {
  return task(new Command('unpause').description('go on reading the mailbox'), async (app) => {
    await save(app, false);
    return { json: { isPaused: false }, show: () => print('The pause is over.') };
  });
}
