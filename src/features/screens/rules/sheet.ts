/** Many assignments, from a spreadsheet's CSV. One wrong row refuses them all. */

import { CsvError, type InfoRecord, parse } from 'csv-parse/sync';
import type { z } from 'zod';
import { Refusal } from '../../../rules/refusal.js';
import { codesIn, plainText } from '../../../rules/spelling.js';
import { inputFault } from '../../../texts/libraries.js';
import { excerpt, type Label, verbatim, Words } from '../../../texts/words.js';
import { words } from '../texts.js';
import { type Assignment, assignmentSchema, deviceNoSchema } from './screen.js';

const MAX_SHEET_ROWS = 20_000;
const MOST_PROBLEMS = 5;

/** Each column, with its Chinese heading. */
const HEADINGS = {
  deviceNo: '设备号',
  group: '分组',
  direction: '方向',
  sector: '航线类别',
  terminal: '航站楼',
  gate: '登机口',
  counter: '柜台',
  carousel: '转盘',
  airline: '航空公司',
  flight: '航班',
  from: '起始',
  to: '截止',
  current: '仅当前',
  limit: '行数',
};

type Column = keyof typeof HEADINGS;

/** A column of the operator's own notes is left out. */
const NOTES = /^(NOTES?|REMARKS?|COMMENTS?|备注|说明)$/;

/** For the columns `direction`, `sector` and `current`. */
const WORDS: ReadonlyMap<string | undefined, string> = new Map([
  ...['出发', '出港', '离港'].map((word) => [word, 'departure'] as const),
  ...['到达', '进港', '到港'].map((word) => [word, 'arrival'] as const),
  ['国内', 'domestic'],
  ['国际', 'international'],
  ['混合', 'mixed'],
  ['是', 'true'],
  ['否', 'false'],
]);

/** Codes with semicolons between them, or the date that a spreadsheet has made of a code such as 1-2. */
const NOT_A_CODE = /[;；]|^\d+月\d+日$|^\d+-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)$/i;

/** The codes that the site is known to use, in the columns where a spreadsheet may have dropped a leading zero. */
type KnownCodes = Record<'deviceNo' | 'gate' | 'counter' | 'carousel', ReadonlySet<string>>;

const rowSchema = assignmentSchema.extend({ deviceNo: deviceNoSchema });

const nameOf = (column: Column): Label => ({ en: column, zh: HEADINGS[column] });

const refused = (reason: Words): Refusal => new Refusal('BAD_REQUEST', reason);

const headingKey = (text: string): string => plainText(text).replaceAll('_', '');

type Columns = (Column | 'notes' | undefined)[];

function columnsOf(headings: readonly string[]): Columns {
  const known = Object.entries(HEADINGS) as [Column, string][];

  const columns = headings.map((heading) => {
    const column = known.find((names) => names.map(headingKey).includes(headingKey(heading)))?.[0];
    if (column || heading === '') return column;
    if (NOTES.test(headingKey(heading))) return 'notes';

    throw refused(
      words('the heading "{0}" is not one of {1}', excerpt(heading), known.map(([name]) => name).join(', ')),
    );
  });

  const repeated = columns.find((column, at) => column && columns.indexOf(column) < at);
  if (repeated) throw refused(words('{0} is there twice', repeated));
  if (!columns.includes('deviceNo')) throw refused(words('the first line must be headings, deviceNo among them'));
  return columns;
}

/** `="07"` and `'07` are the two ways to make a spreadsheet keep a code as text. */
const valueOf = (cell: string): string => cell.replace(/^="(.*)"$|^'(.*)$/s, '$1$2').trim();

function alterationOf(column: Column, code: string, known: ReadonlySet<string>): Words | undefined {
  if (NOT_A_CODE.test(code)) {
    return words(
      '{0}: "{1}" is not a code. Make the column text, and put commas between several codes',
      nameOf(column),
      excerpt(code),
    );
  }
  const padded = /^\d+$/.test(code) && ['0', '00', '000'].map((zeros) => zeros + code).find((each) => known.has(each));
  if (!padded || known.has(code)) return undefined;

  return words(
    '{0}: there is no {1}, but there is {2}. A spreadsheet drops leading zeros unless the column is text',
    nameOf(column),
    code,
    padded,
  );
}

function alteredCodeIn(cells: Partial<Record<Column, string>>, known: KnownCodes): Words | undefined {
  const columns = Object.keys(known) as (keyof KnownCodes)[];

  return columns
    .flatMap((column) => codesIn(cells[column] ?? '').map((code) => alterationOf(column, code, known[column])))
    .find(Boolean);
}

/** The row's assignment, or what is wrong with it. */
function readRow(record: string[], columns: Columns, known: KnownCodes): Assignment | Words {
  const filled = record.map((cell, at) => [columns[at], valueOf(cell)] as const).filter(([, value]) => value !== '');
  if (filled.some(([column]) => !column)) return words('a value stands under no heading');

  const cells = Object.fromEntries(filled) as Partial<Record<Column | 'notes', string>>;
  const { deviceNo = '', group = columns.includes('group') ? null : undefined, notes, ...view } = cells;
  for (const name of ['direction', 'sector', 'current'] as const)
    if (view[name]) view[name] = WORDS.get(view[name]) ?? view[name];

  const result = rowSchema.safeParse({ deviceNo: deviceNo.normalize('NFKC'), group, view });

  if (!result.success) {
    const [issue] = result.error.issues as [z.core.$ZodIssue];
    return words('{0}: {1}', nameOf(issue.path.at(-1) as Column), inputFault(issue));
  }
  if (Object.keys(view).every((name) => name === 'limit'))
    return words('it has no filter; for every flight, set current to true');
  return alteredCodeIn(cells, known) ?? result.data;
}

/** The first delimiter in the headings is the file's. A spreadsheet leaves the other kinds unquoted inside cells. */
function recordsOf(text: string): { record: string[]; info: InfoRecord }[] {
  try {
    return parse(text, {
      delimiter: /[,;\t]/.exec(text)?.[0] ?? ',',
      from_line: /^sep=/i.test(text) ? 2 : 1,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      skip_records_with_empty_values: true,
      info: true,
      to: MAX_SHEET_ROWS + 2,
    }) as unknown as { record: string[]; info: InfoRecord }[];
  } catch (error) {
    throw error instanceof CsvError ? refused(verbatim(excerpt(error.message, 200))) : error;
  }
}

export function assignmentsIn(text: string, known: KnownCodes): Assignment[] {
  const [headings, ...rows] = recordsOf(text);
  const columns = columnsOf(headings?.record.map(valueOf) ?? []);
  if (rows.length === 0) throw refused(words('it has headings, and no screens'));
  if (rows.length > MAX_SHEET_ROWS) throw refused(words('it has more than {0} rows', MAX_SHEET_ROWS));

  const assignments = new Map<string, Assignment>();
  const problems: Words[] = [];

  for (const { record, info } of rows) {
    const row = readRow(record, columns, known);

    if (row instanceof Words) problems.push(words('line {0}: {1}', info.lines, row));
    else if (assignments.has(row.deviceNo))
      problems.push(words('line {0}: {1}', info.lines, words('{0} is there twice', row.deviceNo)));
    else assignments.set(row.deviceNo, row);
  }

  const first = verbatim(problems.slice(0, MOST_PROBLEMS));
  const more = problems.length - MOST_PROBLEMS;

  if (problems.length > 0) throw refused(more > 0 ? words('{0} (and {1} more)', first, more) : first);
  return [...assignments.values()];
}
