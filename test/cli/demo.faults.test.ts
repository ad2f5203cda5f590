import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { shows, test } from '../support/browser.js';
import { eventually } from '../support/eventually.js';
import { CLI } from '../support/site/processes.js';
import { SiteWeb } from '../support/site/web.js';
import { freePort } from '../support/site.js';

// It is among the tests of faults because its six servers need the machine to themselves.
test("the demo has flights on its boards and in its history, and the manual's first example works from a file", async ({
  page,
  historyUrl: _,
}) => {
  const PORT = String(await freePort());
  const web = new SiteWeb({ PORT });
  const demo = spawn(process.execPath, [CLI, 'demo'], { env: { ...process.env, PORT } });
  const ended = once(demo, 'exit');
  onTestFinished(async () => {
    demo.kill('SIGINT');
    await ended;
  });

  let output = '';
  for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (text) => (output += text));
  await eventually(() => expect(output).toContain('The demo is playing'), 180_000);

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
