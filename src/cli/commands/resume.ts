import { Command } from 'commander';
import { inspect } from '../../queues/sweep.js';
import { CauseChanges } from '../../rules/alerts.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { saveCauses } from '../../stores/postgres/causes.js';
import { loadCursor, startGeneration } from '../../stores/postgres/cursor.js';
import { task } from '../task.js';
import { print, wholeNumber } from '../terminal.js';
import type { App } from '../wiring.js';

async function firstReusedId(app: App): Promise<number | undefined> {
  const cursor = await loadCursor(app.postgres.db);

  for (let after = 0; after < cursor.head; ) {
    const { reused, through } = await inspect(app, cursor, after, cursor.head);
    if (reused.length > 0) return reused[0];
    after = through;
  }
  return undefined;
}

export function resumeCommand(): Command {
  const command = new Command('resume')
    .description('go on reading after the mailbox has been reset')
    .option('--from <id>', 'the first row written after the reset (default: the first row that is held)', wholeNumber)
    .option('--yes', 'do it; without this, only say what would be done');

  return task<{ from?: number; yes?: true }>(command, async (app, { from, yes }) => {
    const firstId = from ?? (await firstReusedId(app));
    if (firstId === undefined) throw new Error('no row in the mailbox has a reused id, so there is nothing to resume');

    const { lastId } = await app.mailbox.moment();
    const plan = `rows ${firstId} to ${lastId} as new messages, after all that came before`;

    if (yes) {
      await app.postgres.transaction(async (tx) => {
        await startGeneration(tx, Math.max(1, firstId), lastId);
        await saveCauses(tx, new CauseChanges().clear('MAILBOX_ID_REUSED', ''));
        await recordAction(tx, 'command line', 'resume', plan);
      });
    }
    return {
      json: { firstId, lastId, resumed: yes ?? false },
      show: () =>
        print(yes ? `Reading ${plan}.` : `This would read ${plan}.\nIf the mailbox really was reset, add --yes.`),
    };
  });
}
