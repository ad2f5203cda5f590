/** A survey's report as tables, for the terminal and for one HTML page in both languages. */
import escapeHtml from 'escape-html';
import { durationText } from '../../rules/status.js';
import { inEnglish, type Translate, translator, type Value, type Words } from '../../texts/words.js';
import { EXCHANGE_TEXTS } from '../../texts/zh-exchange.js';
import type { SurveyReport } from './read-history.js';
import { type Finding, OUTCOMES } from './rules/survey.js';
import type { Example } from './rules/tally.js';
import { SURVEY_TEXTS, type SurveyText, words } from './texts.js';

interface Section {
  title: SurveyText;
  head: SurveyText[];
  rows: Value[][];
  /** They stand below the table. */
  notes?: Words[];
}

const STYLE = `
  body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 70rem; padding: 0 1rem; color: #1c2430 }
  table { border-collapse: collapse; width: 100% }
  th, td { border-bottom: 1px solid #d5dae1; padding: .3rem .6rem; text-align: left; vertical-align: top }
  th, .verdict td:first-child { white-space: nowrap }
  td:last-child { overflow-wrap: anywhere }
  span[lang=en] { display: block; font-size: .87em; color: #4d5a6b }
  .contradicted { background: #fde8e8 }
  .open { background: #fff7dd }`;

const VERDICTS = ['contradicted', 'open', 'confirmed'] as const;

const WHAT_TO_DO: Record<(typeof VERDICTS)[number], Words> = {
  contradicted: words(
    "Contradicted: the rows named show that it is not so. Settle it with the AODB's supplier before going live.",
  ),
  open: words(
    "Open: this traffic cannot show whether it is so. Please ask the AODB's supplier to answer yes or no, or survey a longer stretch. Until then we act as if it were.",
  ),
  confirmed: words('Confirmed: the traffic shows that it is so. There is nothing to do.'),
};

const timeText = (iso: string | null): Value => iso?.slice(0, 19).replace('T', ' ') ?? words('an unknown time');

export function summaryOf(report: SurveyReport): Words[] {
  const { messages, marked, firstId, lastId, firstReceivedAt, lastReceivedAt, outcomes, sizes, peaks } = report;
  const unfinished = report.cutShort
    ? [words('The survey is incomplete: {0}. To go on, add: --from {1}', report.cutShort, (lastId ?? 0) + 1)]
    : [];
  if (messages === 0) return [...unfinished, words('No messages were found.')];

  const span = [firstId ?? 0, lastId ?? 0, timeText(firstReceivedAt), timeText(lastReceivedAt)];
  const counts = OUTCOMES.map((state) => outcomes[state]);

  return [
    ...unfinished,
    words('{0} messages, {1} of them marked: rows {2} to {3}, from {4} to {5}.', messages, marked, ...span),
    words('We would have made of them: {0} applied, {1} unchanged, {2} skipped, {3} dead.', ...counts),
    words(
      'The mean size is {0} bytes, and the largest {1} (row {2}).',
      sizes.mean,
      sizes.largest,
      sizes.largestId ?? 0,
    ),
    ...peaks
      .filter(({ at }) => at)
      .map(({ per, count, at }) => words('The busiest {0} had {1}, from {2}.', words(per), count, timeText(at))),
  ];
}

/** Those that have any rows. */
export function sectionsOf(report: SurveyReport, withText: boolean): Section[] {
  const examplesText = (examples: readonly Example[]): Words[] =>
    examples.map(({ mailboxId, text }) =>
      withText && text ? words('row {0}: {1}', mailboxId, text) : words('row {0}', mailboxId),
    );

  const findings = (title: SurveyText, found: readonly Finding[]): Section => ({
    title,
    head: ['Path', 'Times', 'Examples'],
    rows: found.map(({ path, count, examples }) => [path, count, examplesText(examples)]),
  });

  const verdicts = VERDICTS.filter((each) => report.assumptions.some(({ verdict }) => verdict === each));

  const sections: Section[] = [
    {
      title: 'Assumptions',
      head: ['Verdict', 'Assumption', 'Evidence'],
      rows: report.assumptions.map(({ verdict, name, evidence }) => [words(verdict), words(name), evidence]),
      notes: verdicts.map((verdict) => WHAT_TO_DO[verdict]),
    },
    {
      title: 'Kinds of message',
      head: ['Kind', 'Applied', 'Unchanged', 'Skipped', 'Dead'],
      rows: report.kinds.map((kind) => [kind.kind, ...OUTCOMES.map((state) => kind[state])]),
      notes: [words('A skipped message can be read but does not apply. A dead one cannot be read.')],
    },
    {
      title: 'Why messages would be skipped or dead',
      head: ['Outcome', 'Reason', 'Times', 'Examples'],
      rows: report.reasons.map(({ state, code, count, examples }) => [
        words(state),
        code,
        count,
        examplesText(examples),
      ]),
      notes: report.reasons.some(({ code }) => code === 'UNSUPPORTED')
        ? [words('UNSUPPORTED means a type of message that we do not read, or a change that has only unknown tags.')]
        : [],
    },
    findings('Unreadable values', report.unreadableValues),
    {
      ...findings('Unknown tags', report.unknownTags),
      notes: [words("These reach no display until the site's profile declares them. --draft-profile drafts it.")],
    },
    findings('Unknown types', report.unknownTypes),
    {
      title: 'Requests to the AODB',
      head: ['ROUTINGID', 'Times', 'Answered', 'Refused', 'Slowest', 'Most records', 'Tags'],
      rows: report.requests.map(({ routingId, count, answered, refused, longestWaitMs, mostRecords, tags }) => [
        routingId,
        count,
        answered,
        refused,
        durationText(longestWaitMs),
        mostRecords,
        tags,
      ]),
    },
  ];
  return sections.filter(({ rows }) => report.messages > 0 && rows.length > 0);
}

const inChinese: Translate = translator('zh', { ...EXCHANGE_TEXTS, ...SURVEY_TEXTS });

/** Chinese above English, unless they are the same. */
function inBoth(value: Value): string {
  const [zh, en] = [escapeHtml(inChinese(value)), escapeHtml(inEnglish(value))];

  return zh === en ? zh : `${zh} <span lang="en">${en}</span>`;
}

const elements = (name: string, values: readonly Value[]): string =>
  values.map((value) => `<${name}>${inBoth(value)}</${name}>`).join('');

function tableHtml({ title, head, rows, notes = [] }: Section): string {
  const headings = head.map((text) => words(text));
  const lines = rows.map((row) => {
    const verdict = title === 'Assumptions' ? ` class="verdict ${inEnglish(row[0] ?? '')}"` : '';
    return `<tr${verdict}>${elements('td', row)}</tr>`;
  });

  return `${elements('h2', [words(title)])}
<table>
<tr>${elements('th', headings)}</tr>
${lines.join('\n')}
</table>
${elements('p', notes)}`;
}

export function surveyPage(report: SurveyReport, withText: boolean): string {
  const title = words('Survey of the mailbox');
  const note = words(
    withText ? 'The examples quote the messages.' : 'The page names tags, rows and statuses, and quotes no message.',
  );

  return `<!doctype html>
<html lang="zh-CN">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${inChinese(title)} ${title.english}</title>
<style>${STYLE}</style>
${elements('h1', [title])}
${elements('p', [...summaryOf(report), note])}
${sectionsOf(report, withText).map(tableHtml).join('\n')}
</html>
`;
}
