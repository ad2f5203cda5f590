/** The manual's table of alerts. `npm run docs` writes it into its page. */
import { readFileSync, writeFileSync } from 'node:fs';
import { ALERTS } from '../../../src/cli/features.js';

export const PAGE = 'docs/alerts.md';

export const ROWS = Object.entries(ALERTS)
  .sort(([a], [b]) => (a < b ? -1 : 1))
  .map(([kind, { title, effect, remedy, note, isCritical }]) => {
    const name = isCritical ? `**\`${kind}\`**` : `\`${kind}\``;
    const advice = note ? `${remedy.en.replace(/(?<!\.)$/, '.')} ${note}` : remedy.en;

    return `| ${name} | ${title.en} | ${effect.en} | ${advice} |`;
  });

if (process.argv[1] === import.meta.filename) {
  const [introduction] = readFileSync(PAGE, 'utf8').split('| Kind ');
  const table = ['| Kind | Means | Effect | What to do |', '| --- | --- | --- | --- |', ...ROWS];

  writeFileSync(PAGE, `${introduction}${table.join('\n')}\n`);
}
