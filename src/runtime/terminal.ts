/** What the commands share: where settings come from, how they print, and how they end. */
import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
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
