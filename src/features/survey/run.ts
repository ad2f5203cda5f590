/** One run of `survey`: its files, its progress, and its report. */
import { type FileHandle, open } from 'node:fs/promises';
import { SingleBar } from 'cli-progress';
import type { Command } from 'commander';
import { loadSettings, namesFor } from '../../config.js';
import { NO_PROFILE, profileAfter } from '../../rules/profile.js';
import { timeSpanOf } from '../../rules/time-span.js';
import {
  environmentOf,
  limitHeapGrowth,
  print,
  printTable,
  report,
  say,
  stopSignal,
  terminalTranslator,
} from '../../runtime/terminal.js';
import type { Translate } from '../../texts/words.js';
import type { Cli } from '../feature.js';
import { draftProfile } from '../profile/rules/draft.js';
import { readProfileFile } from '../profile/stores/file.js';
import { SURVEY_SETTINGS, type SurveyReport, surveyMailbox } from './read-history.js';
import { sectionsOf, summaryOf, surveyPage } from './report.js';
import { SURVEY_TEXTS, words } from './texts.js';

export interface SurveyCommandOptions {
  since?: string;
  from?: number;
  rate: number;
  html?: string;
  withText?: boolean;
  profile?: string;
  draftProfile?: string;
  json?: true;
}

const BAR_STEPS = 10_000;

function instantOf(text: string, zone: string): number {
  const span = timeSpanOf(text, zone);
  if (!span)
    throw new Error('--since must be a day or a time at the airport, such as 2027-01-14 or "2027-01-14 08:30"');

  return span.first;
}

function show(found: SurveyReport, translate: Translate): void {
  for (const { title, head, rows, notes = [] } of sectionsOf(found, true).reverse()) {
    const headings = head.map((text) => words(text));

    print(translate(words(title)));
    printTable(headings, rows, (row) => row, translate);
    for (const note of notes) print(translate(note));
  }
  for (const line of summaryOf(found)) print(translate(line));
}

/** The file may be a profile on which someone has worked for days. */
async function openDraft(path: string): Promise<FileHandle> {
  const file = await open(path, 'a');
  if ((await file.stat()).size > 0) throw new Error(`${path} exists already. Give --draft-profile another name`);

  return file;
}

export async function runSurvey(cli: Cli<unknown>, options: SurveyCommandOptions, command: Command): Promise<void> {
  const { from = 0, rate, withText = false } = options;
  const settings = loadSettings(environmentOf(command), [...namesFor('MAILBOX'), ...SURVEY_SETTINGS]);
  const since = options.since === undefined ? undefined : instantOf(options.since, settings.AIRPORT_TZ);
  const translate = terminalTranslator(SURVEY_TEXTS);
  limitHeapGrowth();

  // The files come first, so that a wrong path does not show only after hours of reading.
  const given = options.profile === undefined ? undefined : await readProfileFile(options.profile);
  const profile = given ? profileAfter(NO_PROFILE, given.terms) : NO_PROFILE;
  const draft = options.draftProfile === undefined ? undefined : await openDraft(options.draftProfile);
  const page = options.html === undefined ? undefined : await open(options.html, 'a');

  const format = '{bar} {percentage}%, {rows} rows, {eta_formatted} to go';
  const bar = new SingleBar({ format, noTTYOutput: true, notTTYSchedule: 10_000, etaBuffer: 200, linewrap: true });
  const onProgress = (share: number, rows: number): void => bar.update(share * BAR_STEPS, { rows });

  const reading = { ...settings, profile, fromId: from, since, rate, onProgress, signal: stopSignal() };
  bar.start(BAR_STEPS, 0, { rows: 0 });
  const { found, traffic } = await surveyMailbox(await cli.openMailbox(settings), reading).finally(() => bar.stop());

  await page?.truncate();
  await page?.writeFile(surveyPage(found, withText));
  await page?.close();

  await draft?.writeFile(draftProfile(traffic, given?.text, profile.tags));
  await draft?.close();

  const isContradicted = found.assumptions.some(({ verdict }) => verdict === 'contradicted');
  const failed = isContradicted || found.outcomes.dead > 0 || found.cutShort !== null;

  report({ json: found, show: () => show(found, translate), failed }, options.json);
  if (options.draftProfile) say(translate(words('The draft of a profile is in {0}.', options.draftProfile)));
}
