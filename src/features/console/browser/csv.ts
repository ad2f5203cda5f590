import Papa from 'papaparse';

/** What a spreadsheet would turn into another number or a date: `07`, `7E2`, `1-2`, `1.50`, or a long id. */
const WOULD_BE_ALTERED = /^(0\d+|\d+E\d+|\d{12,}|\d+\.\d*0|\d{1,4}[-/]\d{1,2}([-/]\d{1,2})?)$/i;

const ISO_DAY = /^\d{4}-\d\d-\d\d$/;

/** What it would run as a formula. */
const WOULD_RUN = /^\s*[-=+@－＝＋＠]/;

function asText(cell: string): string {
  if (WOULD_BE_ALTERED.test(cell) && !ISO_DAY.test(cell)) return `="${cell}"`;

  return WOULD_RUN.test(cell) ? `'${cell}` : cell;
}

/** Excel takes a file for UTF-8 only if it starts with a byte order mark. */
export function csvOf(rows: readonly string[][]): string {
  return `\uFEFF${Papa.unparse(rows.map((row) => row.map(asText)))}\r\n`;
}
