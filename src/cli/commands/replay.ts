import { Command, Option } from 'commander';
import { withArchived } from '../../features/console/find.js';
import type { Remedy } from '../../operations/operator.js';
import { print, type Result, say } from '../../runtime/terminal.js';
import type { MessageFilter } from '../../stores/postgres/message-search.js';
import { findMessage } from '../../stores/postgres/messages.js';
import { operatorOf, task } from '../task.js';
import type { App } from '../wiring.js';

type Options = Pick<MessageFilter, 'state' | 'flight' | 'type'>;

const WORDS: Record<Remedy, { done: string; states: string[]; description: string }> = {
  replay: {
    done: 'Queued for replay:',
    states: ['dead', 'skipped'],
    description: 'run dead or skipped messages again, each in its true place in the order',
  },
  dismiss: {
    done: 'Dismissed',
    states: ['dead'],
    description: 'mark dead letters as dealt with, or give up pending messages by their ids',
  },
};

async function remedyIds(app: App, remedy: Remedy, ids: string[]): Promise<{ count: number; refused: string[] }> {
  const refused: string[] = [];

  for (const id of ids) {
    const row = /^\d{1,15}$/.test(id) ? await findMessage(app.postgres.db, Number(id), undefined) : undefined;

    if (!row) refused.push(`there is no message ${id}`);
    else if (!(await operatorOf(app).remedy(remedy, row.seq)))
      refused.push(`message ${id} is ${row.dismissed ? 'dismissed' : row.state}`);
  }
  return { count: ids.length - refused.length, refused };
}

async function run(app: App, remedy: Remedy, { state, flight, type }: Options, ids: string[]): Promise<Result> {
  const hasFilter = Boolean(state ?? flight ?? type);
  const hasIds = ids.length > 0;
  if (hasFilter === hasIds) throw new Error('give either mailbox ids, or some of --state, --flight and --type');

  const filter = await withArchived(app, { state, flight, type });
  const outcome = hasFilter
    ? { count: await operatorOf(app).remedyAll(remedy, filter, (done) => say(`${done} so far`)), refused: [] }
    : await remedyIds(app, remedy, ids);

  return {
    json: outcome,
    failed: outcome.refused.length > 0,
    show: () => print([...outcome.refused, `${WORDS[remedy].done} ${outcome.count}.`].join('\n')),
  };
}

export function remedyCommand(remedy: Remedy): Command {
  const command = new Command(remedy)
    .description(WORDS[remedy].description)
    .argument('[ids...]', 'mailbox ids')
    .addOption(new Option('--state <state>', 'all in this state').choices(WORDS[remedy].states))
    .option('--flight <flight>', 'all for this FLID or flight number')
    .option('--type <type>', 'all of this TYPE or STYP');

  return task<Options>(command, (app, options, ids) => run(app, remedy, options, ids));
}
