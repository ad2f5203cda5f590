/** Many assignments, from a spreadsheet's CSV. One wrong row refuses them all. */
import type { z } from 'zod';
import { plainText } from '../../../rules/spelling.js';
import { inputFault } from '../../../texts/libraries.js';
import { excerpt, type Label, verbatim, Words } from '../../../texts/words.js';
import { words } from '../texts.js';
import { codeFaultIn, damageOf, droppedZeros, FORMULA_ERROR, type SiteCodes } from './codes.js';
import { type Assignment, assignmentSchema, deviceNoSchema, type ScreenView } from './screen.js';
import { inRow, refused, type SheetRow, sheetOf } from './sheet-rows.js';

const MOST_PROBLEMS = 5;

/** Each column, with its Chinese heading and then what the console calls it, where that differs. */
const HEADINGS = {
  deviceNo: ['设备号', '屏幕'],
  group: ['分组'],
  direction: ['方向'],
  sector: ['航线类别'],
  terminal: ['航站楼'],
  gate: ['登机口'],
  counter: ['柜台', '值机柜台'],
  carousel: ['转盘', '行李转盘'],
  airline: ['航空公司'],
  flight: ['航班'],
  from: ['起始', '开始'],
  to: ['截止', '结束'],
  current: ['仅当前', '仅当前航班'],
  limit: ['行数'],
} as const;

type Column = keyof typeof HEADINGS;

const COLUMNS = Object.keys(HEADINGS) as Column[];

/** A column of the operator's own notes or numbering is left out. */
const NOTES = /^(NOTES?|REMARKS?|COMMENTS?|备注|说明|序号)$/;

/** In the column `deviceNo`, it marks a row of sums, which is left out too. */
const TOTAL = /^(TOTAL|合计|总计):?$/;

/** For the columns `direction`, `sector` and `current`. */
const WORDS: ReadonlyMap<string, string> = new Map([
  ...['出发', '出港', '离港'].map((word) => [word, 'departure'] as const),
  ...['到达', '进港', '到港'].map((word) => [word, 'arrival'] as const),
  ['国内', 'domestic'],
  ['国际', 'international'],
  ['混合', 'mixed'],
  ['是', 'true'],
  ['否', 'false'],
]);

/** What a sheet is checked against. */
export interface Known {
  codes: SiteCodes;
  /** Of the registered screens, by `deviceNo`. */
  views: ReadonlyMap<string, ScreenView | null>;
}

const rowSchema = assignmentSchema.extend({ deviceNo: deviceNoSchema });

const nameOf = (column: Column): Label => ({ en: column, zh: HEADINGS[column][0] });

const inColumn = (column: Column, fault: Words | undefined): Words | undefined =>
  fault && words('{0}: {1}', nameOf(column), fault);

const headingKey = (text: string): string => plainText(text).replace(/[-_]/g, '');

const COLUMN_BY_KEY: ReadonlyMap<string, Column> = new Map(
  COLUMNS.flatMap((column) => [column, ...HEADINGS[column]].map((name) => [headingKey(name), column] as const)),
);

type Columns = (Column | 'notes' | undefined)[];

function columnsOf({ number, cells }: SheetRow): Columns {
  const columns = cells.map((heading) => {
    const column = COLUMN_BY_KEY.get(headingKey(heading));
    if (column || heading === '') return column;
    if (NOTES.test(headingKey(heading))) return 'notes';

    const known = { en: COLUMNS.join(', '), zh: COLUMNS.map((each) => nameOf(each).zh).join('、') };
    throw refused(inRow(number, words('the heading "{0}" is not one of {1}', excerpt(heading), known)));
  });

  const repeated = COLUMNS.find((column) => columns.indexOf(column) !== columns.lastIndexOf(column));
  if (repeated) throw refused(inRow(number, words('{0} is there twice', nameOf(repeated))));
  if (!columns.includes('deviceNo')) throw refused(inRow(number, words('the headings lack deviceNo')));
  return columns;
}

/** A group's name stays as it was typed. In a filter, each line of a cell is a code. */
function valueIn(column: Columns[number], cell: string): string {
  const lines = cell.split(/[\r\n\t]+/).map((line) => line.trim());
  if (column === 'group') return lines.join(' ');

  const text = lines.join(',').normalize('NFKC');
  const takesWords = column === 'direction' || column === 'sector' || column === 'current';

  return takesWords ? text.replace(/\p{Script=Han}+/gu, (word) => WORDS.get(word) ?? word) : text;
}

/** A new name is a screen that has yet to connect, unless the spreadsheet has altered it. */
function deviceNoFault(deviceNo: string, { views }: Known): Words | undefined {
  if (views.has(deviceNo)) return undefined;

  const padded = ['0', '00', '000'].map((zeros) => zeros + deviceNo).find((each) => views.has(each));
  return padded && /^\d+$/.test(deviceNo) ? droppedZeros(deviceNo, padded) : damageOf(deviceNo);
}

/** The row's assignment, or what is wrong with it. */
function readRow({ cells }: SheetRow, columns: Columns, known: Known): Assignment | Words {
  const filled = cells.flatMap((cell, at) => (cell ? [[columns[at], valueIn(columns[at], cell)] as const] : []));
  if (filled.some(([column]) => !column)) return words('a value stands under no heading');

  const values = Object.fromEntries(filled) as Partial<Record<Column | 'notes', string>>;
  const { deviceNo, group = columns.includes('group') ? null : undefined, notes, ...view } = values;

  const broken = COLUMNS.find((column) => FORMULA_ERROR.test(values[column] ?? ''));
  const damage = broken
    ? inColumn(broken, damageOf(values[broken] ?? ''))
    : inColumn('deviceNo', deviceNoFault(deviceNo ?? '', known));
  if (damage) return damage;

  const result = rowSchema.safeParse({ deviceNo, group, view });

  if (!result.success) {
    const [issue] = result.error.issues as [z.core.$ZodIssue];
    const column = issue.path.at(-1) as Column;
    return words('{0}: {1}', nameOf(column), inputFault(issue, values[column]));
  }
  if (Object.keys(view).every((name) => name === 'limit'))
    return words('it has no filter; for every flight, set current to true');

  return codeFaultIn(result.data.view, known.codes, known.views.get(result.data.deviceNo)) ?? result.data;
}

const deviceNoIn = ({ cells }: SheetRow, columns: Columns): string => cells[columns.indexOf('deviceNo')] ?? '';

/** Sorting a sheet can move its headings down among the screens. Those above must not be passed over as a title. */
function isScreen(row: SheetRow, columns: Columns, known: Known): boolean {
  const deviceNo = deviceNoIn(row, columns);

  return known.views.has(deviceNo) || (/\d/.test(deviceNo) && !(readRow(row, columns, known) instanceof Words));
}

export function assignmentsIn(text: string, known: Known): Assignment[] {
  const sheet = sheetOf(text, (cell) => COLUMN_BY_KEY.has(headingKey(cell)));
  if (!sheet) throw refused(words('there must be headings above the screens, deviceNo among them'));

  const columns = columnsOf(sheet.headings);
  const assignments = new Map<string, Assignment>();
  const problems = sheet.above
    .filter((row) => isScreen(row, columns, known))
    .map(({ number }) => inRow(number, words('a screen stands above the headings')));

  for (const row of sheet.rows) {
    if (TOTAL.test(plainText(deviceNoIn(row, columns)))) continue;

    const read = readRow(row, columns, known);

    if (read instanceof Words) problems.push(inRow(row.number, read));
    else if (assignments.has(read.deviceNo))
      problems.push(inRow(row.number, words('{0} is there twice', read.deviceNo)));
    else assignments.set(read.deviceNo, read);
  }

  const first = verbatim(problems.slice(0, MOST_PROBLEMS));
  const more = problems.length - MOST_PROBLEMS;

  if (problems.length > 0) throw refused(more > 0 ? words('{0} (and {1} more)', first, more) : first);
  if (assignments.size === 0) throw refused(words('it has headings, and no screens'));
  return [...assignments.values()];
}
