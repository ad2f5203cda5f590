/** What the commands share: where settings come from, how they print, and how they end. */

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { hostname, userInfo } from 'node:os';
import { parseEnv } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import Table from 'cli-table3';
import { type Command, InvalidArgumentError } from 'commander';
import type { Logger } from 'pino';
import wrapAnsi from 'wrap-ansi';
import type { Environment } from '../config.js';
import type { Actor } from '../stores/postgres/actions.js';
import { inEnglish, type Language, type Texts, type Translate, translator, type Value, words } from '../texts/words.js';
import { EXCHANGE_TEXTS } from '../texts/zh-exchange.js';

export const PACKAGE = createRequire(import.meta.url)('../../package.json') as { version: string; description: string };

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

/** A container may run as a user who has a number and no name. */
function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}

/** Who runs this command. Under `sudo` that is the person, beside the user whom they have become. */
export function commandActor(log: Logger): Actor {
  const user = systemUser();
  const name = process.env.SUDO_USER || user;
  const who = name === user ? user : `${name} (${user})`;

  return { name, words: words('system user {0} on {1}', who, hostname()), log, isCommand: true };
}

/** The language of the commands that have Chinese. As in POSIX, the first of these that is set decides. */
export function languageOf({ LC_ALL, LC_MESSAGES, LANG }: Environment): Language {
  return /^zh(?![a-z])/i.test(LC_ALL || LC_MESSAGES || LANG || '') ? 'zh' : 'en';
}

/** For a command that has only the exchange's texts and its own folder's. */
export function terminalTranslator(own: Texts): Translate {
  const translate = translator(languageOf(process.env), { ...EXCHANGE_TEXTS, ...own });

  return (value) => printable(translate(value));
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** On a large machine V8 lets garbage grow to four times the live heap, which a small dyno or container cannot hold. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=60');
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
const LAST_COLUMN_WIDTH = 70;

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

/** The table would wrap by counting characters, but a Chinese one takes two columns. */
const wrapped = (text: string): string =>
  wrapAnsi(text, LAST_COLUMN_WIDTH, { hard: true, wordWrap: false, trim: false });

export function printTable<Item>(
  head: Value[],
  items: readonly Item[],
  cellsOf: (item: Item) => (Value | null | undefined)[],
  translate: Translate = inEnglish,
): void {
  const table = new Table({ head: head.map(translate), style: { head: [], border: [], compact: true } });

  for (const item of items) {
    const cells = cellsOf(item).map((cell) => printable(translate(cell ?? '')));
    table.push(cells.with(-1, wrapped(cells.at(-1) ?? '')));
  }
  print(table.toString());
}
