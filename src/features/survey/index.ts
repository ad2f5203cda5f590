/** `survey`: reads a mailbox's history before going live, and reports what we would have made of it. */
import { open } from 'node:fs/promises';
import { SingleBar } from 'cli-progress';
import { Command } from 'commander';
import { loadSettings, namesFor } from '../../config.js';
import { timeSpanOf } from '../../rules/time-span.js';
import {
  environmentOf,
  limitHeapGrowth,
  print,
  printTable,
  report,
  stopSignal,
  wholeNumber,
} from '../../runtime/terminal.js';
import type { Cli, Feature } from '../feature.js';
import { SURVEY_SETTINGS, type SurveyReport, surveyMailbox } from './read-history.js';
import { sectionsOf, summaryOf, surveyPage } from './report.js';

interface Options {
  since?: string;
  from?: number;
  rate: number;
  html?: string;
  withText?: boolean;
  json?: true;
}

const BAR_STEPS = 10_000;

function instantOf(text: string, zone: string): number {
  const span = timeSpanOf(text, zone);
  if (!span)
    throw new Error('--since must be a day or a time at the airport, such as 2027-01-14 or "2027-01-14 08:30"');

  return span.first;
}

function show(found: SurveyReport): void {
  for (const { title, head, rows } of sectionsOf(found, true).reverse()) {
    print(title);
    printTable(head, rows, (row) => row);
  }
  for (const line of summaryOf(found)) print(line);
}

async function run(cli: Cli<unknown>, options: Options, command: Command): Promise<void> {
  const { from = 0, rate, html, withText = false, json } = options;
  const settings = loadSettings(environmentOf(command), [...namesFor('MAILBOX'), ...SURVEY_SETTINGS]);
  const since = options.since === undefined ? undefined : instantOf(options.since, settings.AIRPORT_TZ);
  limitHeapGrowth();

  // Opened first, so that a wrong path does not show only after hours of reading.
  const page = html === undefined ? undefined : await open(html, 'a');

  const format = '{bar} {percentage}%, {rows} rows, {eta_formatted} to go';
  const bar = new SingleBar({ format, noTTYOutput: true, notTTYSchedule: 10_000, etaBuffer: 200, linewrap: true });
  const onProgress = (share: number, rows: number): void => bar.update(share * BAR_STEPS, { rows });

  const reading = { ...settings, fromId: from, since, rate, onProgress, signal: stopSignal() };
  bar.start(BAR_STEPS, 0, { rows: 0 });
  const found = await surveyMailbox(await cli.openMailbox(settings), reading).finally(() => bar.stop());

  await page?.truncate();
  await page?.writeFile(surveyPage(found, withText));
  await page?.close();

  const isContradicted = found.assumptions.some(({ verdict }) => verdict === 'contradicted');
  const failed = isContradicted || found.outcomes.dead > 0 || found.cutShort !== null;
  report({ json: found, show: () => show(found), failed }, json);
}

function surveyCommand(cli: Cli<unknown>): Command {
  return new Command('survey')
    .description("read the mailbox's history, change nothing, and report what we would have made of it")
    .option('--since <day>', 'begin with the rows that arrived on this day, or at this time, at the airport')
    .option('--from <id>', 'begin at this mailbox id', wholeNumber)
    .option('--rate <number>', 'rows a second; 0 is as fast as possible', wholeNumber, 1000)
    .option('--html <file>', 'also write the report as one page, which quotes no message')
    .option('--with-text', "let that page's examples quote the messages")
    .option('--json', 'print JSON, for scripts')
    .action((options: Options, command: Command) => run(cli, options, command));
}

export const survey: Feature<unknown> = {
  commands: { 'Go live:': [surveyCommand] },
};
