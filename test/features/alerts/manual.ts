/** The manual's tables of alerts. `npm run docs` writes each into its page. */
import { readFileSync, writeFileSync } from 'node:fs';
import { ALERTS } from '../../../src/cli/features.js';

function rowsIn(language: 'en' | 'zh') {
  return Object.entries(ALERTS)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([kind, { title, effect, remedy, note, isCritical }]) => {
      const name = isCritical ? `**\`${kind}\`**` : `\`${kind}\``;
      const advice = note && language === 'en' ? `${remedy.en.replace(/(?<!\.)$/, '.')} ${note}` : remedy[language];

      return `| ${name} | ${title[language]} | ${effect[language]} | ${advice} |`;
    });
}

export const TABLES = [
  { page: 'docs/alerts.md', rows: rowsIn('en') },
  { page: 'docs/operations.zh-CN.md', rows: rowsIn('zh') },
];

/** The comment that marks the table, its two lines of heading, and then its rows. */
const TABLE = /(?<=<!-- `npm run docs`.*\n\n\|.*\n\|.*\n)(\|.*\n)*/;

export const rowsOn = (page: string) =>
  TABLE.exec(readFileSync(page, 'utf8'))![0].replace(/ +/g, ' ').trimEnd().split('\n');

if (process.argv[1] === import.meta.filename) {
  for (const { page, rows } of TABLES) {
    writeFileSync(
      page,
      readFileSync(page, 'utf8').replace(TABLE, () => `${rows.join('\n')}\n`),
    );
  }
}
