/** `survey`: reads a mailbox's history before going live, and reports what we would have made of it. */
import { Command } from 'commander';
import { wholeNumber } from '../../runtime/terminal.js';
import type { Cli, Feature } from '../feature.js';
import type { SurveyCommandOptions } from './run.js';
import { SURVEY_TEXTS } from './texts.js';

function surveyCommand(cli: Cli<unknown>): Command {
  return new Command('survey')
    .description("read the mailbox's history, change nothing, and report what we would have made of it")
    .option('--since <day>', 'begin with the rows that arrived on this day, or at this time, at the airport')
    .option('--from <id>', 'begin at this mailbox id', wholeNumber)
    .option('--rate <number>', 'rows a second; 0 is as fast as possible', wholeNumber, 1000)
    .option('--html <file>', 'also write the report as one page, which quotes no message')
    .option('--with-text', "let that page's examples quote the messages")
    .option('--profile <file>', "read the messages with this profile of the site's")
    .option('--draft-profile <file>', 'also write a profile that declares the unknown tags')
    .option('--json', 'print JSON, for scripts')
    .action(async (options: SurveyCommandOptions, command: Command) =>
      (await import('./run.js')).runSurvey(cli, options, command),
    );
}

export const survey: Feature<unknown> = {
  commands: { 'Go live:': [surveyCommand] },
  texts: SURVEY_TEXTS,
};
