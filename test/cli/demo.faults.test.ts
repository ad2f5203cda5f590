import { mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { shows, test } from '../support/browser.js';
import { playDemo } from '../support/demo.js';
import { eventually } from '../support/eventually.js';

test("the demo has flights on its boards and in its history, and the manual's first example works from a file", async ({
  page,
  historyUrl: _,
}) => {
  const { PORT, web } = await playDemo();

  const example = /```html\n(.*?)```/s.exec(await readFile('docs/displays.md', 'utf8'))![1];
  const file = join(await mkdtemp(join(tmpdir(), 'example-')), 'board.html');
  await writeFile(file, example.replaceAll(':3000', `:${PORT}`));

  await page.goto(pathToFileURL(file).href);
  await shows(page, /^live( \d\d:\d\d \w+ [^:]+){100}/, 'pre');
  await eventually(async () => {
    const rows = await web.rows();
    expect(rows.filter(({ actualAt }) => Date.parse(actualAt) > Date.now())).toEqual([]);
    expect(rows.filter(({ actualAt }) => Date.parse(actualAt) > Date.now() - 6 * 3_600_000)).not.toEqual([]);
    expect((await web.http('/admin/api/history')).body.total).toBeGreaterThan(0);
  });
});
