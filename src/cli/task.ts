/** Commands that do one thing on the service's servers and end. */

import Table from 'cli-table3';
import type { Command } from 'commander';
import { loadSettings } from '../config.js';
import { checkIdentity, ifServersAnswer } from '../features/going-live/identity.js';
import { Operator } from '../operations/operator.js';
import { createLog } from './log.js';
import { environmentOf, print, printable } from '../runtime/terminal.js';
import type { App } from './wiring.js';

/** The last column holds the details, and wraps. */
const LAST_COLUMN_WIDTH = 72;

export interface Result {
  /** For scripts. */
  json: unknown;
  /** For people. */
  show: () => void;
  failed?: boolean;
}

export function report(result: Result, asJson: boolean | undefined): void {
  if (asJson) print(JSON.stringify(result.json, null, 2));
  else result.show();

  if (result.failed) process.exitCode = 1;
}

export async function connect(command: Command): Promise<App> {
  const settings = loadSettings(environmentOf(command));
  const { wire } = await import('./wiring.js');

  return wire(settings, createLog({ LOG_LEVEL: 'warn', LOG_FORMAT: 'pretty' }, 2));
}

export function task<Options>(
  command: Command,
  work: (app: App, options: Options, words: string[]) => Promise<Result>,
): Command {
  return command.option('--json', 'print JSON, for scripts').action(async () => {
    const options = command.opts<Options & { json?: true }>();
    const app = await connect(command);

    // Only `takeover` may act with settings that are not the site's own.
    if (command.name() !== 'takeover') await ifServersAnswer(checkIdentity(app));
    report(await work(app, options, command.args), options.json);
  });
}

export function operatorOf(app: App): Operator {
  return new Operator(app, app.queues, 'command line');
}

type Cell = string | number | null | undefined;

export function printTable<Item>(head: string[], items: readonly Item[], cellsOf: (item: Item) => Cell[]): void {
  const rows = items.map(cellsOf);
  const isLastLong = rows.some((row) => String(row.at(-1)).length > LAST_COLUMN_WIDTH);
  const colWidths = head.map((_, at) => (isLastLong && at === head.length - 1 ? LAST_COLUMN_WIDTH : null));
  const table = new Table({
    head,
    colWidths,
    wordWrap: true,
    wrapOnWordBoundary: false,
    style: { head: [], border: [], compact: true },
  });

  for (const row of rows) table.push(row.map((cell) => printable(String(cell ?? ''))));
  print(table.toString());
}
