/** A survey's report as tables, for the terminal and for one HTML page. */
import escapeHtml from 'escape-html';
import { durationText } from '../../rules/status.js';
import type { SurveyReport } from './read-history.js';
import { type Finding, OUTCOMES } from './rules/survey.js';
import type { Example } from './rules/tally.js';

interface Section {
  title: string;
  head: string[];
  rows: (string | number)[][];
}

const STYLE = `
  body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 70rem; padding: 0 1rem; color: #1c2430 }
  table { border-collapse: collapse; width: 100% }
  th, td { border-bottom: 1px solid #d5dae1; padding: .3rem .6rem; text-align: left; vertical-align: top }
  td:last-child { overflow-wrap: anywhere }
  .contradicted { background: #fde8e8 }`;

const timeText = (iso: string | null): string => iso?.slice(0, 19).replace('T', ' ') ?? 'an unknown time';

export function summaryOf(report: SurveyReport): string[] {
  const { messages, marked, firstId, lastId, firstReceivedAt, lastReceivedAt, outcomes, sizes, peaks } = report;
  const unfinished = report.cutShort
    ? [`The survey is incomplete: ${report.cutShort}. To go on, add: --from ${(lastId ?? 0) + 1}`]
    : [];
  if (messages === 0) return [...unfinished, 'No messages were found.'];

  return [
    ...unfinished,
    `${messages} messages, ${marked} of them marked: rows ${firstId} to ${lastId}, from ${timeText(firstReceivedAt)} to ${timeText(lastReceivedAt)}.`,
    `We would have made of them: ${OUTCOMES.map((state) => `${outcomes[state]} ${state}`).join(', ')}.`,
    `The mean size is ${sizes.mean} bytes, and the largest ${sizes.largest} (row ${sizes.largestId}).`,
    ...peaks
      .filter(({ at }) => at)
      .map(({ per, count, at }) => `The busiest ${per} had ${count}, from ${timeText(at)}.`),
  ];
}

/** Those that have any rows. */
export function sectionsOf(report: SurveyReport, withText: boolean): Section[] {
  const examplesText = (examples: readonly Example[]): string =>
    examples.map(({ mailboxId, text }) => `row ${mailboxId}${withText && text ? `: ${text}` : ''}`).join('; ');

  const findings = (title: string, found: readonly Finding[]): Section => ({
    title,
    head: ['Path', 'Times', 'Examples'],
    rows: found.map(({ path, count, examples }) => [path, count, examplesText(examples)]),
  });

  const sections: Section[] = [
    {
      title: 'Assumptions',
      head: ['Verdict', 'Assumption', 'Evidence'],
      rows: report.assumptions.map(({ verdict, name, evidence }) => [verdict, name, evidence]),
    },
    {
      title: 'Kinds of message',
      head: ['Kind', 'Applied', 'Unchanged', 'Skipped', 'Dead'],
      rows: report.kinds.map((kind) => [kind.kind, ...OUTCOMES.map((state) => kind[state])]),
    },
    {
      title: 'Why messages would be skipped or dead',
      head: ['Outcome', 'Reason', 'Times', 'Examples'],
      rows: report.reasons.map(({ state, code, count, examples }) => [state, code, count, examplesText(examples)]),
    },
    findings('Unreadable values', report.unreadableValues),
    findings('Unknown tags', report.unknownTags),
    findings('Unknown types', report.unknownTypes),
    {
      title: 'Requests to the AODB',
      head: ['ROUTINGID', 'Times', 'Answered', 'Refused', 'Slowest', 'Most records', 'Tags'],
      rows: report.requests.map(({ routingId, count, answered, refused, longestWaitMs, mostRecords, tags }) => [
        routingId,
        count,
        answered,
        refused,
        durationText(longestWaitMs).english,
        mostRecords,
        tags,
      ]),
    },
  ];
  return sections.filter(({ rows }) => report.messages > 0 && rows.length > 0);
}

const elements = (name: string, texts: readonly (string | number)[]): string =>
  texts.map((text) => `<${name}>${escapeHtml(String(text))}</${name}>`).join('');

function tableHtml({ title, head, rows }: Section): string {
  const lines = rows.map(
    (row) => `<tr${row[0] === 'contradicted' ? ' class="contradicted"' : ''}>${elements('td', row)}</tr>`,
  );

  return `${elements('h2', [title])}\n<table>\n<tr>${elements('th', head)}</tr>\n${lines.join('\n')}\n</table>`;
}

export function surveyPage(report: SurveyReport, withText: boolean): string {
  const note = withText
    ? 'The examples quote the messages.'
    : 'The page names tags, rows and statuses, and quotes no message.';

  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Survey of the mailbox</title>
<style>${STYLE}</style>
<h1>Survey of the mailbox</h1>
${elements('p', [...summaryOf(report), note])}
${sectionsOf(report, withText).map(tableHtml).join('\n')}
</html>
`;
}
