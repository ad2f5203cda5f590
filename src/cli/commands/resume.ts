import { Command } from 'commander';
import { inspect } from '../../intake/unmarked.js';
import { AlertChanges } from '../../rules/effects.js';
import { commandActor, print, type Result, wholeNumber } from '../../runtime/terminal.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import {
  knownRows,
  loadMailboxCursor,
  type MailboxCursor,
  startGeneration,
} from '../../stores/postgres/mailbox-cursor.js';
import { words } from '../../texts/words.js';
import { task } from '../task.js';
import type { App } from '../wiring.js';

interface Options {
  from?: number;
  yes?: true;
}

async function firstReusedId(app: App, cursor: MailboxCursor): Promise<number> {
  for (let after = 0; after < cursor.head; ) {
    const { reused, through } = await inspect(app, cursor, after, cursor.head);
    if (reused[0]) return reused[0];
    after = through;
  }
  throw new Error('no row in the mailbox has a reused id, so there is nothing to resume');
}

/**
 * The first row after the reset. It may lie below the first reused id: new rows whose ids the old mailbox had skipped
 * were taken for late ones.
 */
async function firstNewId(app: App): Promise<number> {
  const cursor = await loadMailboxCursor(app.postgres.db);
  const reused = await firstReusedId(app, cursor);
  const below = await app.mailbox.idsBelow(reused, 5000);
  const known = await knownRows(app.postgres.db, cursor, below);
  const lastOld = below.findIndex((id) => !known.get(id)?.late);

  return below.slice(0, lastOld < 0 ? undefined : lastOld).at(-1) ?? reused;
}

async function resume(app: App, { from, yes }: Options): Promise<Result> {
  const firstId = from ?? (await firstNewId(app));
  const { lastId } = await app.mailbox.moment();
  if (firstId < 1 || firstId > lastId + 1)
    throw new Error(`--from must be from 1 to ${lastId + 1}, the mailbox's next id`);

  const { total, processed } = await app.mailbox.countFrom(firstId);
  const plan = words(
    'rows {0} to {1} as new messages, after all that came before ({2} of {3} are processed)',
    firstId,
    lastId,
    processed,
    total,
  );

  if (from === undefined && processed > 2 * (total - processed)) {
    throw new Error(
      `this would read ${plan.english}.\nThat looks more like a stray row than a reset.\n` +
        `For a stray row, set its CMINMSGS_DATE_PROCESSED. For a real reset, add --from ${firstId}`,
    );
  }

  if (yes) {
    await app.postgres.transaction(async (tx) => {
      await startGeneration(tx, firstId, lastId);
      await saveAlertChanges(tx, new AlertChanges().clearAll('MAILBOX_ID_REUSED'));
      await recordAction(tx, commandActor(app.log), 'resume', plan);
    });
  }
  const note = yes
    ? `Reading ${plan.english}.`
    : `This would read ${plan.english}.\nIf the mailbox really was reset, add --yes.`;
  return { json: { firstId, lastId, processed, resumed: yes ?? false }, show: () => print(note) };
}

export function resumeCommand(): Command {
  const command = new Command('resume')
    .description('go on reading after the mailbox has been reset')
    .option(
      '--from <id>',
      'the first row written after the reset (default: found from the rows that are held)',
      wholeNumber,
    )
    .option('--yes', 'do it; without this, only say what would be done');

  return task<Options>(command, resume);
}
