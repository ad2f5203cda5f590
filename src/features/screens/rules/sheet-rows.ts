/** A spreadsheet's CSV as its rows, numbered as the spreadsheet numbers them. */
import { CsvError, type Info, type Options, parse } from 'csv-parse/sync';
import { Refusal } from '../../../rules/refusal.js';
import type { Words } from '../../../texts/words.js';
import { words } from '../texts.js';

const MAX_SHEET_ROWS = 20_000;

/** The headings are looked for among this many rows. */
const FIRST_ROWS = 50;

const DELIMITERS = [',', ';', '\t', '，'];

/** Excel obeys such a first line, and does not show it as a row. */
const SEPARATOR_LINE = /^"?sep=.*(\r\n|\n|\r)/i;

export interface SheetRow {
  number: number;
  cells: string[];
}

export interface Sheet {
  /** A title, say. */
  above: SheetRow[];
  headings: SheetRow;
  rows: SheetRow[];
}

export const refused = (reason: Words): Refusal => new Refusal('BAD_REQUEST', reason);

export const inRow = (number: number, fault: Words): Words => words('line {0}: {1}', number, fault);

/** `="07"` and `'07` are the two ways to make a spreadsheet keep a code as text. */
const valueOf = (cell: string): string =>
  cell
    .trim()
    .replace(/^="(.*)"$|^'(.*)$/s, '$1$2')
    .trim();

/** A blank row counts, and a row counts once though a cell of it has line breaks. */
const rowsRead = ({ records, empty_lines }: Info): number => records + empty_lines;

const tooLong = (): Refusal => refused(words('it has more than {0} rows', MAX_SHEET_ROWS));

/** Those that are not blank. */
function rowsOf(text: string, options: Options): SheetRow[] {
  const rows: SheetRow[] = [];

  const keep = (record: string[], info: Info): null => {
    const cells = record.map(valueOf);

    if (cells.some(Boolean)) rows.push({ number: rowsRead(info), cells });
    if (rows.length > FIRST_ROWS + MAX_SHEET_ROWS) throw tooLong();
    return null;
  };

  try {
    parse(text, {
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
      on_record: keep,
      ...options,
    });
  } catch (error) {
    if (!(error instanceof CsvError && error.code === 'CSV_QUOTE_NOT_CLOSED')) throw error;
    throw refused(inRow(rowsRead(error as CsvError & Info) + 1, words('a quotation mark is not closed')));
  }
  return rows;
}

/**
 * The row of headings is the one with the most cells that are headings. It also decides the delimiter, since a title
 * may hold any, and a spreadsheet leaves the other kinds unquoted inside cells. Undefined if no row has a heading.
 */
export function sheetOf(csv: string, isHeading: (cell: string) => boolean): Sheet | undefined {
  const text = csv.replace(SEPARATOR_LINE, '');

  const candidates = DELIMITERS.flatMap((delimiter) =>
    rowsOf(text, { delimiter, to: FIRST_ROWS, skip_records_with_error: true }).map((headings) => ({
      delimiter,
      headings,
      count: headings.cells.filter(isHeading).length,
    })),
  );
  const [best] = candidates.toSorted((a, b) => b.count - a.count);
  if (!best?.count) return undefined;

  const { delimiter, headings } = best;
  const all = rowsOf(text, { delimiter });
  const rows = all.filter(({ number }) => number > headings.number);
  if (rows.length > MAX_SHEET_ROWS) throw tooLong();

  return { above: all.filter(({ number }) => number < headings.number), headings, rows };
}
