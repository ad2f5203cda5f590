/** What the commands share: where settings come from, how they print, and how they end. */
import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import Table from 'cli-table3';
import { type Command, InvalidArgumentError } from 'commander';
import type { Environment } from '../config.js';

/** Progress and notes go to standard error, so that standard output holds only results. */
export function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** A file given with `--settings` wins over the environment. */
export function environmentOf(command: Command): Environment {
  const { settings: file } = command.optsWithGlobals<{ settings?: string }>();

  const text = file ? readFileSync(file, 'utf8').trimStart() : '';
  const cutShort = /^[ \t]*(?:export +)?(\w+) *=(?:#| *[^\s"'`#]\S*#)/m.exec(text)?.[1];
  if (cutShort) throw new Error(`${cutShort} in ${file} has a #, which would start a comment: put its value in quotes`);

  return { ...process.env, ...parseEnv(text) };
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** Resolves on the first request to stop. The handlers stay, since a platform may send its signal more than once. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => resolve());
  });
}

export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  void stopRequested().then(() => stopping.abort());

  return stopping.signal;
}

/** The AODB's text may hold control characters, which a terminal would obey. */
export const printable = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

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
